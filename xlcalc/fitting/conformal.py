"""90% limits by conformalised quantile regression of out-of-fold errors.

Each side has its own line in the estimate, so the interval widens and skews as the data do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.operands import maximum
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import ESTIMATE
from xlcalc.fitting.folds import Split
from xlcalc.models import Affine, coefficient, formula, ref
from xlcalc.stats.least_squares import independent_columns, with_intercept
from xlcalc.stats.quantile import quantile_regression

LEVEL = 0.9
LOW, HIGH = "low", "high"
METHOD = "Conformalised quantile regression of the out-of-fold errors, on each side of the estimate"

_SIDE = (1 + LEVEL) / 2
_PATIENTS_PER_TERM = 60  # of whom three lie beyond each limit
_NARROWEST = 0.25  # of the typical margin, where a line would fall to nothing


@dataclass(frozen=True, eq=False)
class Limits:
    terms: tuple[str, ...]
    middle: float
    lines: Floats  # the margin below and above: an intercept, and a slope for each term
    floors: Floats

    def parts(self) -> list[Any]:
        """What gives `low` and `high` from `estimate` and the features."""
        estimate, names = ref(ESTIMATE), ("margin below", "margin above")
        parts: list[Any] = []
        if (excess := _excess(self.middle)) in self.terms:
            parts.append(formula(excess, maximum(0, estimate - coefficient("Median estimate", self.middle))))
        if self.terms:
            parts.append(Affine(self.terms, names, self.lines[:, 1:], self.lines[:, 0]))
        else:
            parts += [
                formula(name, coefficient(name, line[0]))
                for name, line in zip(names, self.lines, strict=True)
            ]
        below, above = (
            maximum(coefficient(f"Least {name}", floor), ref(name))
            for name, floor in zip(names, self.floors, strict=True)
        )
        return [*parts, formula(LOW, estimate - below), formula(HIGH, estimate + above)]


def fit_limits(data: Data, estimates: Floats, splits: Sequence[Split], groups: Sequence[str] = ()) -> Limits:
    """From out-of-fold `estimates`. Coverage should also hold within `groups`: 0/1 features, never blank."""
    middle = float(f"{np.median(estimates):.3g}")
    offered = {ESTIMATE: estimates}
    for name in groups:
        if min(np.count_nonzero(data.column(name) == side) for side in (0, 1)) >= _PATIENTS_PER_TERM / 2:
            offered[name] = data.column(name)
    offered[_excess(middle)] = np.maximum(0, estimates - middle)
    x = np.column_stack(list(offered.values()))
    used = independent_columns(x)[: data.patient_count // _PATIENTS_PER_TERM]
    design, errors = with_intercept(x[:, used]), data.y - estimates
    lines = np.array([_margin(design, side * errors, splits) for side in (-1, 1)])
    floors = np.maximum(0, _NARROWEST * np.median(design @ lines.T, axis=0))
    return Limits(tuple(list(offered)[place] for place in used), middle, lines, floors)


def _excess(middle: float) -> str:
    return f"the estimate's part above {middle:g}"


def _margin(design: Floats, errors: Floats, splits: Sequence[Split]) -> Floats:
    """A line that errors exceed 5% of the time, moved by how far it fell short on unseen cases."""
    shortfalls = np.concatenate(
        [
            errors[test] - design[test] @ quantile_regression(design[train], errors[train], _SIDE)
            for train, test in splits
        ]
    )
    line = quantile_regression(design, errors, _SIDE)
    rank = min(math.ceil(round((len(shortfalls) + 1) * _SIDE, 9)), len(shortfalls))
    line[0] += np.sort(shortfalls)[rank - 1]
    return line
