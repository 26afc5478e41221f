"""From cases to an exported model, by a choice among families; and the study of that whole procedure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.conformal import HIGH, LOW, Limits, fit_limits
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.family import Family, Fitted, Form, Settings, class_heads
from xlcalc.fitting.folds import Split, tested_rows
from xlcalc.fitting.study import run_study
from xlcalc.fitting.tuning import Candidate, Loss, Tuning, compare, held_out


@dataclass(frozen=True, eq=False)
class Developed:
    """`form` gives `estimate`, `low` and `high`; or the calibrated `p`; or `p_0`, `p_1` and so on."""

    tuning: Tuning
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
    """Predictions for the rows that were tested, in the cases' order."""

    rows: Rows
    predictions: Floats
    low: Floats  # NaN for a classifier
    high: Floats
    by_family: Mapping[str, Floats]  # each family's tuned model, by its name
    chosen: Sequence[str]  # the family's name, for each split


@dataclass(frozen=True, eq=False)
class FamilyStudy:
    seed: int
    families: Sequence[Family]
    developed: Developed  # on all cases
    splits: Sequence[Split]
    tested: Validation
    later: Validation | None  # trained on the earlier cases, and tested on the latest


def develop(
    families: Sequence[Family],
    data: Data,
    loss: Loss,
    seed: int = 0,
    *,
    groups: Sequence[str] = (),
    count: int = 5,
) -> Developed:
    return finish(compare(families, data, loss, seed, count), seed, groups)


def finish(tuning: Tuning, seed: int, groups: Sequence[str] = ()) -> Developed:
    """Refit the chosen candidate on all cases, export it, and add limits or calibration."""
    trial, data = tuning.chosen, tuning.data
    predictions = held_out([fitted.export() for fitted in trial.fitted], data, tuning.splits)
    fitted = trial.family.fit(data, trial.settings, seed)
    form, margins = fitted.export(), None
    if data.classes:
        calibrator, heads = calibrate(predictions, data.y, data.classes), class_heads(data.classes, "p")
        form = form.then(*calibrator.parts(form.heads, heads), heads=heads)
        predictions = calibrator.apply(predictions)
    else:
        margins = fit_limits(data, predictions, tuning.splits, groups)
        form = form.then(*margins.parts())
    return Developed(tuning, trial.family, trial.settings, fitted, form, predictions, margins)


def study_families(
    families: Sequence[Family],
    data: Data,
    loss: Loss,
    seed: int,
    splits: Sequence[Split],
    later: Split | None = None,
    *,
    groups: Sequence[str] = (),
    count: int = 5,
) -> FamilyStudy:
    """The study of `develop`: nested cross-validation, if the splits are folds."""

    def test(developed: Developed, split: Split) -> Validation:
        x, tuning = data.x[split[1]], developed.tuning
        predictions = developed.predict(x)
        low, high = np.full((2, len(x)), np.nan) if data.classes else developed.limits(x)
        by_family = {
            trial.family.name: predictions
            if trial.family is developed.family
            else _runner_up(trial, tuning, seed, x)
            for trial in tuning.trials
        }
        return Validation(split[1], predictions, low, high, by_family, [developed.family.name])

    study = run_study(
        data,
        lambda rows: develop(families, data.take(rows), loss, seed, groups=groups, count=count),
        test,
        splits,
        later,
        processes=len(families) > 1,
    )
    return FamilyStudy(seed, families, study.developed, splits, _joined(study.tests), study.later)


def _joined(parts: Sequence[Validation]) -> Validation:
    order = np.argsort(np.concatenate([part.rows for part in parts]))
    arrays = zip(*((p.rows, p.predictions, p.low, p.high, *p.by_family.values()) for p in parts), strict=True)
    rows, predictions, low, high, *families = (np.concatenate(pieces)[order] for pieces in arrays)
    by_family = dict(zip(parts[0].by_family, families, strict=True))
    return Validation(rows, predictions, low, high, by_family, [name for p in parts for name in p.chosen])


def _runner_up(trial: Candidate, tuning: Tuning, seed: int, x: Floats) -> Floats:
    data, splits = tuning.data, tuning.splits[: len(trial.fitted)]
    fitted, rows = trial.family.fit(data, trial.settings, seed), tested_rows(splits)
    predictions = (fitted.export() if trial.family.keeps_rows else fitted).predict(x)
    if not data.classes:
        return predictions
    return calibrate(held_out(trial.fitted, data, splits)[rows], data.y[rows], data.classes).apply(
        predictions
    )
