"""Families that estimate a number. Each grid holds the setting of Hahn-Klimroth et al."""

from collections.abc import Sequence
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from xlcalc.fitting.data import FEWEST_PATIENTS
from xlcalc.fitting.families.linear import linear, median, median_bend, ridge
from xlcalc.fitting.family import Family, Settings, estimator_of, every, from_estimator
from xlcalc.fitting.preparing import Preparation

__all__ = ["adaboost", "forest", "knn", "linear", "median", "median_bend", "network", "ridge", "svr"]

KERNEL_ROWS = 4000
MOST_ROWS = 20_000

_UNSCALED = Preparation(scale=None)


def recalibrated(published: str) -> Family:
    """A straight line in the feature that holds the published estimate."""
    return Family(
        "recalibrated", "Published formula, recalibrated", linear(Preparation(columns=(published,)), 1).fit
    )


def adaboost(
    prepare: Preparation = _UNSCALED, grid: Sequence[Settings] = every(n_estimators=(25, 50, 100))
) -> Family:
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=FEWEST_PATIENTS)
    make = estimator_of("sklearn.ensemble.AdaBoostRegressor", estimator=tree)
    return from_estimator("adaboost", "AdaBoost", make, grid, prepare, most_rows=MOST_ROWS)


def forest(prepare: Preparation = _UNSCALED, grid: Sequence[Settings] = every(max_depth=(2, 4, 6))) -> Family:
    make = estimator_of(
        "sklearn.ensemble.RandomForestRegressor", n_estimators=40, min_samples_leaf=FEWEST_PATIENTS
    )
    return from_estimator("forest", "Random forest", make, grid, prepare, most_rows=MOST_ROWS)


def svr(
    prepare: Preparation | None = None,
    grid: Sequence[Settings] = every(C=(9, 90), epsilon=(0.9,), gamma=(0.02, "scale")),
) -> Family:
    label = "Support vector regression"
    return from_estimator(
        "svr", label, lambda one, _: SVR(**one), grid, prepare, most_rows=KERNEL_ROWS, keeps_rows=True
    )


def knn(
    prepare: Preparation | None = None, grid: Sequence[Settings] = every(n_neighbors=(10, 20, 40))
) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        return KNeighborsRegressor(**settings)

    return from_estimator(
        "knn", "Nearest neighbours", make, grid, prepare, most_rows=KERNEL_ROWS, keeps_rows=True
    )


def network(
    prepare: Preparation | None = None,
    grid: Sequence[Settings] = every(hidden_layer_sizes=((16, 16, 16),), alpha=(0.1, 1, 10)),
) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        made = MLPRegressor(learning_rate_init=0.01, max_iter=100, tol=1e-3, random_state=seed)
        return TransformedTargetRegressor(made.set_params(**settings), transformer=StandardScaler())

    return from_estimator("network", "Neural network", make, grid, prepare, most_rows=MOST_ROWS)
