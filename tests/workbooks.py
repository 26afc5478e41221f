"""Checks that hold for the workbook of any calculator."""

import datetime
import math

import openpyxl
import pytest
from openpyxl.utils.datetime import to_excel

from tests.engines import defined_names, recalculate
from xlcalc.core.cells import read_cells
from xlcalc.core.evaluate import evaluate
from xlcalc.sheets.calculator.workbook import write_workbook
from xlcalc.sheets.calculator.workings import FIRST_ROW

ERRORS = {"#N/A": "=NA()", "#DIV/0!": "=1/0"}


def assert_parity(engine, calculator, values, folder, units=None, changes=None):
    """Types `values` (lists by input name) into an empty Cohort sheet; the engine must then match Python."""
    rows, path = len(next(iter(values.values()))), folder / "parity.xlsx"
    write_workbook(calculator, path, rows=rows)
    names, changes, cells = defined_names(path), dict(changes or {}), {}
    for name, column in values.items():
        wanted = calculator.input(name)
        unit = (units or {}).get(name, wanted.unit)
        cells[wanted.name] = read_cells(column, wanted, unit)
        sheet, _, place = names[f"entered_{wanted.name}"]
        if unit:
            changes[sheet, FIRST_ROW, place] = unit.symbol
        for row, value in enumerate(column, start=FIRST_ROW + 1):
            value = value.item() if hasattr(value, "item") else value
            changes[sheet, row, place] = None if value != value else ERRORS.get(value, value)
            changes.setdefault((sheet, row, names["entries_cohort"][2]), "case")
    read, evaluation = recalculate(engine, path, changes), evaluate(calculator, cells)
    expected = {output.name: evaluation.shown(output) for output in calculator.outputs}
    for name, column in {"status": evaluation.status, **expected}.items():
        sheet, top, place = names[f"cohort_{name}"]
        for row, value in enumerate(column.tolist()):
            assert read(sheet, top + row, place) == _as_in_a_cell(value), f"{name} of case {row}"
    return evaluation


def assert_stored_values(engine, path):
    """Every formula cell must store what the engine works out for it, and none an error."""
    read = recalculate(engine, path)
    formulas = openpyxl.load_workbook(path, read_only=True)
    stored = openpyxl.load_workbook(path, read_only=True, data_only=True)
    count = 0
    for sheet in formulas:
        for cells, values in zip(sheet.iter_rows(), stored[sheet.title].iter_rows(), strict=True):
            for cell, value in zip(cells, values, strict=True):
                if cell.data_type == "f":
                    count += 1
                    place = f"{sheet.title}!{cell.coordinate} {cell.value}"
                    assert value.data_type != "e", place
                    assert value.value is not None or value.data_type == "str", f"no stored value in {place}"
                    found = read(sheet.title, cell.row, cell.column)
                    found = to_excel(found) if isinstance(found, datetime.datetime) else found
                    assert found == _as_in_a_cell(value.value), place
    formulas.close()
    stored.close()
    assert count


def _as_in_a_cell(value):
    if isinstance(value, datetime.datetime):
        value = float(to_excel(value))
    if isinstance(value, float):
        return None if math.isnan(value) else pytest.approx(value, rel=1e-9, abs=1e-9)
    return value
