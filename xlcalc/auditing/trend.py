"""Loss and transfusion over time, at the same case mix."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.cohort import Cohort, Count
from xlcalc.core.cells import Floats
from xlcalc.stats import cusum
from xlcalc.stats.benchmark import FEWEST_CASES, Benchmark, benchmark, split
from xlcalc.stats.case_mix import CaseMix, coded
from xlcalc.stats.intervals import Figure, fit_line, mean_interval, share_interval
from xlcalc.stats.overdispersion import TAIL_998
from xlcalc.stats.per_case import PER_CASE

Days = NDArray[np.datetime64]

FALSE_ALARMS = 0.01  # for the whole cohort; for one group, as for its funnel limit
LOSS, TRANSFUSION = "loss", "transfusion"
_MOST_PERIODS = 36
_CASES_A_PERIOD = 20
_YEAR_DAYS = 365.25
_SHORTEST_DAYS = 30


@dataclass(frozen=True)
class Period:
    label: str
    n: Count
    mean: float
    adjusted: Figure  # the mean at the cohort's case mix
    transfused: Count
    transfusion: Figure
    start: np.datetime64 = field(metadata=PER_CASE)
    middle: np.datetime64 = field(metadata=PER_CASE)


@dataclass(frozen=True)
class Cusum:
    measure: str
    group: str  # "" for all cases
    n: Count
    peak: float  # as a share of the limit
    signal: str  # the period in which it first passed the limit
    days: Days = field(metadata=PER_CASE)
    heights: Floats = field(metadata=PER_CASE)  # as shares of the limit


@dataclass(frozen=True)
class Trend:
    undated: Count
    per_year: Figure
    periods: tuple[Period, ...]
    cusums: tuple[Cusum, ...]


def follow(cohort: Cohort, by_group: Benchmark | None) -> Trend | None:
    if cohort.dates is None:
        return None
    dated = ~np.isnat(cohort.dates)
    days, undated = cohort.dates[dated], int((~dated).sum())
    if len(days) < FEWEST_CASES:
        return Trend(undated, Figure(), (), ())
    mix = CaseMix([term.among(dated) for term in cohort.terms], len(days))
    loss = cohort.loss[dated]
    left, months = loss - mix.fitted(loss), _months_a_period(days)
    transfused = None if cohort.transfused is None else cohort.transfused[dated]
    starts, codes = np.unique(_period_starts(days, months), return_inverse=True)
    periods = tuple(
        _period(
            start,
            months,
            loss[cases],
            loss.mean() + left[cases],
            None if transfused is None else transfused[cases],
        )
        for start, cases in zip(starts, split(np.arange(len(days)), codes), strict=True)
    )
    residuals = benchmark(cohort.loss, [""] * len(cohort.loss), cohort.terms).residuals[dated]
    scores = {LOSS: cusum.amount_scores(residuals, residuals)}
    if transfused is not None and 0 < transfused.sum() < len(days):
        scores[TRANSFUSION] = cusum.event_scores(transfused, mix.risks(transfused))
    sums = [_cusum(measure, "", own, days, FALSE_ALARMS, months) for measure, own in scores.items()]
    if by_group and len(by_group.groups) > 2:
        sums += _group_cusums(cohort, by_group, months)
    return Trend(undated, _per_year(days, left, mix), periods, tuple(sums))


def _per_year(days: Days, left: Floats, mix: CaseMix) -> Figure:
    years = (days - days.min()).astype(float) / _YEAR_DAYS
    own = years - mix.fitted(years)
    if years.max() * _YEAR_DAYS < _SHORTEST_DAYS or own.var() < 0.05 * years.var():
        return Figure()
    return fit_line(own, left).slope


def _group_cusums(cohort: Cohort, by_group: Benchmark, months: int) -> list[Cusum]:
    """Outliers are ranked against the others, or one with low losses would push the rest up."""
    assert cohort.groups is not None and cohort.dates is not None
    names, codes = coded(cohort.groups)
    usual = np.array([group.flag == "none" for group in by_group.groups])[codes]
    scores = cusum.amount_scores(by_group.residuals, by_group.residuals[usual])
    sums = []
    for name, group, cases in zip(names, by_group.groups, split(np.arange(len(codes)), codes), strict=True):
        cases = cases[~np.isnat(cohort.dates[cases])]
        if name and group.difference.known and len(cases) >= FEWEST_CASES:
            sums.append(_cusum(LOSS, name, scores.among(cases), cohort.dates[cases], TAIL_998, months))
    return sums


def _cusum(
    measure: str, group: str, scores: cusum.Scores, days: Days, false_alarms: float, months: int
) -> Cusum:
    distinct, heights = cusum.daily_cusum(scores.values, days)
    heights /= scores.limit(false_alarms)
    passed = _period_starts(distinct[heights > 1], months)
    signal = _label(passed[0], months) if len(passed) else ""
    return Cusum(measure, group, len(days), float(heights.max()), signal, distinct, heights)


def _months_a_period(days: Days) -> int:
    for months in (1, 3):
        periods = len(np.unique(_period_starts(days, months)))
        if periods <= max(min(_MOST_PERIODS, len(days) / _CASES_A_PERIOD), 12 // months):
            return months
    return 12


def _period_starts(days: Days, months: int) -> Days:
    return (days.astype("datetime64[M]").astype(int) // months * months).astype("datetime64[M]")


def _label(start: np.datetime64, months: int) -> str:
    year, month = divmod(int(start.astype(int)), 12)
    return {1: str(start), 3: f"{1970 + year} Q{month // 3 + 1}", 12: str(1970 + year)}[months]


def _period(
    start: np.datetime64, months: int, loss: Floats, adjusted: Floats, transfused: Floats | None
) -> Period:
    events = None if transfused is None else int(transfused.sum())
    return Period(
        label=_label(start, months),
        n=len(loss),
        mean=float(loss.mean()),
        adjusted=mean_interval(adjusted),
        transfused=events,
        transfusion=Figure() if events is None else share_interval(events, len(loss)),
        start=start.astype("datetime64[D]"),
        middle=start.astype("datetime64[D]") + 15 * months,
    )
