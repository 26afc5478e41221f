from dataclasses import replace

import openpyxl
import pytest

from xlcalc.calculators.hb_loss import CALCULATOR
from xlcalc.core.formula import quoted
from xlcalc.core.steps import Output
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.workbook import write_workbook
from xlcalc.sheets.limits import ExcelLimitError, check_formula
from xlcalc.sheets.sheet import Formula


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda size: "1" * size, 8192),
        (lambda size: "ABS((" * size + "1" + "))" * size, 64),
        (lambda size: f"SUM({','.join(['MIN(1,2)'] * size)})", 255),
        (lambda size: f'LEN("{"(" * (size - 1)}""")', 255),
    ],
)
def test_each_formula_limit_is_checked_when_writing(tmp_path, build, limit):
    check_formula(build(limit), "A1")
    with pytest.raises(ExcelLimitError, match="A1"), new_book(tmp_path / "a.xlsx", "Test") as book:
        book.sheet("Sheet").put(0, 0, Formula(build(limit + 1), 1))
    assert list(tmp_path.iterdir()) == []


def test_a_long_text_is_quoted_within_the_limit():
    check_formula(quoted('"' * 1000), "A1")
    assert quoted('a"b') == '"a""b"'


def test_what_xlsxwriter_would_drop_is_an_error(tmp_path):
    with pytest.raises(ExcelLimitError, match="255"), new_book(tmp_path / "a.xlsx", "Test") as book:
        book.sheet("Sheet").raw.data_validation("A1", {"validate": "any", "input_message": "x" * 256})


def test_text_stays_text(tmp_path):
    texts = ["=cmd", "{=1+1}", "+1", "@x", "http://example.org", "007", "<r><t>&</t></r>"]
    with new_book(tmp_path / "a.xlsx", "R&D") as book:
        sheet = book.sheet("Sheet")
        for row, text in enumerate(texts):
            sheet.put(row, 0, text)
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx")["Sheet"]["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in texts
    ]


def test_a_model_too_wide_for_a_sheet_is_sent_to_calc(tmp_path):
    outputs = [Output(f"step_{number}", CALCULATOR.headline[0]) for number in range(16_384)]
    wide = replace(CALCULATOR, outputs=(*CALCULATOR.outputs, *outputs))
    with pytest.raises(ExcelLimitError, match="xlcalc calc"):
        write_workbook(wide, tmp_path / "wide.xlsx")
    assert not list(tmp_path.iterdir())
