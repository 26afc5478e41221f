"""A plot as a native chart. Its numbers go on a sheet of their own."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from xlcalc.reports.document import Plot, Series, Values
from xlcalc.reports.layout.labels import along, free_sides
from xlcalc.sheets.book import Book
from xlcalc.sheets.charts import Chart, literal
from xlcalc.sheets.sheet import Area, Sheet
from xlcalc.sheets.styles import GREY, INK, number_format

MOST_POINTS = {"points": 500, "line": 300, "dashed": 300, "dotted": 300, "bars": 60}
_HEADER_ROW = 4
_AROUND_PLOT = (100, 135)  # the pixels that titles, axes and the legend take, across and up
_EPOCH = np.datetime64("1899-12-30")
_MONTH_DAYS = 365.25 / 12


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
        sheet.raw.set_tab_color(GREY)
        sheet.set_height(_HEADER_ROW - 1, 64)
        sheet.set_height(_HEADER_ROW, 50)
        return sheet

    def add(self, title: str, header: str, values: Values, **look: Any) -> Area:
        sheet, column, self._next = self._sheet, self._next, self._next + 1
        sheet.put(_HEADER_ROW - 1, column, title, "quiet", font_size=9, text_wrap=True, valign="bottom")
        sheet.put(_HEADER_ROW, column, header, "header")
        style = self._book.format("plain", **look)
        for row, value in enumerate(values, start=_HEADER_ROW + 1):
            if isinstance(value, str):
                sheet.put(row, column, value)
            elif math.isfinite(value):
                sheet.raw.write_number(row, column, value, style)
        return sheet.area(_HEADER_ROW + 1, column, _HEADER_ROW + max(len(values), 1))


def draw(sheet: Sheet, plot: Plot, chart_data: ChartData, size: tuple[int, int]) -> Chart:
    """`size` is in pixels."""
    bars, dated = plot.series[0].kind == "bars", np.asarray(plot.series[0].x).dtype.kind == "M"
    xs, ys = [series.x for series in plot.series], [series.y for series in plot.series]
    ys += [end for series in plot.series for end in series.errors or ()]
    lying = (
        {"interval_unit": 1}
        if bars
        else _date_axis(xs)
        if dated
        else _log_axis(xs)
        if plot.x_log
        else _axis(plot.x_range, xs)
    )
    across = _axis(plot.y_range, [[0] if bars or plot.from_zero else [], *ys])
    across |= {"num_format": plot.y_format} if plot.y_format else {}
    edge = {} if bars else {"crossing": "min"}
    kind = "bar" if bars else "scatter"
    chart = Chart(
        sheet, kind, plot.title, plot.x_axis, plot.y_axis, x_options=lying | edge, y_options=across | edge
    )
    references, sides = 0, _label_sides(plot, (lying, across), size)
    for series in plot.series:
        title = f"{plot.title}: {series.name}" if series.name else plot.title
        kept_x, kept_y = _thinned(
            series, MOST_POINTS[series.kind] * (4 if plot.wide and series.kind == "points" else 1)
        )
        x = chart_data.add(title, plot.x_axis, kept_x, num_format="yyyy-mm-dd" if dated else "General")
        y = chart_data.add(title, plot.y_axis, kept_y)
        if bars:
            chart.bars(series.name, x, y, series.colour, **_error_bars(series, title, chart_data))
        elif series.kind == "points":
            marker = 3 if len(kept_x) > 250 else 5 if len(kept_x) > 50 else 7
            chart.points(
                series.name,
                x,
                y,
                series.colour,
                marker,
                **_labels(series, title, chart_data, sides),
                **_error_bars(series, title, chart_data),
            )
        elif series.kind == "line":
            chart.line(series.name, x, y, series.colour)
        elif series.kind == "dotted" or series.colour:
            chart.line(
                series.name, x, y, series.colour or GREY, "square_dot" if series.kind == "dotted" else "dash"
            )
        else:
            chart.line(series.name, x, y, GREY, ("dash", "round_dot", "dash_dot")[references % 3])
            references += 1
    return chart


def _error_bars(series: Series, title: str, chart_data: ChartData) -> dict[str, Any]:
    if series.errors is None:
        return {}
    below, above = (np.nan_to_num(np.abs(np.subtract(end, series.y))) for end in series.errors)
    # In cells, as LibreOffice ignores numbers that are written into the chart.
    sizes = {
        "minus_values": f"={chart_data.add(title, 'Error bar below', below)}",
        "plus_values": f"={chart_data.add(title, 'Error bar above', above)}",
    }
    axis = "x_error_bars" if series.kind == "bars" else "y_error_bars"
    return {axis: {"type": "custom", **sizes, "line": {"color": INK, "width": 1.25}}}


def _label_sides(plot: Plot, axes: Sequence[dict[str, Any]], size: tuple[int, int]) -> Iterator[str]:
    """For each point of each series that has labels, in order."""
    named = [series for series in plot.series if any(series.labels)]
    if not named or not all("max" in axis for axis in axes):
        return repeat("above")
    inner = size[0] - _AROUND_PLOT[0], size[1] - _AROUND_PLOT[1]

    def pixels(series: Series) -> np.ndarray:
        places = []
        for values, axis, length in zip((series.x, series.y), axes, inner, strict=True):
            scale = np.log if "log_base" in axis else np.asarray
            low, high = scale([axis["min"], axis["max"]])
            places.append(length * (scale(_numbers(values)) - low) / (high - low))
        return np.column_stack(places)

    drawn = [series for series in plot.series if len(series.x)]
    taken = np.vstack([pixels(one) if one.kind == "points" else along(pixels(one)) for one in drawn])
    names = [label for series in named for label in series.labels]
    needed = [series.labels_needed for series in named for _ in series.labels]
    return iter(free_sides(np.vstack([pixels(series) for series in named]), names, needed, taken, inner))


def _labels(series: Series, title: str, chart_data: ChartData, sides: Iterator[str]) -> dict[str, Any]:
    if not any(series.labels):
        return {}
    chart_data.add(title, "Label", series.labels)
    font = {"size": 9, "color": INK}
    custom = [
        {"value": literal(label), "position": side, "font": font} if label and side else {"delete": True}
        for label, side in zip(series.labels, sides, strict=False)
    ]
    return {"data_labels": {"value": True, "position": "above", "font": font, "custom": custom}}


def _numbers(values: Values) -> np.ndarray:
    array = np.asarray(values)
    return (array.astype("datetime64[D]") - _EPOCH if array.dtype.kind == "M" else array).astype(float)


def _thinned(series: Series, most: int) -> tuple[list[Any], list[Any]]:
    y = np.asarray(series.y, float)
    if series.kind == "bars":
        return np.asarray(series.x)[:most].tolist(), y[:most].tolist()
    x = _numbers(series.x)
    if series.labels or series.errors or not len(x):
        return x.tolist(), y.tolist()
    kept = np.linspace(0, len(x) - 1, min(len(x), most)).round().astype(int)
    if series.kind == "points":
        # Sorted, so that no row of the sheet can be traced to a row of the data.
        order = np.lexsort([y, x])
        x, y = x[order], y[order]
    if len(x) > most:
        # Outliers and peaks always stay.
        kept = np.union1d(kept, np.argsort(y)[np.r_[:10, -10:0]])
    return x[kept].tolist(), y[kept].tolist()


def _finite(series: list[Values]) -> np.ndarray:
    values = np.concatenate([_numbers(values) for values in series])
    return values[np.isfinite(values)]


def _axis(span: tuple[float, float] | None, series: list[Values]) -> dict[str, Any]:
    """Round ends close to the data. Left alone, Excel starts most axes at 0."""
    if span:
        return {"min": span[0], "max": span[1]}
    values = _finite(series)
    if not len(values) or np.ptp(values) < 1e-9:
        return {}
    power = 10.0 ** math.floor(math.log10(np.ptp(values) / 7))
    step = next(power * factor for factor in (1, 2, 5, 10) if np.ptp(values) / (power * factor) <= 7.01)
    low, high = math.floor(values.min() / step) * step, math.ceil(values.max() / step) * step
    # In the General format, a tick at 0 can show as 5.6E-17.
    shown = number_format(max(0, -math.floor(math.log10(step))))
    return {"min": round(low, 12), "max": round(high, 12), "major_unit": step, "num_format": shown}


def _log_axis(series: list[Values]) -> dict[str, Any]:
    powers = np.log10(_finite(series))
    return {"log_base": 10, "min": 10.0 ** math.floor(powers.min()), "max": 10.0 ** math.ceil(powers.max())}


def _date_axis(series: list[Values]) -> dict[str, Any]:
    """Ticks a whole number of months apart, each a few days into its month so that none drifts out of it."""
    days = np.concatenate([np.asarray(values, "datetime64[D]") for values in series])
    first, last = (int(day.astype("datetime64[M]").astype(int)) for day in (days.min(), days.max()))
    step = next(
        (months for months in (1, 2, 3, 6) if last - first < 9 * months), 12 * ((last - first) // 108 + 1)
    )
    low = _numbers(np.array([first // step * step], "datetime64[M]"))[0] + 2
    high = max(_numbers(days).max(), low + _MONTH_DAYS) + 2
    return {"min": low, "max": high, "major_unit": step * _MONTH_DAYS, "num_format": "mmm yyyy"}
