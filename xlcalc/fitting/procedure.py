"""From cases to an exported model, and the test of that whole procedure on cases that it never saw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.conformal import HIGH, LOW, Limits, fit_limits
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.family import Family, Fitted, Form, Settings, class_heads
from xlcalc.fitting.folds import Split
from xlcalc.fitting.tuning import Comparison, Loss, Trial, compare, held_out
from xlcalc.fitting.workers import run_all


@dataclass(frozen=True, eq=False)
class Developed:
    """`form` gives `estimate`, `low` and `high`; or the calibrated `p`; or `p_0`, `p_1` and so on."""

    comparison: Comparison
    family: Family
    settings: Settings
    fitted: Fitted
    form: Form
    held_out: Floats  # out-of-fold predictions of the exported form, calibrated
    margins: Limits | None = None  # for regression

    def predict(self, x: Floats) -> Floats:
        return self.form.predict(x)

    def limits(self, x: Floats) -> tuple[Floats, Floats]:
        low, high = self.form.values(x, (LOW, HIGH))
        return low, high


@dataclass(frozen=True, eq=False)
class Validation:
    """Predictions for the test rows of every split, one split after another."""

    rows: Rows
    predictions: Floats
    low: Floats  # NaN for a classifier
    high: Floats
    by_family: Mapping[str, Floats]  # each family's tuned and exported model, by its name
    chosen: Sequence[str]  # the family's name, for each split


def develop(
    families: Sequence[Family],
    data: Data,
    loss: Loss,
    seed: int = 0,
    *,
    groups: Sequence[str] = (),
    count: int = 5,
) -> Developed:
    """Tune, choose, refit on all of `data`, export, and add limits or calibration."""
    comparison = compare(families, data, loss, seed, count)
    trial = comparison.chosen
    predictions = held_out([fitted.export() for fitted in trial.fitted], data, comparison.splits)
    fitted = trial.family.fit(data, trial.settings, seed)
    margins = None
    if data.classes:
        form, predictions = _calibrated(fitted.export(), predictions, data)
    else:
        margins = fit_limits(data, predictions, comparison.splits, groups)
        form = fitted.export().then(*margins.parts())
    return Developed(comparison, trial.family, trial.settings, fitted, form, predictions, margins)


def develop_and_validate(
    families: Sequence[Family],
    data: Data,
    loss: Loss,
    seed: int,
    schemes: Sequence[Sequence[Split]],
    *,
    groups: Sequence[str] = (),
    count: int = 5,
) -> tuple[Developed, list[Validation]]:
    """`develop` on all of `data`, and on the training part of every split, shared among the processors.

    Each scheme of splits gives a validation: nested cross-validation, if they are folds.
    """
    procedure = partial(develop, families, loss=loss, seed=seed, groups=groups, count=count)
    jobs: list[Callable[[], Any]] = [partial(procedure, data)]
    jobs += [partial(_tested, procedure, data, split, seed) for splits in schemes for split in splits]
    found = iter(run_all(jobs, "Fitting and validating", shared=len(families) > 1))
    return next(found), [_joined(list(islice(found, len(splits)))) for splits in schemes]


def _tested(procedure: Callable[[Data], Developed], data: Data, split: Split, seed: int) -> Validation:
    train, test = split
    developed, x = procedure(data.take(train)), data.x[test]
    predictions, comparison = developed.predict(x), developed.comparison
    low, high = np.full((2, len(x)), np.nan) if data.classes else developed.limits(x)
    by_family = {
        trial.family.name: predictions
        if trial.family is developed.family
        else _runner_up(trial, comparison, seed).predict(x)
        for trial in comparison.trials
    }
    return Validation(test, predictions, low, high, by_family, [developed.family.name])


def _joined(parts: Sequence[Validation]) -> Validation:
    arrays = zip(*((part.rows, part.predictions, part.low, part.high) for part in parts), strict=True)
    rows, predictions, low, high = map(np.concatenate, arrays)
    by_family = {
        name: np.concatenate([part.by_family[name] for part in parts]) for name in parts[0].by_family
    }
    return Validation(
        rows, predictions, low, high, by_family, [name for part in parts for name in part.chosen]
    )


def _runner_up(trial: Trial, comparison: Comparison, seed: int) -> Form:
    data = comparison.data
    form = trial.family.fit(data, trial.settings, seed).export()
    return (
        _calibrated(form, held_out(trial.fitted, data, comparison.splits), data)[0] if data.classes else form
    )


def _calibrated(form: Form, predictions: Floats, data: Data) -> tuple[Form, Floats]:
    calibrator, heads = calibrate(predictions, data.y, data.classes), class_heads(data.classes, "p")
    return form.then(*calibrator.parts(form.heads, heads), heads=heads), calibrator.apply(predictions)
