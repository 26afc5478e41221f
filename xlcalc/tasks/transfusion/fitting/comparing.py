"""The paper's other methods, on the hybrid's folds and selected features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from xlcalc.core.cells import Floats
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.families import classification, regression
from xlcalc.fitting.family import Family, sample
from xlcalc.fitting.folds import Split
from xlcalc.fitting.tuning import log_loss, squared_error
from xlcalc.fitting.workers import in_threads
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.fitting.cohort import Operations
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS
from xlcalc.tasks.transfusion.fitting.schedule import held_out_means

SCHEDULE = "Procedure alone"
MOST_ROWS = 20_000

_CLASSIFIERS = (
    classification.forest(),
    classification.xgboost(),
    classification.network(),
    classification.tree(),
    classification.logistic(),
)
_REGRESSOR = regression.forest(grid=({"max_depth": 6, "max_features": 0.33},))


@dataclass(frozen=True)
class Rivals:
    """Each method's predictions for the test rows, by its label."""

    p_any: dict[str, Floats] = field(default_factory=dict)
    p_4plus: dict[str, Floats] = field(default_factory=dict)
    expected_units: dict[str, Floats] = field(default_factory=dict)


def tested_rows(splits: Sequence[Split]) -> Rows:
    return np.sort(np.concatenate([test for _, test in splits]))


def compare(
    cohort: Operations, splits: Sequence[Split], features: Sequence[Sequence[str]], seed: int
) -> Rivals:
    """`features` are those selected within each split."""
    units, tested, rivals = cohort.data.y, tested_rows(splits), Rivals()
    selected = [cohort.data.only(names) for names in features]
    outcomes = [(rivals.expected_units, units, 0, [_REGRESSOR])]
    for found, event in ((rivals.p_any, units > 0), (rivals.p_4plus, units >= LARGE_UNITS)):
        if all(min(event[train].sum(), (~event[train]).sum()) >= FEWEST_EVENTS for train, _ in splits):
            outcomes.append((found, event.astype(float), 2, list(_CLASSIFIERS)))
    jobs = [
        partial(_best_predictions, family, [replace(d, y=y, classes=classes) for d in selected], splits, seed)
        for _, y, classes, families in outcomes
        for family in families
    ]
    with threadpool_limits(1, "blas"):
        predictions = iter(in_threads(jobs, "Other methods"))
    for found, y, _, families in outcomes:
        found.update((family.label, next(predictions)) for family in families)
        if cohort.procedures:
            found[SCHEDULE] = held_out_means(cohort, y, splits)[tested]
    return rivals


def _best_predictions(family: Family, datas: Sequence[Data], splits: Sequence[Split], seed: int) -> Floats:
    """The settings are picked on the test rows, which can only favour the rival."""
    predictions = np.full((len(family.grid), len(datas[0])), np.nan)
    for data, (train, test) in zip(datas, splits, strict=True):
        fitted = family.fit_grid(sample(data.take(train), MOST_ROWS, seed), seed)
        predictions[:, test] = [one.predict(data.x[test]) for one in fitted]
    tested = tested_rows(splits)
    y = datas[0].y[tested]

    def loss(found: Floats) -> float:
        binary = datas[0].classes
        return (log_loss(y, calibrate(found, y).apply(found)) if binary else squared_error(y, found)).mean()

    return min(predictions[:, tested], key=loss)
