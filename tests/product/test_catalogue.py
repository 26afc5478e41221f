"""What must hold for every calculator that ships."""

import openpyxl
import pytest

import xlcalc
from scripts.regenerate import ROOT
from tests.engines import recalculate, resave
from tests.workbooks import assert_stored_values
from xlcalc.core.catalogue import calculators
from xlcalc.sheets.calculator.entry import UNIT

each_calculator = pytest.mark.parametrize("calculator", calculators(), ids=lambda calculator: calculator.name)


@each_calculator
def test_a_filled_workbook_stores_its_values_and_survives_libreoffice(calculator, tmp_path):
    cases = xlcalc.example(calculator.name, tmp_path / "cases.csv", rows=12)
    book = xlcalc.workbook(calculator.name, tmp_path / "book.xlsx", cases=cases, rows=14)
    assert_stored_values("ironcalc", book)
    assert recalculate("ironcalc", book)("self_checks_failed") == 0
    saved = resave(book, tmp_path / "saved")
    assert xlcalc.verify(saved).alterations == []
    direct, read_back = (xlcalc.calc(source, calculator=calculator.name) for source in (cases, saved))
    name = calculator.headline[0].name
    assert list(read_back.status) == list(direct.status)
    assert list(read_back[name]) == pytest.approx(list(direct[name]), nan_ok=True)


@each_calculator
def test_a_filled_template_reads_back(calculator, tmp_path):
    book = openpyxl.load_workbook(ROOT / "templates" / f"{calculator.name}-cases.xlsx")
    sheet, answer = book["Cases"], calculator.known_answers[0]
    units = next(cell.row for cell in sheet["A"] if cell.value == UNIT)
    columns = {cell.value: cell.column for cell in sheet[units - 1]}
    sheet.cell(units + 1, 1, "007")
    for name, value in answer.inputs.items():
        wanted = calculator.input(name)
        sheet.cell(units + 1, columns[wanted.label], value)
        sheet.cell(units, columns[wanted.label], wanted.unit and wanted.unit.symbol)
    book.save(tmp_path / "filled.xlsx")
    (row,) = xlcalc.calc(tmp_path / "filled.xlsx", calculator=calculator.name).to_dict("records")
    assert row["Case"] == "007"
    expected = {name: value for name, value in answer.outputs.items() if name in row}
    assert expected
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=answer.tolerance)
