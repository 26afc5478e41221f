"""From cases to an exported model, and the test of that whole procedure on cases that it never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.conformal import HIGH, LOW, Limits, fit_limits
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.family import Family, Fitted, Form, Settings, class_heads
from xlcalc.fitting.folds import Split
from xlcalc.fitting.progress import track
from xlcalc.fitting.tuning import Comparison, Loss, Trial, compare, held_out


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
    developed: Sequence[Developed]  # one for each split

    @property
    def chosen(self) -> list[str]:
        return [developed.family.name for developed in self.developed]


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


def validate(
    families: Sequence[Family],
    data: Data,
    loss: Loss,
    seed: int,
    splits: Sequence[Split],
    *,
    groups: Sequence[str] = (),
    count: int = 5,
    every_family: bool = True,
) -> Validation:
    """Run `develop` on the training part of each split: nested cross-validation, if they are folds."""
    developed, predictions, limits = [], [], []
    by_family: dict[str, list[Floats]] = {}
    for train, test in track(splits, "Validating"):
        one, x = develop(families, data.take(train), loss, seed, groups=groups, count=count), data.x[test]
        developed.append(one)
        predictions.append(one.predict(x))
        limits.append(np.full((2, len(x)), np.nan) if data.classes else one.limits(x))
        for trial in one.comparison.trials if every_family else ():
            form = one.form if trial.family is one.family else _runner_up(trial, one.comparison, seed)
            by_family.setdefault(trial.family.name, []).append(form.predict(x))
    low, high = np.concatenate(limits, axis=1)
    rows = np.concatenate([test for _, test in splits])
    joined = {name: np.concatenate(found) for name, found in by_family.items()}
    return Validation(rows, np.concatenate(predictions), low, high, joined, developed)


def _runner_up(trial: Trial, comparison: Comparison, seed: int) -> Form:
    data = comparison.data
    form = trial.family.fit(data, trial.settings, seed).export()
    return (
        _calibrated(form, held_out(trial.fitted, data, comparison.splits), data)[0] if data.classes else form
    )


def _calibrated(form: Form, predictions: Floats, data: Data) -> tuple[Form, Floats]:
    calibrator, heads = calibrate(predictions, data.y, data.classes), class_heads(data.classes, "p")
    return form.then(*calibrator.parts(form.heads, heads), heads=heads), calibrator.apply(predictions)
