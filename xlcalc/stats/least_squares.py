"""Least squares by statsmodels, and the choice of its columns."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats

_DEPENDENT = 1e-7


def least_squares(x: Floats, y: Floats, patients: NDArray[Any] | None = None) -> Any:
    """statsmodels' results, with an intercept first. The errors are HC3, or clustered if patients repeat."""
    from statsmodels.regression.linear_model import OLS

    model = OLS(y, with_intercept(x), hasconst=True)
    if patients is not None and len(np.unique(patients)) < len(y):
        return model.fit(cov_type="cluster", cov_kwds={"groups": patients}, use_t=True)
    with np.errstate(all="ignore"):
        fit = model.fit(cov_type="HC3", use_t=True)
        # HC3 is undefined where the fit passes through a case whatever its value.
        return fit if np.isfinite(fit.bse).all() else model.fit(cov_type="HC1", use_t=True)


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
        p_values = np.nan_to_num(least_squares(x[:, left], y, patients).pvalues[1:], nan=1)
        weakest = max(free, key=p_values.__getitem__)
        if p_values[weakest] < level:
            break
        dropped.append((left.pop(weakest), float(p_values[weakest])))
    return left, dropped
