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
    """Each assumes that the earlier ones passed. Only operators take ranges alike in every program."""

    def cells(left: int, last: int | None = None, skip_top: int = 0, skip_bottom: int = 0) -> Area:
        right = area.left + (left if last is None else last)
        return area.sheet.area(area.top + skip_top, area.left + left, area.bottom - skip_bottom, right)

    def upper(column: int) -> Area:
        return cells(column, skip_bottom=1)

    def lower(column: int) -> Area:
        return cells(column, skip_top=1)

    def sign(steps: Area) -> str:
        return f"({steps}>0)-({steps}<0)"

    def any_pair(condition: str) -> str:
        return f'SUMPRODUCT(({lower(FROM)}<>"")*({condition}))>0'

    last = len(table.headers) - 1
    scale = 10**DECIMALS
    space = f"({lower(FROM)}-{upper(TO)})*{scale}"
    first = area.sheet.area(area.top, area.left)
    spare_rows = f"(ROW({cells(FROM)})-ROW({first})>=COUNT({cells(FROM)}))"
    doses = cells(STEP, last)
    ends = [
        area.sheet.area(row, area.left + end)
        for row in range(area.top, area.bottom + 1)
        for end in (FROM, TO)
    ]
    low, high = map(number_text, table.covers)
    negative_bolus = f",MIN({cells(STEP + 1, last)})<0" if last > STEP else ""
    return {
        "incomplete": f"OR(COUNT({cells(FROM, STEP)})<>{STEP + 1}*COUNT({cells(FROM)}),"
        f'COUNT({area})<>COUNTA({area}),SUMPRODUCT(({area}<>"")*{spare_rows})>0)',
        "decimals": f"OR({','.join(f'ROUND({end},{DECIMALS})<>N({end})' for end in ends)})",
        "backwards": f"SUMPRODUCT(--({cells(TO)}<{cells(FROM)}))>0",
        "overlap": any_pair(f"{space}<0.5"),
        "gap": any_pair(f"{space}>1.5"),
        "ends": f"OR({first}>{low},MAX({cells(TO)})<{high})",
        "dose": f"OR(MAX({doses})>{LARGEST_DOSE},MIN({doses})<-{LARGEST_DOSE}{negative_bolus})",
        "sign": any_pair(f"{sign(lower(STEP))}{'<' if table.rising else '>'}{sign(upper(STEP))}"),
    }
