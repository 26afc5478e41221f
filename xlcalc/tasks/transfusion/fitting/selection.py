"""Random-forest feature selection, against shuffled copies of the features."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import r_regression
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from xlcalc.core.cells import Floats
from xlcalc.fitting.data import Data
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.fitting.basis import sole_value

MOST_FEATURES = 202  # as many as Wang et al. kept
GROUPS = ("0 units", f"1 to {LARGE_UNITS - 1} units", f"{LARGE_UNITS} or more units")

_NARROW = 50  # features; the hybrid's own shrinkage does better with so few than dropping any
_CLEAR_Z, _PROMISING_Z = 4, 2
_KEPT_BY_CHANCE = 15  # how many useless features may be expected to pass
_MOST_SHADOWS = 1000
_TREES_TO_RANK = 30  # where nothing is dropped, and the importances only set the length scales
_ROWS_FOR_A_TREE = 8000


def group_of(units: Floats) -> Floats:
    """The place in GROUPS."""
    return (units > 0).astype(float) + (units >= LARGE_UNITS)


def as_numbers(data: Data, seed: int) -> NDArray[Any]:
    """One column a feature: a category becomes the mean outcome of its level among other cases."""
    x = data.x.astype(np.float32, order="F")
    if categories := [place for place, feature in enumerate(data.features) if feature.levels]:
        encoder = TargetEncoder(
            target_type="continuous", smooth=5, cv=KFold(5, shuffle=True, random_state=seed)
        )
        x[:, categories] = encoder.fit_transform(x[:, categories], group_of(data.y))
    return x


def select(data: Data, seed: int, always: Collection[str] = (), keep_all: bool = False) -> dict[str, float]:
    """The features to keep with their importance, the most important first.

    `always` are kept in any case. With `keep_all` so are the others, up to MOST_FEATURES.
    """
    x = as_numbers(data, seed)
    for column in x.T:
        if (blank := np.isnan(column)).any():
            middle = 0 if blank.all() else np.median(column[~blank])
            column[blank] = middle if sole_value(column) is None else middle - 1
    forced = np.array([feature.name in always for feature in data.features])
    importance, passed = _importance(x, group_of(data.y), 0 if keep_all else int((~forced).sum()), seed)
    ranked = np.lexsort([-importance, ~forced])
    kept = ranked[(forced | passed)[ranked]][:MOST_FEATURES]
    return {
        data.features[i].name: float(importance[i]) for i in kept[np.argsort(-importance[kept], stable=True)]
    }


def _importance(x: Floats, y: Floats, candidates: int, seed: int) -> tuple[Floats, Floats]:
    """Each column's share of the forest's gain, and whether that is more than chance gives."""
    random, width = np.random.default_rng(seed), x.shape[1]
    # A forest favours a column with many cuts, so yes-or-no columns are judged against their own kind.
    binary = ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    order = random.permutation(len(y))
    z, shadow_z = (
        np.abs(r_regression(x.astype(float), outcome)) * np.sqrt(len(y))
        for outcome in (y, y[np.argsort(order)])
    )
    # Of thousands of codes, those that hardly go with the outcome are not worth the forest's time.
    least_z = _PROMISING_Z * binary * (candidates > _MOST_SHADOWS)
    tried = np.flatnonzero((z >= least_z) | (z == z.max()))
    shadowed = random.permutation(np.flatnonzero(shadow_z >= least_z))[
        : _MOST_SHADOWS * (candidates > _NARROW)
    ]
    forest = RandomForestRegressor(
        int(np.clip(3 * np.sqrt(len(tried)), 80, 300)) if len(shadowed) else _TREES_TO_RANK,
        max_depth=7,
        min_samples_leaf=10,
        max_features="sqrt",
        max_samples=min(len(x), _ROWS_FOR_A_TREE),
        random_state=seed,
    ).fit(np.hstack([x[:, tried], x[:, shadowed][order]]), y)
    importance, passed = np.zeros(width), np.ones(width, bool)
    importance[tried], by_chance = np.split(forest.feature_importances_, [len(tried)])
    for kind in np.unique(binary[shadowed]):
        bar = np.quantile(by_chance[binary[shadowed] == kind], max(0, 1 - _KEPT_BY_CHANCE / len(tried)))
        passed[binary == kind] = importance[binary == kind] > bar
    # A forest passes over what matters to few cases, such as a spinal anaesthetic.
    passed = (passed & (z >= least_z)) | (z > _CLEAR_Z)
    passed[importance.argmax()] = True
    return importance / (importance.sum() or 1), passed
