"""Which column of a list is which, by its header and by what it holds."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from xlcalc.intake.columns.headers import spelling
from xlcalc.intake.files.layout import text_of
from xlcalc.intake.lists.header_words import PLAIN_TIME, ROLES, TIME, UNRELATED_TIME

_SAMPLE_CELLS, _SAMPLE_TEXTS = 2000, 50
_MONTH = r"(jan|jän|feb|mar|mär|mrz|mae|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez)[a-zä]*\.?"
_DATE = (
    r"(?i)^([a-z]{2,10}\.?,? )?(\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}(\b|t)"
    rf"|\d{{1,4}}(st|nd|rd|th)?[ ./-]*{_MONTH}[ ,/-]*\d|{_MONTH}[ /-]\d\d?\D+\d\d)"
)
_CLOCK = r"^((1899|190[04])-\d\d-\d\d[ T])?\d\d?:\d\d"
_BARE_CLOCK = r"^(\d\d?[.h]\d\d( ?[^\W\d]+)?|\d{1,4}|0[.,]\d+)$"
_BARE_DATE = r"^\d{5}"
_TIME_OF_DAY = r"[ T:](?!00:00)\d\d?[:.h]\d\d(?![./]\d)|^\d{5}[.,]\d|^\d{12}"
_NUMBER = r"^[-+]?\d[\d.,' ]*([eE][-+]\d+)?[^\W\d]{0,9}$"


@dataclass(frozen=True, eq=False)
class ListColumn:
    header: str
    cells: pd.Series  # the first of them

    @cached_property
    def words(self) -> str:
        return spelling(self.header)

    @cached_property
    def texts(self) -> list[str]:
        """Some of the different cells that are not blank."""
        distinct = self.cells.dropna().head(_SAMPLE_CELLS).drop_duplicates().head(_SAMPLE_TEXTS)
        return list(dict.fromkeys(filter(None, map(text_of, distinct.tolist()))))

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None

    def is_called(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.words.replace(" ", "")) is not None

    def holds(self, pattern: str) -> bool:
        """Whether most of its different cells do."""
        return 2 * sum(re.search(pattern, text) is not None for text in self.texts) >= max(len(self.texts), 1)

    @cached_property
    def is_clock(self) -> bool:
        return self.holds(_CLOCK) or (self.says("time|zeit") and self.holds(_BARE_CLOCK))

    @cached_property
    def is_date(self) -> bool:
        named = self.says(TIME) and (self.holds(_BARE_DATE) or not self.texts)
        return not self.is_clock and (named or self.holds(_DATE))

    @property
    def is_numeric(self) -> bool:
        return self.holds(_NUMBER)


@dataclass(frozen=True)
class Moment:
    """A column of dates or timestamps, and the column of its times of day if there is one."""

    event: str
    date: str
    clock: str | None = None
    timed: bool = True

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.date, self.clock))))


def roles_in(headers: Iterable[str], patterns: Mapping[str, Sequence[str]] = ROLES) -> dict[str, str]:
    """By the headers alone. Times are `moments_in`'s."""
    free = {header: re.sub(r" of | ", "", spelling(header)) for header in headers}
    roles = {}
    for role, own in patterns.items():
        fitting = (header for pattern in own for header, text in free.items() if re.fullmatch(pattern, text))
        if (header := next(fitting, None)) is not None:
            roles[role] = header
            del free[header]
    return roles


def moments_in(
    columns: Collection[ListColumn], events: Mapping[str, str], order: Sequence[str], named: str | None = None
) -> list[Moment]:
    """Every column of dates that may bear on the rows, the best first. The `named` one is the best."""
    kinds = {column.header: _event_of(column, events) for column in columns}
    dates = [
        c for c in columns if (c.is_date and c.texts and kinds[c.header] != "unrelated") or c.header == named
    ]
    clocks = [column.header for column in columns if column.is_clock and column.header != named]
    dated = {kinds[column.header] for column in dates}
    following = dict(zip(kinds, list(kinds)[1:], strict=False))

    def rank(event: str) -> int:
        return order.index(event) if event in order else len(order)

    moments = []
    for column in dates:
        event = kinds[column.header]
        # "Date" and "Transfusion date" take a start time. "Collection date" takes no result time.
        lent = {"plain": set(order) - {"received", "resulted", "ordered"}, "given": {"started"}}.get(
            event, set()
        )
        own = [clock for clock in clocks if kinds[clock] == event or kinds[clock] in lent - dated]
        plain = [clock for clock in clocks if kinds[clock] == "plain"]
        beside = [clock for clock in plain if clock == following.get(column.header)]
        if event != "plain":
            own += beside or (plain if len(dates) == 1 else [])
        clock = min(own, key=lambda header: (rank(kinds[header]), header not in beside), default=None)
        event = kinds[clock] if clock and event == "plain" else event
        timed = bool(clock) or any(re.search(_TIME_OF_DAY, text) for text in column.texts)
        moments.append(Moment(event, column.header, clock, timed))
    # A bare "Date" may be anything, so it gives way to a timestamp that says what it is.
    return sorted(
        moments,
        key=lambda m: (
            m.date != named,
            m.event not in order,
            m.event == "plain" and not m.timed,
            rank(m.event),
            not m.timed,
        ),
    )


def _event_of(column: ListColumn, events: Mapping[str, str]) -> str:
    if column.says(UNRELATED_TIME):
        return "unrelated"
    found = (event for event, pattern in events.items() if column.says(pattern))
    return next(found, "plain" if column.is_called(rf"{PLAIN_TIME}\d*") else "unknown")
