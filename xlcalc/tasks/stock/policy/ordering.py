"""Today's order: add units while the shortage that one more prevents outweighs the waste that it risks.

Units leave oldest first, used or wasted, so the whole shelf is one queue. How far the queue has moved is the
use so far, but no less than what has expired and no more than what has arrived. That distance is followed
from day to day as a mean and a variance, by treating it as normal before each day's limits are applied.
"""

import math
from dataclasses import dataclass
from functools import reduce
from operator import add

from xlcalc.core.inputs import Input
from xlcalc.core.operands import (
    MISSING,
    Operand,
    Value,
    ceiling,
    exp,
    maximum,
    minimum,
    normal_cdf,
    rounded,
    sqrt,
    where,
)
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.stock.policy.days import CLOSED, WEEKDAY, ahead
from xlcalc.tasks.stock.policy.forecast import COMING, NEXT_DISPERSION
from xlcalc.tasks.stock.policy.rules import (
    CAUTION,
    DELIVERS,
    HORIZON,
    LEAD_DAYS,
    MINIMUM_STOCK,
    MOST_DAYS,
    SHELF_DAYS,
    SHORTAGE_COST,
)

CHANGES = (-4, -2, -1, 0, 1, 2, 4)  # to the order, for showing what a few units more or fewer would do
_AGEING = 0.002  # a unit kept for later displaces a fresher one, which costs this much of a wasted unit
_FARTHEST = 4  # standard deviations, either way, within which the order is sought
_HALVINGS = 9

EXPIRING = tuple(
    Input(f"expiring_{day}", f"Units on the shelf whose last day is day {day}")
    for day in range(1, MOST_DAYS + 1)
)
ARRIVING = tuple(
    Input(f"arriving_{day}", f"Units that arrive on day {day}") for day in range(1, MOST_DAYS + 1)
)

_SCHEDULED = reduce(
    add, (where(WEEKDAY.equals(n) & day.is_("yes"), 1, 0) for n, day in enumerate(DELIVERS, 1))
)
_OPEN = Step("open", _SCHEDULED * (1 - CLOSED), "1 on a day with a delivery")
DELIVERY = tuple(
    Step(f"delivery_{day}", ahead(_OPEN, day), f"1 if day {day} has a delivery")
    for day in range(1, HORIZON + 2)
)
LAST_DAY = Output("last_day", LEAD_DAYS + SHELF_DAYS - 1, "Last day on which today's order can be used")
_ON_SHELF = Step("on_shelf", reduce(add, EXPIRING), "Units on the shelf")


def _on(day: Operand, values: list[Operand]) -> Operand:
    """The value of the 1-based `day`."""
    return reduce(add, (where(day.equals(place), value, 0) for place, value in enumerate(values, start=1)))


@dataclass(frozen=True)
class _Spread:
    mean: Step
    sd: Step


@dataclass(frozen=True)
class _Excess:
    """Of a normal quantity over a limit."""

    mean: Step
    square: Operand
    skewed: Operand  # the mean, with Edgeworth's term for the lean of counts to the right


def _excess(name: str, label: str, of: _Spread, limit: Operand) -> _Excess:
    z = Step(f"{name}_z", (of.mean - limit) / of.sd, f"{label}, as a z-score")
    chance = normal_cdf(z)
    density = exp(-minimum(z * z, 1000) / 2) / round(math.sqrt(2 * math.pi), 12)
    mean = Step(name, of.sd * (z * chance + density), label)
    return _Excess(mean, of.sd * (z * mean + of.sd * chance), mean - of.sd * _skew(of) * z * density / 6)


def _chance_over(of: _Spread, limit: Value) -> Operand:
    """With the lean of counts to the right, by Wilson and Hilferty's cube root."""
    return _chance_past((limit - of.mean) / of.sd, _skew(of))


def _skew(of: _Spread) -> Operand:
    return minimum(maximum(2 * NEXT_DISPERSION - 1, 0.1) / of.sd, 1)


def _chance_past(z: Operand, skew: Operand) -> Operand:
    return normal_cdf(6 / skew * (1 - maximum(1 + skew * z / 2, 0) ** (1 / 3)) - skew / 6)


@dataclass(frozen=True)
class _Day:
    wanted: _Spread  # how far the queue would have moved by the evening, were there units enough
    arrived: Step  # with those on the shelf today, but without today's order
    expired: Step
    wasted: Operand
    covered: Step  # 1 if the next delivery after today's order is still to come


def _days() -> list[_Day]:
    days: list[_Day] = []
    moved: Value = 0
    variance: Value = 0
    for day, coming in enumerate(COMING, start=1):
        before, waiting = days[-1] if days else None, day < LEAD_DAYS
        wanted = _Spread(
            Step(f"wanted_{day}", moved + coming.use.mean, f"Day {day}: units gone or wanted by the evening"),
            Step(f"wanted_sd_{day}", sqrt(variance + coming.variance + 0.01), f"Day {day}: its SD"),
        )
        arrived = Step(
            f"arrived_{day}",
            (before.arrived if before else _ON_SHELF) + (ARRIVING[day - 1] if day <= MOST_DAYS else 0),
            f"Day {day}: units that have arrived",
        )
        delivered = (
            where(SHELF_DAYS.equals(day - on + 1), units, 0) for on, units in enumerate(ARRIVING[:day], 1)
        )
        expired = Step(
            f"expired_{day}",
            reduce(
                add,
                delivered,
                (before.expired if before else 0) + (EXPIRING[day - 1] if day <= MOST_DAYS else 0),
            ),
            f"Day {day}: units whose last day has come",
        )
        past = _excess(f"past_{day}", f"Day {day}: expected use beyond the expired units", wanted, expired)
        net: Operand = past.mean
        square = past.square
        if day < MOST_DAYS:
            lack = _excess(f"lack_{day}", f"Day {day}: expected use beyond all units", wanted, arrived)
            net -= where(waiting, lack.mean, 0)
            square -= where(waiting, lack.square + 2 * (arrived - expired) * lack.mean, 0)
        moved = Step(f"moved_{day}", expired + net, f"Day {day}: units used or wasted")
        variance = Step(f"moved_variance_{day}", maximum(square - net * net, 0), f"Day {day}: their variance")
        still = (before.covered if before else 1) * (1 - DELIVERY[day - 1])
        covered = Step(
            f"covered_{day}",
            where(day > LAST_DAY, 0, where(day > LEAD_DAYS, still, 1)),
            f"Day {day}: 1 if no later order has arrived",
        )
        days.append(
            _Day(wanted, arrived, expired, maximum(past.skewed - (wanted.mean - expired), 0), covered)
        )
    return days


_DAYS = _days()
COVERS = Output(
    "covers", reduce(add, (day.covered for day in _DAYS)), "Last day that today's order must cover"
)
ORDERS_TODAY = Output(
    "orders_today", _on(LEAD_DAYS, list(DELIVERY[:MOST_DAYS])), "1 if an order can be placed"
)
BRIDGED = Output("bridged", _on(COVERS, list(DELIVERY[1:])), "1 if the order lasts until the next delivery")


def _wanted_on(name: str, label: str, day: Operand) -> _Spread:
    def within(values: list[Operand]) -> Operand:
        # Testing the settings first lets Python leave out the days that they rule out.
        return _on(day, [where(place > LAST_DAY, 0, value) for place, value in enumerate(values, start=1)])

    return _Spread(
        Step(name, within([one.wanted.mean for one in _DAYS]), f"Units gone or wanted by {label}"),
        Step(f"{name}_sd", within([one.wanted.sd for one in _DAYS]), "Their SD"),
    )


_NEEDED = _wanted_on("needed", "the next delivery", COVERS)
_USABLE = _wanted_on("usable", "the order's last day", LAST_DAY)
_HELD = Step("held", _DAYS[-1].arrived, "Units on the shelf or on their way")
_NEEDED_SKEW = Step("needed_skew", _skew(_NEEDED), "Skewness of the units wanted by the next delivery")
_USABLE_SKEW = Step("usable_skew", _skew(_USABLE), "Skewness of the units wanted by the order's last day")


def _cushion() -> Step:
    """In standard deviations: where one more unit does as much harm as good, found by halving."""
    z: Value = 0
    for halving in range(1, _HALVINGS + 1):
        tried = Step(f"tried_{halving}", z, f"Search {halving}: cushion tried, in SDs")
        needed = Step(
            f"needed_{halving}", _chance_past(tried, _NEEDED_SKEW), "Chance that it prevents a shortage"
        )
        used = _chance_past((_NEEDED.mean + tried * _NEEDED.sd - _USABLE.mean) / _USABLE.sd, _USABLE_SKEW)
        harm = Step(f"harm_{halving}", 1 - used + _AGEING * (used - needed), "Waste that one more unit risks")
        stride = _FARTHEST / 2**halving
        z = tried + where(SHORTAGE_COST * CAUTION * needed > harm, stride, -stride)
    return Step("cushion", z, "The cushion, in SDs")


_BALANCED = Step(
    "balanced", rounded(_NEEDED.mean + _cushion() * _NEEDED.sd - _HELD, 0), "Units that balance both"
)
_FOR_MINIMUM = Step(
    "for_minimum",
    where(MINIMUM_STOCK > 0, ceiling(_NEEDED.mean + MINIMUM_STOCK - _HELD), 0),
    "Units that the minimum stock calls for",
)
ORDER = Output("order", ORDERS_TODAY * maximum(maximum(_BALANCED, _FOR_MINIMUM), 0), "Units to order")


@dataclass(frozen=True)
class Choice:
    """What an order of some size would bring."""

    units: Output
    chance_short: Output  # from its delivery until the next
    short: Output
    wasted: Output  # of its own units


_SPARE = _excess("spare", "Expected use beyond the units held, by the order's last day", _USABLE, _HELD)


def _choice(place: int, change: int) -> Choice:
    name, label = f"choice_{place}", f"Choice {place}"
    units = Output(name, where(ORDER + change >= 0, ORDER + change, MISSING), f"{label}: units")
    lacking = _excess(f"{name}_lack", f"{label}: expected shortage", _NEEDED, _HELD + units)
    beyond = _excess(f"{name}_beyond", f"{label}: expected use beyond it", _USABLE, _HELD + units)
    return Choice(
        units,
        Output(
            f"{name}_chance",
            _chance_past((_HELD + units + 0.5 - _NEEDED.mean) / _NEEDED.sd, _NEEDED_SKEW),
            f"{label}: chance of running short",
        ),
        Output(f"{name}_short", maximum(lacking.skewed, 0), f"{label}: units short"),
        Output(f"{name}_wasted", maximum(units - _SPARE.skewed + beyond.skewed, 0), f"{label}: units wasted"),
    )


CHOICES = tuple(_choice(place, change) for place, change in enumerate(CHANGES, start=1))
CHOSEN = CHOICES[CHANGES.index(0)]


def _until_delivery() -> tuple[Output, Output]:
    waiting: list[Operand] = [
        Step(
            f"early_{day}",
            where(day < LEAD_DAYS, _chance_over(one.wanted, one.arrived + 0.5), 0),
            f"Day {day}: chance of running short before the order arrives",
        )
        for day, one in enumerate(_DAYS[: MOST_DAYS - 1], start=1)
    ]
    wasted = (
        Step(f"wasted_{day}", where(day > LAST_DAY, 0, one.wasted), f"Day {day}: expected waste")
        for day, one in enumerate(_DAYS, start=1)
    )
    return (
        Output("early_chance", reduce(maximum, waiting), "Chance of running short before the order arrives"),
        Output("held_wasted", reduce(add, wasted), "Expected waste of the units held"),
    )


EARLY_CHANCE, HELD_WASTED = _until_delivery()
OUTPUTS = (
    ORDER,
    ORDERS_TODAY,
    COVERS,
    BRIDGED,
    LAST_DAY,
    EARLY_CHANCE,
    HELD_WASTED,
    *(output for choice in CHOICES for output in vars(choice).values()),
)
