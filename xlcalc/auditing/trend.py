"""Loss and transfusion over time, at the same case mix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from xlcalc.auditing.cohort import AuditedLosses
from xlcalc.auditing.design import Count
from xlcalc.auditing.period import Days, months_a_step, step_label, step_middle, step_starts
from xlcalc.auditing.summaries import INCOMPLETE, Summary
from xlcalc.core.cells import Floats
from xlcalc.stats import cusum
from xlcalc.stats.amounts import mean_amount
from xlcalc.stats.benchmark import FEWEST_CASES, benchmark, split
from xlcalc.stats.case_mix import CaseMix, Term, coded
from xlcalc.stats.intervals import Figure, fit_line
from xlcalc.stats.per_case import PER_CASE

FALSE_ALARMS = 0.01  # for the whole cohort
GROUP_FALSE_ALARMS = 1 / 5000  # a signal names someone, so it must add little to the funnels' false flags
LOSS, TRANSFUSION = "loss", "transfusion"
_YEAR_DAYS = 365.25
_SHORTEST_DAYS = 30


@dataclass(frozen=True)
class TrendStep:
    label: str
    n: Count
    mean: float
    adjusted: Figure  # the mean at the cohort's case mix
    start: np.datetime64
    middle: np.datetime64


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
    course: str  # "rose" or "fell", where that is clear
    periods: tuple[TrendStep, ...]
    cusums: tuple[Cusum, ...]


def follow(cohort: AuditedLosses, summary: Summary, with_all_units: Floats | None) -> Trend | None:
    """Where the timing of red cells is unknown, a signal must hold with none and with all of them counted."""
    if cohort.dates is None:
        return None
    none = _follow(cohort, cohort.dates, summary)
    if with_all_units is None or summary.all_units is None:
        return none
    every = _follow(replace(cohort, loss=with_all_units), cohort.dates, summary.all_units)
    others = {one.group: one for one in every.cusums}
    lower = (min(one, others.get(one.group, one), key=lambda own: own.peak) for one in none.cusums)
    return replace(none, course=none.course if none.course == every.course else "", cusums=tuple(lower))


def _follow(cohort: AuditedLosses, dates: Days, summary: Summary) -> Trend:
    dated = ~np.isnat(dates)
    days, undated = dates[dated], int((~dated).sum())
    if len(days) < FEWEST_CASES:
        return Trend(undated, Figure(), "", (), ())
    mix = CaseMix([term.among(dated) for term in cohort.terms], len(days))
    loss = cohort.loss[dated]
    left, months = loss - mix.fitted(loss), months_a_step(days)
    starts, codes = np.unique(step_starts(days, months), return_inverse=True)
    periods = tuple(
        TrendStep(
            step_label(start, months),
            len(cases),
            float(loss[cases].mean()),
            mean_amount(loss.mean() + left[cases]),
            start.astype("datetime64[D]"),
            step_middle(start, months),
        )
        for start, cases in zip(starts, split(np.arange(len(days)), codes), strict=True)
    )
    residuals = benchmark(cohort.loss, [""] * len(cohort.loss), cohort.terms).residuals[dated]
    overall = _cusum(LOSS, "", cusum.amount_scores(residuals, residuals), days, FALSE_ALARMS, months)
    slope = _per_year(days, left, mix)
    course = ("rose" if slope.value > 0 else "fell") if slope.excludes_zero else ""
    return Trend(undated, slope, course, periods, (overall, *_group_cusums(cohort, dates, summary, months)))


def transfusion_cusum(events: Floats, days: Days, terms: Sequence[Term]) -> tuple[Cusum, ...]:
    if len(events) < FEWEST_CASES or not 0 < events.sum() < len(events):
        return ()
    scores = cusum.event_scores(events, CaseMix(terms, len(events)).risks(events))
    return (_cusum(TRANSFUSION, "", scores, days, FALSE_ALARMS, months_a_step(days)),)


def _per_year(days: Days, left: Floats, mix: CaseMix) -> Figure:
    years = (days - days.min()).astype(float) / _YEAR_DAYS
    own = years - mix.fitted(years)
    if years.max() * _YEAR_DAYS < _SHORTEST_DAYS or own.var() < 0.05 * years.var():
        return Figure()
    return fit_line(own, left).slope


def _group_cusums(cohort: AuditedLosses, dates: Days, summary: Summary, months: int) -> Iterator[Cusum]:
    """Outliers are ranked against the others, or one with low losses would push the rest up."""
    groups = [group for group in summary.compared if group.n]
    if cohort.groups is None or summary.benchmark is None or len(set(cohort.groups) - {""}) <= 2:
        return
    names, codes = coded(cohort.groups)
    residuals = summary.benchmark.residuals
    usual = np.array(
        [not (g.difference.value < g.limits[0] or g.difference.value > g.limits[1]) for g in groups]
    )
    scores = cusum.amount_scores(residuals, residuals[usual[codes]] if usual.any() else residuals)
    for name, group, cases in zip(names, groups, split(np.arange(len(codes)), codes), strict=True):
        cases = cases[~np.isnat(dates[cases])]
        if name and group.difference.known and group.note != INCOMPLETE and len(cases) >= FEWEST_CASES:
            yield _cusum(LOSS, name, scores.among(cases), dates[cases], GROUP_FALSE_ALARMS, months)


def _cusum(
    measure: str, group: str, scores: cusum.Scores, days: Days, false_alarms: float, months: int
) -> Cusum:
    distinct, heights = cusum.daily_cusum(scores.values, days)
    heights /= scores.limit(false_alarms)
    passed = step_starts(distinct[heights > 1], months)
    signal = step_label(passed[0], months) if len(passed) else ""
    return Cusum(measure, group, len(days), float(heights.max()), signal, distinct, heights)
