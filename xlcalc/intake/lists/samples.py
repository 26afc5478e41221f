"""Which Hb results are an operation's two samples."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.lists.timeline import DAY, HOUR, Seconds, Timeline, midnight

Places = NDArray[np.intp]  # in the timeline, or NONE

NONE = -1
DAYS_BEFORE = 30
EARLIEST_HOUR, BEST_HOUR, LATEST_HOUR = 12, 24, 48
NADIR_DAYS = 5
_LAST_DAY = 30


@dataclass(frozen=True)
class Operations:
    start: Seconds
    end: Seconds  # the start, where no end is recorded
    timed: NDArray[np.bool_]  # False where the operation or the lab list has dates alone


@dataclass(frozen=True)
class Rule:
    """For the second sample: the one nearest 24 hours, the first of a day, or the lowest up to a day."""

    kind: str = "24h"
    day: int = 1

    @classmethod
    def parse(cls, text: str | None) -> "Rule":
        found = re.fullmatch(r"24h|(day|pod|nadir)[ -]?([0-9]*)", (text or "24h").lower())
        if found and not found[1]:
            return cls()
        day = int(found[2] or (NADIR_DAYS if found[1] == "nadir" else 0)) if found else 0
        if not found or not 1 <= day <= _LAST_DAY:
            raise XlcalcError(
                f"The second sample is 24h, nadir, or as in day3 or nadir7 (to {_LAST_DAY}); not {text!r}."
            )
        return cls("nadir" if found[1] == "nadir" else "day", day)

    def describe(self, timed: bool) -> str:
        if self.kind == "nadir":
            return f"from surgery to day {self.day}"
        if self.kind == "24h" and timed:
            return f"{EARLIEST_HOUR} to {LATEST_HOUR} hours after surgery"
        return f"on day {self.day} after surgery"

    def pick(self, labs: Timeline, operations: Operations) -> Places:
        day = midnight(operations.start) + self.day * DAY
        if self.kind == "nadir":
            start = np.where(operations.timed, operations.end, midnight(operations.start) + DAY)
            return _lowest(labs, start, day + DAY)
        first = np.where(labs.count(day, day + DAY) > 0, labs.first_from(day), NONE)
        return (
            np.where(operations.timed, _nearest(labs, operations.end), first) if self.kind == "24h" else first
        )


def last_before(labs: Timeline, operations: Operations) -> Places:
    day = midnight(operations.start)
    earliest = np.where(operations.timed, operations.start, day) - DAYS_BEFORE * DAY
    # A result dated that day with no time may be from after surgery.
    same_day = operations.timed & (labs.count(day + 1, operations.start) > 0)
    stop = np.where(same_day, operations.start, day)
    return np.where(labs.count(earliest, stop) > 0, labs.first_from(stop) - 1, NONE)


def _nearest(labs: Timeline, end: Seconds) -> Places:
    best = end + BEST_HOUR * HOUR
    later = labs.first_from(best)
    has_earlier = labs.count(end + EARLIEST_HOUR * HOUR, best) > 0
    has_later = labs.count(best, end + LATEST_HOUR * HOUR + 1) > 0
    times = np.append(labs.times, 0)
    earlier_wins = has_earlier & (~has_later | (best - times[later - 1] <= times[later] - best))
    return np.where(earlier_wins, later - 1, np.where(has_later, later, NONE))


def _lowest(labs: Timeline, start: Seconds, stop: Seconds) -> Places:
    values = labs.events["value"].to_numpy()
    windows = zip(labs.first_from(start).tolist(), labs.first_from(stop).tolist(), strict=True)
    return np.array(
        [first + values[first:last].argmin() if first < last else NONE for first, last in windows]
    )
