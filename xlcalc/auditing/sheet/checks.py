"""The Checks sheet: the names that were found, and the rows that repeat another."""

from xlcalc.auditing.sheet import wording
from xlcalc.auditing.sheet.groups import WHO
from xlcalc.auditing.sheet.ledger import Ledger, Level
from xlcalc.auditing.sheet.names import CASE_NUMBER, Names
from xlcalc.auditing.sheet.operations import FIRST_COPY, GROUPS, PROCEDURES, REPEATED
from xlcalc.auditing.sheet.showing import WHOLE_NUMBER, LedgerColumn, write_rows, write_top
from xlcalc.auditing.sheet.sources import MOST_NAMES
from xlcalc.auditing.sheet.written import nth_smallest, number_in
from xlcalc.core.calculator import Calculator
from xlcalc.core.groups import Group
from xlcalc.core.operands import MISSING, where
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.workings import FIRST_ROW
from xlcalc.sheets.sheet import Sheet

REPEATS = Level("The first repeated rows")
_REPEAT = nth_smallest(REPEATED, number_in(REPEATS), "Case")
_ORIGINAL = where(_REPEAT.given, Group(CASE_NUMBER, _REPEAT).sum(FIRST_COPY), MISSING)


def write_checks(sheet: Sheet, ledger: Ledger, calculator: Calculator) -> None:
    sheet.set_widths([5, 22, 7, 46, 2, 30, 7, 46, 2, 7, 11])
    subtitle = (
        "Names that differ only in capitals, spaces or punctuation are one. Correct others on the Cases "
        "sheet."
    )
    row = write_top(sheet, ledger, calculator, "Checks of the cases", subtitle)
    tables = (
        ("groups", "Groups", 0, [*WHO, *_about(GROUPS)]),
        ("procedures", "Procedures", 5, [LedgerColumn("Procedure", PROCEDURES.name), *_about(PROCEDURES)]),
        (
            "repeats",
            "Repeats, left out",
            9,
            [
                LedgerColumn("Row", Step("repeat_row", _REPEAT + FIRST_ROW, "Row"), "0"),
                LedgerColumn("Same as row", Step("first_row", _ORIGINAL + FIRST_ROW, "First row"), "0"),
            ],
        ),
    )
    for name, heading, left, columns in tables:
        right = left + len(columns) - 1
        end = write_rows(sheet, ledger, sheet.heading(row, heading, left, right), columns, MOST_NAMES, left)
        sheet.book.define(f"checked_{name}", str(sheet.area(row + 2, left, end - 1, right)))
    sheet.raw.fit_to_pages(1, 1)


def _about(names: Names) -> list[LedgerColumn]:
    return [
        LedgerColumn("Rows", names.rows, WHOLE_NUMBER),
        LedgerColumn("Note", wording.name_note(names), font_size=8),
    ]
