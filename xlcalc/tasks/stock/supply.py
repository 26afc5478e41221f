"""A blood bank's rules and calendar, from the options and the site file."""

import datetime
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.plurals import counted
from xlcalc.core.site import Site
from xlcalc.intake.columns.dates import as_date
from xlcalc.tasks.stock.policy import POLICY
from xlcalc.tasks.stock.policy.rules import (
    CAUTION,
    DELIVERS,
    LEAD_DAYS,
    MINIMUM_STOCK,
    SHELF_DAYS,
    SHORTAGE_COST,
    WEEKDAYS,
)

_NUMBERS = {rule.name: rule for rule in (LEAD_DAYS, SHELF_DAYS, SHORTAGE_COST, MINIMUM_STOCK)}
_KEYS = (*_NUMBERS, "delivery_days", "holidays", "no_delivery")
_REGION = re.compile(r"([A-Za-z]{2,3})(?:-(.+))?")


@dataclass(frozen=True)
class Supply:
    policy: Calculator
    holidays: tuple[datetime.date | str, ...] = ()  # dates, and regions such as DE-NW
    no_delivery: tuple[datetime.date | str, ...] = ()
    assumed: tuple[str, ...] = ()  # the options that nobody gave

    @property
    def lead(self) -> int:
        return int(self.policy.value_of(LEAD_DAYS))

    @property
    def life(self) -> int:
        return int(self.policy.value_of(SHELF_DAYS))

    def with_caution(self, caution: float) -> "Supply":
        return (
            self
            if caution == 1
            else replace(
                self, policy=self.policy.with_settings({CAUTION.name: caution}, self.policy.site_name)
            )
        )

    def __str__(self) -> str:
        value = self.policy.value_of
        days = [day[:3] for day, delivers in zip(WEEKDAYS, DELIVERS, strict=True) if value(delivers) == "yes"]
        return (
            f"an order takes {counted(self.lead, 'day')}; units can be used on {counted(self.life, 'day')}; "
            f"deliveries come {'daily' if len(days) == len(WEEKDAYS) else 'on ' + ', '.join(days)}; "
            f"one unit short is as bad as {value(SHORTAGE_COST):g} wasted; "
            f"the minimum stock is {value(MINIMUM_STOCK):g}"
        )


def flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def supply_of(site: Site, **options: Any) -> Supply:
    """The options win over `[stock]` in the site file."""
    for key in site.section("stock").keys() - _KEYS:
        raise unknown_name(f"[stock] setting in {site.origin}", key, _KEYS)
    said = {
        key: (value, f"{key} under [stock] in {site.origin}") for key, value in site.section("stock").items()
    }
    said |= {key: (value, flag(key)) for key, value in options.items() if value is not None}
    settings = {key: _number(key, *said[key]) for key in _NUMBERS if key in said}
    if "delivery_days" in said:
        days = _weekdays(*said["delivery_days"])
        settings |= {day.name: "yes" if place in days else "no" for place, day in enumerate(DELIVERS)}
    holidays, closed = (_calendar(*said.get(key, ((), ""))) for key in ("holidays", "no_delivery"))
    wanted = (LEAD_DAYS.name, SHELF_DAYS.name, "delivery_days", SHORTAGE_COST.name)
    return Supply(
        POLICY.with_settings(settings, site.name or "this hospital" * bool(settings)),
        holidays,
        closed,
        tuple(flag(key) for key in wanted if key not in said),
    )


def _number(key: str, value: Any, place: str) -> Any:
    rule, value = _NUMBERS[key], value.item() if hasattr(value, "item") else value
    low, high = rule.limits or (0, 0)
    whole = rule.unit == "days"
    if type(value) not in (int, float) or not low <= value <= high or (whole and value % 1):
        raise XlcalcError(
            f"{place} is {value!r}. It must be a {'whole ' * whole}number from {low:g} to {high:g}."
        )
    return value


def _listed(value: Any) -> list[Any]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    parts = (part for item in items for part in (item.split(",") if isinstance(item, str) else [item]))
    return [part.strip() if isinstance(part, str) else part for part in parts]


def _weekdays(value: Any, place: str) -> set[int]:
    """From 0 for Monday. Tue-Sat is a run of days."""
    names = {name.lower(): number for number, day in enumerate(WEEKDAYS) for name in (day, day[:3], day[:2])}
    days: set[int] = set()
    for item in _listed(value) or [""]:
        ends = [names.get(end.strip().lower(), -1) for end in str(item).split("-", 1)]
        if -1 in ends:
            raise XlcalcError(f"{place} has “{item}”. Name the days, as in Tue,Wed,Fri or Mon-Fri.")
        days |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return days


def _calendar(value: Any, place: str) -> tuple[datetime.date | str, ...]:
    return tuple(
        item if _REGION.fullmatch(str(item)) else as_date(item, place, ", or a region, such as DE-NW")
        for item in _listed(value)
    )


def dates_in(calendar: Iterable[datetime.date | str], first: int, last: int) -> pd.DatetimeIndex:
    """Its dates, with the public holidays of its regions from the `first` year to the `last`."""
    dates: set[datetime.date] = set()
    for item in calendar:
        dates.update(_public_holidays(item, range(first, last + 1)) if isinstance(item, str) else [item])
    return pd.DatetimeIndex(sorted(dates))


def _public_holidays(region: str, years: range) -> Mapping[datetime.date, str]:
    import holidays

    country, _, part = region.upper().partition("-")
    try:
        return holidays.country_holidays(country, part or None, years)
    except NotImplementedError:
        raise XlcalcError(
            f"No holidays are known for “{region}”. Give an ISO 3166 code, such as NL, DE-NW or GB-ENG, or"
            " dates."
        ) from None
