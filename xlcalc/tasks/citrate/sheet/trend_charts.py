"""The Trend sheet's charts, with their points and target lines on its workings."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant
from xlcalc.core.protocols import FROM, TO, Protocol
from xlcalc.sheets.calculator.workings import FIRST_ROW
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Area, Formula, row_above, same_row
from xlcalc.sheets.styles import GREEN, NAVY, RED
from xlcalc.tasks.citrate.calculator import calcium, citrate, samples
from xlcalc.tasks.citrate.sheet.chosen import ChosenPatient, padded

Filled: TypeAlias = tuple[Area, list[Any]]  # a column of the table of checks, with its values

_OFF_THE_CHART = -1
_PIXELS_PER_CHARACTER, _PIXELS_PER_ROW = 7, 20
_LINE_LABEL = 3  # the column, on the workings


def write_charts(place: Area, patient: ChosenPatient, columns: Mapping[str, Filled]) -> None:
    """Side by side in `place`."""
    sheet, row, calculator = patient.sheet, FIRST_ROW, patient.cohort.calculator
    (area, times), trend = columns["time"], place.sheet.prefix
    hours = [24 * (time - times[0]) for time in times]
    since = f"24*({trend}{same_row(area.left)}-{place.sheet.area(area.top, area.left)})"
    before = patient.add_column("Hours", f'IF(ISNUMBER({patient.row}),{since},"")', hours), hours
    sheet.put(row, _LINE_LABEL, "Hours", shrink=True)
    sheet.put(row, _LINE_LABEL + 1, Formula(f"MIN(-1,{before[0]})", min([-1, *hours])))
    sheet.put(row, _LINE_LABEL + 2, 0)
    span = sheet.area(row, _LINE_LABEL + 1, right=_LINE_LABEL + 2)
    charts = _limits(calculator)
    width = int(sum(place.sheet.widths) * _PIXELS_PER_CHARACTER / len(charts))
    for number, (item, axis, lines) in enumerate(charts):
        chart = Chart(
            place.sheet,
            "scatter",
            item.label,
            "Hours before the last check",
            axis,
            x_options={"max": 0, "crossing": "min", "num_format": "General;General"},
            y_options={"min": 0, "num_format": "0.0#"},
        )
        x, y = _write_points(patient, item.label, before, columns[item.name])
        marker = {"type": "circle", "size": 5, "fill": {"color": NAVY}, "border": {"none": True}}
        chart.line("Measured", x, y, NAVY, marker=marker)
        for name, colour, levels in lines:
            for level in levels:
                row += 1
                sheet.put(row, _LINE_LABEL, name, shrink=True)
                for column in (span.left, span.right):
                    sheet.put(row, column, level)
                line = sheet.area(row, span.left, right=span.right)
                chart.line(name if level is levels[0] else "", span, line, colour, "dash")
        height = (place.bottom - place.top + 1) * _PIXELS_PER_ROW
        chart.place(place.top, place.left, width - 6, height, x_offset=number * width)


def _limits(calculator: Calculator) -> list[tuple[Any, str, list[tuple[str, str, list[Formula]]]]]:
    """Each chart's quantity, its axis, and its level lines by name and colour."""

    def constants(*items: Constant) -> list[Formula]:
        return [Formula(item.name, calculator.value_of(item)) for item in items]

    def target(own: Protocol, otherwise: list[Formula]) -> list[Formula]:
        entered = np.isfinite(calculator.value_of(own)).any()
        return [
            Formula(f"IF(COUNT({own.name})>0,{end.text},{usual.text})", end.value if entered else usual.value)
            for end, usual in zip(_no_step(calculator, own), otherwise, strict=True)
        ]

    systemic = target(calcium.CALCIUM_STEPS, _no_step(calculator, calcium.PAPER_STEPS))
    post_filter = target(citrate.CITRATE_STEPS, constants(samples.TARGET_LOW, samples.TARGET_HIGH))
    call = ("Call the doctor", RED, constants(calcium.CALL_BELOW, calcium.CALL_ABOVE))
    return [
        (samples.SYSTEMIC, "mmol/L", [("Target", GREEN, systemic), call]),
        (samples.POST_FILTER, "mmol/L", [("Target", GREEN, post_filter)]),
        (samples.RATIO, "Ratio", [("Alert above", RED, constants(samples.ALERT_ABOVE))]),
    ]


def _no_step(calculator: Calculator, protocol: Protocol) -> list[Formula]:
    """The ends of the range in which a protocol leaves the pump alone."""
    rows, name = np.asarray(calculator.value_of(protocol), float), protocol.name
    steps = rows[:, protocol.step_columns] * (1 if protocol.rising else -1)
    below, above = (
        "+".join(f'COUNTIF(INDEX({name},0,{column + 1}),"{sign}0")' for column in protocol.step_columns)
        for sign in ("<>" if protocol.rising else "><")
    )
    count, filled = f"COUNT(INDEX({name},0,1))", np.isfinite(rows[:, FROM]).sum()
    first, last = min(filled, 1 + (steps < 0).sum()), max(1, filled - (steps > 0).sum())
    return [
        Formula(f"INDEX({name},MIN({count},1+{below}),{FROM + 1})", rows[first - 1, FROM]),
        Formula(f"INDEX({name},MAX(1,{count}-({above})),{TO + 1})", rows[last - 1, TO]),
    ]


def _write_points(patient: ChosenPatient, label: str, hours: Filled, measured: Filled) -> list[Area]:
    """A chart draws empty text as 0, and #N/A alarms readers. So a row with no value repeats a neighbour."""

    def own_row(area: Area) -> str:
        return area.sheet.prefix + same_row(area.left)

    has = [int(value is not None) for value in padded(measured[1])]
    flags = patient.add_column(f"{label}: given", f"IF(ISNUMBER({own_row(measured[0])}),1,0)", has)
    areas = []
    for axis, (source, numbers), nothing in (("x", hours, 0), ("y", measured, _OFF_THE_CHART)):
        drawn = [numbers[has.index(1)] if any(has) else nothing]
        for row, given in enumerate(has):
            drawn.append(numbers[row] if given else drawn[-1])
        first = f"IF(SUM({flags})>0,INDEX({source},MATCH(1,{flags},0)),{nothing})"
        above = row_above(patient.next_column)
        formula = f"IF({same_row(flags.left)}=1,{own_row(source)},IF(ISNUMBER({above}),{above},{first}))"
        areas.append(patient.add_column(f"{label}: {axis}", formula, drawn[1:]))
    return areas
