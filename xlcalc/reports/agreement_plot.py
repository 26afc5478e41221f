"""The Bland-Altman plot, for any report."""

import numpy as np

from xlcalc.reports.document import Plot, Series
from xlcalc.sheets.styles import NAVY, RED, TEAL
from xlcalc.stats.agreement import Agreement


def bland_altman_plot(
    result: Agreement, title: str, x: str, y: str, *, regression: bool = False, wide: bool = False
) -> Plot:
    """With `regression` the bias and limits follow the size of the measurement. Logs are drawn as ratios."""
    shown = result.shown
    grid = np.linspace(result.means.min(), result.means.max(), 20 if regression else 2)
    bias, lower, upper = (np.full(len(grid), level) for level in (result.bias, result.lower, result.upper))
    if regression:
        bias, (lower, upper) = result.trend.at(grid), result.regression_limits(grid)
    series = (
        Series("", shown(result.means), shown(result.differences), "points", TEAL),
        Series("Bias", shown(grid), shown(bias), "line", NAVY),
        Series("95% limits of agreement", shown(grid), shown(lower), "dashed", RED),
        Series("", shown(grid), shown(upper), "dashed", RED),
    )
    return Plot(title, x, y, series, wide=wide)
