"""Where each level of the workings stands on its sheet."""

from xlcalc.auditing.sheet import benchmark, checks, choices, months, operations
from xlcalc.auditing.sheet.ledger import WHOLE, Level
from xlcalc.auditing.sheet.sources import CASE, MOST_NAMES
from xlcalc.sheets.sheet import Area, Sheet

_ROWS_ABOVE = (
    4  # a gap, the heading, the columns' headers, and the blank row that a running formula starts from
)


def lay_out(sheet: Sheet, subtitle: str, names: int = MOST_NAMES, cases: int = 0) -> dict[Level, Area]:
    """One block under another, with room for so many groups and procedures, and perhaps for the cases."""
    sizes = {
        WHOLE: 1,
        operations.GROUPS.level: names,
        operations.PROCEDURES.level: names,
        benchmark.STRATA: 2 * (names + 1),
    }
    if cases:
        sizes[CASE] = cases
    else:
        sizes |= {
            months.MONTHS: months.MOST_MONTHS,
            benchmark.CURVE: benchmark.CURVE_POINTS,
            checks.REPEATS: MOST_NAMES,
            choices.RATE_LIST: len(operations.RATES),
        }
    sheet.set_widths([14] * 10)
    sheet.title(sheet.raw.name, subtitle)
    blocks, top = {}, 2 + _ROWS_ABOVE
    for level, rows in sizes.items():
        sheet.heading(top - 3, level.title)
        blocks[level] = sheet.area(top, 0, top + rows - 1)
        top += rows + _ROWS_ABOVE
    return blocks
