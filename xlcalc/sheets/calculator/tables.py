"""The Tables sheet: protocols, weights and tree nodes, each in a named range with its source."""

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Table
from xlcalc.core.formula import quoted
from xlcalc.core.protocols import Protocol
from xlcalc.sheets.calculator.settings import AS_ISSUED, source_of
from xlcalc.sheets.protocols import protocol_fault
from xlcalc.sheets.sheet import Area, Formula, Sheet

_PRINTED_ROWS, _PRINTED_COLUMNS = 150, 10


def write_tables(sheet: Sheet, calculator: Calculator) -> dict[str, Area]:
    """Returns where each table's values are."""
    tables = sorted(
        calculator.tables.values(), key=lambda item: (not item.site, len(calculator.value_of(item)))
    )
    sheet.set_widths([36, *[16] * max(6, *(len(table.headers) for table in tables))])
    sheet.title("Tables", "Every result follows the shaded cells.")
    areas, row = {}, 3
    for table in tables:
        areas[table.name] = _write_table(sheet, sheet.heading(row, table.label), table, calculator)
        row = areas[table.name].bottom + 2
    sheet.raw.print_area(0, 0, min(row, _PRINTED_ROWS), min(len(sheet.widths), _PRINTED_COLUMNS) - 1)
    sheet.raw.set_portrait()
    return areas


def _write_table(sheet: Sheet, row: int, table: Table, calculator: Calculator) -> Area:
    values = np.asarray(calculator.value_of(table), float).tolist()
    area = sheet.area(row + 3, 1, row + 2 + len(values), len(table.headers))
    source = source_of(calculator, table)
    origin = f'IF({table.name}_state="{AS_ISSUED}",{quoted(source)},"Entered or edited in this workbook")'
    fault = protocol_fault(table, area) if isinstance(table, Protocol) else _fault(table, area)
    sheet.put(row, 0, Formula(origin, source), "quiet")
    sheet.put(row + 1, 0, Formula(f'IFERROR({fault},"A cell holds an error.")', ""), "warning")
    sheet.book.define(table.name, str(area))
    sheet.book.define(f"{table.name}_source", str(sheet.area(row, 0)))
    sheet.book.define(f"{table.name}_fault", str(sheet.area(row + 1, 0)))
    for column, header in enumerate(("", *table.headers)):
        sheet.put(row + 2, column, header, "header", align="center")
    labels = table.row_labels if len(table.row_labels) == len(values) else range(1, len(values) + 1)
    for place, (label, numbers) in enumerate(zip(labels, values, strict=True), start=area.top):
        sheet.put(place, 0, label, "cell", align="left", shrink=True)
        for column, number in enumerate(numbers, start=area.left):
            sheet.put(place, column, number, "cell" if table.locked else "entry", align="center")
            if not table.locked:
                sheet.seal_value(place, column, number)
    return area


def _fault(table: Table, area: Area) -> str:
    """A formula for what is wrong with the table, or for "" if nothing is."""

    def column(header: str, skip_top: int = 0, skip_bottom: int = 0) -> Area:
        left = area.left + table.headers.index(header)
        return area.sheet.area(area.top + skip_top, left, area.bottom - skip_bottom)

    rows = area.bottom - area.top + 1
    optional = "".join(f"-COUNT({column(header)})" for header in table.may_be_blank)
    needed = rows * (len(table.headers) - len(table.may_be_blank))
    complete = f"AND(COUNT({area})=COUNTA({area}),COUNT({area}){optional}={needed})"
    ordered = '""'
    if table.ascending and rows > 1:
        falls = f"SUMPRODUCT(--({column(table.ascending, 1)}<={column(table.ascending, 0, 1)}))>0"
        ordered = f'IF({falls},{quoted(f"{table.ascending} must rise from each row to the next.")},"")'
    return f'IF({complete},{ordered},"Each cell needs a number.")'
