"""Choosing a family and its settings by cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import TypeAlias

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import Family, Fitted, Predictor, Settings
from xlcalc.fitting.folds import Split, folds, tested_rows
from xlcalc.fitting.workers import run_all
from xlcalc.stats.calibration import SMALLEST_RISK
from xlcalc.stats.scores import standard_error

Loss: TypeAlias = Callable[[Floats, Floats], Floats]  # for each row, from its outcome and prediction

# Smaller fits spend their time in Python, where threads only take turns.
_ROWS_FOR_THREADS = 2000
_LOOKS = (1, 2)  # after so many folds, hopeless candidates are dropped
_HOPELESS = -1.28  # the normal quantile for one chance in ten


def absolute_error(y: Floats, predicted: Floats) -> Floats:
    return np.abs(predicted - y)


def squared_error(y: Floats, predicted: Floats) -> Floats:
    return np.square(predicted - y)


def log_loss(y: Floats, p: Floats) -> Floats:
    of_outcome = np.where(y == 1, p, 1 - p) if p.ndim == 1 else p[np.arange(len(y)), y.astype(int)]
    return -np.log(np.maximum(of_outcome, SMALLEST_RISK))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A family with one of its settings. Rows of the folds that it was not tried on hold NaN."""

    family: Family
    settings: Settings
    fitted: Sequence[Fitted]  # one for each fold, until it was dropped
    predictions: Floats  # out of fold; probabilities are calibrated
    losses: Floats

    @classmethod
    def of(
        cls,
        family: Family,
        settings: Settings,
        fitted: Sequence[Fitted],
        data: Data,
        splits: Sequence[Split],
        loss: Loss,
    ) -> "Candidate":
        rows = tested_rows(splits[: len(fitted)])
        predictions, losses = held_out(fitted, data, splits[: len(fitted)]), np.full(len(data), np.nan)
        if data.classes:
            # Otherwise a family that ranks well but is too timid, as AdaBoost is, could never win.
            predictions[rows] = calibrate(predictions[rows], data.y[rows], data.classes).apply(
                predictions[rows]
            )
        losses[rows] = np.nan_to_num(loss(data.y[rows], predictions[rows]), nan=1e30)
        return cls(family, settings, fitted, predictions, losses)

    @property
    def loss(self) -> float:
        return float(np.nanmean(self.losses))

    def behind(self, other: "Candidate", data: Data) -> tuple[float, float]:
        """The mean paired difference from another, and its standard error."""
        rows = ~np.isnan(differences := self.losses - other.losses)
        return float(differences[rows].mean()), standard_error(differences[rows], data.patients[rows])


def _best(candidates: Iterable[Candidate]) -> Candidate:
    return min(candidates, key=lambda one: (-len(one.fitted), one.loss))


@dataclass(frozen=True, eq=False)
class Tuning:
    data: Data
    splits: Sequence[Split]
    trials: Sequence[Candidate]  # each family's best, the simplest family first

    @property
    def best(self) -> Candidate:
        return _best(self.trials)

    @property
    def chosen(self) -> Candidate:
        """The simplest that is behind the best by no more than the standard error of that difference."""
        best = self.best
        finished = (trial for trial in self.trials if len(trial.fitted) == len(best.fitted))
        return next(one for one in finished if one is best or np.less_equal(*one.behind(best, self.data)))


def compare(families: Sequence[Family], data: Data, loss: Loss, seed: int = 0, count: int = 5) -> Tuning:
    """Try the settings of `families`, which come simplest first, on `count` folds."""
    splits = folds(data, count, seed)
    running = [Candidate(f, settings, (), data.y, data.y) for f in families for settings in f.grid]
    looks = [look for look in _LOOKS if look < len(splits) and len(running) > 1]
    dropped: list[Candidate] = []
    for start, end in pairwise([0, *looks, len(splits)]):
        parts = [data.take(train) for train, _ in splits[start:end]]
        jobs = [partial(one.family.fit, part, one.settings, seed) for one in running for part in parts]
        fits = iter(run_all(jobs, "Comparing models", 1 if len(data) < _ROWS_FOR_THREADS else None))
        running = [
            Candidate.of(
                one.family, one.settings, [*one.fitted, *islice(fits, len(parts))], data, splits, loss
            )
            for one in running
        ]
        dropped += [one for one in running if _hopeless(one, running, data, end / len(splits))]
        running = [one for one in running if one not in dropped]
    trials = [_best(one for one in (*running, *dropped) if one.family is family) for family in families]
    return Tuning(data, splits, trials)


def _hopeless(one: Candidate, running: list[Candidate], data: Data, seen: float) -> bool:
    """Whether, from the share of cases `seen`, it has under one chance in ten of ending where it is chosen.

    That is ahead of its family's other settings, and a standard error ahead of every simpler family.
    """
    own = [other for other in running if other.family is one.family]
    simpler = [] if seen == 1 else running[: running.index(own[0])]
    for rivals, lead in ((own, 0), (simpler, 1)):
        if rivals:
            behind, error = one.behind(_best(rivals), data)
            if -behind < error * (lead * seen**0.5 + _HOPELESS * (1 - seen) ** 0.5):
                return True
    return False


def held_out(predictors: Sequence[Predictor], data: Data, splits: Sequence[Split]) -> Floats:
    """Each predictor on the test rows of its split; NaN for rows that no split tests."""
    found = np.concatenate(
        [one.predict(data.x[test]) for one, (_, test) in zip(predictors, splits, strict=True)]
    )
    predictions = np.full((len(data), *found.shape[1:]), np.nan)
    predictions[np.concatenate([test for _, test in splits])] = found
    return predictions
