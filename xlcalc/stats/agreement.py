"""Agreement between two ways of measuring one thing (Bland and Altman 1986, 1999; Lin 1989)."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.screening import LARGEST_NUMBER
from xlcalc.stats.intervals import (
    Figure,
    Line,
    correlation_interval,
    fisher_interval,
    fit_line,
    mean_interval,
    t_interval,
)
from xlcalc.stats.per_case import PER_CASE

FEWEST_PAIRS = 3
SDS = 1.96
_MANY_PAIRS = 100_000  # the non-central t is slow beyond, and no different from the approximation

Range = tuple[float, float]


@dataclass(frozen=True)
class Agreement:
    """Of A minus B, or with `log` of ln A minus ln B. Intervals are 95% confidence intervals."""

    n: int
    left_out: int  # pairs that lack a value
    log: bool
    sds: float  # how many SDs the limits lie from the bias
    bias: float
    sd: float
    lower: float
    upper: float
    bias_ci: Range
    lower_ci: Range  # exact, from the non-central t distribution
    upper_ci: Range
    lower_ci_1986: Range  # the approximation that most papers quote
    upper_ci_1986: Range
    mean_absolute: float
    repeatability: float  # where A and B repeat one method
    correlation: Figure
    concordance: Figure
    trend: Line  # of the differences on the means
    spread: Line  # of the absolute residuals from `trend` on the means
    means: Floats = field(metadata=PER_CASE, compare=False)
    differences: Floats = field(metadata=PER_CASE, compare=False)

    @property
    def bias_and_limits(self) -> tuple[Figure, Figure, Figure]:
        return (
            Figure(self.bias, *self.bias_ci),
            Figure(self.lower, *self.lower_ci),
            Figure(self.upper, *self.upper_ci),
        )

    def shown(self, values: ArrayLike) -> Floats:
        """Where logs were compared, differences are shown as ratios and means as geometric means."""
        return np.exp(values) if self.log else np.asarray(values)

    def regression_limits(self, means: Floats) -> tuple[Floats, Floats]:
        """Limits that follow the size of the measurement. They widen only if the scatter clearly does."""
        sd: Floats | float = self.trend.residual_sd
        if self.spread.slope.excludes_zero:
            sd = math.sqrt(math.pi / 2) * np.maximum(self.spread.at(means), 0)
        return self.trend.at(means) - self.sds * sd, self.trend.at(means) + self.sds * sd


def agreement(a: ArrayLike, b: ArrayLike, *, log: bool = False, sds: float = SDS) -> Agreement:
    """Pairs with a NaN are left out. Each pair must come from another subject."""
    first, second, left_out = _pairs(a, b, log)
    n, differences, means = len(first), first - second, (first + second) / 2
    bias, sd = mean_interval(differences), float(differences.std(ddof=1))
    lower, upper = bias.value - sds * sd, bias.value + sds * sd
    near, far = _limit_multiples(n, sds)
    margin = t_interval(0, sd * math.sqrt(3 / n), n - 1).high
    trend = fit_line(means, differences)
    return Agreement(
        n=n,
        left_out=left_out,
        log=log,
        sds=sds,
        bias=bias.value,
        sd=sd,
        lower=lower,
        upper=upper,
        bias_ci=(bias.low, bias.high),
        lower_ci=(bias.value - far * sd, bias.value - near * sd),
        upper_ci=(bias.value + near * sd, bias.value + far * sd),
        lower_ci_1986=(lower - margin, lower + margin),
        upper_ci_1986=(upper - margin, upper + margin),
        mean_absolute=float(np.abs(differences).mean()),
        repeatability=sds * math.sqrt(differences @ differences / n),
        correlation=correlation_interval(first, second),
        concordance=_concordance(first, second),
        trend=trend,
        spread=fit_line(means, np.abs(differences - trend.at(means))),
        means=means,
        differences=differences,
    )


def _pairs(a: ArrayLike, b: ArrayLike, log: bool) -> tuple[Floats, Floats, int]:
    first, second = np.asarray(a, float).ravel(), np.asarray(b, float).ravel()
    if len(first) != len(second):
        raise XlcalcError(f"The columns differ in length: {len(first)} and {len(second)}. Give pairs.")
    complete = ~(np.isnan(first) | np.isnan(second))
    both = np.stack([first[complete], second[complete]])
    if complete.sum() < FEWEST_PAIRS:
        raise XlcalcError(
            f"Agreement needs at least {FEWEST_PAIRS} rows with a number in both columns, not "
            f"{complete.sum()}."
        )
    if np.abs(both).max() > LARGEST_NUMBER:
        raise XlcalcError(f"A value is beyond the limit of ±{LARGEST_NUMBER:g}. Correct or remove it.")
    if log:
        if unfit := int((both <= 0).any(axis=0).sum()):
            raise XlcalcError(
                f"Ratios need values above 0, and {unfit} of the pairs have one that is not. "
                "Compare the differences instead."
            )
        both = np.log(both)
    return both[0], both[1], int((~complete).sum())


def _limit_multiples(n: int, sds: float) -> Range:
    """Between how many SDs from the bias the true limit lies."""
    if n > _MANY_PAIRS:
        interval = t_interval(sds, math.sqrt((1 + sds**2 / 2) / n), n - 1)
        return interval.low, interval.high
    near, far = special.nctdtrit(n - 1, sds * math.sqrt(n), [0.025, 0.975]) / math.sqrt(n)
    return float(near), float(far)


def _concordance(a: Floats, b: Floats) -> Figure:
    """Lin's coefficient, with his variance as corrected in 2000."""
    if not (np.ptp(a) and np.ptp(b)):
        return Figure()
    scale, shift = float(a.std() * b.std()), float(a.mean() - b.mean()) ** 2
    r = float(np.corrcoef(a, b)[0, 1])
    accuracy = 2 * scale / float(a.var() + b.var() + shift)
    c, u2 = r * accuracy, shift / scale
    if abs(c) >= 1:
        return Figure(c, c, c)
    terms = (1 - r**2) * (1 - c**2) + 2 * c * r * (1 - c) * u2 - c**2 * u2**2 / 2
    return fisher_interval(c, max(0, terms) * accuracy**2 / (1 - c**2) ** 2 / (len(a) - 2))
