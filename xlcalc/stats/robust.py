"""MM regression with the defaults of R's `robustbase::lmrob`: bisquare, 50% breakdown, 95% efficiency.

statsmodels' `RLMDetSMM` solves the scale equation for n cases and corrects the result afterwards, where
lmrob solves it for n − p, so its scale is far smaller in small samples. It also fails on a 0/1 column.
"""

from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.stats.least_squares import with_intercept

S_TUNING, M_TUNING, BREAKDOWN = 1.54764, 4.685061, 0.5

_STARTS, _STARTS_PER_FINALIST = 500, 12
_SEARCH_CELLS = 100_000  # starts × rows: a larger cohort has fewer local minima, and gets fewer starts
_SEARCH_ROWS = 2000
_MOST_STEPS = 500
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class RobustFit:
    coefficients: Floats  # the intercept first
    s_coefficients: Floats
    scale: float
    weights: Floats  # from 1, down to 0 for an outlier


def mm_regression(x: Floats, y: Floats, seed: int = 0) -> RobustFit:
    """The columns of `x` must be independent."""
    design = with_intercept(x)
    basis, triangle = np.linalg.qr(design)
    smallest = 1e-10 * (np.abs(y).max() or 1)  # of the scale, which is 0 when half of the cases fit exactly
    start, scale = _s_estimate(basis, y, smallest, np.random.default_rng(seed))
    fit = start
    for _ in range(_MOST_STEPS):
        weights = _weights((y - fit @ basis.T) / scale, M_TUNING)
        fit, before = _weighted_fits(basis, y, weights), fit
        if _settled(fit, before):
            break
    coefficients, s_coefficients = (np.linalg.solve(triangle, one[0]) for one in (fit, start))
    return RobustFit(coefficients, s_coefficients, scale.item(), weights[0])


def _s_estimate(
    basis: Floats, y: Floats, smallest: float, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The fast-S search: improve many exact fits a little, then the best few in full. Each fit is a row."""
    rows = random.permutation(len(y))[:_SEARCH_ROWS]
    count = int(np.clip(_SEARCH_CELLS // len(rows), 50, _STARTS))
    subsets = np.array([random.choice(rows, basis.shape[1], replace=False) for _ in range(count)])
    fits = np.einsum("sij,sj->si", np.linalg.pinv(basis[subsets]), y[subsets])
    fits, scales = _improved(basis[rows], y[rows], np.vstack([fits, y @ basis]), smallest, 5)
    finalists = fits[np.argsort(scales[:, 0])[: count // _STARTS_PER_FINALIST]]
    fits, scales = _improved(basis, y, finalists, smallest, _MOST_STEPS)
    best = [scales.argmin()]
    return fits[best], scales[best]


def _improved(basis: Floats, y: Floats, fits: Floats, smallest: float, steps: int) -> tuple[Floats, Floats]:
    residuals = y - fits @ basis.T
    scales = np.maximum(np.median(np.abs(residuals), axis=1, keepdims=True) / 0.6745, smallest)
    for _ in range(steps):
        before, scales_before = fits, scales
        scales = _rescaled(residuals, scales, basis.shape[1]).clip(smallest)
        fits = _weighted_fits(basis, y, _weights(residuals / scales, S_TUNING))
        residuals = y - fits @ basis.T
        if _settled(fits, before) and _settled(scales, scales_before):
            break
    return fits, _rescaled(residuals, scales, basis.shape[1]).clip(smallest)


def _rescaled(residuals: Floats, scales: Floats, parameters: int) -> Floats:
    """One step toward the scale at which the bounded losses sum to half of the degrees of freedom."""
    inside = _inside(residuals / scales, S_TUNING)
    losses = (1 - inside * inside * inside).sum(1, keepdims=True)
    return scales * np.sqrt(losses / (BREAKDOWN * (residuals.shape[1] - parameters)))


def _inside(standardised: Floats, tuning: float) -> Floats:
    return np.maximum(0, 1 - np.square(standardised / tuning))


def _weights(standardised: Floats, tuning: float) -> Floats:
    return np.square(_inside(standardised, tuning))


def _weighted_fits(basis: Floats, y: Floats, weights: Floats) -> Floats:
    products = (basis.T * weights[:, None, :]) @ basis
    return np.einsum("sij,sj->si", np.linalg.pinv(products, hermitian=True), (weights * y) @ basis)


def _settled(now: Floats, before: Floats) -> bool:
    return bool(np.abs(now - before).max() <= _TOLERANCE * np.abs(now).max())
