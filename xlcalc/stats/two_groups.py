"""The difference between two groups, as a trial reports it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from xlcalc.core.cells import Floats
from xlcalc.stats.case_mix import CaseMix, Term
from xlcalc.stats.intervals import Figure, share_interval, t_interval
from xlcalc.stats.proportion import Z_95

_WIDEST = 5


@dataclass(frozen=True)
class Difference:
    estimate: Figure
    p: float = math.nan


def _tested(value: float, variance: float, degrees: float) -> Difference:
    if not variance > 0:
        return Difference(Figure(float(value)))
    error = math.sqrt(variance)
    return Difference(
        t_interval(value, error, degrees), float(2 * special.stdtr(degrees, -abs(value) / error))
    )


def welch(values: Floats, first: NDArray[np.bool_]) -> Difference:
    """The first group's mean minus the second's. Each needs two cases."""
    groups = values[first], values[~first]
    parts = np.array([group.var(ddof=1) / len(group) for group in groups])
    spread = sum(part**2 / (len(group) - 1) for part, group in zip(parts, groups, strict=True))
    return _tested(
        groups[0].mean() - groups[1].mean(), parts.sum(), parts.sum() ** 2 / spread if spread else 1
    )


def adjusted(values: Floats, first: NDArray[np.bool_], terms: Sequence[Term]) -> Difference:
    """By linear regression, with a standard error (HC3) that allows unequal variances."""
    mix = CaseMix(terms, len(values))
    own, left = first - mix.fitted(first.astype(float)), values - mix.fitted(values)
    degrees = len(values) - mix.rank - 1
    if own @ own < 1 or degrees < 1:
        return Difference(Figure())
    weights = own / (own @ own)
    difference = float(weights @ left)
    free = np.maximum(1 - mix.leverages() - weights * own, 1e-6)
    return _tested(difference, float(np.sum((weights * (left - difference * own) / free) ** 2)), degrees)


def between(one: Figure, other: Figure) -> Figure:
    """One independent estimate minus another. From two Wilson intervals, this is Newcombe's."""
    difference = one.value - other.value
    return Figure(
        difference,
        difference - math.hypot(one.value - one.low, other.high - other.value),
        difference + math.hypot(one.high - one.value, other.value - other.low),
    )


def risk_difference(events: Floats, first: NDArray[np.bool_]) -> Figure:
    return between(*(share_interval(events[among].sum(), among.sum()) for among in (first, ~first)))


def ratio_of_means(values: Floats, first: NDArray[np.bool_], *, events: bool = False) -> Figure:
    """With an interval on the log scale; for events it is Katz's. Both means must be over 0."""
    groups = values[first], values[~first]
    if not min(group.mean() for group in groups) > 0:
        return Figure()
    variance = sum(group.var(ddof=int(not events)) / len(group) / group.mean() ** 2 for group in groups)
    ratio, margin = float(groups[0].mean() / groups[1].mean()), Z_95 * math.sqrt(variance)
    # A mean that is lost in its own noise gives no ratio worth printing.
    return Figure(ratio, ratio / math.exp(margin), ratio * math.exp(margin)) if margin < _WIDEST else Figure()


def standardised_difference(one: Floats, other: Floats, *, events: bool = False) -> float:
    """The difference in means over the root of the mean variance, as baseline tables give it."""
    spread = math.sqrt((one.var(ddof=int(not events)) + other.var(ddof=int(not events))) / 2)
    return float((one.mean() - other.mean()) / spread) if spread > 1e-12 else math.nan
