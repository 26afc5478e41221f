"""Which counts to withhold."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from xlcalc.auditing.design import SMALLEST_COUNT, Count
from xlcalc.stats.intervals import Figure

Result = TypeVar("Result")

FEWEST_FOR_TAILS = 20  # among fewer, an outer percentile is one patient's value


def concealed(*counts: Sequence[float], gaps: Sequence[float] = (), also: Sequence[bool] = ()) -> list[bool]:
    """Which parts of a whole to withhold. Each argument has one count a part, such as yes and no.

    Those with a small count go, and those in `also`; then the smallest others, until the total gives none of
    them away. `gaps` are distances from a count that is published elsewhere, and only they may be 0.
    """
    table, apart = np.array(counts).T, np.abs(gaps) if len(gaps) else np.zeros(len(counts[0]))
    hidden = (table < SMALLEST_COUNT).any(axis=1) | ((apart > 0) & (apart < SMALLEST_COUNT))
    hidden |= np.array(also, bool) if len(also) else False
    for part in np.argsort(table.min(axis=1), kind="stable"):
        exposed = (table[hidden].sum(axis=0) < SMALLEST_COUNT).any() or 0 < apart[
            hidden
        ].sum() < SMALLEST_COUNT
        if hidden.any() and (hidden.sum() < 2 or exposed):
            hidden[part] = True
    return hidden.tolist()


def safe(count: Count, *totals: Count) -> Count:
    """The count, unless it or its distance from a total is from 1 to 4."""
    if count is None or any(0 < abs(count - (total or 0)) < SMALLEST_COUNT for total in (0, *totals)):
        return None
    return count


def rounded(result: Result, decimals: int) -> Result:
    """Exact figures give away a median's patient, or the count behind a share or an interval."""
    value: Any = result
    if is_dataclass(value) and not isinstance(value, type):
        value = replace(
            value, **{part.name: rounded(getattr(value, part.name), decimals) for part in fields(value)}
        )
    elif isinstance(value, tuple):
        value = tuple(rounded(item, decimals) for item in value)
    elif isinstance(value, float | np.ndarray):
        value = np.round(value, decimals)
    return value


def safe_median(median: Figure, n: int, decimals: int) -> Figure:
    return rounded(median if n >= FEWEST_FOR_TAILS else Figure(median.value), decimals)
