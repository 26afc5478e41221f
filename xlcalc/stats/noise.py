"""How far chance alone moves a weighted sum of cases, in each direction.

Losses are skewed and transfusions are rare, so the normal limits would flag small groups too often.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import special

from xlcalc.core.cells import Floats
from xlcalc.stats.case_mix import Codes

_PRIOR_CASES = 20  # a level's own variance counts for half once it has this many cases
_DRAWS = (1, 2, 3, 4, 6, 9, 14, 22, 36, 64, 128, 256, 512)
_GRID = 4096


class Noise(ABC):
    variance: Floats  # of each case
    third: Floats  # each case's third moment, up to a factor common to all

    @abstractmethod
    def limit(self, chance: float, sd: Floats, third: Floats, step: Floats) -> Floats:
        """The value that a sum stays under with this chance.

        `sd` and `third` are the sum's, and `step` is the weight of a typical case in it.
        """


class EventNoise(Noise):
    """Yes or no, with each case's own risk."""

    def __init__(self, risks: Floats, design_effect: float = 1) -> None:
        self.variance = design_effect * risks * (1 - risks)
        self.third = design_effect * self.variance * (1 - 2 * risks)

    def limit(self, chance: float, sd: Floats, third: Floats, step: Floats) -> Floats:
        # A gamma distribution with the sum's skewness, and half an event more as events are whole.
        skew = third / sd**3
        shape = 4 / np.clip(np.abs(skew), 1e-3, 20) ** 2
        quantile = special.gammaincinv(shape, np.where(skew < 0, 1 - chance, chance))
        standard = np.where(skew < 0, -1, 1) * (quantile - shape) / np.sqrt(shape)
        return sd * standard + math.copysign(0.5, chance - 0.5) * step


class AmountNoise(Noise):
    """Measurements, with the shape of the cohort's own residuals and a spread that follows the case mix."""

    def __init__(self, residuals: Floats, expected: Floats, levels: Sequence[Codes], free: Floats) -> None:
        """`free` is the share of each case's variance that fitting has left in its residual."""
        self._degrees = max(float(free.sum()), 1)
        usable = free > 0
        sizes = residuals[usable] / np.sqrt(free[usable])
        if not usable.any() or not sizes.std() > 1e-9 * np.abs(expected).max():
            self.variance, self._pool = np.full(len(free), math.nan), np.array([-1.0, 1.0])
        else:
            self.variance = _variances(residuals, expected, levels, free)
            pool = sizes / np.sqrt(self.variance[usable])
            self._pool = (pool - pool.mean()) / pool.std()
        self.third = self.variance**1.5

    def limit(self, chance: float, sd: Floats, third: Floats, step: Floats) -> Floats:
        # The sum is as skewed as the mean of 1 / lean² cases; mirrored where lean is negative.
        lean = third / sd**3
        leans = np.array([0, *(draws**-0.5 for draws in reversed(_DRAWS))])
        same, mirrored = (np.interp(np.abs(lean), leans, self._quantiles(p)) for p in (chance, 1 - chance))
        normal = special.ndtri(chance)
        standard = np.abs(np.where(lean < 0, mirrored, same))
        # The short tail is known less well than the long one, so only half of its shortness is trusted.
        standard = np.maximum(standard, (standard + abs(normal)) / 2)
        return sd * standard * special.stdtrit(self._degrees, chance) / abs(normal)

    def _quantiles(self, chance: float) -> list[float]:
        found = [np.interp(chance, below, values) for values, below in reversed(self._sums)]
        return [special.ndtri(chance), *found]

    @cached_property
    def _sums(self) -> list[tuple[Floats, Floats]]:
        return [_standardised_sum(self._pool, draws) for draws in _DRAWS]


def _variances(residuals: Floats, expected: Floats, levels: Sequence[Codes], free: Floats) -> Floats:
    """The spread grows with the expected value; then each level of a category moves toward its own."""
    sizes, centred = np.abs(residuals) * np.sqrt(free), expected - np.average(expected, weights=free)
    typical, spread = sizes.sum() / free.sum(), free @ centred**2
    slope = sizes @ centred / spread if spread > 1e-9 * typical**2 else 0
    variance = np.maximum(typical + max(slope, 0) * centred, typical / 3) ** 2
    variance *= (residuals**2 / variance).sum() / free.sum()
    for codes in levels:
        seen = np.bincount(codes, residuals**2 / variance) + _PRIOR_CASES
        variance *= (seen / (np.bincount(codes, free) + _PRIOR_CASES))[codes]
    return variance


def _standardised_sum(pool: Floats, draws: int) -> tuple[Floats, Floats]:
    """The distribution of the sum of draws from the pool: what a bootstrap tends to, by convolution."""
    root = math.sqrt(draws)
    low = max(draws * pool.min(), 5 * pool.min() - 8 * root) - 1
    high = min(draws * pool.max(), 5 * pool.max() + 8 * root) + 1
    width = (high - low) / _GRID
    below, part = np.divmod(pool / width, 1)
    places = below.astype(np.intp)
    mass = np.bincount(places % _GRID, 1 - part, _GRID) + np.bincount((places + 1) % _GRID, part, _GRID)
    summed = np.fft.irfft(np.fft.rfft(mass / len(pool)) ** draws, _GRID)
    first = math.floor(low / width)
    values = (first + np.arange(_GRID) + 0.5) * width / root
    return values, np.cumsum(np.maximum(np.roll(summed, -first), 0))
