"""Quantile regression."""

import numpy as np
from scipy.optimize import linprog

from xlcalc.core.cells import Floats

_ROWS_FOR_INTERIOR_POINT = 5000


def quantile_regression(design: Floats, y: Floats, quantile: float = 0.5) -> Floats:
    """The exact coefficients, with an intercept only if `design` has a column of ones.

    The dual programme has one constraint for each column; scikit-learn's has one for each row.
    """
    scales, outcome_scale = np.abs(design).max(0).clip(1e-300), np.abs(y).max() or 1.0
    columns = (design / scales).T
    solved = linprog(
        -y / outcome_scale,
        A_eq=columns,
        b_eq=(1 - quantile) * columns.sum(1),
        bounds=(0, 1),
        method="highs-ds" if len(y) < _ROWS_FOR_INTERIOR_POINT else "highs-ipm",
        options={"presolve": False},
    )
    return -solved.eqlin.marginals * outcome_scale / scales
