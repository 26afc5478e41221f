"""A Gaussian process in weight space: Bayesian regression on basis functions, so it keeps no training row.

The kernel is a sum, with one amplitude for each group of basis functions. The amplitudes maximise the
marginal likelihood by MacKay's fixed-point rule, and classification uses Laplace's approximation. Both are
updated in the same pass, so a fit costs a dozen products of size rows x basis², where the exact form
factorises a rows x rows matrix hundreds of times.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dtrtri
from scipy.special import expit

from xlcalc.core.cells import Floats

_MOST_PASSES = 40
_TUNING_PASSES = 10
_SETTLED = 0.01  # the largest change in any case's fitted value
_INTERCEPT_VARIANCE = 25.0
_BATCH_ROWS = 8_000
# The prior on each amplitude weighs as much as this many well-determined weights.
_PRIOR_WEIGHT = 1.0


@dataclass(frozen=True)
class Posterior:
    weights: Floats  # the intercept first
    precision_root: Floats  # lower Cholesky factor
    noise_variance: float  # of a regression

    def deviations(self, count: int, random: np.random.Generator) -> Floats:
        """Rows of weights. The squares of their products with a case sum to about its posterior variance."""
        draws = random.standard_normal((len(self.weights), count)) / np.sqrt(count)
        return solve_triangular(self.precision_root, draws, lower=True, trans="T").T


def fit_posterior(
    basis: Floats, y: Floats, groups: NDArray[np.intp], variances: Floats, *, binary: bool
) -> Posterior:
    """`groups` gives each basis function's place in `variances`, the first guess of its weight's variance."""
    design = np.column_stack([np.ones(len(y)), basis])
    guess = np.asarray(variances, float)
    variances, noise = guess, 1.0
    weights, fitted = np.zeros(design.shape[1]), np.zeros(len(y))
    for done in range(_MOST_PASSES):
        prior = np.append(1 / _INTERCEPT_VARIANCE, 1 / variances[groups])
        mean = expit(fitted) if binary else fitted
        curvature = mean * (1 - mean) if binary else np.full(len(y), 1 / noise)
        root = cholesky(_gram(design, curvature) + np.diag(prior), lower=True, check_finite=False)
        step = cho_solve((root, True), design.T @ (y - mean) / noise - prior * weights, check_finite=False)
        change = design @ step
        length = _step_length(y, fitted, change, weights, step, prior) if binary else 1.0
        weights, fitted = weights + length * step, fitted + length * change
        if done >= _TUNING_PASSES and np.abs(change).max() < _SETTLED:
            break
        # The first Newton steps of a classifier are too far from the mode to say anything of the amplitudes.
        if (2 if binary else 0) <= done < _TUNING_PASSES:
            determined = 1 - prior * _inverse_diagonal(root)
            squares = np.bincount(groups, weights[1:] ** 2, len(guess)) + _PRIOR_WEIGHT * guess
            variances = squares / (np.bincount(groups, determined[1:], len(guess)) + _PRIOR_WEIGHT)
            if not binary:
                noise = (np.square(y - fitted).sum() + 1) / (len(y) - determined.sum() + 1)
    return Posterior(weights, root, noise)


def _gram(design: Floats, curvature: Floats) -> Floats:
    gram = np.zeros((design.shape[1],) * 2)
    for start in range(0, len(design), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        scaled = design[rows] * np.sqrt(curvature[rows])[:, None]
        gram += scaled.T @ scaled
    return gram


def _inverse_diagonal(root: Floats) -> Floats:
    return np.square(dtrtri(root, lower=True)[0]).sum(axis=0)


def _step_length(
    y: Floats, fitted: Floats, change: Floats, weights: Floats, step: Floats, prior: Floats
) -> float:
    """Halve Newton's step until it helps: with few events a whole one can overshoot."""

    def cost(length: float) -> float:
        log_odds = fitted + length * change
        return np.logaddexp(0, log_odds).sum() - y @ log_odds + prior @ (weights + length * step) ** 2 / 2

    before = cost(0)
    return next((length for length in 0.5 ** np.arange(12) if cost(length) <= before), 0.0)
