"""Checking a protocol table as it is edited in a sheet."""

from xlcalc.core.formula import number_text, quoted
from xlcalc.core.protocols import DECIMALS, FROM, LARGEST_DOSE, STEP, TO, Protocol
from xlcalc.sheets.sheet import Area


def protocol_fault(table: Protocol, area: Area) -> str:
    """A formula for the first fault in the table's values, in words, or for "" if there is none."""
    formula = '""'
    for fault, found in reversed(_tests(table, area).items()):
        words = table.faults[fault]
        formula = f"IF({found},{quoted(words[0].upper() + words[1:] + '.')},{formula})"
    return f'IF(COUNTA({area})=0,"",{formula})'


def _tests(table: Protocol, area: Area) -> dict[str, str]:
    """Each test may assume that those before it found nothing."""

    def cells(first: int, last: int | None = None, skip_top: int = 0, skip_bottom: int = 0) -> Area:
        right = area.left + (first if last is None else last)
        return area.sheet.area(area.top + skip_top, area.left + first, area.bottom - skip_bottom, right)

    def upper(column: int) -> Area:
        return cells(column, skip_bottom=1)

    def lower(column: int) -> Area:
        return cells(column, skip_top=1)

    def any_pair(condition: str) -> str:
        return f"SUMPRODUCT(ISNUMBER({lower(FROM)})*({condition}))>0"

    last = len(table.headers) - 1
    scale = 10**DECIMALS
    space = f"({lower(FROM)}-{upper(TO)})*{scale}"
    used = area.sheet.area(area.top, area.left)
    used_rows = f"(ROW({area})-ROW({used})<COUNT({cells(FROM)}))"
    ends, doses = cells(FROM, TO), cells(STEP, last)
    low, high = map(number_text, table.covers)
    negative_bolus = f",MIN({cells(STEP + 1, last)})<0" if last > STEP else ""
    return {
        "incomplete": f"OR(COUNT({cells(FROM, STEP)})<>{STEP + 1}*COUNT({cells(FROM)}),"
        f"SUMPRODUCT(ISNUMBER({area})*{used_rows})<>COUNTA({area}))",
        "decimals": f"SUMPRODUCT(--(ABS({ends}-ROUND({ends},{DECIMALS}))>0.000000005))>0",
        "backwards": f"SUMPRODUCT(--({cells(TO)}<{cells(FROM)}))>0",
        "overlap": any_pair(f"{space}<0.5"),
        "gap": any_pair(f"{space}>1.5"),
        "ends": f"OR({used}>{low},MAX({cells(TO)})<{high})",
        "dose": f"OR(MAX({doses})>{LARGEST_DOSE},MIN({doses})<-{LARGEST_DOSE}{negative_bolus})",
        "sign": any_pair(f"SIGN({lower(STEP)}){'<' if table.rising else '>'}SIGN({upper(STEP)})"),
    }
