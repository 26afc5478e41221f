"""The hospital's total on day 3: the listed patients' expected units, plus what others usually get."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from xlcalc.tasks.platelets.calculator.quantities import DAYS_AHEAD, WINDOW_DAYS
from xlcalc.tasks.platelets.fitting.windows import Span, Windows, units_on_day3
from xlcalc.tasks.platelets.reader.record import DAY, Events, as_dates, weekday

LEVEL = 0.9
_AIM = 0.915  # the mean and the spread are estimates, so a range holds a little less than its share
WEEKS, FEWEST_WEEKS = 8, 4  # behind a same-weekday mean
_SPREAD_DAYS, _FEWEST_SPREAD_DAYS = 182, 28
BACKTEST_DAYS, FEWEST_BACKTEST_DAYS = 365, 14
_NOT_KNOWN = (np.full(7, np.nan), np.nan)
_DAYS_ALIKE = 1.5  # until its errors are known, a sum is taken to be this much more dispersed than a day
_LEAST_MEAN = 0.05  # units; a run of empty weeks does not rule a transfusion out


def first_day(span: Span, last: int) -> int:
    """Of the windows that a backtest up to `last` needs. The data's first windows are only partly filled."""
    return max(span.first + WINDOW_DAYS - 1, last - BACKTEST_DAYS - _SPREAD_DAYS - 7 * WEEKS)


def daily_totals(
    events: Events, windows: Windows, expected: np.ndarray, first: int, last: int
) -> pd.DataFrame:
    """By the windows' day: the units expected for the `listed`; those given, in all and to `others`.

    What was not yet known on the `last` day is NaN.
    """
    days = pd.RangeIndex(min(first, last), last + 1)

    def by_day(day: object, values: object) -> pd.Series:
        return pd.Series(np.asarray(values, float)).groupby(np.asarray(day)).sum().reindex(days, fill_value=0)

    given = events.transfusions
    units = by_day(given["time"] // DAY - DAYS_AHEAD, given["value"]).where(days + DAYS_AHEAD <= last)
    others = units - by_day(windows.day, units_on_day3(events, windows))
    return pd.DataFrame({"listed": by_day(windows.day, expected), "units": units, "others": others})


def usual_of(daily: pd.DataFrame) -> tuple[np.ndarray, float]:
    """For data that hold too few weeks: others' units by weekday, and the total's variance over its mean."""
    known = daily.dropna().tail(_SPREAD_DAYS)
    weekdays = weekday(known.index.to_numpy() + DAYS_AHEAD)
    means = known["others"].groupby(weekdays).mean()
    others = means.reindex(range(7), fill_value=known["others"].mean()).to_numpy()
    expected = np.maximum(known["listed"] + others[weekdays], _LEAST_MEAN)
    return others, float(((known["units"] - expected) ** 2).mean() / expected.mean())


def project(
    daily: pd.DataFrame, usual: tuple[np.ndarray, float] = _NOT_KNOWN, seen_until: float = -np.inf
) -> pd.DataFrame:
    """Adds each day's forecast, its range and the same-weekday mean, all from earlier days alone.

    Errors on days up to `seen_until`, which the model was fitted on, would make the range too narrow.
    """
    stand_in = pd.Series(usual[0][weekday(daily.index.to_numpy() + DAYS_AHEAD)], daily.index)
    others = _same_weekday_mean(daily["others"]).fillna(stand_in)
    expected = np.maximum(daily["listed"] + others, _LEAST_MEAN)
    low, high = _ranges(expected, daily["units"], usual[1], seen_until)
    plain = _same_weekday_mean(daily["units"])
    return daily.assign(others_expected=others, expected=expected, low=low, high=high, same_weekday=plain)


def _ranges(expected: pd.Series, units: pd.Series, usual: float, seen_until: float) -> tuple[np.ndarray, ...]:
    errors = ((units - expected) ** 2).where(units.index > seen_until)
    squares, means = (
        values.shift(DAYS_AHEAD).rolling(_SPREAD_DAYS, _FEWEST_SPREAD_DAYS).mean()
        for values in (errors, expected.where(errors.notna()))
    )
    return unit_range(expected.to_numpy(), (squares / means).fillna(usual).to_numpy())


def three_day_sums(projected: pd.DataFrame, usual: float, seen_until: float = -np.inf) -> pd.DataFrame:
    """Of days 1 to 3. Days 1 and 2 were day 3 of the two forecasts before."""
    sums = projected[["units", "expected", "same_weekday"]].rolling(DAYS_AHEAD).sum()
    low, high = _ranges(sums["expected"], sums["units"], usual * _DAYS_ALIKE, seen_until)
    return sums.assign(low=low, high=high)


def _same_weekday_mean(values: pd.Series) -> pd.Series:
    earlier = pd.concat([values.shift(7 * weeks) for weeks in range(1, WEEKS + 1)], axis="columns")
    return earlier.mean(axis="columns").where(earlier.count(axis="columns") >= FEWEST_WEEKS)


def unit_range(mean: np.ndarray, dispersion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole units from a negative binomial, both ends included.

    Its 5th to 95th centile holds well over 90% of small numbers, so an end moves in where that comes closer.
    """
    from scipy.stats import nbinom

    dispersion = np.maximum(dispersion, 1.001)
    shape = (mean / (dispersion - 1), 1 / dispersion)
    low, high = (nbinom.ppf(share, *shape) for share in ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
    lows, highs = low + np.array([[0], [1], [0], [1]]), high - np.array([[0], [0], [1], [1]])
    held = nbinom.cdf(highs, *shape) - nbinom.cdf(lows - 1, *shape)
    best = np.where((lows <= mean) & (mean <= highs), np.abs(held - _AIM), np.inf).argmin(axis=0)
    return np.choose(best, lows), np.choose(best, highs)


class TotalsTest(NamedTuple):
    days: float
    coverage: float
    error: float  # mean absolute, in units
    same_weekday_error: float
    mean_expected: float
    mean_units: float


def tested_days(projected: pd.DataFrame, seen_until: float = -np.inf) -> pd.DataFrame:
    days = projected.assign(fitted_on=projected.index <= seen_until).dropna().tail(BACKTEST_DAYS)
    return days.set_axis(pd.DatetimeIndex(as_dates(days.index + DAYS_AHEAD), name="day3"))


def backtest(days: pd.DataFrame) -> TotalsTest | None:
    if len(days) < FEWEST_BACKTEST_DAYS:
        return None
    units = days["units"]
    return TotalsTest(
        len(days),
        float(units.between(days["low"], days["high"]).mean()),
        float((units - days["expected"]).abs().mean()),
        float((units - days["same_weekday"]).abs().mean()),
        float(days["expected"].mean()),
        float(units.mean()),
    )
