"""Whether risks `p` mean what they say about events `y`. The measures are those of R's `rms::val.prob`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from xlcalc.core.cells import Floats
from xlcalc.stats.scores import ratio

SMALLEST_RISK = 1e-9
_NEWTON_STEPS = 60


def logit(p: Floats) -> Floats:
    p = np.clip(p, SMALLEST_RISK, 1 - SMALLEST_RISK)
    return np.log(p / (1 - p))


def fit_logistic(x: Floats | None, y: NDArray[Any], offset: Floats | None = None) -> Floats:
    """The intercept, then a coefficient for each column of `x`. NaN where there is no unique maximum.

    A bootstrap calls this hundreds of times, and a library's fit costs ten times as much.
    """
    design = np.column_stack([np.ones(len(y)), *([] if x is None else [x])])
    start = np.zeros(len(y)) if offset is None else offset

    def deviance(coefficients: Floats) -> float:
        log_odds = start + design @ coefficients
        return float(np.logaddexp(0, log_odds).sum() - y @ log_odds)

    coefficients = np.zeros(design.shape[1])
    current = deviance(coefficients)
    for _ in range(_NEWTON_STEPS):
        p = expit(start + design @ coefficients)
        information = (design.T * (p * (1 - p))) @ design
        if not np.linalg.cond(information) < 1e13:
            break
        step = np.linalg.solve(information, design.T @ (y - p))
        if np.abs(step).max() < 1e-6:
            return coefficients + step
        while (after := deviance(coefficients + step)) > current * (1 + 1e-12):
            step /= 2
        coefficients, current = coefficients + step, after
    return np.full(design.shape[1], np.nan)


@dataclass(frozen=True, eq=False)
class Calibration:
    y: NDArray[Any]
    p: Floats

    @cached_property
    def _line(self) -> Floats:
        return fit_logistic(logit(self.p), self.y)

    @property
    def intercept(self) -> float:
        return float(self._line[0])

    @property
    def slope(self) -> float:
        """Under 1 where the risks are too extreme."""
        return float(self._line[1])

    @property
    def in_the_large(self) -> float:
        """The intercept with the slope held at 1: over 0 where the risks are too low."""
        return float(fit_logistic(None, self.y, logit(self.p))[0])

    @property
    def brier(self) -> float:
        return float(np.square(self.p - self.y).mean())

    @property
    def spiegelhalter_z(self) -> float:
        weight = 1 - 2 * self.p
        return ratio((self.y - self.p) @ weight, np.sqrt(weight**2 @ (self.p * (1 - self.p))))

    @cached_property
    def _errors(self) -> Floats:
        """Each risk's distance from a smooth curve of the observed rate."""
        from statsmodels.nonparametric.smoothers_lowess import lowess

        return np.abs(self.p - lowess(self.y, self.p, it=0, delta=0.01 * np.ptp(self.p), return_sorted=False))

    @property
    def e_average(self) -> float:
        return float(self._errors.mean())

    @property
    def e_90(self) -> float:
        return float(np.quantile(self._errors, 0.9))

    @property
    def e_max(self) -> float:
        return float(self._errors.max())


def calibration(y: NDArray[Any], p: Floats) -> Calibration:
    return Calibration(np.asarray(y, float), np.asarray(p, float))


def calibration_bins(y: NDArray[Any], p: Floats, bins: int = 10) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Mean risk, observed rate and count in groups of about equal size. Equal risks stay together."""
    edges = np.quantile(p, np.linspace(0, 1, bins + 1)[1:-1])
    _, group, counts = np.unique(np.digitize(p, edges), return_inverse=True, return_counts=True)
    return np.bincount(group, p) / counts, np.bincount(group, y) / counts, counts
