"""The sheets on blood loss, without single cases or small counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlcalc.auditing.anonymising.counts import FEWEST_FOR_TAILS, concealed, rounded, safe, safe_median
from xlcalc.auditing.anonymising.summaries import redacted_outcome
from xlcalc.auditing.audit import Loss
from xlcalc.auditing.design import Count
from xlcalc.auditing.formulas import Accuracy, Coverage, Formulas
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.trend import LOSS, Cusum, Trend, TrendStep
from xlcalc.auditing.usual_loss import UsualLoss
from xlcalc.core.cells import Floats
from xlcalc.stats.intervals import Figure

_CASES_A_POINT, _MOST_POINTS = 10, 20


def redacted_loss(loss: Loss, analysed: int, units: Summary | None) -> Loss:
    decimals = max(loss.outcome.decimals - 1, 0)
    return replace(
        loss,
        summary=redacted_outcome(loss.summary, units),
        beside=redacted_outcome(loss.beside, units),
        median=safe_median(loss.median, analysed, decimals),
        shares={},
        formulas=_formulas(loss.formulas, analysed),
        trend=loss.trend and _trend(loss.trend),
        procedures=_procedures(loss.procedures, decimals),
    )


def _formulas(formulas: Formulas, analysed: int) -> Formulas:
    sizes = [analysed, *(row.n for row in formulas.spreads), *(row.n for row in formulas.accuracy)]

    def shown(n: Count) -> Count:
        return n if n == analysed else safe(n, *sizes)

    spreads = (replace(row, n=shown(row.n), quartiles=rounded(row.quartiles, 0)) for row in formulas.spreads)
    accuracy = tuple(replace(row, n=shown(row.n), points=_binned(row)) for row in formulas.accuracy)
    coverage = _coverage(formulas.coverage, counted=bool(accuracy) and accuracy[0].n is not None)
    return rounded(Formulas(tuple(spreads), formulas.pairs, accuracy, coverage, formulas.median_error), 2)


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
    # Cases without a date are one more part.
    hidden = concealed([step.n or 0 for step in trend.periods] + ([trend.undated] if trend.undated else []))
    periods = tuple(
        replace(step, n=None, mean=np.nan, adjusted=Figure()) if hide else step
        for step, hide in zip(trend.periods, hidden, strict=False)
    )
    cusums = [replace(one, n=None, peak=round(one.peak, 2)) for one in trend.cusums if one.measure == LOSS]
    cusums = [_by_period(one, periods) for one in cusums]
    return replace(trend, undated=None if trend.undated else 0, periods=periods, cusums=tuple(cusums))


def _by_period(cusum: Cusum, periods: Sequence[TrendStep]) -> Cusum:
    """Each period's highest point. Day by day, a step is one operation; a group's period may be too."""
    if cusum.group:
        return replace(cusum, days=cusum.days[:0], heights=np.empty(0))
    middles = np.array([period.middle for period in periods])
    places = np.searchsorted([period.start for period in periods], cusum.days, "right") - 1
    peaks = np.zeros(len(middles))
    np.maximum.at(peaks, places, cusum.heights)
    shown = np.array([period.n is not None for period in periods])
    return replace(cusum, days=middles[shown], heights=peaks[shown].round(2))


def _procedures(procedures: Sequence[UsualLoss], decimals: int) -> tuple[UsualLoss, ...]:
    """A rare procedure's name can identify its patient, so its whole row goes."""
    hidden = concealed([procedure.n or 0 for procedure in procedures])
    kept = (procedure for procedure, hide in zip(procedures, hidden, strict=True) if not hide)
    return tuple(
        rounded(
            one if (one.n or 0) >= FEWEST_FOR_TAILS else replace(one, p90=np.nan, beside_p90=np.nan),
            decimals,
        )
        for one in kept
    )
