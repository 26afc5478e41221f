"""Families that give the probability of each of two or more classes.

The libraries load with the first fit, so that a helper process can load them at the same time.
"""

from collections.abc import Sequence
from typing import Any

from xlcalc.fitting.data import FEWEST_PATIENTS
from xlcalc.fitting.family import Family, Settings, estimator_of, every, from_estimator
from xlcalc.fitting.preparing import Preparation

_UNSCALED = Preparation(scale=None)
_FOURIER_FEATURES = 150


def logistic(
    prepare: Preparation | None = None,
    grid: Sequence[Settings] = every(C=(0.01, 0.1, 1)),
    solver: str = "lbfgs",
) -> Family:
    make = estimator_of("sklearn.linear_model.LogisticRegression", solver=solver, max_iter=500)
    return from_estimator("logistic", "Penalised logistic regression", make, grid, prepare)


def tree(prepare: Preparation = _UNSCALED, grid: Sequence[Settings] = every(max_depth=(3, 5))) -> Family:
    make = estimator_of("sklearn.tree.DecisionTreeClassifier", min_samples_leaf=20)
    return from_estimator("tree", "Decision tree", make, grid, prepare)


def forest(prepare: Preparation = _UNSCALED, grid: Sequence[Settings] = every(max_depth=(8,))) -> Family:
    make = estimator_of("sklearn.ensemble.RandomForestClassifier", min_samples_leaf=FEWEST_PATIENTS)
    return from_estimator("forest", "Random forest", make, grid, prepare)


def adaboost(
    prepare: Preparation = _UNSCALED, grid: Sequence[Settings] = every(n_estimators=(50,))
) -> Family:
    def make(settings: Settings, seed: int) -> Any:
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        learner = DecisionTreeClassifier(max_depth=2, min_samples_leaf=FEWEST_PATIENTS)
        return AdaBoostClassifier(learner, learning_rate=0.5, random_state=seed).set_params(**settings)

    return from_estimator("adaboost", "AdaBoost", make, grid, prepare)


def xgboost(prepare: Preparation = _UNSCALED, grid: Sequence[Settings] = every(max_depth=(2, 4))) -> Family:
    make = estimator_of(
        "xgboost.XGBClassifier", n_estimators=100, learning_rate=0.08, min_child_weight=2, n_jobs=1
    )
    return from_estimator("xgboost", "XGBoost", make, grid, prepare)


def svm(
    prepare: Preparation | None = None, grid: Sequence[Settings] = every(C=(1, 10), gamma=("scale",))
) -> Family:
    """With the RBF kernel as random Fourier features, so that it holds no patient's row."""

    def make(settings: Settings, seed: int) -> Any:
        from sklearn.kernel_approximation import RBFSampler
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        kernel = RBFSampler(
            gamma=settings.get("gamma", "scale"), n_components=_FOURIER_FEATURES, random_state=seed
        )
        return make_pipeline(kernel, LinearSVC(C=settings["C"], dual=False, tol=1e-2))

    return from_estimator("svm", "Support vector machine", make, grid, prepare)


def network(
    prepare: Preparation | None = None,
    grid: Sequence[Settings] = every(hidden_layer_sizes=((36, 24),), alpha=(1,)),
) -> Family:
    make = estimator_of(
        "sklearn.neural_network.MLPClassifier", learning_rate_init=0.005, max_iter=60, tol=1e-3
    )
    return from_estimator("network", "Neural network", make, grid, prepare)
