"""Which Hb results are an operation's two samples."""

import logging
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.lists.timeline import DAY, HOUR, Seconds, Timeline, midnight, seconds

Places = NDArray[np.intp]  # in the timeline, or NONE

NONE = -1
DAYS_BEFORE = 30
EARLIEST_HOUR, BEST_HOUR, LATEST_HOUR = 12, 24, 48
NADIR_DAYS = 5
_LAST_DAY = 30


@dataclass(frozen=True)
class SurgeryTimes:
    start: Seconds
    end: Seconds  # the start, where no end is recorded
    timed: NDArray[np.bool_]  # False where the operation or the lab list has dates alone


@dataclass(frozen=True)
class SampleRule:
    """For the second sample: the one nearest 24 hours, the first of a day, or the lowest up to a day."""

    kind: str = "24h"
    day: int = 1

    @classmethod
    def parse(cls, text: str | None) -> "SampleRule":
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

    def pick(self, labs: Timeline, operations: SurgeryTimes) -> Places:
        day = midnight(operations.start) + self.day * DAY
        if self.kind == "nadir":
            start = np.where(operations.timed, operations.end, midnight(operations.start) + DAY)
            return _lowest(labs, start, day + DAY)
        first = np.where(labs.count(day, day + DAY) > 0, labs.first_from(day), NONE)
        return (
            np.where(operations.timed, _nearest(labs, operations.end), first) if self.kind == "24h" else first
        )


class PickedSamples:
    """The `columns` to add to the cases, and `notes` with the rows that each is for.

    `unread` holds the results whose value or time cannot be read. With no rule, there is no second sample.
    """

    def __init__(
        self, labs: Timeline, unread: pd.DataFrame, operations: pd.DataFrame, rule: SampleRule | None
    ) -> None:
        self._labs, self._operations = labs, operations
        self.columns: dict[str, np.ndarray] = {}
        dated = operations["start"].notna().to_numpy()
        timed = operations["timed"].to_numpy() & labs.events["timed"].any()
        times = SurgeryTimes(seconds(operations["start"]), seconds(operations["end"]), timed)
        self.notes = [
            (~dated, "The date of surgery is missing or unreadable."),
            (~labs.has_events, "The lab list has no Hb for this patient."),
        ]
        known = labs.has_events & dated
        found = self._take("hb_pre", np.where(known, last_before(labs, times), NONE))
        self.notes.append((known & ~found, f"No Hb in the {DAYS_BEFORE} days before surgery."))
        if rule:
            after = self._take("hb_post", np.where(known, rule.pick(labs, times), NONE))
            self.notes += [
                (known & ~after & (timed == own), f"No Hb {rule.describe(own)}.") for own in (True, False)
            ]
            self._take_hours(times, after)
            found &= after
        self._note_other_operations(found)
        if len(unread):
            self._note_unread(unread, times, rule, found)
        logging.getLogger("xlcalc").info(
            "Samples found for %s of %s operations.", f"{found.sum():,}", f"{len(found):,}"
        )

    def _take(self, name: str, places: Places) -> NDArray[np.bool_]:
        picked = self._labs.events[["time", "value", "doubt"]].reindex(places)
        self.columns |= {name: picked["value"].to_numpy().round(9), f"{name}_time": picked["time"].to_numpy()}
        times, sample = seconds(picked["time"]), "before" if name == "hb_pre" else "after"
        rivals = (places != NONE) & (self._labs.count(times, times + 1) > 1)
        self.notes.append(
            (rivals, f"Several results have the time of the Hb {sample} surgery: check which is right.")
        )
        for doubt in filter(None, picked["doubt"].dropna().unique().tolist()):
            self.notes.append(((picked["doubt"] == doubt).to_numpy(), f"The Hb {sample} surgery {doubt}."))
        return places != NONE

    def _taken(self, name: str) -> Seconds:
        return seconds(pd.Series(self.columns.get(f"{name}_time", self._operations["start"])))

    def _take_hours(self, times: SurgeryTimes, found: NDArray[np.bool_]) -> None:
        taken = self._taken("hb_post")
        if times.timed.any():
            self.columns["hours_post"] = np.where(
                found & times.timed, ((taken - times.end) / HOUR).round(2), np.nan
            )
        late = found & ~times.timed & (midnight(taken) - midnight(times.start) > LATEST_HOUR * HOUR)
        self.notes.append(
            (late, "The second sample is from day 3 or later, and the Hb-loss formula expects day 1.")
        )

    def _note_other_operations(self, found: NDArray[np.bool_]) -> None:
        operations = self._operations.assign(time=self._operations["start"])
        first, last = self._taken("hb_pre"), np.maximum(seconds(operations["start"]), self._taken("hb_post"))
        # An operation with a date alone stands at midnight, but may be at any time of its day.
        every, untimed = (
            Timeline(rows, operations["patient"]) for rows in (operations, operations[~operations["timed"]])
        )
        inside = every.count(first, last + 1) + untimed.count(midnight(first), first)
        self.notes.append((found & (inside > 1), "The patient has another operation between the samples."))

    def _note_unread(
        self, unread: pd.DataFrame, times: SurgeryTimes, rule: SampleRule | None, found: NDArray[np.bool_]
    ) -> None:
        """Where one of them might have been picked, had it been readable."""
        patients = self._operations["patient"]
        every = Timeline(pd.concat([self._labs.events, unread.assign(value=-1.0)]), patients)
        values = np.append(every.events["value"].to_numpy(), 0)
        missed = np.isin(patients, unread["patient"][unread["time"].isna()]) | (
            values[last_before(every, times)] < 0
        )
        if rule:
            missed |= values[rule.pick(every, times)] < 0
        self.notes.append(
            (found & missed, "The lab list has another Hb that may be the right one, but it cannot be read.")
        )


def last_before(labs: Timeline, operations: SurgeryTimes) -> Places:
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
