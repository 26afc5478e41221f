"""What was written in a sheet's cells. openpyxl would spend most of its time respelling shared formulas."""

from collections import defaultdict
from collections.abc import Container
from typing import Any, NamedTuple
from xml.etree.ElementTree import iterparse

from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string
from openpyxl.xml.constants import SHEET_MAIN_NS

from xlcalc.sheets.library_internals import sheet_xml

FORMULA_TAG, ROW_TAG = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("f", "row"))


class WrittenFormula(NamedTuple):
    """As spelt in one cell. The cells under it that share the formula hold this same object."""

    text: str
    row: int
    column: int

    def at(self, row: int, column: int) -> str:
        translator = Translator(self.text, "A1")
        return translator.translate_formula(row_delta=row - self.row, col_delta=column - self.column)


def written_cells(sheet: Any, wanted: Container[int]) -> dict[int, dict[int, Any]]:
    """By column, then row, from 0: a read-only sheet's formulas, and the values in the `wanted` columns."""
    columns: dict[int, dict[int, Any]] = defaultdict(dict)
    shared: dict[str, WrittenFormula] = {}
    with sheet_xml(sheet) as (source, value_of):
        row = -1
        for _, element in iterparse(source):
            if element.tag != ROW_TAG:
                continue
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                place, formula = cell.get("r"), cell.find(FORMULA_TAG)
                column = column_index_from_string(place.rstrip("0123456789")) - 1 if place else column + 1
                if formula is not None:
                    columns[column][row] = _formula(formula, row, column, shared)
                elif len(cell) and column in wanted:
                    columns[column][row] = value_of(cell)
            element.clear()
    return columns


def _formula(element: Any, row: int, column: int, shared: dict[str, WrittenFormula]) -> WrittenFormula:
    index = element.get("si") if element.get("t") == "shared" else None
    if index is not None and (first := shared.get(index)):
        return first if first.column == column else WrittenFormula(first.at(row, column), row, column)
    written = WrittenFormula(f"={element.text or ''}", row, column)
    if index is not None and element.text:
        shared[index] = written
    return written
