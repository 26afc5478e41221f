"""What is known of a patient when a window ends. Every look-up here stops at that midnight."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlcalc.tasks.platelets.calculator import week
from xlcalc.tasks.platelets.calculator.quantities import DAYS_AHEAD, WINDOW_DAYS
from xlcalc.tasks.platelets.fitting.windows import Windows, spread
from xlcalc.tasks.platelets.reader.codes import CodeGroup
from xlcalc.tasks.platelets.reader.record import DAY, DAYS_A_YEAR, OLDEST, Events, in_order, weekday

SLOT = DAY // 2
SLOTS = 2 * WINDOW_DAYS
LONG_AGO = 28  # days; anything earlier, or never, counts as this
COUNTS, TRANSFUSIONS = "platelet counts", "transfusions"
STAY, WEEKDAY, PERSON = "length of stay", "weekday", "age and sex"
LAST_COUNT = f"count in slot {SLOTS}"
_BATCH = 50_000


class Trait(NamedTuple):
    name: str
    theme: str  # what it tells of, for giving reasons
    in_paper: bool = True


@dataclass(frozen=True)
class Features:
    x: np.ndarray  # a row for each window
    columns: tuple[Trait, ...]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.x[:, self.names.index(name)]

    def take(self, rows: np.ndarray) -> "Features":
        return Features(self.x[rows], self.columns)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def theme_of(group: CodeGroup) -> str:
    return f"{group.name} ({group.kind})"


class _Timeline:
    """One table of events, ready for looking back from the end of any window."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._keys = in_order(table["patient"], table["time"])
        self._values = table["value"].to_numpy() if "value" in table else np.ones(len(table), np.float32)

    def _within(self, windows: Windows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each event in each window: the window, the slot and the value, in order of time."""
        ends = _ends(windows)
        starts = ends - WINDOW_DAYS * DAY
        first = np.searchsorted(self._keys, starts)
        rows, step = spread(np.searchsorted(self._keys, ends) - first)
        events = first[rows] + step
        return rows, (self._keys[events] - starts[rows]) // SLOT, self._values[events]

    def latest_by_slot(self, windows: Windows) -> np.ndarray:
        rows, slots, values = self._within(windows)
        cells = rows * SLOTS + slots
        latest = np.diff(cells, append=-1) != 0
        found = np.full(len(windows) * SLOTS, np.nan, np.float32)
        found[cells[latest]] = values[latest]
        return found.reshape(-1, SLOTS)

    def total_by_slot(self, windows: Windows) -> np.ndarray:
        rows, slots, values = self._within(windows)
        return np.bincount(rows * SLOTS + slots, values, len(windows) * SLOTS).reshape(-1, SLOTS)

    def days_since(self, windows: Windows) -> np.ndarray:
        """0 for the window's last day, and infinity for never."""
        ends = _ends(windows)
        if not len(self._keys):
            return np.full(len(ends), np.inf)
        place = np.searchsorted(self._keys, ends) - 1
        minutes = ends - 1 - self._keys[place]
        # Another patient's events lie further back than any date.
        return np.where((place >= 0) & (minutes < 2**31), minutes // DAY, np.inf)


def _ends(windows: Windows) -> np.ndarray:
    return in_order(windows.patient, (windows.day + 1) * DAY)


def make_features(events: Events, windows: Windows) -> Features:
    counts, transfusions = _Timeline(events.counts), _Timeline(events.transfusions)
    exposures = {
        group: _Timeline(events.exposures[events.exposures["group"] == place])
        for place, group in enumerate(events.codes.groups)
    }

    def columns_of(batch: Windows) -> dict[Trait, np.ndarray]:
        measured = counts.latest_by_slot(batch)
        return {
            **dict(_of_counts(measured)),
            **dict(_of_transfusions(transfusions, batch, measured)),
            **{name: values for item in exposures.items() for name, values in _of_exposure(*item, batch)},
            **dict(_of_patient(events, batch)),
        }

    columns = tuple(columns_of(windows.take(slice(0))))
    x = np.empty((len(windows), len(columns)), np.float32, order="F")
    for start in range(0, len(windows), _BATCH):
        rows = slice(start, start + _BATCH)
        for place, values in enumerate(columns_of(windows.take(rows)).values()):
            x[rows, place] = values
    return Features(x, columns)


def _last_measured(measured: np.ndarray) -> np.ndarray:
    """For each slot, the last one up to it that has a count, or -1."""
    return np.maximum.accumulate(np.where(np.isnan(measured), -1, np.arange(SLOTS, dtype=np.int8)), axis=1)


def _interpolated(measured: np.ndarray) -> np.ndarray:
    """Linear between counts, and level before the window's first and after its last."""
    before, after = _last_measured(measured), SLOTS - 1 - _last_measured(measured[:, ::-1])[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == SLOTS, before, after)
    left, right = (np.take_along_axis(measured, slots, axis=1) for slots in (before, after))
    share = (np.arange(SLOTS, dtype=np.float32) - before) / np.maximum(after - before, 1)
    return left + (right - left) * share


def _of_counts(measured: np.ndarray) -> Iterator[tuple[Trait, np.ndarray]]:
    counts = _interpolated(measured)
    for slot in range(SLOTS):
        yield Trait(f"count in slot {slot + 1}", COUNTS), counts[:, slot]
        yield Trait(f"slot {slot + 1} is interpolated", COUNTS), np.isnan(measured[:, slot])
    logs, latest = np.log(np.maximum(counts, 1)), _last_measured(measured)[:, -1]
    earlier = {days: logs[np.arange(len(logs)), np.maximum(latest - 2 * days, 0)] for days in (1, 3, 6)}
    trends = {
        **{f"log change in {days} d": logs[:, -1] - before for days, before in earlier.items()},
        "count if the 3-day trend lasts": np.exp(2 * logs[:, -1] - earlier[3]),
        "lowest count": counts.min(axis=1),
        "log rise from the lowest count": logs[:, -1] - logs.min(axis=1),
        "log fall from the highest count": logs.max(axis=1) - logs[:, -1],
        "slots since the last count": SLOTS - 1 - latest,
    }
    for name, values in trends.items():
        yield Trait(name, COUNTS, in_paper=False), values


def _of_transfusions(
    given: _Timeline, windows: Windows, measured: np.ndarray
) -> Iterator[tuple[Trait, np.ndarray]]:
    units = given.total_by_slot(windows)
    for day in range(WINDOW_DAYS):
        yield Trait(f"units on day {day + 1}", TRANSFUSIONS), units[:, 2 * day] + units[:, 2 * day + 1]
    yield Trait("units in the week", TRANSFUSIONS, False), units.sum(axis=1)
    yield Trait("days since a transfusion", TRANSFUSIONS, False), given.days_since(windows).clip(max=LONG_AGO)
    unseen = np.arange(SLOTS) > _last_measured(measured)[:, -1:]
    yield Trait("units after the last count's slot", TRANSFUSIONS, False), (units * unseen).sum(axis=1)


def _of_exposure(
    group: CodeGroup, timeline: _Timeline, windows: Windows
) -> Iterator[tuple[Trait, np.ndarray]]:
    theme, days = theme_of(group), timeline.days_since(windows)
    if group.kind == "condition":
        yield Trait(theme, theme), np.isfinite(days)
        return
    yield Trait(f"slots with {theme}", theme), np.count_nonzero(timeline.total_by_slot(windows), axis=1)
    yield Trait(f"days since {theme}, in the window", theme), np.minimum(days, WINDOW_DAYS)
    yield Trait(f"days since {theme}", theme, False), np.minimum(days, LONG_AGO)


def _of_patient(events: Events, windows: Windows) -> Iterator[tuple[Trait, np.ndarray]]:
    born, male = (events.patients[name].to_numpy(float)[windows.patient] for name in ("born", "male"))
    age = np.floor((windows.day - born) / DAYS_A_YEAR)
    yield Trait("age", PERSON), np.where((age >= 0) & (age <= OLDEST), age, np.nan)
    yield Trait("male", PERSON), male
    days_in = windows.day - events.stays["first"].to_numpy()[windows.stay]
    yield Trait("days in hospital", STAY, False), np.minimum(days_in, LONG_AGO)
    yield Trait("weekday of day 3", WEEKDAY, False), weekday(windows.day + DAYS_AHEAD)


def as_typed(features: Features) -> dict[str, np.ndarray]:
    """What a ward would type for each window: each day's last count, and the units."""
    typed = {}
    for day, count in enumerate(week.COUNTS):
        morning, evening = (
            np.where(features[f"slot {slot} is interpolated"], np.nan, features[f"count in slot {slot}"])
            for slot in (2 * day + 1, 2 * day + 2)
        )
        typed[count.name] = np.where(np.isnan(evening), morning, evening)
    units = {week.UNITS_WEEK: "units in the week", week.UNITS_TODAY: f"units on day {WINDOW_DAYS}"}
    return typed | {wanted.name: features[name].clip(*wanted.limits or ()) for wanted, name in units.items()}
