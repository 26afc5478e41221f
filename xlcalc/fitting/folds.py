"""Splitting cases into a training and a test part. A patient is never in both."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.data import Data, Rows

Split: TypeAlias = tuple[Rows, Rows]

_OUTCOME_STRATA = 5


def folds(data: Data, count: int = 5, seed: int = 0, repeats: int = 1) -> list[Split]:
    """`count` splits for each repeat, which between them test every row once."""
    if data.patient_count < count:
        raise XlcalcError(
            f"{count} folds need {count} patients, and there are {data.patient_count}. "
            "Check the patient column, or collect more cases."
        )
    random = np.random.default_rng(seed)
    splits = []
    for _ in range(repeats):
        ranks = _patient_ranks(data, random)
        # Each run of like patients is dealt in its own order, so no fold always gets the largest.
        deals = random.permuted(np.tile(np.arange(count), (ranks.max() // count + 1, 1)), axis=1)
        fold = deals.ravel()[ranks]
        splits += [_split(fold == number) for number in range(count)]
    return splits


def holdout(data: Data, share: float, seed: int = 0) -> Split:
    """One split that tests `share` of the patients."""
    random = np.random.default_rng(seed)
    positions = _patient_ranks(data, random) * share + random.random()
    return _split(np.floor(positions + share) > np.floor(positions))


def later_period(data: Data, share: float = 0.2, fewest: int = 1, fewest_later: int = 0) -> Split | None:
    """Train on the earlier days, and test on the last `share` of cases.

    A patient of the later period is left out of training, and so are undated rows. None unless each class
    has `fewest` patients before that period and `fewest_later` in it.
    """
    if data.dates is None or np.isnat(data.dates).all():
        return None
    days = data.dates.astype("datetime64[D]")
    dated = np.sort(days[~np.isnat(days)])
    first_later = dated[min(int(len(dated) * (1 - share)), len(dated) - 1)]
    later = days >= first_later
    earlier = (days < first_later) & ~np.isin(data.patients, data.patients[later])
    before, within = (min(data.take(rows).patients_by_class) for rows in (earlier, later))
    return (
        (np.flatnonzero(earlier), np.flatnonzero(later))
        if before >= fewest and within >= fewest_later
        else None
    )


def tested_rows(splits: Sequence[Split]) -> Rows:
    return np.sort(np.concatenate([test for _, test in splits]))


def _split(tested: NDArray[np.bool_]) -> Split:
    return np.flatnonzero(~tested), np.flatnonzero(tested)


def _patient_ranks(data: Data, random: np.random.Generator) -> NDArray[np.intp]:
    """For each row, its patient's place in a random order that keeps like outcomes together."""
    _, patient, sizes = np.unique(data.patients, return_inverse=True, return_counts=True)
    if data.classes:
        counts = [np.bincount(patient, data.y == level) for level in range(data.classes)]
        strata = sorted(counts, key=np.sum, reverse=True)  # the last key sorts first: the rarest class
    else:
        means = np.bincount(patient, data.y) / sizes
        strata = [sizes, np.digitize(means, np.quantile(means, np.linspace(0, 1, _OUTCOME_STRATA + 1)[1:-1]))]
    order = np.lexsort([random.random(len(sizes)), *strata])
    return np.argsort(order)[patient]
