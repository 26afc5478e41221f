"""Cross-validation by patient on the earlier records, a test on the later ones, then a fit on all."""

from dataclasses import replace

import numpy as np

from xlcalc.fitting.data import Data
from xlcalc.fitting.families import classification
from xlcalc.fitting.family import Family, every, pick
from xlcalc.fitting.folds import folds, later_period
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.procedure import FamilyStudy, study_families
from xlcalc.fitting.tuning import log_loss
from xlcalc.tasks.citrate.fitting.records import FEWEST_IN_BAND

FOLDS, INNER_FOLDS = 5, 3
RECIPE = Preparation(impute="mean", scale="range")

_LATER_SHARE = 431 / (1503 + 431)  # as in the paper


def all_families() -> list[Family]:
    """The paper's four, after a plain regression that they must beat."""
    return [
        classification.logistic(RECIPE, every(C=(1, 30)), "newton-cholesky"),
        classification.adaboost(RECIPE, every(n_estimators=(30,))),
        classification.xgboost(RECIPE, every(max_depth=(2, 3), n_estimators=(40,), learning_rate=(0.2,))),
        classification.svm(RECIPE, every(C=(1, 10), gamma=(0.5,))),
        replace(
            classification.network(
                RECIPE, every(hidden_layer_sizes=((36, 24),), alpha=(0.03,), learning_rate_init=(0.01,))
            ),
            label="36/24 network",
        ),
    ]


def conduct(data: Data, family: str | None, seed: int) -> FamilyStudy:
    later = later_period(data, _LATER_SHARE, FEWEST_IN_BAND)
    earlier = later[0] if later else np.arange(len(data))
    splits = [(earlier[train], earlier[test]) for train, test in folds(data.take(earlier), FOLDS, seed)]
    return study_families(
        pick(all_families(), family), data, log_loss, seed, splits, later, count=INNER_FOLDS
    )
