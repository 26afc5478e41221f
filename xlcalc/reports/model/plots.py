"""A plot as a native chart. Its numbers go on a sheet of their own."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from xlcalc.fitting.results import Plot, Series, Values
from xlcalc.sheets.book import Book
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Area, Sheet
from xlcalc.sheets.styles import GREY

_MOST_POINTS = {"points": 1500, "line": 300, "dashed": 300, "bars": 60}
_HEADER_ROW = 4


class ChartData:
    def __init__(self, book: Book, caution: str) -> None:
        self._book, self._caution, self._next = book, caution, 0

    @cached_property
    def _sheet(self) -> Sheet:
        sheet = self._book.sheet("Chart data", [18] * 8)
        sheet.title("Chart data", "The numbers that the charts draw. Long series are thinned evenly.")
        sheet.put(2, 0, self._caution, "warning", indent=1)
        sheet.raw.set_column(8, 500, 18)
        sheet.raw.freeze_panes(_HEADER_ROW + 1, 0)
        sheet.raw.print_area(0, 0, 2, 7)
        sheet.set_height(_HEADER_ROW - 1, 64)
        sheet.set_height(_HEADER_ROW, 50)
        return sheet

    def add(self, title: str, header: str, values: Values) -> Area:
        column, self._next = self._next, self._next + 1
        self._sheet.put(_HEADER_ROW - 1, column, title, "quiet", text_wrap=True, valign="bottom")
        self._sheet.put(_HEADER_ROW, column, header, "header")
        for row, value in enumerate(values, start=_HEADER_ROW + 1):
            self._sheet.put(row, column, value)
        return self._sheet.area(_HEADER_ROW + 1, column, _HEADER_ROW + max(len(values), 1))


def draw(sheet: Sheet, plot: Plot, chart_data: ChartData) -> Chart:
    bars = plot.series[0].kind == "bars"
    chart = Chart(
        sheet,
        "bar" if bars else "scatter",
        plot.title,
        plot.x_axis,
        plot.y_axis,
        x_options={} if bars else _axis(plot.x_range, [series.x for series in plot.series]),
        y_options=_axis(plot.y_range, [[0] if bars else [], *(series.y for series in plot.series)]),
    )
    references = 0
    for series in plot.series:
        title = f"{plot.title}: {series.name}" if series.name else plot.title
        xs, ys = _thinned(series)
        x, y = chart_data.add(title, plot.x_axis, xs), chart_data.add(title, plot.y_axis, ys)
        if bars:
            chart.bars(series.name, x, y)
        elif series.kind == "points":
            chart.points(series.name, x, y, size=3 if len(xs) > 100 else 6)
        elif series.kind == "dashed":
            chart.line(series.name, x, y, GREY, ("dash", "round_dot", "dash_dot")[references % 3])
            references += 1
        else:
            chart.line(series.name, x, y)
    return chart


def _thinned(series: Series) -> tuple[list[Any], list[Any]]:
    x, y, most = np.asarray(series.x), np.asarray(series.y, float), _MOST_POINTS[series.kind]
    kept = np.linspace(0, len(x) - 1, min(len(x), most)).round().astype(int)
    if series.kind == "bars":
        return x[:most].tolist(), y[:most].tolist()
    if series.kind == "points":
        # Sorted, so that no row of the sheet can be traced to a row of the data. Outliers always stay.
        order = np.lexsort([y, x])
        x, y = x[order], y[order]
        kept = np.union1d(kept, np.argsort(y)[np.r_[:10, -10:0]]) if len(x) > most else kept
    return x[kept].astype(float).tolist(), y[kept].tolist()


def _axis(span: tuple[float, float] | None, series: list[Values]) -> dict[str, Any]:
    """Round ends close to the data. Left alone, Excel starts most axes at 0."""
    if span:
        return {"min": span[0], "max": span[1]}
    values = np.concatenate([np.asarray(values, float) for values in series])
    values = values[np.isfinite(values)]
    if not len(values) or np.ptp(values) < 1e-9:
        return {}
    power = 10.0 ** math.floor(math.log10(np.ptp(values) / 7))
    step = next(power * factor for factor in (1, 2, 5, 10) if np.ptp(values) / (power * factor) <= 7.01)
    low, high = math.floor(values.min() / step) * step, math.ceil(values.max() / step) * step
    return {"min": round(low, 12), "max": round(high, 12), "major_unit": step}
