"""The one reader of timed lists: lab results, transfusions, intensive-care charts and platelet events."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.intake.columns.dates import at_time_of_day, parse_dates
from xlcalc.intake.columns.finding import find_column, listed, option
from xlcalc.intake.columns.numerals import Numerals, distinct_cells, read_numerals
from xlcalc.intake.columns.values import read_labels
from xlcalc.intake.files import limits
from xlcalc.intake.files.tables import Source, name_of, pieces_of
from xlcalc.intake.lists import header_words as words
from xlcalc.intake.lists.layout import ListColumn, Moment, moments_in, roles_in
from xlcalc.intake.lists.tally import RowTally
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

_MOST_NAMES_LISTED = 12
_NAMEABLE = (*words.ROLES, "time", "clock", "bag", "crossmatched")


@dataclass(frozen=True)
class ListForm:
    """What a kind of list calls its columns, and the option that names them."""

    keyword: str
    flag: str
    roles: Mapping[str, Sequence[str]]
    events: Mapping[str, str]
    times: Sequence[str]  # the events that may time a row, the best first


RESULTS = ListForm("lab_columns", "--lab-column", words.ROLES, words.RESULT_EVENTS, words.RESULT_TIMES)
BAGS = ListForm(
    "transfusion_columns", "--transfusion-column", words.BAG_ROLES, words.BAG_EVENTS, words.BAG_TIMES
)


class TimedList:
    """Doubts are gathered with `ask`, so that `settle` can put them all in one message."""

    def __init__(
        self, source: Source, reading: Reading, form: ListForm = RESULTS, *, from_site: bool = True
    ) -> None:
        self.name, self.settings, self.form = name_of(source), Settings(reading), form
        self._pieces = pieces_of(source, reading, lambda headers: len(roles_in(headers)))
        self.decimal = self._pieces.decimal
        self.headers = self._pieces.headers
        self.tally, self._doubts = RowTally(), list[str]()
        self.named = self._named(from_site)  # by role; empty where the user says that there is none
        taken = {header for headers in self.named.values() for header in headers}
        found = roles_in(
            (header for header in self.headers if header not in taken),
            {role: patterns for role, patterns in form.roles.items() if role not in self.named},
        )
        self.roles = found | {role: headers[0] for role, headers in self.named.items() if headers}

    def _named(self, from_site: bool) -> dict[str, list[str]]:
        named = {}
        for role, entry in self.settings.entries(self.form.keyword).items():
            if role not in (*_NAMEABLE, *self.form.roles):
                raise unknown_name("column of a list", role, _NAMEABLE)
            if not entry.from_site or (from_site and set(entry.texts) <= set(self.headers)):
                named[role] = [find_column(pd.DataFrame(columns=self.headers), name) for name in entry.texts]
        return named

    @cached_property
    def columns(self) -> dict[str, ListColumn]:
        """Each with some of its cells. In a list of bags, a seldom filled column may decide a count."""
        pieces = self._pieces
        first = (
            pieces.first_rows()
            if pieces.first_rows
            else next(pieces.batches(self.headers), pd.DataFrame(columns=self.headers))
        )
        cells = dict(first.items())
        empty = [header for header in self.headers if self.form is BAGS and cells[header].isna().all()]
        for batch in pieces.batches(empty) if empty else ():
            cells |= {header: batch[header].dropna() for header in empty if batch[header].notna().any()}
        return {header: ListColumn(header, cells[header]) for header in self.headers}

    @cached_property
    def moments(self) -> list[Moment]:
        others = {header for role, header in self.roles.items() if role not in ("time", "clock")}
        columns = [column for header, column in self.columns.items() if header not in others]
        moments = moments_in(columns, self.form.events, self.form.times, self.roles.get("time"))
        if moments and "clock" in self.named:
            moments[0] = replace(moments[0], clock=self.roles.get("clock"))
        return moments

    @property
    def timing(self) -> list[Moment]:
        """The moments that may time a row, the best first."""
        return (
            self.moments[:1]
            if "time" in self.roles
            else [m for m in self.moments if m.event in self.form.times]
        )

    def ask(self, doubt: str) -> None:
        self._doubts.append(doubt)

    def settle(self) -> None:
        if self._doubts:
            raise XlcalcError("\n".join(dict.fromkeys(self._doubts)))

    def offer(self, role: str, header: str = "HEADER") -> str:
        return (
            f'{self.form.flag} {role}="{header}"'
            if header == "HEADER"
            else option(self.form.flag, role, header)
        )

    def require(self, *roles: str) -> None:
        """Stops unless the list has these columns, and one column that is clearly its time."""
        missing = [role for role in roles if role not in self.roles] + ["time"] * (not self.timing)
        if missing:
            self.ask(
                f"{self.name} has no column that is clearly its {' or '.join(missing)}. "
                f"Give {' and '.join(map(self.offer, missing))}. Its columns are {listed(self.headers)}."
            )
            self.settle()
        if "time" not in self.roles:
            self._question_time(self.timing[0])

    def _question_time(self, best: Moment) -> None:
        second_best = self.form.times.index(best.event) > self.form.times.index("plain")
        rivals = [
            moment.date
            for moment in self.moments
            if (moment.event, moment.timed) == (best.event, best.timed)
            or (second_best and moment.event == "unknown")
            if self.columns[moment.date].texts != self.columns[best.date].texts
        ]
        offers = " or ".join(self.offer("time", header) for header in (best.date, *rivals))
        if rivals:
            self.ask(
                f"Several columns of {self.name} could be each row's time. Give {offers}. "
                "If each is an event of its own, give each a row."
            )
        elif best.event == "ordered":
            self.ask(
                f"{self.name} says only when each test was ordered, which may be days before the sample. "
                f"Export the time of collection, or give {offers} if the two are close."
            )

    def batches(self, headers: Iterable[str]) -> Iterator[pd.DataFrame]:
        """Some columns, a piece at a time, indexed by each row's place in the list."""
        count = 0
        for batch in self._pieces.batches(list(dict.fromkeys(headers))):
            yield batch.set_axis(pd.RangeIndex(count, count + len(batch)))
            count += len(batch)
            limits.check(Path(self.name), count, limits.LIST_ROWS, "rows")
        self.tally.read = count

    def times(self, rows: pd.DataFrame, moment: Moment) -> pd.Series:
        dates, clock = rows[moment.date], rows[moment.clock] if moment.clock else None
        try:
            times = read_times(dates, clock, self.settings)
        except XlcalcError:
            # The rows that were left out may show which comes first, the day or the month.
            every = pd.concat([dates, self.columns[moment.date].cells], ignore_index=True)
            days = parse_dates(every, self.settings.date_order, self.settings.clock)[: len(dates)]
            times = read_times(days.set_axis(dates.index), clock, self.settings)
        self.settings.clock.check(self.name)
        return times

    def best_times(self, rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        """Each row's best time that is filled, and whether that is a stand-in for the best column's."""
        best, *others = self.timing
        times = self.times(rows, best)
        stand_in = times.isna()
        blank = stand_in & (texts_of(rows[best.date]) == "") if stand_in.any() else stand_in
        for moment in others:
            if (blank & times.isna()).any():
                times = times.mask(blank & times.isna(), self.times(rows, moment))
        return times, stand_in

    def numerals(self, column: pd.Series) -> Numerals:
        return read_numerals(column, self.settings.decimal, self.decimal)

    def report(self, understood: Mapping[str, Sequence[str]], used: int) -> None:
        shown = "; ".join(f"{role} {listed(headers)}" for role, headers in understood.items() if headers)
        logger = logging.getLogger("xlcalc")
        logger.info("Columns of %s: %s.", self.name, shown)
        logger.info("%s", self.tally.account(self.name, used))


def read_times(dates: pd.Series, clock: pd.Series | None, settings: Settings) -> pd.Series:
    """With the time of day from a column of its own, where a date has none."""
    times = parse_dates(dates, settings.date_order, settings.clock)
    if clock is None:
        return times
    joined = at_time_of_day(times, clock, settings.clock).fillna(times)
    # A full timestamp there stands by itself. Spreadsheets put a time alone on their day zero.
    stamps = parse_dates(clock, settings.date_order, settings.clock)
    joined = joined.mask(stamps.dt.year > 1904, stamps)
    return times.mask(times.isna() | (times == times.dt.normalize()), joined)


def for_each_text(column: pd.Series, meaning: Callable[[str], Any], kind: Any = object) -> np.ndarray:
    """Each row's meaning, worked out once for each different cell. A blank is ""."""
    cells, places = distinct_cells(column)
    return np.array([meaning(text.strip()) for text in cells.fillna("").tolist()], kind)[places]


def texts_of(column: pd.Series) -> pd.Series:
    return read_labels(column).fillna("")


def candidates(rows_by_name: Mapping[Any, int]) -> list[str]:
    """A line for each name that the user may choose, with its number of rows."""
    lines = [f"    {name}  (rows: {rows:,})" for name, rows in rows_by_name.items()]
    more = len(lines) - _MOST_NAMES_LISTED
    return lines[:_MOST_NAMES_LISTED] + [f"    and {more:,} more"] * (more > 0)
