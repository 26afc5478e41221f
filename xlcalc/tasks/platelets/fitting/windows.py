"""Seven-day windows, stepping daily. A window ends at midnight after its `day`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.tasks.platelets.calculator.quantities import DAYS_AHEAD, WINDOW_DAYS
from xlcalc.tasks.platelets.reader.record import DAY, STILL_IN, Events, in_order

_STRAY_SHARE, _STRAY_DAYS = 0.001, 30
_USUAL_DAYS = 28
_MOSTLY_DONE = 0.75


@dataclass(frozen=True)
class Windows:
    """One for each night on which a patient is in hospital with a count from the last seven days."""

    patient: np.ndarray
    day: np.ndarray
    stay: np.ndarray  # a row of `Events.stays`

    def __len__(self) -> int:
        return len(self.day)

    def take(self, rows: np.ndarray | slice) -> "Windows":
        return Windows(self.patient[rows], self.day[rows], self.stay[rows])


def make_windows(events: Events, first: int = -STILL_IN, last: int = STILL_IN) -> Windows:
    """Those whose day is from `first` to `last`, by patient and day."""
    counted = in_order(events.counts["patient"], events.counts["time"] // DAY)
    covered = np.minimum(np.diff(counted, append=np.iinfo(np.int64).max // 2), WINDOW_DAYS)
    source, step = spread(covered)
    patient = events.counts["patient"].to_numpy()[source]
    day = (events.counts["time"].to_numpy() // DAY)[source] + step.astype(np.int32)
    stay = stay_on(events, patient, day, overnight=True)
    return Windows(patient, day, stay).take((stay >= 0) & (first <= day) & (day <= last))


def stay_on(events: Events, patient: object, day: object, overnight: bool = False) -> np.ndarray:
    """The row of `Events.stays` that holds each day, or the night after it; -1 for none."""
    days, stays = in_order(patient, day), events.stays
    stay = np.searchsorted(in_order(stays["patient"], stays["first"]), days, "right") - 1
    discharges = np.append(in_order(stays["patient"], stays["last"]), 0)
    return np.where(days + overnight <= discharges[stay], stay, -1)


def spread(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each place as often as its size, and beside it 0, 1, 2 and so on."""
    places = np.repeat(np.arange(len(sizes)), sizes)
    return places, np.arange(len(places)) - (np.cumsum(sizes) - sizes)[places]


def units_on_day3(events: Events, windows: Windows) -> np.ndarray:
    given = events.transfusions
    days, totals = (
        in_order(given["patient"], given["time"] // DAY),
        np.append(0, given["value"].astype(float).cumsum()),
    )
    wanted = in_order(windows.patient, windows.day + DAYS_AHEAD)
    return totals[np.searchsorted(days, wanted, "right")] - totals[np.searchsorted(days, wanted, "left")]


@dataclass(frozen=True)
class Span:
    """The days that the data cover."""

    first: int
    last: int
    last_whole: int  # an export made in the morning holds only a part of its last day


def span_of(events: Events) -> Span:
    """A few counts with a mistyped year do not stretch it."""
    if events.counts.empty:
        raise XlcalcError("No platelet counts were found. To see the local codes, fit with --list-codes.")
    days = events.counts["time"].to_numpy() // DAY
    low, high = np.quantile(days, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
    days = days[(days >= low - _STRAY_DAYS) & (days <= high + _STRAY_DAYS)]
    first, last = int(days.min()), int(days.max())
    return Span(first, last, last if _is_whole(events, last) else last - 1)


def _is_whole(events: Events, day: int) -> bool:
    """Whether its records reach the hour by which most of a usual day's transfusions and counts are in."""
    tables = [events.counts, events.transfusions]
    times = pd.concat([table["time"] for table in (*tables, events.exposures)])
    reached = times[times // DAY == day].max() % DAY
    usual = [table["time"][(day - table["time"] // DAY).between(1, _USUAL_DAYS)] % DAY for table in tables]
    return all(minutes.empty or (minutes <= reached).mean() >= _MOSTLY_DONE for minutes in usual)
