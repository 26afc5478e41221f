"""Families that estimate a number. Each grid holds the setting of Hahn-Klimroth et al.

scikit-learn takes a second to load, so it is imported only when one of its families is fitted.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from xlcalc.fitting.data import FEWEST_PATIENTS, Data
from xlcalc.fitting.families.linear import linear, median, median_bend, ridge
from xlcalc.fitting.families.network import network
from xlcalc.fitting.family import Family, Fitted, Settings, every, from_estimator
from xlcalc.fitting.preparing import Recipe

__all__ = ["adaboost", "forest", "knn", "linear", "median", "median_bend", "network", "ridge", "svr"]

KERNEL_ROWS = 4000
TREE_ROWS = 20_000

_UNSCALED = Recipe(scale=None)


def adaboost(prepare: Recipe = _UNSCALED, rounds: Sequence[int] = (25, 50, 100)) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        from sklearn.ensemble import AdaBoostRegressor

        from xlcalc.fitting.families.quick_tree import QuickTree

        tree = QuickTree(max_depth=3, min_samples_leaf=FEWEST_PATIENTS)
        return AdaBoostRegressor(tree, random_state=seed, **settings)

    family = from_estimator(
        "adaboost", "AdaBoost", make, every(n_estimators=rounds), prepare, most_rows=TREE_ROWS
    )
    return _sharing(family, "n_estimators", _first_rounds)


def _first_rounds(boosted: Any, count: int) -> Any:
    """What boosting would have given had it stopped there."""
    shorter = copy.copy(boosted)
    shorter.estimators_, shorter.estimator_weights_ = (
        boosted.estimators_[:count],
        boosted.estimator_weights_[:count],
    )
    return shorter


def forest(prepare: Recipe = _UNSCALED, grid: Sequence[Settings] = every(max_depth=(2, 4, 6))) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        from xlcalc.fitting.families.quick_tree import QuickTree

        made = RandomForestRegressor(
            **{"n_estimators": 40, "min_samples_leaf": FEWEST_PATIENTS, **settings}, random_state=seed
        )
        made.estimator = QuickTree()
        return made

    family = from_estimator("forest", "Random forest", make, grid, prepare, most_rows=TREE_ROWS)
    return _sharing(family, "max_depth", _shallower)


def _shallower(grown: Any, depth: int) -> Any:
    shorter = copy.copy(grown)
    shorter.estimators_ = [tree.cut_at(depth) for tree in grown.estimators_]
    return shorter


def _sharing(family: Family, size: str, shrink: Callable[[Any, int], Any]) -> Family:
    """Where the settings differ in `size` alone, fit the largest and cut it down for the others."""

    def fit_together(data: Data, tried: Sequence[Settings], seed: int) -> list[Fitted]:
        if any({**one, size: 0} != {**tried[0], size: 0} or not one.get(size) for one in tried):
            return [family.fit(data, one, seed) for one in tried]
        largest: Any = family.fit(data, max(tried, key=lambda one: one[size]), seed)
        return [replace(largest, estimator=shrink(largest.estimator, one[size])) for one in tried]

    return replace(family, fit_together=fit_together)


def svr(
    prepare: Recipe | None = None,
    grid: Sequence[Settings] = every(C=(9, 90), epsilon=(0.9,), gamma=(0.02, "scale")),
) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        from sklearn.svm import SVR

        return SVR(**settings)

    return from_estimator("svr", "Support vector regression", make, grid, prepare, most_rows=KERNEL_ROWS)


def knn(prepare: Recipe | None = None, grid: Sequence[Settings] = every(n_neighbors=(10, 20, 40))) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        from sklearn.neighbors import KNeighborsRegressor

        return KNeighborsRegressor(**settings)

    return from_estimator("knn", "Nearest neighbours", make, grid, prepare, most_rows=KERNEL_ROWS)
