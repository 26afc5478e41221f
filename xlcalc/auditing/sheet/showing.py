"""Putting the ledger's steps on the sheets that people read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from xlcalc.auditing.sheet import wording
from xlcalc.auditing.sheet.ledger import Ledger
from xlcalc.core.calculator import Calculator
from xlcalc.core.operands import Operand
from xlcalc.sheets.calculator.results import write_banner
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import RULE

WHOLE_NUMBER, ONE_DECIMAL, PERCENT = "#,##0", "#,##0.0", "0.0%"
FORMATS = {"share": PERCENT, "per 100": ONE_DECIMAL, "ratio": "0.00"}  # by an indicator's kind
SIGNED, SIGNED_PERCENT = "+#,##0.0;−#,##0.0;0.0", "+0.0%;−0.0%;0.0%"


@dataclass(frozen=True)
class LedgerColumn:
    """With no number format, it holds text."""

    header: str
    step: Operand
    number_format: str = ""
    font_size: int = 10


def look(number_format: str) -> dict[str, Any]:
    return (
        {"align": "right", "num_format": number_format} if number_format else {"align": "left", "indent": 1}
    )


def write_top(sheet: Sheet, ledger: Ledger, calculator: Calculator, title: str, subtitle: str) -> int:
    """The title and both banners. Returns the next row."""
    sheet.title(title, subtitle)
    write_banner(sheet, calculator)
    sheet.put(3, 0, ledger.shown(wording.BANNER), "warning", indent=1, font_size=10)
    return 4


def write_headers(sheet: Sheet, row: int, headers: Sequence[str], numbers: range, left: int = 0) -> int:
    for column, header in enumerate(headers, start=left):
        sheet.put(row, column, header, "header", font_size=10, **look("General" if column in numbers else ""))
    return row + 1


def write_rows(
    sheet: Sheet, ledger: Ledger, top: int, columns: Sequence[LedgerColumn], rows: int, left: int = 0
) -> int:
    """A table with a row for each row of the steps' level. Returns the next row."""
    for place, column in enumerate(columns, start=left):
        side = look(column.number_format)
        sheet.put(top, place, column.header, "header", font_size=10, **side)
        for row in range(rows):
            cell = ledger.shown(column.step, row)
            sheet.put(top + 1 + row, place, cell, font_size=column.font_size, shrink=True, **side)
    area = sheet.area(top + 1, left, top + rows, left + len(columns) - 1)
    ruled = sheet.book.raw.add_format({"bottom": 1, "bottom_color": RULE})
    first = f"${xl_col_to_name(left)}{top + 2}"
    rule = {"type": "formula", "criteria": f'{first}<>""', "format": ruled}
    sheet.raw.conditional_format(area.top, area.left, area.bottom, area.right, rule)
    return top + rows + 1
