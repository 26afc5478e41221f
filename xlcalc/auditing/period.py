"""The dates that an audit covers, the period before them, and the steps of its charts over time."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError

Days = NDArray[np.datetime64]

_MOST_STEPS = 36
_CASES_A_STEP = 20


@dataclass(frozen=True)
class DateRange:
    first: np.datetime64
    last: np.datetime64

    def __str__(self) -> str:
        return " to ".join(f"{day.item():%d %B %Y}".lstrip("0") for day in (self.first, self.last))

    def holds(self, dates: Days) -> NDArray[np.bool_]:
        return (self.first <= dates) & (dates <= self.last)

    @property
    def previous(self) -> "DateRange":
        """As many whole months just before, if this is whole months, or else as many days."""
        start, stop = (day.astype("datetime64[M]") for day in (self.first, self.last + 1))
        if start == self.first and stop == self.last + 1:
            return DateRange((start - (stop - start)).astype("datetime64[D]"), self.first - 1)
        return DateRange(self.first - (self.last + 1 - self.first), self.first - 1)


def read_day(given: str | datetime.date | None, flag: str) -> np.datetime64 | None:
    """A month alone stands for its first day after --from, and its last after --to."""
    if given is None:
        return None
    text = f"{given:%Y-%m-%d}" if isinstance(given, datetime.date) else str(given).strip()
    try:
        if not re.fullmatch(r"[12]\d{3}-\d\d(-\d\d)?", text):
            raise ValueError(text)
        day = np.datetime64(text)
    except ValueError:
        raise XlcalcError(f"{flag} takes a date with the year first, as 2025-03-31, not “{text}”.") from None
    return (day + 1).astype("datetime64[D]") - 1 if flag == "--to" else day.astype("datetime64[D]")


def months_a_step(days: Days) -> int:
    """Months, quarters or years, so that each step has cases enough."""
    for months in (1, 3):
        steps = len(np.unique(step_starts(days, months)))
        if steps <= max(min(_MOST_STEPS, len(days) / _CASES_A_STEP), 12 // months):
            return months
    return 12


def step_starts(days: Days, months: int) -> Days:
    return (days.astype("datetime64[M]").astype(int) // months * months).astype("datetime64[M]")


def step_label(start: np.datetime64, months: int) -> str:
    year, month = divmod(int(start.astype(int)), 12)
    return {1: str(start), 3: f"{1970 + year} Q{month // 3 + 1}", 12: str(1970 + year)}[months]


def step_middle(start: np.datetime64, months: int) -> np.datetime64:
    return start.astype("datetime64[D]") + 15 * months
