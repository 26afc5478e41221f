"""What a patient was given between an operation's two samples, and during its stay."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats, Problem
from xlcalc.intake.lists.timeline import DAY, Timeline, midnight, seconds

_UNREADABLE = Problem("?", "has an amount, time or state in the transfusion list that cannot be read")
_NOBODY = Problem("?", "cannot be counted without the patient's identifier")


@dataclass(frozen=True)
class AmountsGiven:
    amounts: Floats
    problems: dict[int, Problem]
    uncertain: NDArray[np.bool_]  # something was given on a sample's day, before or after it


def between(events: pd.DataFrame, patients: np.ndarray, first: pd.Series, last: pd.Series) -> AmountsGiven:
    """What was given from the first sample until just before the second. Midnight means a date alone."""
    start, stop = seconds(first), seconds(last)
    timed, dated = (Timeline(events[events["timed"] == has_time], patients) for has_time in (True, False))
    next_day, last_day = midnight(start) + DAY, midnight(stop)
    amounts = _total(timed, "amount", np.where(start == midnight(start), next_day, start), stop)
    amounts += _total(dated, "amount", next_day, last_day)
    unplaced = np.zeros(len(start), bool)
    for line in (timed, dated):
        unplaced |= ((line is dated) | (start == midnight(start))) & (
            line.count(midnight(start), next_day) > 0
        )
        unplaced |= ((line is dated) | (stop == last_day)) & (line.count(last_day, last_day + DAY) > 0)
    known = first.notna().to_numpy() & last.notna().to_numpy()
    faults = {
        _UNREADABLE: known & (np.isnan(amounts) | _has_undated(events, patients)),
        Problem("?", "cannot be counted without the times of both samples"): ~known
        & (timed.has_events | dated.has_events),
        _NOBODY: patients < 0,
    }
    return _given(np.where(known, amounts, np.nan), faults, known & unplaced)


def in_stay(events: pd.DataFrame, patients: np.ndarray, operations: pd.DataFrame) -> AmountsGiven:
    line = Timeline(events.assign(time=_latest(events)), patients)
    amounts = _total(line, "units", seconds(operations["stay_start"]), seconds(operations["stay_end"]))
    faults = {
        _UNREADABLE: np.isnan(amounts) | _has_undated(events, patients),
        Problem("?", "cannot be counted without the date of surgery"): operations["start"].isna().to_numpy(),
        _NOBODY: patients < 0,
    }
    return _given(amounts, faults, np.zeros(len(patients), bool))


def with_operation(events: pd.DataFrame, operations: pd.DataFrame, days_ahead: int = 0) -> pd.DataFrame:
    """Sorted, with the `operation` whose stay holds each event or begins within some days of it, or -1."""
    events = (
        events.dropna(subset="time")
        .astype({"patient": int})
        .sort_values(["patient", "time"], ignore_index=True)
    )
    stays = operations.assign(time=operations["stay_end"], operation=operations.index)
    line, times = Timeline(stays, events["patient"]), seconds(_latest(events))
    found = line.events.reindex(line.first_from(times + 1)).reset_index(drop=True)
    inside = (found["patient"] == events["patient"]) & (
        seconds(found["stay_start"]) - days_ahead * DAY <= times
    )
    return events[["patient", "time", "timed", "units"]].assign(
        operation=found["operation"].where(inside, -1).astype(int)
    )


def _latest(events: pd.DataFrame) -> pd.Series:
    """With a date alone, blood given on the day of an operation belongs to that operation."""
    return events["time"].where(events["timed"], events["time"] + pd.Timedelta(seconds=DAY - 1))


def _total(line: Timeline, column: str, start: np.ndarray, stop: np.ndarray) -> Floats:
    amounts = line.events[column].to_numpy(float)
    return np.where(
        line.total(1.0 * np.isnan(amounts), start, stop) > 0,
        np.nan,
        line.total(np.nan_to_num(amounts), start, stop),
    )


def _has_undated(events: pd.DataFrame, patients: np.ndarray) -> NDArray[np.bool_]:
    return np.isin(patients, events["patient"][events["time"].isna()])


def _given(
    amounts: Floats, faults: dict[Problem, NDArray[np.bool_]], uncertain: NDArray[np.bool_]
) -> AmountsGiven:
    problems = {row: fault for fault, rows in faults.items() for row in np.flatnonzero(rows).tolist()}
    amounts[list(problems)] = np.nan
    return AmountsGiven(amounts, problems, uncertain)
