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
from xlcalc.models import Affine, FormulaPart, coefficient, formula, predict, ref
from xlcalc.stats.least_squares import independent_columns
from xlcalc.stats.quantile import quantile_regression

LEVEL = 0.9
LOW, HIGH = "low", "high"
METHOD = "Conformalised quantile regression of the out-of-fold errors, on each side of the estimate"

_SIDE = (1 + LEVEL) / 2
# For one term in the margins, two, and so on. Only one patient in twenty says anything about a limit.
_PATIENTS_FOR_TERMS = (80, 160, 500, 1000, 2000, 4000)
_SMALLEST_GROUP = 40
_NARROWEST = 0.25  # of the typical margin, where a line would fall to nothing


@dataclass(frozen=True, eq=False)
class Limits:
    terms: tuple[str, ...]
    derived: tuple[FormulaPart, ...]  # the terms that are neither the estimate nor a feature
    lines: Floats  # the margin below and above: an intercept, and a slope for each term
    floors: Floats

    def parts(self) -> list[Any]:
        """What gives `low` and `high` from `estimate` and the features."""
        estimate, names = ref(ESTIMATE), ("margin below", "margin above")
        margins = Affine(self.terms, names, self.lines[:, 1:], self.lines[:, 0])
        below, above = (
            maximum(coefficient(f"Least {name}", floor), ref(name))
            for name, floor in zip(names, self.floors, strict=True)
        )
        return [*self.derived, margins, formula(LOW, estimate - below), formula(HIGH, estimate + above)]


def fit_limits(data: Data, estimates: Floats, splits: Sequence[Split], groups: Sequence[str] = ()) -> Limits:
    """From out-of-fold `estimates`. Coverage should also hold within `groups`: 0/1 features, never blank."""
    sizable = [
        name
        for name in groups
        if min(np.sum(data.column(name) == side) for side in (0, 1)) >= _SMALLEST_GROUP
    ]
    middle = float(f"{np.median(estimates):.3g}")
    derived = [
        formula(
            f"the estimate's part above {middle:g}",
            maximum(0, ref(ESTIMATE) - coefficient("Median estimate", middle)),
        ),
        *(formula(f"{name} × estimate", ref(name) * ref(ESTIMATE)) for name in sizable),
    ]
    offered = {ESTIMATE: estimates, **{name: data.column(name) for name in sizable}}
    offered |= predict(derived, offered, [part.gives[0] for part in derived])
    affordable = np.searchsorted(_PATIENTS_FOR_TERMS, data.patient_count, "right")
    names = list(offered)
    terms = tuple(
        names[place] for place in independent_columns(np.column_stack(list(offered.values())))[:affordable]
    )
    design, errors = (
        np.column_stack([np.ones(len(data)), *(offered[term] for term in terms)]),
        data.y - estimates,
    )
    lines = np.array([_margin(design, side * errors, splits) for side in (-1, 1)])
    floors = np.maximum(0, _NARROWEST * np.median(design @ lines.T, axis=0))
    return Limits(terms, tuple(part for part in derived if part.gives[0] in terms), lines, floors)


def _margin(design: Floats, errors: Floats, splits: Sequence[Split]) -> Floats:
    """A line that errors exceed 5% of the time, moved by how far it fell short on unseen cases.

    Few cases lie beyond it, so the mean of the folds' lines is steadier than one fit to all.
    """
    lines = [
        # A constant margin is the errors' own order statistic; fitting it first would only add noise.
        quantile_regression(design[train], errors[train], _SIDE) if design.shape[1] > 1 else np.zeros(1)
        for train, _ in splits
    ]
    shortfalls = np.concatenate(
        [errors[test] - design[test] @ line for line, (_, test) in zip(lines, splits, strict=True)]
    )
    rank = min(math.ceil(round((len(shortfalls) + 1) * _SIDE, 9)), len(shortfalls))
    line = np.mean(lines, axis=0)
    line[0] += np.sort(shortfalls)[rank - 1]
    return line
