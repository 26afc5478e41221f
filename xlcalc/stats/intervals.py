"""95% confidence intervals for a mean, a median, a share and a straight line."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from xlcalc.core.cells import Floats
from xlcalc.stats.proportion import Z_95 as Z_95
from xlcalc.stats.proportion import wilson


@dataclass(frozen=True)
class Figure:
    """An estimate with its 95% confidence interval. NaN stands for what cannot be said."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def known(self) -> bool:
        return math.isfinite(self.value)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} (95% CI {self.low:{spec}} to {self.high:{spec}})"

    def times(self, factor: float) -> "Figure":
        return Figure(factor * self.value, factor * self.low, factor * self.high)


@dataclass(frozen=True)
class Line:
    intercept: float
    slope: Figure
    residual_sd: float

    def at(self, x: Floats) -> Floats:
        return self.intercept + self.slope.value * x


def t_interval(value: float, standard_error: float, degrees: float) -> Figure:
    margin = special.stdtrit(degrees, 0.975) * standard_error
    return Figure(float(value), float(value - margin), float(value + margin))


def mean_interval(values: Floats) -> Figure:
    n = len(values)
    if n < 2:
        return Figure(float(values[0])) if n else Figure()
    return t_interval(values.mean(), values.std(ddof=1) / math.sqrt(n), n - 1)


def median_interval(values: Floats) -> Figure:
    """Between two order statistics, so it holds for any distribution. It needs six values."""
    n, ordered = len(values), np.sort(values)
    if n < 6:
        return Figure(float(np.median(ordered))) if n else Figure()
    outside = math.floor(special.bdtrik(0.025, n, 0.5))
    return Figure(float(np.median(ordered)), float(ordered[outside]), float(ordered[n - 1 - outside]))


def share_interval(events: float, n: float) -> Figure:
    """Wilson's score interval."""
    if not n:
        return Figure()
    low, high = wilson(events, n)
    return Figure(float(events / n), max(0.0, low), min(1.0, high))


def correlation_interval(a: Floats, b: Floats) -> Figure:
    """Pearson's, by Fisher's transformation."""
    if not (np.ptp(a) and np.ptp(b)):
        return Figure()
    r = float(np.corrcoef(a, b)[0, 1])
    return fisher_interval(r, 1 / (len(a) - 3)) if len(a) > 3 else Figure(r)


def fisher_interval(r: float, variance: float) -> Figure:
    """For a coefficient between -1 and 1, from the variance of its inverse hyperbolic tangent."""
    if abs(r) >= 1:
        return Figure(r, r, r)
    margin = Z_95 * math.sqrt(variance)
    return Figure(r, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin))


def fit_line(x: Floats, y: Floats) -> Line:
    """Least squares on three points or more. The slope's interval (HC3) allows the scatter to vary."""
    n, centred = len(x), x - x.mean()
    if not np.ptp(x):
        return Line(math.nan, Figure(), math.nan)
    weights = centred / (centred @ centred)
    slope = weights @ y
    residuals = y - y.mean() - slope * centred
    left_out = residuals / np.maximum(1 - 1 / n - weights * centred, 1e-9)
    return Line(
        float(y.mean() - slope * x.mean()),
        t_interval(slope, float(np.linalg.norm(weights * left_out)), n - 2),
        math.sqrt(residuals @ residuals / (n - 2)),
    )
