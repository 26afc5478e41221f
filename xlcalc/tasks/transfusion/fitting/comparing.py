"""The paper's other methods, on the hybrid's folds and selected features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.families import classification, regression
from xlcalc.fitting.family import Family, every, sample
from xlcalc.fitting.folds import Split, tested_rows
from xlcalc.fitting.tuning import log_loss
from xlcalc.fitting.workers import run_all
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.fitting.cohort import Operations
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS
from xlcalc.tasks.transfusion.fitting.schedule import held_out_means

SCHEDULE = "Procedure alone"
MOST_ROWS = 20_000

_OUTPUTS = ("expected_units", "p_any", "p_4plus")
_CLASSIFIERS = (
    classification.forest(grid=({"max_depth": 8, "n_estimators": 40},)),
    classification.xgboost(grid=({"max_depth": 2, "n_estimators": 40, "learning_rate": 0.2},)),
    classification.network(grid=({"hidden_layer_sizes": (36, 24), "alpha": 1, "max_iter": 15},)),
    classification.tree(),
    classification.logistic(grid=every(C=(0.01, 0.1))),
)
_REGRESSOR = regression.forest(grid=({"max_depth": 6, "max_features": 0.33},))


def rivals(
    cohort: Operations, splits: Sequence[Split], features: Sequence[Sequence[str]], seed: int
) -> dict[str, dict[str, Floats]]:
    """By output and method, for the tested rows. `features` are those selected within each split."""
    units, tested = cohort.data.y, tested_rows(splits)
    outcomes = dict(zip(_OUTPUTS, np.array([units, units > 0, units >= LARGE_UNITS], float), strict=True))
    if min(outcomes["p_4plus"][train].sum() for train, _ in splits) < FEWEST_EVENTS:
        del outcomes["p_4plus"]
    # One classifier of no, few and many units gives both chances.
    groups = np.sum(list(outcomes.values())[1:], axis=0)
    by_group = replace(cohort.data, y=groups, classes=len(outcomes))

    def predicted(family: Family) -> Floats:
        """Settings are picked on the test rows, which can only favour the rival."""
        data, found = cohort.data if family is _REGRESSOR else by_group, []
        for names, (train, test) in zip(features, splits, strict=True):
            selected = data.only(names)
            fitted = family.fit_grid(sample(selected.take(train), MOST_ROWS, seed), seed)
            found.append([one.predict(selected.x[test]) for one in fitted])
        by_setting = np.concatenate(found, axis=1)[
            :, np.argsort(np.concatenate([test for _, test in splits]))
        ]
        return min(by_setting, key=lambda p: data.classes and log_loss(groups[tested], p).mean())

    jobs = [partial(predicted, family) for family in (_REGRESSOR, *_CLASSIFIERS)]
    mean_units, *chances = run_all(jobs, "Other methods")
    found = {"expected_units": {_REGRESSOR.label: mean_units}}
    for least, output in enumerate(list(outcomes)[1:], start=1):
        risks = (p if p.ndim == 1 else p[:, least:].sum(axis=1) for p in chances)
        found[output] = {family.label: p for family, p in zip(_CLASSIFIERS, risks, strict=True)}
    for output, y in outcomes.items() if cohort.procedures else ():
        found[output][SCHEDULE] = held_out_means(cohort, y, splits)[tested]
    return found
