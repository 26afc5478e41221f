"""Optuna's TPE sampler and median pruner on F2, under a time budget, and resumable."""

import hashlib
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import check_writable
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import Fitted
from xlcalc.fitting.folds import folds, holdout
from xlcalc.fitting.procedure import Developed, develop, finish
from xlcalc.fitting.progress import track
from xlcalc.fitting.tuning import Candidate, Tuning, log_loss
from xlcalc.fitting.workers import run_all
from xlcalc.tasks.platelets.fitting.recipes import Arm

USUAL_TRIALS, USUAL_SECONDS = 8, 600
PAPER_TRIALS = 1000
_MOST_TUNED = 40_000  # windows
_RANDOM_TRIALS = 5  # before TPE takes over
_UNPRUNED_TRIALS = 3


@dataclass(frozen=True)
class Budget:
    trials: int  # for each search
    seconds: float  # for the searches of one recipe: ours, or the paper's

    @classmethod
    def of(cls, trials: int | None, seconds: float | None) -> "Budget":
        """A limit that the user sets is the only one. The two recipes share the time."""
        if trials is None and seconds is None:
            return cls(USUAL_TRIALS, USUAL_SECONDS / 2)
        return cls(trials or PAPER_TRIALS, (seconds or math.inf) / 2)


def search(arms: Mapping[Arm, Data], budget: Budget, seed: int, store: Path | None) -> list["Search"]:
    """A trial of each arm in turn. Each arm finishes one trial, however short the time."""
    deadline = time.monotonic() + budget.seconds
    with _storage(store) as storage:
        searches = [Search(arm, data, seed, storage) for arm, data in arms.items()]
        for number in track(range(budget.trials), "Tuning"):
            due = [one for one in searches if len(one.trials) <= number]
            run_all([partial(one.try_next, deadline) for one in due], "Trial")
            if time.monotonic() > deadline:
                break
    for one in searches:
        one.cut_short = len(one.trials) < budget.trials
    return searches


@contextmanager
def _storage(store: Path | None) -> Iterator[optuna.storages.BaseStorage]:
    """A store holds settings and scores, and nothing about any patient."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if store is None:
        yield optuna.storages.InMemoryStorage()
        return
    check_writable(store)
    from sqlalchemy import URL
    from sqlalchemy.exc import SQLAlchemyError

    try:
        storage = optuna.storages.RDBStorage(
            URL.create("sqlite", database=str(store.absolute())).render_as_string()
        )
        try:
            yield storage
        finally:
            storage.engine.dispose()
    except (SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
        raise XlcalcError(
            f"Cannot keep the tuning in {store}. Give --resume a new file, or one that it wrote."
        ) from error


class Search:
    def __init__(self, arm: Arm, data: Data, seed: int, storage: optuna.storages.BaseStorage) -> None:
        if len(data) > _MOST_TUNED:
            data = data.take(holdout(data, _MOST_TUNED / len(data), seed)[1])
        self.arm, self._data, self._seed, self._splits = arm, data, seed, folds(data, seed=seed)
        # Named for its data, so that scores from other data are never resumed.
        digest = hashlib.sha256(data.x.tobytes() + data.y.tobytes() + repr(arm.space).encode()).hexdigest()
        self._study = optuna.create_study(
            storage=storage,
            study_name=f"{arm.name} {seed} {digest[:16]}",
            direction="maximize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=_UNPRUNED_TRIALS, n_warmup_steps=1),
            load_if_exists=True,
        )
        self.trials = self._study.get_trials(states=(TrialState.COMPLETE, TrialState.PRUNED))
        self.resumed, self.cut_short = len(self.trials), False
        self._best_fits: list[Fitted] = []  # one for each fold, if the best trial is of this run

    @property
    def ranked(self) -> list[FrozenTrial]:
        """The complete trials, the best first."""
        complete = (trial for trial in self.trials if trial.state is TrialState.COMPLETE)
        return sorted(complete, key=lambda trial: -(trial.value or 0))

    @property
    def best_by_upsampling(self) -> list[FrozenTrial]:
        return list({trial.params["upsampling"]: trial for trial in reversed(self.ranked)}.values())[::-1]

    def developed(self, data: Data) -> Developed:
        family, best = self.arm.family, self.ranked[0]
        if data is not self._data or not self._best_fits:
            return develop([family.fixed(best.params)], data, log_loss, self._seed)
        candidate = Candidate.of(family, best.params, self._best_fits, data, self._splits, log_loss)
        return finish(Tuning(data, self._splits, [candidate]), self._seed)

    def try_next(self, deadline: float) -> None:
        number = len(self.trials)
        deadline = deadline if number else math.inf
        # Seeded by its number, so that a resumed search tries what an unbroken one would.
        seed = (self._seed + 7919 * number) % 2**32
        self._study.sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        if number < len(self.arm.first_tries):
            self._study.enqueue_trial(dict(self.arm.first_tries[number]))
        trial = self._study.ask(dict(self.arm.space))
        settings = {**trial.params, **self.arm.shortcut}
        fits, outcomes, risks = [], [], []
        for step, (train, test) in enumerate(self._splits):
            if time.monotonic() > deadline:
                self._study.tell(trial, state=TrialState.FAIL)
                return
            fits.append(self.arm.family.fit(self._data.take(train), settings, self._seed))
            outcomes.append(self._data.y[test])
            risks.append(fits[-1].predict(self._data.x[test]))
            score = self.arm.f2(np.concatenate(outcomes), np.concatenate(risks))
            trial.report(score, step)
            if step + 1 < len(self._splits) and trial.should_prune():
                self.trials.append(self._study.tell(trial, state=TrialState.PRUNED))
                return
        self.trials.append(self._study.tell(trial, score))
        if self.ranked[0].number == trial.number and not (self.arm.in_paper or self.arm.shortcut):
            self._best_fits = fits
