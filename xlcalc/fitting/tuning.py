"""Choosing a family and its settings by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.family import Family, Fitted, Predictor, Settings
from xlcalc.fitting.folds import Split, folds
from xlcalc.fitting.progress import track
from xlcalc.fitting.workers import in_threads
from xlcalc.stats.calibration import SMALLEST_RISK
from xlcalc.stats.scores import standard_error

Loss: TypeAlias = Callable[[Floats, Floats], Floats]  # for each row, from its outcome and prediction

# Smaller fits spend their time in Python, where threads only take turns.
_ROWS_FOR_THREADS = 2000


def absolute_error(y: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - y)


def squared_error(y: Floats, predicted: Floats) -> Floats:
    return np.square(predicted - y)


def log_loss(y: Floats, p: Floats) -> Floats:
    of_outcome = np.where(y == 1, p, 1 - p) if p.ndim == 1 else p[np.arange(len(y)), y.astype(int)]
    return -np.log(np.maximum(of_outcome, SMALLEST_RISK))


@dataclass(frozen=True, eq=False)
class Trial:
    """A family with one of its settings, tried on every fold."""

    family: Family
    settings: Settings
    fitted: Sequence[Fitted]  # one for each fold
    predictions: Floats  # out of fold; probabilities are calibrated
    losses: Floats

    @property
    def loss(self) -> float:
        return float(np.nan_to_num(self.losses.mean(), nan=np.inf))


@dataclass(frozen=True, eq=False)
class Comparison:
    data: Data
    splits: Sequence[Split]
    trials: Sequence[Trial]  # each family's best, the simplest family first

    @property
    def best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.loss)

    @property
    def chosen(self) -> Trial:
        """The simplest that is behind the best by no more than the standard error of that difference."""
        return next(
            trial for trial in self.trials if trial is self.best or np.less_equal(*self.behind(trial))
        )

    def behind(self, trial: Trial) -> tuple[float, float]:
        """The mean paired difference from the best, and its standard error."""
        differences = trial.losses - self.best.losses
        return float(differences.mean()), standard_error(differences, self.data.patients)


def compare(families: Sequence[Family], data: Data, loss: Loss, seed: int = 0, count: int = 5) -> Comparison:
    """Try every setting of `families`, which come simplest first, on the same folds."""
    splits = folds(data, count, seed)
    trials = [_tune(family, data, splits, loss, seed) for family in track(families, "Comparing families")]
    return Comparison(data, splits, trials)


def _tune(family: Family, data: Data, splits: Sequence[Split], loss: Loss, seed: int) -> Trial:
    def fit_on(train: Rows) -> list[Fitted]:
        return family.fit_grid(data.take(train), seed)

    jobs = [partial(fit_on, train) for train, _ in splits]
    by_fold = in_threads(jobs, family.label, 1 if len(data) < _ROWS_FOR_THREADS else None)
    trials = []
    for settings, fitted in zip(family.grid, zip(*by_fold, strict=True), strict=True):
        predictions = held_out(fitted, data, splits)
        if data.classes:
            # Otherwise a family that ranks well but is too timid, as AdaBoost is, could never win.
            predictions = calibrate(predictions, data.y, data.classes).apply(predictions)
        trials.append(Trial(family, settings, fitted, predictions, loss(data.y, predictions)))
    return min(trials, key=lambda trial: trial.loss)


def out_of_fold(build: Callable[[Data], Predictor], data: Data, splits: Sequence[Split]) -> Floats:
    """Each row's prediction by a model built without it. `splits` test a row once at most."""
    return held_out([build(data.take(train)) for train, _ in track(splits, "Folds")], data, splits)


def held_out(predictors: Sequence[Predictor], data: Data, splits: Sequence[Split]) -> Floats:
    """Each predictor on the test rows of its split; NaN for rows that no split tests."""
    tests = [test for _, test in splits]
    found = np.concatenate(
        [model.predict(data.x[test]) for model, test in zip(predictors, tests, strict=True)]
    )
    predictions = np.full((len(data), *found.shape[1:]), np.nan)
    predictions[np.concatenate(tests)] = found
    return predictions
