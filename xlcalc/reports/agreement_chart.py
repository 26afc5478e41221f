"""The Bland-Altman chart, for any report."""

import numpy as np
from numpy.typing import NDArray

from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Area, Column, Sheet
from xlcalc.sheets.styles import NAVY, RED, TEAL
from xlcalc.stats.agreement import Agreement

MOST_POINTS = 2000


def thinned(rows: int, most: int = MOST_POINTS) -> NDArray[np.intp]:
    """Evenly spaced rows: more points than these only blot a chart and slow the workbook."""
    return np.linspace(0, rows - 1, min(rows, most)).round().astype(np.intp)


def bland_altman_chart(
    sheet: Sheet,
    data: Sheet,
    left: int,
    result: Agreement,
    title: str,
    x: str,
    y: str,
    *,
    top: int = 3,
    regression: bool = False,
) -> Chart:
    """A chart for `sheet`, yet to be placed. Its points, one a pair, go in six columns of `data`.

    With `regression` the bias and limits follow the size of the measurement. Log results are drawn as ratios.
    """
    rows = thinned(result.n)
    grid = np.linspace(result.means.min(), result.means.max(), 20 if regression else 2)
    lines = [np.full(len(grid), level) for level in (result.bias, result.lower, result.upper)]
    if regression:
        lines = [result.trend.at(grid), *result.regression_limits(grid)]
    headers = (x, y, "Lines at", "Bias", "Lower limit", "Upper limit")
    columns = (result.means[rows], result.differences[rows], grid, *lines)
    areas: list[Area] = data.table(
        top,
        left,
        [
            Column(header, np.exp(values) if result.log else values, "General")
            for header, values in zip(headers, columns, strict=True)
        ],
    )
    if len(rows) < result.n:
        title += f" ({len(rows):,} of {result.n:,} shown)"
    chart = Chart(sheet, "scatter", title, x, y, x_options={"crossing": "min"}, y_options={"crossing": "min"})
    chart.points("", areas[0], areas[1], TEAL, size=6 if result.n < 100 else 3)
    chart.line("Bias", areas[2], areas[3], NAVY)
    chart.line("95% limits of agreement", areas[2], areas[4], RED, "dash")
    chart.line("", areas[2], areas[5], RED, "dash")
    return chart
