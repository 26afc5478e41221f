"""Least squares, with the checks of its assumptions.

Elimination refits it thousands of times in a study, so it is a QR decomposition and little else.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, stdtr, stdtrit

from xlcalc.core.cells import Floats
from xlcalc.stats.intervals import Figure, t_interval
from xlcalc.stats.scores import r_squared

_DEPENDENT = 1e-7


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """A fit with an intercept, which comes first among the coefficients. The columns must be independent."""

    x: Floats
    y: Floats
    patients: NDArray[Any] | None = None  # robust standard errors then allow for repeated patients

    @cached_property
    def _decomposed(self) -> tuple[Floats, Floats]:
        """An orthonormal basis, and the matrix that turns coordinates in it into coefficients."""
        centre, spread = self.x.mean(0), self.x.std(0)
        basis, triangle = np.linalg.qr(with_intercept((self.x - centre) / spread))
        unscale = np.diag(np.append(1, 1 / spread))
        unscale[0, 1:] = -centre / spread
        return basis, unscale @ np.linalg.inv(triangle)

    @cached_property
    def coefficients(self) -> Floats:
        basis, to_coefficients = self._decomposed
        return to_coefficients @ (basis.T @ self.y)

    @cached_property
    def residuals(self) -> Floats:
        basis = self._decomposed[0]
        return self.y - basis @ (basis.T @ self.y)

    @cached_property
    def leverage(self) -> Floats:
        return np.square(self._decomposed[0]).sum(1)

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.y) - self.x.shape[1] - 1

    @property
    def residual_sd(self) -> float:
        return float(np.sqrt(self.residuals @ self.residuals / self.degrees_of_freedom))

    @property
    def r_squared(self) -> float:
        return r_squared(self.y, self.y - self.residuals)

    @property
    def standard_errors(self) -> Floats:
        return self.residual_sd * np.linalg.norm(self._decomposed[1], axis=1)

    def robust_covariance(self, leverage_power: int = 1) -> Floats:
        """HC3, or HC0 with a power of 0. A patient's rows count as one."""
        basis, to_coefficients = self._decomposed
        inflated = self.residuals / np.maximum(1 - self.leverage, 1e-9) ** leverage_power
        influence = (basis * inflated[:, None]) @ to_coefficients.T
        if self.patients is not None:
            influence = np.column_stack([np.bincount(self.patients, column) for column in influence.T])
        return influence.T @ influence

    @cached_property
    def robust_errors(self) -> Floats:
        return np.sqrt(np.diag(self.robust_covariance()))

    @property
    def p_values(self) -> Floats:
        """From the robust standard errors."""
        return 2 * stdtr(
            self.degrees_of_freedom, -np.abs(self.coefficients) / self.robust_errors.clip(1e-300)
        )

    def contrast(self, weights: Floats) -> Figure:
        """A weighted sum of the coefficients, with its robust 95% limits."""
        error = float(np.sqrt(weights @ self.robust_covariance() @ weights))
        return t_interval(float(weights @ self.coefficients), error, self.degrees_of_freedom)

    def prediction_limits(self, x: Floats, level: float = 0.9) -> tuple[Floats, Floats]:
        """The textbook interval, which assumes normal residuals of one variance."""
        design = with_intercept(x)
        spread = self.residual_sd * np.sqrt(1 + np.square(design @ self._decomposed[1]).sum(1))
        margin = stdtrit(self.degrees_of_freedom, (1 + level) / 2) * spread
        return design @ self.coefficients - margin, design @ self.coefficients + margin

    def partial_residuals(self, column: int) -> Floats:
        return self.residuals + self.coefficients[column + 1] * self.x[:, column]

    @property
    def condition_number(self) -> float:
        """Of the standardised columns, so that it measures collinearity and not units."""
        return float(np.linalg.cond(with_intercept((self.x - self.x.mean(0)) / self.x.std(0))))

    @property
    def cooks_distance(self) -> Floats:
        inflated = self.residuals / np.maximum(1 - self.leverage, 1e-9)
        return inflated**2 * self.leverage / (len(self.coefficients) * self.residual_sd**2)

    def breusch_pagan(self) -> tuple[float, float]:
        """Koenker's statistic, which does not assume normal residuals, and its p-value."""
        statistic = len(self.y) * LeastSquares(self.x, self.residuals**2).r_squared
        return statistic, float(chdtrc(self.x.shape[1], statistic))

    def jarque_bera(self) -> tuple[float, float]:
        standard = self.residuals / self.residuals.std()
        statistic = len(self.y) / 6 * (np.mean(standard**3) ** 2 + (np.mean(standard**4) - 3) ** 2 / 4)
        return float(statistic), float(chdtrc(2, statistic))


def with_intercept(x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), x])


def independent_columns(x: Floats) -> list[int]:
    """The columns that are not constant, nor a linear function of earlier ones."""
    basis, kept = np.full((len(x), 1), len(x) ** -0.5), []
    for place, column in enumerate(x.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if (size := np.linalg.norm(rest)) > _DEPENDENT * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / size])
            kept.append(place)
    return kept


def eliminate(
    x: Floats, y: Floats, patients: NDArray[Any] | None, level: float = 0.05, keep: Collection[int] = ()
) -> tuple[list[int], list[tuple[int, float]]]:
    """Drop the least significant column until all have a robust p under `level`, or are in `keep`.

    Returns the columns left, and those dropped in turn with their p: NaN if a column repeated others.
    """
    order = sorted(range(x.shape[1]), key=lambda column: column not in keep)
    left = sorted(order[place] for place in independent_columns(x[:, order])[: len(y) - 2])
    dropped = [(column, np.nan) for column in order if column not in left]
    while level < 1 and (free := [place for place, column in enumerate(left) if column not in keep]):
        p_values = LeastSquares(x[:, left], y, patients).p_values[1:]
        weakest = max(free, key=p_values.__getitem__)
        if p_values[weakest] < level:
            break
        dropped.append((left.pop(weakest), float(p_values[weakest])))
    return left, dropped
