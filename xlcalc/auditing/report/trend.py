"""The sheet that follows results over time."""

from collections.abc import Sequence

import numpy as np

from xlcalc.auditing.audit import Audit, Loss
from xlcalc.auditing.period import Days
from xlcalc.auditing.trend import FALSE_ALARMS, GROUP_FALSE_ALARMS, LOSS, Cusum, Trend
from xlcalc.core.cells import Floats
from xlcalc.core.plurals import counted
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import count_column, figure_columns
from xlcalc.sheets.styles import AMBER, GREEN, GREY, INK, NAVY, RED, TEAL
from xlcalc.stats.cusum import ODDS_RATIO, SHIFT_SDS

_COLOURS = (NAVY, TEAL, AMBER, GREEN, GREY, INK)
_MOST_LISTED, _MOST_POINTS = 15, 60
_READING = (
    "A CUSUM climbs while results are worse than the case mix explains, and signals when it passes 1. It "
    f"is tuned to a rise in loss of {SHIFT_SDS:g} SD, or {ODDS_RATIO:g} times the odds of transfusion. By "
    f"chance, the one for all cases signals in under {FALSE_ALARMS:.0%} of audits, and a group's in under "
    f"1 of {1 / GROUP_FALSE_ALARMS:,.0f}."
)


def trend_section(audit: Audit, loss: Loss, trend: Trend) -> Section:
    items: list[Item] = []
    if shown := [period for period in trend.periods if period.adjusted.known]:
        days = np.array([period.middle for period in shown])
        mean, low, high = np.array([(p.adjusted.value, p.adjusted.low, p.adjusted.high) for p in shown]).T
        series = [
            Series("Adjusted mean", days, mean, "points", NAVY),
            Series("", days, mean, "line", NAVY),
            Series("95% CI", days, low, "dotted"),
            Series("", days, high, "dotted"),
        ]
        axis = f"{loss.outcome.label} ({loss.outcome.unit})"
        items.append(Plot("Mean loss at the same case mix", "Date", axis, series, wide=True))
    of_groups = [cusum for cusum in trend.cusums if cusum.group]
    of_groups.sort(key=lambda cusum: -cusum.peak)
    highest = of_groups[: len(_COLOURS)]
    title = f"CUSUM of loss by {audit.by}" + (
        f": the {len(highest)} highest" if len(of_groups) > len(highest) else ""
    )
    items += _cusum_plot(
        "Risk-adjusted CUSUM, all cases", [cusum for cusum in trend.cusums if not cusum.group]
    )
    items += [*_cusum_plot(title, highest), _READING, _periods(loss, trend)]
    if of_groups := [c for place, c in enumerate(of_groups) if c.signal or place < _MOST_LISTED]:
        columns = [
            ReportColumn(str(audit.by), [cusum.group for cusum in of_groups]),
            ReportColumn("Highest point", [cusum.peak for cusum in of_groups], 2),
            ReportColumn("First signal", [cusum.signal or "none" for cusum in of_groups]),
        ]
        widened = loss.summary.benchmark and loss.summary.benchmark.between_sd
        note = "Groups vary more than chance explains, so more of them signal. Go by the funnel plot."
        items.append(
            ReportTable(f"The highest CUSUMs of loss by {audit.by}", columns, note if widened else "")
        )
    return Section("Trend", "Results over time, at the same case mix.", items)


def _cusum_plot(title: str, cusums: Sequence[Cusum]) -> list[Plot]:
    series = [
        Series(
            cusum.group or ("Loss" if cusum.measure == LOSS else "Transfusion"),
            *_peaks(cusum),
            "line",
            colour,
        )
        for cusum, colour in zip(cusums, _COLOURS, strict=False)
        if len(cusum.days)
    ]
    if not series:
        return []
    days = np.concatenate([one.x for one in series])
    limit = Series("Signal", np.array([days.min(), days.max()]), [1, 1], "dashed", RED)
    return [Plot(title, "Date", "Share of the signal limit", [*series, limit], wide=True)]


def _peaks(cusum: Cusum) -> tuple[Days, Floats]:
    """The highest day of each short stretch, so that thinning hides no signal."""
    stretches = np.array_split(np.arange(len(cusum.days)), min(len(cusum.days), _MOST_POINTS))
    kept = [days[cusum.heights[days].argmax()] for days in stretches]
    return cusum.days[kept], cusum.heights[kept]


def _periods(loss: Loss, trend: Trend) -> ReportTable:
    periods, unit, decimals = trend.periods, loss.outcome.unit, loss.outcome.decimals
    columns = [
        ReportColumn("Period", [period.label for period in periods]),
        count_column("Cases", [period.n for period in periods]),
        ReportColumn(f"Mean, {unit}", [period.mean for period in periods], decimals),
        *figure_columns(f"Adjusted mean, {unit}", [period.adjusted for period in periods], decimals),
    ]
    undated = "some cases" if trend.undated is None else counted(trend.undated, "case")
    return ReportTable(
        "By period",
        columns,
        "" if trend.undated == 0 else f"Left out for lack of a plausible date: {undated}.",
    )
