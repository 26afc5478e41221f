"""All that is known on the evening of an order, and the policy's values for it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.intake.columns.dates import as_date
from xlcalc.tasks.stock.policy import DAYS_NEEDED
from xlcalc.tasks.stock.policy.days import CLOSED, HOLIDAY, USED, WEEKDAY, by_day
from xlcalc.tasks.stock.policy.forecast import OWN
from xlcalc.tasks.stock.policy.ordering import ARRIVING, DELIVERY, EXPIRING
from xlcalc.tasks.stock.policy.rules import MOST_UNITS
from xlcalc.tasks.stock.supply import Supply, dates_in

AHEAD = len(DELIVERY)  # days of the calendar that follow the history
Dated = Mapping[datetime.date, float]


@dataclass(frozen=True, repr=False)
class Evening:
    supply: Supply
    used: pd.Series  # by consecutive dates, up to today
    shelf: Dated | None = None  # by last usable day; None where it was not counted
    on_order: Dated = field(default_factory=dict)  # by day of delivery
    own: Dated = field(default_factory=dict)  # another forecast, by day

    @property
    def today(self) -> datetime.date:
        return self.used.index[-1].date()

    def day(self, ahead: float) -> datetime.date:
        return self.today + datetime.timedelta(int(ahead))

    def given(self, days: int = DAYS_NEEDED) -> dict[Operand, Any]:
        """For the last `days`, and then the days ahead."""
        dates = pd.date_range(end=self.day(AHEAD), periods=days + AHEAD)
        holidays, closed = (
            dates.isin(dates_in(calendar, dates[0].year, dates[-1].year)).astype(float)
            for calendar in (self.supply.holidays, self.supply.no_delivery)
        )

        def entered(inputs: Sequence[Input], units: Dated, otherwise: float) -> dict[Operand, float]:
            return {
                one: float(units.get(self.day(day), otherwise)) for day, one in enumerate(inputs, start=1)
            }

        return {
            USED: self.used.reindex(dates).to_numpy(float),
            WEEKDAY: dates.day_of_week.to_numpy(float) + 1,
            HOLIDAY: holidays,
            CLOSED: closed,
            **entered(EXPIRING, self.shelf or {}, 0),
            **entered(ARRIVING, self.on_order, 0),
            **entered(OWN, self.own, float("nan")),
        }

    def values(self, roots: Sequence[Operand]) -> dict[Operand, Any]:
        found = by_day(self.supply.policy, roots, self.given())
        return {root: column[-AHEAD - 1].item() for root, column in found.items()}

    def each_day(self, roots: Sequence[Operand]) -> dict[Operand, Floats]:
        """The values as they stood on the evening of each day of the history."""
        given = self.given(DAYS_NEEDED + len(self.used)) | dict.fromkeys(OWN, float("nan"))
        return {
            root: column[DAYS_NEEDED:-AHEAD]
            for root, column in by_day(self.supply.policy, roots, given).items()
        }


def dated(entries: Any, option: str, today: datetime.date, days: int) -> Dated:
    """Units by date, from a mapping or texts as DATE=UNITS. The dates must be within `days` from today."""
    if isinstance(entries, str | int):
        entries = [str(entries)]
    if hasattr(entries, "items"):
        pairs = list(entries.items())
    else:
        texts = [text.strip() for entry in entries for text in str(entry).split(",")]
        pairs = [text.partition("=")[::2] for text in texts if text != "0"]
    first, last = today + datetime.timedelta(1), today + datetime.timedelta(days)
    found: dict[datetime.date, float] = {}
    for key, value in pairs:
        units = pd.to_numeric(str(value), errors="coerce")
        if not 0 <= units <= MOST_UNITS:
            raise XlcalcError(
                f"{option} takes DATE=UNITS with 0 to {MOST_UNITS} units, as in {option} {first}=6."
            )
        day = as_date(key, option)
        if not first <= day <= last:
            why = (
                "Leave out units that have expired or arrived by then."
                if day < first
                else "If today is later, add the days since. A later delivery does not change today's order."
            )
            raise XlcalcError(
                f"{option} has {day}, but takes dates from {first} to {last}, as the history ends on {today}."
                f" {why}"
            )
        found[day] = found.get(day, 0) + float(units)
    return found
