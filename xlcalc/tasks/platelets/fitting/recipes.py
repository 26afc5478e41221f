"""What is tuned: each family under the paper's recipe, and under ours."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from xlcalc.fitting.data import Data
from xlcalc.fitting.families import classification
from xlcalc.fitting.family import Family, Fitted, FittedEstimator, Settings, pick, sample
from xlcalc.stats.discrimination import confusion, threshold_for_f
from xlcalc.tasks.platelets.fitting.upsampling import METHODS, upsampled

PAPER_THRESHOLD = 0.5
_TUNING_TREES = 32
_MOST_FITTED = 200_000  # windows
# A forest's tree draws this many windows, or this share if that is more. The paper's trees drew all.
_TREE_WINDOWS, _TREE_SHARE = 4000, 0.2

_TINY_TO_ONE = FloatDistribution(1e-8, 1, log=True)
_UPSAMPLING = {"upsampling": CategoricalDistribution(list(METHODS))}
# By family: each setting's range, and the value that is tried first. The paper's are its Table 1.
_PAPER = {
    "xgboost": {
        "max_depth": (IntDistribution(10, 30), 10),
        "learning_rate": (FloatDistribution(0.01, 1, log=True), 0.3),
        "reg_lambda": (_TINY_TO_ONE, 1.0),
        "reg_alpha": (_TINY_TO_ONE, 1e-8),
        "gamma": (_TINY_TO_ONE, 1e-8),
        "grow_policy": (CategoricalDistribution(["depthwise", "lossguide"]), "depthwise"),
    },
    "forest": {
        "n_estimators": (IntDistribution(100, 200, step=50), 100),
        "max_depth": (IntDistribution(10, 30), 20),
        "criterion": (CategoricalDistribution(["gini", "entropy"]), "gini"),
    },
}
_OURS = {
    "xgboost": {
        "max_depth": (IntDistribution(2, 7), 4),
        "n_estimators": (IntDistribution(100, 300, step=50), 100),
        "learning_rate": (FloatDistribution(0.02, 0.2, log=True), 0.06),
        "min_child_weight": (FloatDistribution(2, 50, log=True), 8.0),
        "colsample_bytree": (FloatDistribution(0.3, 1), 0.5),
        "reg_lambda": (FloatDistribution(0.1, 100, log=True), 5.0),
    },
    "forest": {
        "max_depth": (IntDistribution(5, 14), 10),
        "min_samples_leaf": (IntDistribution(5, 50, log=True), 10),
        "max_features": (FloatDistribution(0.05, 0.3), 0.15),
    },
}


@dataclass(frozen=True, eq=False)
class Arm:
    """One search."""

    family: Family
    in_paper: bool
    space: Mapping[str, BaseDistribution]
    first_tries: tuple[Settings, ...]

    @property
    def name(self) -> str:
        return f"{'paper' if self.in_paper else 'xlcalc'} {self.family.name}"

    @property
    def shortcut(self) -> Settings:
        """Our forest is tuned with a third of its trees, and then fitted in full."""
        return {"n_estimators": _TUNING_TREES} if self.family.name == "forest" and not self.in_paper else {}

    def label(self, settings: Settings) -> str:
        words = (self.family.label, METHODS[settings["upsampling"]])
        return f"{'Paper' if self.in_paper else 'xlcalc'}: {', '.join(filter(None, words))}"

    def f2(self, y: np.ndarray, p: np.ndarray) -> float:
        threshold = PAPER_THRESHOLD if self.in_paper else threshold_for_f(y, p)
        return float(np.nan_to_num(confusion(y, p >= threshold).f2))


def arms(family_name: str | None, in_paper: bool = False) -> list[Arm]:
    families = pick([classification.xgboost(), classification.forest()], family_name)
    return [_arm(family, in_paper) for family in families]


def _arm(family: Family, in_paper: bool) -> Arm:
    ranges = (_PAPER if in_paper else _OURS)[family.name]
    first = {name: value for name, (_, value) in ranges.items()}
    space = {name: distribution for name, (distribution, _) in ranges.items()} | _UPSAMPLING
    tries = tuple({**first, "upsampling": method} for method in METHODS)
    return Arm(Family(family.name, family.label, partial(_fit, family)), in_paper, space, tries)


def _fit(family: Family, data: Data, settings: Settings, seed: int) -> Fitted:
    own, real = dict(settings), sample(data, _MOST_FITTED, seed)
    training = upsampled(real, own.pop("upsampling"), seed)
    drawn = min(len(training), max(_TREE_WINDOWS, int(_TREE_SHARE * len(real))))
    fixed = {"xgboost": {"max_bin": 64}, "forest": {"max_samples": drawn, "min_samples_leaf": 1}}
    fitted = cast(FittedEstimator, family.fit(training, fixed[family.name] | own, seed))
    # On export, a leaf must rest on real patients.
    return replace(fitted, data=real)
