"""The Trend sheet's charts, with their data beside the table of checks."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.constants import Constant
from xlcalc.sheets.calculator.cohort import Cohort
from xlcalc.sheets.calculator.settings import constant_reference
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import ROW, Area, Formula, same_row
from xlcalc.sheets.styles import GREEN, NAVY, RED
from xlcalc.tasks.citrate.calculator import samples

Filled: TypeAlias = tuple[Area, list[Any]]  # a column of the table of checks, with its values

_OFF_THE_CHART = -1
_PIXELS_PER_CHARACTER, _PIXELS_PER_ROW = 7, 20
_CHARTS: tuple[tuple[Any, str, str, tuple[Constant, ...], str], ...] = (
    (samples.SYSTEMIC, "mmol/L", "", (), ""),
    (samples.POST_FILTER, "mmol/L", "Target", (samples.TARGET_LOW, samples.TARGET_HIGH), GREEN),
    (samples.RATIO, "Ratio", "Alert above", (samples.ALERT_ABOVE,), RED),
)


def write_charts(
    place: Area, left: int, cohort: Cohort, hours: Filled, columns: Mapping[str, Filled]
) -> None:
    """Side by side in `place`. Their data go in the columns from `left`."""
    sheet, row = place.sheet, place.top
    width = int(sum(sheet.widths) * _PIXELS_PER_CHARACTER / len(_CHARTS))
    sheet.put(row, left, Formula(f"MIN(-1,{hours[0]})", min([-1, *hours[1]])), "quiet")
    sheet.put(row, left + 1, 0, "quiet")
    span = sheet.area(row, left, right=left + 1)
    for number, (item, axis, limit_name, limits, colour) in enumerate(_CHARTS):
        chart = Chart(
            sheet,
            "scatter",
            item.label,
            "Hours before the last check",
            axis,
            x_options={"max": 0, "crossing": "min", "num_format": "General;General"},
            y_options={"min": 0, "num_format": "0.0#"},
        )
        x, y = _write_points(left + 3 * number, item.label, hours, columns[item.name])
        marker = {"type": "circle", "size": 5, "fill": {"color": NAVY}, "border": {"none": True}}
        chart.line("Measured", x, y, NAVY, marker=marker)
        for limit in limits:
            row += 1
            for column in (left, left + 1):
                value = Formula(constant_reference(limit), cohort.calculator.value_of(limit))
                sheet.put(row, column, value, "quiet")
            name = limit_name if limit is limits[0] else ""
            chart.line(name, span, sheet.area(row, left, right=left + 1), colour, "dash")
        height = (place.bottom - place.top + 1) * _PIXELS_PER_ROW
        chart.place(place.top, place.left, width - 6, height, x_offset=number * width)


def _write_points(left: int, label: str, hours: Filled, measured: Filled) -> tuple[Area, Area]:
    """A chart draws empty text as 0, and #N/A alarms readers. So a row with no value repeats a neighbour."""
    area, values = measured
    sheet, rows = area.sheet, area.bottom - area.top + 1
    has = [row < len(values) and values[row] is not None for row in range(rows)]
    sheet.put(area.top - 2, left, label, "quiet")
    sheet.fill(area.top, left, f"IF(ISNUMBER({same_row(area.left)}),1,0)", map(int, has), "quiet")
    flags = sheet.area(area.top, left, area.bottom)
    for column, (source, numbers), nothing in ((left + 1, hours, 0), (left + 2, measured, _OFF_THE_CHART)):
        drawn = numbers[has.index(True)] if any(has) else nothing
        first = f"IF(SUM({flags})>0,INDEX({source},MATCH(1,{flags},0)),{nothing})"
        sheet.put(area.top - 1, column, Formula(first, drawn), "quiet")
        for row in range(area.top, area.bottom + 1):
            drawn = numbers[row - area.top] if has[row - area.top] else drawn
            text = f"IF({same_row(left)}=1,{same_row(source.left)},{xl_rowcol_to_cell(row - 1, column)})"
            sheet.put(row, column, Formula(text.replace(ROW, str(row + 1)), drawn), "quiet")
    return sheet.area(area.top, left + 1, area.bottom), sheet.area(area.top, left + 2, area.bottom)
