"""The days that a forecast rests on. A missing day is not a zero."""

import datetime
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.plurals import counted
from xlcalc.intake.cases import is_simulated
from xlcalc.intake.files.tables import Source, name_of, table_of
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings
from xlcalc.tasks.stock.policy.rules import FEWEST_DAYS, LONGEST_GAP, MOST_UNITS
from xlcalc.tasks.stock.reader.columns import Columns, fitness
from xlcalc.tasks.stock.reader.rows import DatedRows

_UNLIKELY_NONE = 12  # expected units; so many do not fail to appear by chance
_LONGEST_LULL = 28  # days
_NOT_READ = {"units": "--unit", "values": "--set", "labs": "--labs", "transfusions": "--transfusions"}


@dataclass(frozen=True, repr=False)
class History:
    days: pd.DataFrame  # `used`, and perhaps `wasted` and `short`, by consecutive dates; NaN where not known
    simulated: bool = False
    notes: tuple[str, ...] = ()  # how the file was read

    @property
    def today(self) -> datetime.date:
        return self.days.index[-1].date()


def read_history(source: Source, reading: Reading, on: datetime.date | None = None) -> History:
    """Up to the day `on`, or to the last on record."""
    if unused := [keyword for keyword in _NOT_READ if reading.get(keyword)]:
        raise XlcalcError(f"{_NOT_READ[unused[0]]} does not apply to platelet stock. Leave it out.")
    settings = Settings(reading)
    table = table_of(source, settings, fitness).reset_index(drop=not _has_dates_as_index(source))
    columns = Columns(table, settings)
    rows = DatedRows(columns, reading)
    days = rows.by_day()
    notes = [f"Read {counted(len(table), 'row')} of {Path(name_of(source)).name}, with {columns}."]
    if rows.is_log:
        notes.append("The rows of a date are added up." if columns.found["used"] else "Each row is one unit.")
    notes += [f"Left out: {counted(number, 'row')} {reason}." for reason, number in rows.left_out.items()]
    if days["used"].isna().all():
        raise XlcalcError(f"No day of {name_of(source)} has a number of units used.")
    if days["used"].max() > MOST_UNITS:
        raise XlcalcError(
            f"The rows of {days['used'].idxmax():%Y-%m-%d} add up to over {MOST_UNITS} units. Check that they"
            " count units of platelets."
        )
    days = days[days["used"].first_valid_index() : days["used"].last_valid_index()].asfreq("D")
    if on:
        if not 0 <= (on - days.index[0].date()).days <= len(days) + _LONGEST_LULL:
            raise _not_on_record(on)
        days = days.reindex(pd.date_range(days.index[0], on))
    if rows.is_log:
        days = _with_quiet_days(days, notes)
    if on and np.isnan(days["used"].iloc[-1]):
        raise _not_on_record(on)
    notes.append(f"Today is {days.index[-1]:%Y-%m-%d}, and its use is taken as complete.")
    days = _since_last_gap(days, notes)
    if missing := int(days["used"].isna().sum()):
        notes.append(
            f"Missing, and not taken as 0: {counted(missing, 'day')}, the last on"
            f" {days.index[days['used'].isna()][-1]:%Y-%m-%d}."
        )
    if path := reading.get("save_site"):
        from xlcalc.intake.saving import save_reading

        save_reading(path, reading, {}, False)
    for note in notes:
        logging.getLogger("xlcalc").info("%s", note)
    return History(days, is_simulated(table), tuple(notes))


def _not_on_record(on: datetime.date) -> XlcalcError:
    return XlcalcError(f"--on is {on}, but the use of that day is not on record. Add it, or choose another.")


def _has_dates_as_index(source: Source) -> bool:
    return (
        isinstance(source, pd.DataFrame)
        and any(source.index.names)
        and not set(source.index.names) & set(source)
    )


def _empty_runs(used: pd.Series) -> pd.Series:
    """The same number for the missing days that follow one another."""
    return used.notna().cumsum()[used.isna()]


def _with_quiet_days(days: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A log has no row for a day without use. That is a 0 where the weeks before make it believable."""
    used, runs = days["used"].fillna(0), _empty_runs(days["used"])
    weeks = pd.DataFrame({back: used.shift(7 * back) for back in range(1, 9)})
    expected = weeks.mean(axis="columns").fillna(used.expanding().mean())[runs.index].groupby(runs)
    quiet = runs.index[
        (expected.transform("sum") < _UNLIKELY_NONE) & (expected.transform("size") <= _LONGEST_LULL)
    ]
    if len(quiet):
        notes.append(f"Taken as 0: {counted(len(quiet), 'day')} without a row, at times when little is used.")
    known = days["used"].notna() | days.index.isin(quiet)
    return days.fillna(0).where(known, np.nan)


def _since_last_gap(days: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    runs = _empty_runs(days["used"])
    long = runs[runs.map(runs.value_counts()) > LONGEST_GAP]
    gap = ""
    if len(long):
        last = long.index[long == long.iloc[-1]]
        gap = f"There is a gap of {len(last):,} days, from {last[0]:%Y-%m-%d} to {last[-1]:%Y-%m-%d}."
        days = days[days.index > last[-1]]
        notes.append(f"{gap} Only the {len(days):,} days after it are used.")
    if len(days) < FEWEST_DAYS:
        held = f"{gap} The history after it" if gap else "The history"
        raise XlcalcError(
            f"{held} has {counted(len(days), 'day')}, and an order needs eight weeks ({FEWEST_DAYS} days). "
            + ("Fill in the gap, or correct a mistyped date." if gap else "Add earlier days.")
        )
    return days
