"""Whether risks `p` mean what they say about events `y`. The measures are those of R's `rms::val.prob`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import mean_with_interval, ratio

SMALLEST_RISK = 1e-9
_LARGEST_COEFFICIENT = 1e4


def logit(p: Floats) -> Floats:
    p = np.clip(p, SMALLEST_RISK, 1 - SMALLEST_RISK)
    return np.log(p / (1 - p))


def fit_logistic(
    x: Floats | None, y: Floats, offset: Floats | None = None, patients: NDArray[Any] | None = None
) -> list[Figure]:
    """The intercept and, given `x`, its slope. They are unknown where the likelihood has no one maximum."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    design = np.column_stack([np.ones(len(y)), *([] if x is None else [x])])
    unknown, events, others = [Figure()] * design.shape[1], design[y > 0, -1], design[y < 1, -1]
    if not (len(events) and len(others)):
        return unknown
    if x is not None and (events.min() >= others.max() or events.max() <= others.min()):
        return unknown
    robust = {} if patients is None else {"cov_type": "cluster", "cov_kwds": {"groups": patients}}
    fit = GLM(y, design, Binomial(), offset).fit(**robust)
    if not fit.converged or np.abs(fit.params).max() > _LARGEST_COEFFICIENT:
        return unknown
    return [Figure(*row) for row in np.column_stack([fit.params, fit.conf_int()]).tolist()]


@dataclass(frozen=True, eq=False)
class Calibration:
    y: NDArray[Any]
    p: Floats
    patients: NDArray[Any] | None = None

    @cached_property
    def line(self) -> list[Figure]:
        """The intercept and the slope."""
        return fit_logistic(logit(self.p), self.y, patients=self.patients)

    @property
    def slope(self) -> float:
        """Under 1 where the risks are too extreme."""
        return self.line[1].value

    @property
    def in_the_large(self) -> Figure:
        """The intercept with the slope held at 1: over 0 where the risks are too low."""
        return fit_logistic(None, self.y, logit(self.p), self.patients)[0]

    @property
    def brier(self) -> Figure:
        return mean_with_interval(np.square(self.p - self.y), self.patients)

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


def calibration(y: NDArray[Any], p: Floats, patients: NDArray[Any] | None = None) -> Calibration:
    return Calibration(np.asarray(y, float), np.asarray(p, float), patients)


def calibration_bins(y: NDArray[Any], p: Floats, bins: int = 10) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Mean risk, observed rate and count in groups of about equal size. Equal risks stay together."""
    edges = np.quantile(p, np.linspace(0, 1, bins + 1)[1:-1])
    _, group, counts = np.unique(np.digitize(p, edges), return_inverse=True, return_counts=True)
    return np.bincount(group, p) / counts, np.bincount(group, y) / counts, counts
