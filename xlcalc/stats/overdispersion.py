"""Variation between groups beyond chance (Spiegelhalter 2005), and the funnel for observed over expected."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError

TAIL_998 = 0.001
_TRIMMED = 0.1
_CUT = special.ndtri(1 - _TRIMMED)
# The variance that is left of a standard normal distribution after trimming.
_VARIANCE_LEFT = 1 - 2 * _CUT * np.exp(-(_CUT**2) / 2) / np.sqrt(2 * np.pi) / (1 - 2 * _TRIMMED)
_INFORMATION_LEFT = 0.55  # a trimmed variance is about as precise as a plain one on this share of the groups


@dataclass(frozen=True)
class Trimmed:
    groups: int  # those that trimming left
    phi: float
    tau2: float  # the variance between groups


def trimmed_dispersion(z: Floats, variances: Floats, scale: float = 1.0) -> Trimmed:
    """Without the highest and lowest tenth, so that outliers do not count as overdispersion."""
    cut = int(_TRIMMED * len(z))
    kept = np.argsort(z)[cut : len(z) - cut]
    groups, weights = len(kept), 1 / variances[kept]
    phi = float(np.mean(z[kept] ** 2)) / scale
    excess = (groups * phi - (groups - 1)) / (weights.sum() - weights @ weights / weights.sum())
    return Trimmed(groups, phi, float(excess) if phi > 1 else 0.0)


def between_variance(differences: Floats, variances: Floats) -> float:
    """The variance between many groups, or 0 unless it is clearly there."""
    centred = differences - np.median(differences)
    found = trimmed_dispersion(centred / np.sqrt(variances), variances, _VARIANCE_LEFT)
    degrees = _INFORMATION_LEFT * len(differences)
    if special.chdtrc(degrees, degrees * found.phi) > 0.05:
        return 0.0
    # Trimming takes the largest groups first, which hides variance. Solve for what leaves none over.
    low, high = 0.0, float(np.max(centred**2)) / _VARIANCE_LEFT
    for _ in range(40):
        middle = (low + high) / 2
        total = variances + middle
        too_small = trimmed_dispersion(centred / np.sqrt(total), total, _VARIANCE_LEFT).phi > 1
        low, high = (middle, high) if too_small else (low, middle)
    return high


def widened(limit: Floats, chance: float, tau2: float) -> Floats:
    return np.sign(limit) * np.sqrt(limit**2 + special.ndtri(chance) ** 2 * tau2)


@dataclass(frozen=True)
class RatioFunnel:
    dispersion: Trimmed
    outside: NDArray[np.bool_]  # the exact Poisson limits at 99.8%
    outside_widened: NDArray[np.bool_]


def ratio_funnel(observed: ArrayLike, expected: ArrayLike) -> RatioFunnel:
    """For a table of counts by provider, by the method of the NHS's mortality indicator (SHMI)."""
    # The indicator rounds expected counts to two decimals.
    counts, means = np.asarray(observed, float), np.asarray(expected, float).round(2)
    if counts.shape != means.shape or counts.size < 3 or not ((counts >= 0) & (means > 0)).all():
        raise XlcalcError("Give a count and an expected count above 0 for each of three providers or more.")
    low, high = special.gammaincinv(means, TAIL_998), special.gammaincinv(means + 1, 1 - TAIL_998)
    outside = (counts < low) | (counts > high)
    # A count of 0 has no logarithm, and stands in as half an event.
    logs = np.log(np.maximum(counts, 0.5) / means)
    dispersion = trimmed_dispersion(logs * np.sqrt(means), 1 / means)
    limit = widened(special.ndtri(1 - TAIL_998) / np.sqrt(means), TAIL_998, dispersion.tau2)
    return RatioFunnel(dispersion, outside, np.abs(logs) > limit if dispersion.tau2 else outside)
