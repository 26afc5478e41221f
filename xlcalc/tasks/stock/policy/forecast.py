"""The use of the coming days: a weekday's share of a level, with a spread as wide as past errors were.

Every weight is either fixed here for all hospitals, or is learned on each day from the days before it.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import MISSING, Operand, ceiling, floor, maximum, minimum, sqrt, where
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.stock.policy.days import HOLIDAY, USED, Window, ahead, count, earlier
from xlcalc.tasks.stock.policy.rules import HORIZON

WEEK, MONTH, QUARTER, HALF_YEAR = 7, 28, 91, 182
OWN_DAYS = 3
_Z_90 = 1.6449
_LITTLE = 0.05  # units a day; weeks without use do not rule use out
_FADING = 0.9  # of a busy or quiet spell, from each day to the next
_PRIOR_DAYS = 14  # a starting value counts for as much as this many days of history
_PRIOR_WEIGHT, _PRIOR_DISPERSION = 0.5, 2


def _mean(of: Operand, days: int) -> Operand:
    return Window(of, days) / maximum(count(of, days), 1)


MONTH_MEAN = Step("month_mean", _mean(USED, MONTH), "Mean use of four weeks")
COUNTED = Step(
    "counted",
    minimum(USED, 3 * MONTH_MEAN + 10),
    "Use, with an extreme day cut to 10 more than three times that mean",
)
_RECORDED = Step("recorded", count(USED, MONTH), "Days on record in four weeks")
_SETTLED = _RECORDED > 2 * WEEK  # the first days' forecasts are no guide to later ones

# The weekday's share.
_ORDINARY = Step("ordinary", where(HOLIDAY.equals(1), MISSING, COUNTED), "The same, without holidays")
_ALIKE = Step("alike", count(_ORDINARY, HALF_YEAR, same_weekday=True), "Such weekdays in 26 weeks")
_USUAL = Step(
    "usual",
    (Window(_ORDINARY, HALF_YEAR, same_weekday=True) + _mean(_ORDINARY, HALF_YEAR)) / (_ALIKE + 1) + _LITTLE,
    "Usual use on this weekday",
)
_AVERAGE = Step("average", _mean(_USUAL, WEEK), "Mean of the seven weekdays")
_QUIETEST = Step(
    "quietest",
    reduce(minimum, (earlier(_USUAL, days).or_else(_USUAL) for days in range(WEEK))),
    "Usual use on the quietest weekday, which stands for a holiday",
)
_SHARE = Step(
    "share",
    where(USED.given, where(_RECORDED > WEEK, where(HOLIDAY.equals(1), _QUIETEST, _USUAL) / _AVERAGE, 1), 0),
    "This day's share of an average day, if its use is known",
)


def _level(days: int, prior: Operand) -> Operand:
    """`prior` counts as one more day, and stands in where the days are missing."""
    return (Window(COUNTED, days) + prior) / (Window(_SHARE, days) + 1)


BASE = Step("base", (_level(QUARTER, _AVERAGE) + _level(HALF_YEAR, _AVERAGE)) / 2, "Level of 13 and 26 weeks")
_SPELL = Step(
    "spell",
    (_level(2, BASE) + _level(WEEK, BASE) + _level(MONTH, BASE)) / 3 - BASE,
    "How far the last 2, 7 and 28 days lie above that level",
)

# How much of a spell carries on to the next day: least squares through the origin.
_FORETOLD = Step(
    "foretold",
    where(_SETTLED, earlier(_SPELL, 1) * _SHARE, MISSING),
    "Yesterday's spell, at this day's share",
)
_MET = Step("met", _FORETOLD * (COUNTED - earlier(BASE, 1) * _SHARE), "That, times the use above the level")
_SQUARED = Step("squared", _FORETOLD * _FORETOLD, "That, squared")
_PRIOR = Step("prior", _PRIOR_DAYS * _mean(_SQUARED, HALF_YEAR) + _LITTLE, "Weight of the starting value")
_CARRIED = Step(
    "carried",
    minimum(
        maximum(
            (Window(_MET, HALF_YEAR) + _PRIOR_WEIGHT * _PRIOR) / (Window(_SQUARED, HALF_YEAR) + _PRIOR), 0
        ),
        1.5,
    ),
    "Part of a spell that carried on to the next day",
)


def _expected(day: int) -> Step:
    usual = where(ahead(HOLIDAY, day).equals(1), _QUIETEST, earlier(_USUAL, -day % WEEK).or_else(_USUAL))
    level = BASE + round(_FADING ** (day - 1), 2) * _CARRIED * _SPELL
    return Step(f"expected_{day}", maximum(usual / _AVERAGE * level, _LITTLE), f"Forecast for day {day}")


_EXPECTED = [_expected(day) for day in range(1, HORIZON + 1)]
_WEEK_EXPECTED = Step("week_expected", reduce(add, _EXPECTED[:WEEK]), "Forecast for days 1 to 7")
_WEEK_USED = Step(
    "week_used", where(count(USED, WEEK).equals(WEEK), Window(COUNTED, WEEK), MISSING), "Use of seven days"
)


def _dispersion(name: str, label: str, happened: Operand, forecast: Operand, prior: Operand | float) -> Step:
    """The variance of a forecast's errors, over its size."""
    error = happened - forecast
    ratio = Step(
        f"{name}_error",
        where(_SETTLED, error * error / maximum(forecast, 1), MISSING),
        f"Squared error over the forecast, {label}",
    )
    learned = (Window(ratio, HALF_YEAR) + _PRIOR_DAYS * prior) / (count(ratio, HALF_YEAR) + _PRIOR_DAYS)
    return Step(f"{name}_dispersion", learned, f"Variance over the forecast, {label}")


NEXT_DISPERSION = _dispersion("next", "a day ahead", COUNTED, earlier(_EXPECTED[0], 1), _PRIOR_DISPERSION)
_FAR_DISPERSION = _dispersion(
    "far", "seven days ahead", COUNTED, earlier(_EXPECTED[WEEK - 1], WEEK), NEXT_DISPERSION
)
_SUM_DISPERSION = _dispersion(
    "sum", "for a week's sum", _WEEK_USED, earlier(_WEEK_EXPECTED, WEEK), 1.5 * NEXT_DISPERSION
)

OWN = tuple(
    Input(f"own_{day}", f"Own forecast for day {day}", blank=Blank.OPTIONAL) for day in range(1, OWN_DAYS + 1)
)


@dataclass(frozen=True)
class UnitRange:
    mean: Output
    low: Output
    high: Output


@dataclass(frozen=True)
class Coming:
    """One of the coming days."""

    use: UnitRange
    total: UnitRange  # from tomorrow to this day
    variance: Step  # what this day adds to that of the total


def _range(name: str, label: str, value: Operand, dispersion: Operand) -> UnitRange:
    """The 5th and 95th centiles of a negative binomial by Cornish and Fisher's expansion, in whole units."""
    mean = Output(name, value, label, decimals=1)
    reach = Step(f"{name}_reach", _Z_90 * sqrt(mean * dispersion), f"{label}: half the range")
    lean = round((_Z_90**2 - 1) / 6, 4) * maximum(2 * dispersion - 1, 0)
    centre = Step(f"{name}_centre", mean + minimum(lean, reach / 2), f"{label}: middle of the range")
    low = Output(f"{name}_low", maximum(minimum(ceiling(centre - reach), floor(mean)), 0), f"{label}: from")
    return UnitRange(
        mean, low, Output(f"{name}_high", maximum(floor(centre + reach), ceiling(mean)), f"{label}: to")
    )


def _coming() -> list[Coming]:
    days: list[Coming] = []
    before: Operand | float = 0
    for day, expected in enumerate(_EXPECTED, start=1):
        far = round(min(day - 1, WEEK - 1) / (WEEK - 1), 2)
        alone, summed = (
            (1 - far) * NEXT_DISPERSION + far * end for end in (_FAR_DISPERSION, _SUM_DISPERSION)
        )
        mean = maximum(OWN[day - 1].or_else(expected), _LITTLE) if day <= OWN_DAYS else expected
        use = _range(f"use_{day}", f"Use on day {day}", mean, alone)
        running = days[-1].total.mean + use.mean if days else use.mean
        total = _range(f"total_{day}", f"Use up to day {day}", running, summed)
        variance = Step(f"total_variance_{day}", total.mean * summed, f"Variance of the use up to day {day}")
        added = maximum(variance - before, use.mean * NEXT_DISPERSION / 2)
        days.append(Coming(use, total, Step(f"variance_{day}", added, f"Variance that day {day} adds")))
        before = variance
    return days


COMING = _coming()
COLUMNS = {
    f"{prefix}{name}": [getattr(getattr(day, kind), end) for day in COMING[:WEEK]]
    for prefix, kind in (("", "use"), ("total_", "total"))
    for name, end in (("expected", "mean"), ("low", "low"), ("high", "high"))
}
OUTPUTS = tuple(output for column in COLUMNS.values() for output in column)
