"""The one study procedure: develop a model on all cases, and test the same steps on cases they never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.folds import Split
from xlcalc.fitting.workers import run_all

M = TypeVar("M")  # what a task develops
T = TypeVar("T")  # what it finds on a split

NO_LATER_PERIOD = "The model was not tested on a later period: too few patients lie in it, or before it."


@dataclass(frozen=True, eq=False)
class Study(Generic[M, T]):
    developed: M
    tests: list[T]  # one for each split
    later: T | None  # of the later period


def run_study(
    data: Data,
    develop: Callable[[Rows], M],
    test: Callable[[M, Split], T],
    splits: Sequence[Split] = (),
    later: Split | None = None,
    *,
    refit: bool = True,
    most: int | None = None,
    processes: bool = False,
) -> Study[M, T]:
    """`develop` is given training rows alone, and `test` is given its result with the split.

    Without `refit`, the model kept is that of the first split. `most` and `processes` are for `run_all`.
    """

    def tested(split: Split, keep: bool) -> tuple[M | None, T]:
        developed = develop(split[0])
        return developed if keep else None, test(developed, split)

    every_split = [*splits, later] if later else splits
    jobs: list[Callable[[], Any]] = [partial(develop, np.arange(len(data)))] * refit
    jobs += [partial(tested, split, not refit and split is every_split[0]) for split in every_split]
    results = run_all(jobs, "Fitting and validating", most, processes)
    developed = results.pop(0) if refit else results[0][0]
    tests = [found for _, found in results]
    return Study(developed, tests[: len(splits)], tests[-1] if later else None)
