"""These fail when XlsxWriter or openpyxl changes a private member that we rely on."""

import inspect
import re
from pathlib import Path

import pytest
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.worksheet._reader import WorkSheetParser
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.packager import Packager
from xlsxwriter.worksheet import CellBlankTuple, CellFormulaTuple, Worksheet

import xlcalc
from xlcalc.sheets import library_internals

PARAMETERS = {
    (Format, "_get_xf_index"): "",
    (Worksheet, "_write_cell"): "row col cell",
    (Worksheet, "_get_range_data"): "row_start col_start row_end col_end",
    (Worksheet, "_xml_formula_element"): "formula result attributes",
    (Worksheet, "_escape_data"): "data",
    (Worksheet, "_escape_control_characters"): "data",
    (Workbook, "_get_packager"): "",
    (Packager, "_create_package"): "",
    (ReadOnlyWorksheet, "_get_source"): "",
    (WorkSheetParser, "parse_cell"): "element",
}


@pytest.mark.parametrize(("owner", "name"), PARAMETERS)
def test_each_member_takes_what_it_did(owner, name):
    found = [
        parameter for parameter in inspect.signature(getattr(owner, name)).parameters if parameter != "self"
    ]
    assert found == PARAMETERS[owner, name].split()


def test_the_libraries_still_use_them():
    assert (CellBlankTuple._fields, CellFormulaTuple._fields) == (("format",), ("formula", "format", "value"))
    assert "self._write_cell(" in inspect.getsource(Worksheet._write_rows)
    assert "self._get_packager()" in inspect.getsource(Workbook._store_workbook)
    assert "._get_range_data(" in inspect.getsource(Workbook._add_chart_data)
    assert "self._shared_strings" in inspect.getsource(ReadOnlyWorksheet.__init__)


def test_no_other_module_uses_them():
    private = re.compile(rf"\.({'|'.join(name for _, name in PARAMETERS)})\b|(openpyxl|xlsxwriter)[\w.]*\._")
    modules = Path(xlcalc.__file__).parent.rglob("*.py")
    users = [path for path in modules if private.search(path.read_text("utf-8"))]
    assert users == [Path(library_internals.__file__)]
