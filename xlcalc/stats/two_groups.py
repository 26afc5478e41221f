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


def risk_difference(events: Floats, first: NDArray[np.bool_]) -> Figure:
    """With Newcombe's interval, from the two Wilson intervals."""
    one, other = (share_interval(events[among].sum(), among.sum()) for among in (first, ~first))
    difference = one.value - other.value
    return Figure(
        difference,
        difference - math.hypot(one.value - one.low, other.high - other.value),
        difference + math.hypot(one.high - one.value, other.value - other.low),
    )
