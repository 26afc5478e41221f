"""What the timed lists add: each operation's earlier and later results, and its transfusion episodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.auditing.indicators import inputs, thresholds
from xlcalc.auditing.indicators.settings import AuditSettings
from xlcalc.core.cells import Floats
from xlcalc.core.operands import Operand
from xlcalc.intake.lists.joining import Joining
from xlcalc.intake.lists.timeline import DAY, HOUR, Seconds, Timeline, midnight, seconds

Places = NDArray[np.intp]

_MIDNIGHT_BY_CHANCE = 0.1  # of times that are rounded to the hour


@dataclass(frozen=True)
class TimedRows:
    """Episodes or units after surgery, without those of bleeding patients."""

    operations: Places  # each one's row in the file of operations
    times: Seconds
    known: dict[Operand, Floats]


def _has_time(events: pd.DataFrame) -> pd.Series:
    """Midnight stands for a date alone, unless it is no commoner than chance would make it."""
    return events["timed"] | ((~events["timed"]).mean() <= _MIDNIGHT_BY_CHANCE)


def _value_at(results: Timeline, places: Places, found: NDArray[np.bool_]) -> Floats:
    values = np.append(results.events["value"].to_numpy(float), np.nan)
    return np.where(found, values[places], np.nan)


def _last(results: Timeline, start: Seconds, stop: Seconds) -> Floats:
    return _value_at(results, results.first_from(stop) - 1, results.count(start, stop) > 0)


def _first(results: Timeline, start: Seconds, stop: Seconds) -> Floats:
    return _value_at(results, results.first_from(start), results.count(start, stop) > 0)


def _lowest(results: Timeline, start: Seconds, stop: Seconds) -> Floats:
    bounds = np.column_stack([results.first_from(start), results.first_from(stop)])
    order = np.argsort(bounds[:, 0])
    lowest = np.empty(len(bounds))
    values = np.append(results.events["value"].to_numpy(float), np.nan)
    lowest[order] = np.minimum.reduceat(values, bounds[order].ravel())[::2]
    return np.where(results.count(start, stop) > 0, lowest, np.nan)


def operation_values(joining: Joining, settings: AuditSettings) -> dict[Operand, Floats]:
    """NaN where an operation cannot be placed in the lists."""
    operations, known = joining.operations, dict[Operand, Any]()
    placed = ((operations["patient"] >= 0) & operations["start"].notna()).to_numpy()
    start, stay_end = seconds(operations["start"]), seconds(operations["stay_end"])
    day = midnight(start)
    earliest = day - int(settings[thresholds.SCREEN_TO] * DAY)
    if joining.hb is not None and placed.any():
        hb = Timeline(joining.hb, operations["patient"])
        after = np.where(operations["timed"], seconds(operations["end"]) + 1, day + DAY)
        latest = day - int((settings[thresholds.SCREEN_FROM] - 1) * DAY)
        known[inputs.HB_LOWEST_AFTER] = _lowest(hb, after, stay_end)
        known[inputs.HB_DISCHARGE] = _last(hb, after, stay_end)
        if (screened := hb.count(earliest, latest))[placed].any():
            # A list that starts with the operations cannot show the tests before its first day.
            looks_back = hb.times.min() < latest[placed].min()
            known[inputs.SCREENING_HB] = np.where(looks_back | (hb.times.min() <= earliest), screened, np.nan)
    if joining.ferritin is not None:
        ferritin = Timeline(joining.ferritin, operations["patient"])
        known[inputs.FERRITIN] = _last(ferritin, earliest, np.where(operations["timed"], start, day + DAY))
        known[inputs.RECORDED[inputs.FERRITIN]] = np.ones(len(placed))
    if joining.crossmatched is not None:
        own = joining.crossmatched[joining.crossmatched["operation"] >= 0]
        known[inputs.CROSSMATCHED] = np.bincount(own["operation"], own["units"], len(placed))
        known[inputs.RECORDED[inputs.CROSSMATCHED]] = np.isfinite(known[inputs.CROSSMATCHED]).astype(float)
    return {operand: np.where(placed, values, np.nan) for operand, values in known.items()}


def _after_theatre(joining: Joining, original: Places, settings: AuditSettings) -> pd.DataFrame:
    """One row for each unit given after surgery, by operation and time. `sure` needs a time and an amount."""
    assert joining.units is not None
    operations = joining.operations
    start = seconds(operations["start"])
    assumed = np.where(
        operations["timed"], start + settings[thresholds.THEATRE_HOURS] * HOUR, midnight(start) + DAY - 1
    )
    theatre_end = np.where(operations["has_end"] & operations["timed"], seconds(operations["end"]), assumed)
    units = joining.units[joining.units["operation"] >= 0]
    units = units.assign(second=seconds(units["time"]), sure=_has_time(units) & units["units"].notna())
    units = units[units["second"] > theatre_end[units["operation"]]]
    units = units.assign(operation=original[units["operation"]]).sort_values(["operation", "second"])
    return units.iloc[np.repeat(np.arange(len(units)), np.ceil(units["units"].fillna(1)).astype(int))]


def episodes_and_units(
    joining: Joining, original: Places, settings: AuditSettings
) -> tuple[TimedRows, TimedRows] | None:
    """An episode is a run of units with no Hb result, and only a short gap, between them."""
    if joining.hb is None or joining.units is None:
        return None
    units = _after_theatre(joining, original, settings)
    operations, times = units["operation"].to_numpy(np.intp), units["second"].to_numpy(np.int64)
    hb = Timeline(joining.hb, units["patient"])
    undated = Timeline(joining.hb[~_has_time(joining.hb)], units["patient"])
    day = midnight(times)
    sure = units["sure"].to_numpy(bool) & hb.has_events & (undated.count(day - DAY, day + 2 * DAY) == 0)

    def hours(constant: thresholds.Constant) -> int:
        return int(settings[constant] * HOUR)

    # A result with the same time as a unit was drawn before it.
    following, has_next = np.roll(times, -1), np.diff(operations, append=-1) == 0
    checked = (
        hb.count(times + 1, np.where(has_next, following, times + hours(thresholds.HOURS_RECHECK)) + 1) > 0
    )
    ends = ~has_next | checked | (following - times >= hours(thresholds.EPISODE_GAP))
    lasts, episode = np.flatnonzero(ends), np.cumsum(ends) - ends
    sizes = np.bincount(episode)
    firsts = lasts - sizes + 1
    clear = np.bincount(episode, ~sure) == 0
    kept = sizes < settings[thresholds.BLEEDING_UNITS]
    facts = {
        inputs.EPISODE_UNITS: sizes,
        inputs.HB_BEFORE_EPISODE: _last(hb, times - hours(thresholds.HOURS_BEFORE), times + 1)[firsts],
        inputs.HB_AFTER_EPISODE: _first(hb, times + 1, times + hours(thresholds.HOURS_AFTER) + 1)[lasts],
    }
    known: dict[Operand, Floats] = {name: np.where(clear, own, np.nan)[kept] for name, own in facts.items()}
    counted, rechecked = kept[episode], np.where(clear[episode], checked, np.nan)
    return (
        TimedRows(operations[firsts][kept], times[firsts][kept], known),
        TimedRows(operations[counted], times[counted], {inputs.UNIT_RECHECKED: rechecked[counted]}),
    )
