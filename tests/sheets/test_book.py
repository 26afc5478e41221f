import zipfile
from dataclasses import replace

import openpyxl
import pytest

from tests.manipulating import manipulate
from xlcalc.core.formula import quoted
from xlcalc.core.steps import Output
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.workbook import write_workbook
from xlcalc.sheets.limits import ExcelLimitError, check_formula
from xlcalc.sheets.sheet import ROW, Formula
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR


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


@pytest.mark.parametrize("title", ["2027 Q1", "O&G", "&" * 200])
def test_a_title_stays_text_in_the_footer(tmp_path, title):
    with new_book(tmp_path / "a.xlsx", title) as book:
        book.sheet("Sheet")
    footer = openpyxl.load_workbook(tmp_path / "a.xlsx")["Sheet"].oddFooter.left
    assert footer.size == 8
    assert title[:20].replace("&", "&&") in footer.text.replace("\u200b", "")


def test_a_model_too_wide_for_a_sheet_is_sent_to_calc(tmp_path):
    outputs = [Output(f"step_{number}", CALCULATOR.headline[0]) for number in range(16_384)]
    wide = replace(CALCULATOR, outputs=(*CALCULATOR.outputs, *outputs))
    with pytest.raises(ExcelLimitError, match="xlcalc calc"):
        write_workbook(wide, tmp_path / "wide.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_filled_formula_stores_each_kind_of_value(tmp_path):
    formula, values = 'IF($A#="Other!{A1} ""x""",SUM($B#:$C#)*$D$1,B1<rate_2)', [1.5, True, "a<b", None, 3]
    with new_book(tmp_path / "a.xlsx", "Test") as book:
        book.sheet("Sheet").fill(1, 5, formula.replace("#", ROW), values)
    formulas, stored = (
        [cell.value for cell in openpyxl.load_workbook(tmp_path / "a.xlsx", data_only=only)["Sheet"]["F"][1:]]
        for only in (False, True)
    )
    assert formulas == [f"={formula.replace('#', str(row))}" for row in range(2, 7)]
    assert stored == values


def test_libreoffice_passes_an_edit_on_through_cells_that_stored_nothing(tmp_path):
    with new_book(tmp_path / "a.xlsx", "Test") as book:
        book.sheet("In")
        sheet = book.sheet("Out")
        sheet.fill(0, 0, "IF(ISNUMBER(INDEX(In!$A:$A,ROW())),1,0)", [0] * 3)
        sheet.fill(0, 2, f'IF($A{ROW}=1,5,"")', [None] * 3)
        sheet.put(5, 1, Formula('IF(ISNUMBER($C$1),$C$1,"")', None))
        sheet.put(5, 2, Formula("IF(ISNUMBER($B$6),$B$6,7)", 7))
    shown = manipulate(tmp_path / "a.xlsx", {"typed": [("type", "A1", 5)]}, "In", ["Out"])
    assert shown["typed"]["Out"][5][1:] == [5, 5]


def test_a_chart_stores_the_values_of_filled_cells(tmp_path):
    with new_book(tmp_path / "a.xlsx", "Test") as book:
        sheet = book.sheet("Sheet")
        sheet.fill(0, 1, f"$A{ROW}+1", [11, 22, 33])
        chart = book.raw.add_chart({"type": "line"})
        chart.add_series({"values": "=Sheet!$B$1:$B$3"})
        sheet.raw.insert_chart(0, 3, chart)
    with zipfile.ZipFile(tmp_path / "a.xlsx") as package:
        assert b'<c:pt idx="1"><c:v>22</c:v>' in package.read("xl/charts/chart1.xml")
