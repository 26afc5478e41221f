"""The Patient sheet's chart, with its data on the workings sheet."""

from xlcalc.core.calculator import Bars, Lines
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.stored import Stored
from xlcalc.sheets.calculator.workings import FIRST_ROW, SHOWN, Workings
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Area, Column, Formula
from xlcalc.sheets.styles import INK, NAVY, RED

ROW_POINTS = 16.5
_PIXELS_PER_CHARACTER, _PIXELS_PER_ROW = 7, 22


def write_chart(place: Area, workings: Workings, stored: Stored, data_row: int) -> None:
    declared = workings.calculator.chart
    if declared is None:
        return

    def shown(step: Step) -> Formula:
        return Formula(workings.shown(step, FIRST_ROW), stored.shown(step)[0])

    if isinstance(declared, Bars):
        chart = Chart(place.sheet, "bar", declared.title, "", declared.axis)
        columns = [
            Column("Chart", [bar.label for bar in declared.bars], wrap=True),
            Column(declared.axis, list(map(shown, declared.bars)), "0.0"),
        ]
        if interval := workings.calculator.interval:
            estimate, others = workings.calculator.headline[0], [None] * (len(declared.bars) - 1)
            for header, ends in (("Below", (estimate, interval.low)), ("Above", (interval.high, estimate))):
                upper, lower = map(shown, ends)
                gap = None if upper.value is None else upper.value - lower.value
                columns.append(
                    Column(header, [Formula(f"N({upper.text})-N({lower.text})", gap or 0), *others], "0.0")
                )
            columns.append(Column("Upper limit", [shown(interval.high), *others], "0.0"))
        labels, values, *gaps = workings.sheet.table(data_row, 0, columns)
        options = {}
        if gaps:
            # LibreOffice does not stretch the axis for an error bar, but does for a bar that is not painted.
            chart.bars("", labels, gaps[2], fill={"none": True}, overlap=100)
            ends_of_bar = {"minus_values": f"={gaps[0]}", "plus_values": f"={gaps[1]}"}
            options = {
                "y_error_bars": {
                    "type": "custom",
                    "end_style": 0,
                    "line": {"color": INK, "width": 1.5},
                    **ends_of_bar,
                }
            }
        chart.bars(declared.axis, labels, values, NAVY, points=[{"fill": {"color": RED}}], **options)
    else:
        chart = _lines(
            place,
            declared,
            workings,
            data_row,
            {
                name: [_gap_if_missing(step, workings, stored) for step in steps]
                for name, steps in declared.lines.items()
            },
        )
    width = int(place.sheet.widths[place.left] * _PIXELS_PER_CHARACTER)
    chart.place(
        place.top, place.left, width, (place.bottom - place.top + 1) * _PIXELS_PER_ROW - 4, y_offset=4
    )


def _gap_if_missing(step: Step, workings: Workings, stored: Stored) -> Formula:
    """A chart draws text as 0, and skips only #N/A."""
    cell, value = workings.cell(step, FIRST_ROW), stored.shown(step)[0]
    formula = f'IF({workings.cell(SHOWN, FIRST_ROW)},IF(ISNUMBER({cell}),{cell},NA()),"")'
    return Formula(formula, "#N/A" if value is None and stored.computed[0] else value)


def _lines(
    place: Area, declared: Lines, workings: Workings, data_row: int, lines: dict[str, list[Formula]]
) -> Chart:
    span = {"min": min(declared.x), "max": max(declared.x), "crossing": "min"}
    chart = Chart(
        place.sheet,
        "scatter",
        declared.title,
        declared.x_axis,
        declared.axis,
        x_options=span,
        y_options={"num_format": "0"},
    )
    columns = [
        Column(declared.x_axis, declared.x, "0"),
        *(Column(name, cells, "0.0") for name, cells in lines.items()),
    ]
    x, *curves = workings.sheet.table(data_row, 0, columns)
    for name, curve in zip(lines, curves, strict=True):
        chart.line(name, x, curve)
    return chart
