"""An audit that can leave the hospital: no name, no single case, no count under 5, even by subtraction."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from xlcalc.auditing.audit import Audit, Comparison, Overall
from xlcalc.auditing.cohort import SMALLEST_COUNT, Cohort, Count, Flow
from xlcalc.auditing.formulas import Accuracy, Coverage, Formulas
from xlcalc.auditing.trend import LOSS, Cusum, Period, Trend
from xlcalc.auditing.usual_loss import Procedure
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.stats.benchmark import NOT_RECORDED, Benchmark, Group
from xlcalc.stats.funnel import Dispersion
from xlcalc.stats.intervals import Figure

Result = TypeVar("Result")

WITHHELD = "Withheld to protect small counts."
# In place of the warnings themselves, which hold counts.
_DOUBTED = (
    "These losses may be WRONG: the file as a whole looks mistaken, as when the samples before and after "
    "surgery are swapped. An audit without --anonymise says why."
)
_FEWEST_FOR_TAILS = 20  # among fewer, an outer percentile is one patient's value
_CASES_A_POINT, _MOST_POINTS = 10, 20


def with_codes(cohort: Cohort, by: str | None) -> tuple[Cohort, dict[str, str]]:
    """The cohort with a code for each group, and the name behind each code. Names go no further than this."""
    if cohort.groups is None:
        return cohort, {}
    names = list({*cohort.groups.tolist(), *cohort.small_groups} - {""})
    # Not seeded: an order that can be repeated could be undone from a list of staff.
    random.SystemRandom().shuffle(names)
    code_of = {name: f"Group {place}" for place, name in enumerate(names, start=1)}
    groups = np.array([code_of.get(name, "") for name in cohort.groups.tolist()], object)
    small = sorted(
        (code_of.get(name, NOT_RECORDED) for name in cohort.small_groups), key=lambda c: (len(c), c)
    )
    procedures = groups if cohort.procedure == by else cohort.procedures
    coded = replace(cohort, groups=groups, small_groups=tuple(small), procedures=procedures)
    return coded, {code: name for name, code in code_of.items()}


def concealed(*counts: Sequence[int]) -> list[bool]:
    """Which parts of a whole to withhold. Each argument has one count a part, such as yes and no.

    Those with a small count go, then the smallest others, until the total gives none of them away.
    """
    table = np.array(counts).T
    hidden = np.array((table < SMALLEST_COUNT).any(axis=1))
    for part in np.argsort(table.min(axis=1), kind="stable"):
        if hidden.any() and (hidden.sum() < 2 or (table[hidden].sum(axis=0) < SMALLEST_COUNT).any()):
            hidden[part] = True
    return hidden.tolist()


def redacted(audit: Audit) -> Audit:
    analysed, decimals = audit.flow.analysed, max(audit.outcome.decimals - 1, 0)
    comparison, two = audit.comparison and _comparison(audit.comparison, decimals), audit.two_groups
    if two and comparison and comparison.transfusion:
        shown = all(group.mean.known for group in comparison.transfusion.groups)
        two = two if shown else replace(two, transfusion=Figure())
    return replace(
        audit,
        model=audit.model if audit.model == Calculator.model else "a locally fitted model",
        flow=_flow(audit.flow, audit.overall.transfused or 0),
        overall=_overall(audit.overall, analysed, decimals),
        formulas=_formulas(audit.formulas, analysed),
        comparison=comparison,
        two_groups=two,
        trend=audit.trend and _trend(audit.trend),
        procedures=_procedures(audit.procedures, decimals),
        warnings=(_DOUBTED,) if audit.warnings else (),
    )


def _safe(count: Count, *totals: Count) -> Count:
    """The count, unless it or its distance from a total is from 1 to 4."""
    if count is None or any(0 < abs(count - (total or 0)) < SMALLEST_COUNT for total in (0, *totals)):
        return None
    return count


def _rounded(result: Result, decimals: int) -> Result:
    """Exact figures give away a median's patient, or the count behind a share or an interval."""
    value: Any = result
    if is_dataclass(value) and not isinstance(value, type):
        value = replace(
            value, **{part.name: _rounded(getattr(value, part.name), decimals) for part in fields(value)}
        )
    elif isinstance(value, tuple):
        value = tuple(_rounded(item, decimals) for item in value)
    elif isinstance(value, float | np.ndarray):
        value = np.round(value, decimals)
    return value


def _reasons(counts: Mapping[str, Count], *totals: Count) -> dict[str, Count]:
    """In the order of the alphabet, as the order of size would bound what is withheld."""
    hidden = concealed([count or 0 for count in counts.values()])
    pairs = zip(counts.items(), hidden, strict=True)
    return dict(sorted((reason, None if hide else _safe(count, *totals)) for (reason, count), hide in pairs))


def _flow(flow: Flow, transfused: int) -> Flow:
    parts = _safe(flow.refused), _safe(flow.no_outcome), None if flow.in_small_groups else 0
    return Flow(
        read=None if None in parts else flow.read,
        refused=parts[0],
        refusals=_reasons(flow.refusals, flow.refused),
        no_outcome=parts[1],
        in_small_groups=parts[2],
        analysed=flow.analysed,
        flagged=_safe(flow.flagged, flow.analysed, transfused),
        checks=_reasons(flow.checks, flow.flagged, flow.analysed, transfused),
    )


def _overall(overall: Overall, analysed: int, decimals: int) -> Overall:
    overall = replace(overall, median=_median(overall.median, analysed, decimals), shares={})
    events = overall.transfused or 0
    if min(events, analysed - events) < SMALLEST_COUNT:
        return replace(overall, transfused=None, transfusion=Figure())
    return overall


def _median(median: Figure, n: int, decimals: int) -> Figure:
    return _rounded(median if n >= _FEWEST_FOR_TAILS else Figure(median.value), decimals)


def _comparison(comparison: Comparison, decimals: int) -> Comparison:
    def losses(benchmark: Benchmark, places: int) -> Benchmark:
        groups = (replace(group, median=_median(group.median, group.n, places)) for group in benchmark.groups)
        return replace(benchmark, groups=tuple(groups), residuals=np.empty(0))

    return replace(
        comparison,
        loss=losses(comparison.loss, decimals),
        balance=losses(comparison.balance, 0),
        transfusion=comparison.transfusion and _transfusion(comparison.transfusion),
    )


def _transfusion(benchmark: Benchmark) -> Benchmark:
    cases = np.array([group.n for group in benchmark.groups])
    events = np.array([round(group.n * group.mean.value) for group in benchmark.groups])
    hidden = concealed(events.tolist(), (cases - events).tolist())
    groups = tuple(
        Group(group.group, group.n, flag=group.flag, note=WITHHELD) if hide else group
        for group, hide in zip(benchmark.groups, hidden, strict=True)
    )
    benchmark = replace(benchmark, groups=groups, residuals=np.empty(0))
    if not any(hidden):
        return benchmark
    # With the rest known, these would give the withheld rates back.
    unknown = Dispersion()
    curves = benchmark.curves[:, : 0 if all(hidden) else None]
    return replace(benchmark, dispersion=unknown, dispersion_unflagged=unknown, curves=curves)


def _formulas(formulas: Formulas, analysed: int) -> Formulas:
    sizes = [analysed, *(row.n for row in formulas.spreads), *(row.n for row in formulas.accuracy)]

    def safe(n: Count) -> Count:
        return n if n == analysed else _safe(n, *sizes)

    spreads = (replace(row, n=safe(row.n), quartiles=_rounded(row.quartiles, 0)) for row in formulas.spreads)
    accuracy = tuple(replace(row, n=safe(row.n), points=_binned(row)) for row in formulas.accuracy)
    coverage = _coverage(formulas.coverage, counted=bool(accuracy) and accuracy[0].n is not None)
    return _rounded(Formulas(tuple(spreads), formulas.pairs, accuracy, coverage), 2)


def _binned(accuracy: Accuracy) -> tuple[Floats, Floats]:
    """Means of neighbouring cases, in place of the cases."""
    predicted, residuals = accuracy.points
    bins = np.array_split(np.argsort(predicted), min(len(predicted) // _CASES_A_POINT, _MOST_POINTS))
    return np.array([predicted[cases].mean() for cases in bins]), np.array(
        [residuals[cases].mean() for cases in bins]
    )


def _coverage(rows: Sequence[Coverage], counted: bool) -> tuple[Coverage, ...]:
    kept = []
    for split in dict.fromkeys(row.split for row in rows):
        parts = [row for row in rows if row.split == split]
        cases, covered = np.array([(row.n, row.covered) for row in parts]).T
        hidden = zip(
            concealed(cases.tolist()), concealed(covered.tolist(), (cases - covered).tolist()), strict=True
        )
        for row, (hide_all, hide_share) in zip(parts, hidden, strict=True):
            row = replace(row, covered=None, share=Figure()) if hide_all or hide_share else row
            row = replace(row, n=None, covered=None) if hide_all or not counted else row
            kept.append(replace(row, bias=np.nan) if hide_all else row)
    return tuple(kept)


def _trend(trend: Trend) -> Trend:
    cases = [period.n or 0 for period in trend.periods]
    hidden = concealed(cases + ([trend.undated] if trend.undated else []))
    events = [period.transfused or 0 for period in trend.periods]
    # Cases without a date are one more part, with counts that may be small.
    unknown = [0] if trend.undated else []
    no_rate = concealed(events + unknown, [n - k for n, k in zip(cases, events, strict=True)] + unknown)
    periods = []
    for period, hide, hide_rate in zip(trend.periods, hidden, no_rate, strict=False):
        period = replace(period, transfused=None, transfusion=Figure()) if hide or hide_rate else period
        periods.append(replace(period, n=None, mean=np.nan, adjusted=Figure()) if hide else period)
    cusums = [replace(one, n=None, peak=round(one.peak, 2)) for one in trend.cusums if one.measure == LOSS]
    return Trend(
        None if trend.undated else 0,
        trend.per_year,
        tuple(periods),
        tuple(_by_period(one, periods) for one in cusums),
    )


def _by_period(cusum: Cusum, periods: Sequence[Period]) -> Cusum:
    """Each period's highest point. Day by day, a step is one operation; a group's period may be too."""
    if cusum.group:
        return replace(cusum, days=cusum.days[:0], heights=np.empty(0))
    middles = np.array([period.middle for period in periods])
    places = np.searchsorted([period.start for period in periods], cusum.days, "right") - 1
    peaks = np.zeros(len(middles))
    np.maximum.at(peaks, places, cusum.heights)
    shown = np.array([period.n is not None for period in periods])
    return replace(cusum, days=middles[shown], heights=peaks[shown].round(2))


def _procedures(procedures: Sequence[Procedure], decimals: int) -> tuple[Procedure, ...]:
    """A rare procedure's name can identify its patient, so its whole row goes."""
    hidden = concealed([procedure.n or 0 for procedure in procedures])
    kept = (procedure for procedure, hide in zip(procedures, hidden, strict=True) if not hide)
    return tuple(
        _rounded(
            one if (one.n or 0) >= _FEWEST_FOR_TAILS else replace(one, p90=np.nan, balance_p90=np.nan),
            decimals,
        )
        for one in kept
    )
