"""Checking a protocol table as it is edited in a sheet."""

from collections.abc import Callable

from xlcalc.core.formula import number_text, quoted
from xlcalc.core.protocols import DECIMALS, FROM, TO, Protocol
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

    def cells(left: int, skip_top: int = 0, skip_bottom: int = 0) -> Area:
        return area.sheet.area(area.top + skip_top, area.left + left, area.bottom - skip_bottom)

    def upper(column: int) -> Area:
        return cells(column, skip_bottom=1)

    def lower(column: int) -> Area:
        return cells(column, skip_top=1)

    def sign(rows: Callable[[int], Area]) -> str:
        return "+".join(f"({rows(column)}>0)-({rows(column)}<0)" for column in table.step_columns)

    def any_pair(condition: str) -> str:
        return f'SUMPRODUCT(({lower(FROM)}<>"")*({condition}))>0'

    scale = 10**DECIMALS
    space = f"({lower(FROM)}-{upper(TO)})*{scale}"
    first = area.sheet.area(area.top, area.left)
    spare_rows = f"(ROW({cells(FROM)})-ROW({first})>=COUNT({cells(FROM)}))"
    steps_given = "+".join(f'({cells(column)}<>"")' for column in table.step_columns)
    ends = [
        area.sheet.area(row, area.left + end)
        for row in range(area.top, area.bottom + 1)
        for end in (FROM, TO)
    ]
    low, high = map(number_text, table.covers)
    doses = (
        f"MAX({cells(column)})>{table.largest(column)},"
        f"MIN({cells(column)})<{-table.largest(column) if column in table.step_columns else 0}"
        for column in range(TO + 1, len(table.headers))
    )
    return {
        "incomplete": f"OR(COUNT({cells(TO)})<>COUNT({cells(FROM)}),"
        f'SUMPRODUCT(({cells(FROM)}<>"")*(0+{steps_given}<>1))>0,'
        f'COUNT({area})<>COUNTA({area}),SUMPRODUCT(({area}<>"")*{spare_rows})>0)',
        "decimals": f"OR({','.join(f'ROUND({end},{DECIMALS})<>N({end})' for end in ends)})",
        "backwards": f"SUMPRODUCT(--({cells(TO)}<{cells(FROM)}))>0",
        "overlap": any_pair(f"{space}<0.5"),
        "gap": any_pair(f"{space}>1.5"),
        "ends": f"OR({first}>{low},MAX({cells(TO)})<{high})",
        "dose": f"OR({','.join(doses)})",
        "sign": any_pair(f"{sign(lower)}{'<' if table.rising else '>'}{sign(upper)}"),
    }
