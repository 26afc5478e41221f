"""The sheets with every indicator: its figures, and its course over time."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.distributions import PERCENTILES
from xlcalc.auditing.measures import BY_KEY
from xlcalc.auditing.report.funnels import axis_of
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.text.phrases import name_of, plain_value
from xlcalc.reports.document import Item, Passage, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import count_column, figure_columns
from xlcalc.sheets.styles import AMBER, GREEN, GREY, NAVY, RED

COURSE_COLOURS = {"worse": RED, "better": GREEN}
_FEWEST_POINTS = 3


def verdict(summary: Summary) -> str:
    """On the change from the previous period."""
    if not summary.course:
        return "no clear change" if summary.change.known else ""
    return (
        "worse" if summary.is_worse(summary.course) else "better" if summary.scale.better else summary.course
    )


def mark_of(audit: Audit, summary: Summary) -> tuple[float, str] | None:
    """The site's target or else the figure from elsewhere, with what to call it."""
    if target := audit.target(summary):
        return target, "Your target"
    declared = BY_KEY.get(summary.scale.key) if summary.scale.key in audit.summaries else None
    return (
        (declared.comparator.value, declared.comparator.label) if declared and declared.comparator else None
    )


def indicators_section(audit: Audit) -> Section:
    shares = [one for one in audit.summaries.values() if one.scale.kind == "share"]
    rates = [one for one in audit.summaries.values() if one.scale.kind != "share"]
    items: list[Item] = [
        _table(audit, title, own) for title, own in (("Indicators", shares), ("Units", rates)) if own
    ]
    items += [*_distributions(audit), *_by_anaemia(audit)]
    if audit.not_computed:
        lines = [
            f"{audit.settings.worded(BY_KEY[key].label) if key in BY_KEY else 'Blood loss'} needs {needs}"
            + ", and at least one such case" * (key in BY_KEY and BY_KEY[key].per.value != "operations")
            + "."
            for key, needs in audit.not_computed.items()
        ]
        items.append(Passage("Could not be computed", lines))
    return Section(
        "Indicators", "The Methods sheet defines each one. Missing data is never a no.", items, landscape=True
    )


def _table(audit: Audit, title: str, summaries: Sequence[Summary]) -> ReportTable:
    percent, tallies = summaries[0].scale.kind == "share", [one.overall for one in summaries]
    decimals = 1 if percent else 2
    columns = [
        ReportColumn("Indicator", [one.scale.label for one in summaries]),
        count_column("Number", [tally.numerator for tally in tallies]),
        count_column("Out of", [tally.denominator for tally in tallies]),
        count_column("Data missing", [tally.missing for tally in tallies]),
        *figure_columns("Value", [tally.figure for tally in tallies], decimals, percent=percent),
    ]
    if any(one.previous for one in summaries):
        before = [one.previous.figure.value if one.previous else None for one in summaries]
        columns += [
            ReportColumn("Previous period", before, decimals, percent),
            ReportColumn("Change", [verdict(one) for one in summaries], colours=COURSE_COLOURS),
        ]
    marks = [(one.scale, mark_of(audit, one)) for one in summaries]
    columns += [
        ReportColumn("Better if", [one.scale.better for one in summaries]),
        ReportColumn(
            "Target or comparator",
            [f"{plain_value(scale, mark[0])}: {mark[1]}" if mark else "" for scale, mark in marks],
        ),
    ]
    return ReportTable(title, columns)


def _distributions(audit: Audit) -> Iterator[ReportTable]:
    if rows := audit.distributions:
        columns = [
            ReportColumn("Measure", [f"{row.label}, {row.unit}" for row in rows]),
            count_column("Number", [row.n for row in rows]),
            count_column("Data missing", [row.missing for row in rows]),
            *(
                ReportColumn(
                    "Median" if p == 50 else f"{p}th centile", [row.percentiles[place] for row in rows], 0
                )
                for place, p in enumerate(PERCENTILES)
            ),
        ]
        if audit.previous_period:
            columns.append(ReportColumn("Previous median", [row.previous_median for row in rows], 0))
        yield ReportTable("Hb along the pathway, and length of stay", columns)


def _by_anaemia(audit: Audit) -> Iterator[ReportTable]:
    if rows := audit.by_anaemia:
        columns = [
            ReportColumn("Before surgery", [row.patients for row in rows]),
            count_column("Operations", [row.n for row in rows]),
        ]
        if "transfused" in audit.summaries:
            columns.append(count_column("Transfused", [row.transfused for row in rows]))
        if any(row.stay.known for row in rows):
            columns.append(ReportColumn("Median stay, days", [row.stay.value for row in rows], 1))
        if "transfused" in audit.summaries:
            columns += figure_columns("Share transfused", [row.transfusion for row in rows], 1, percent=True)
        note = (
            "These are associations. Anaemic patients differ in other ways, so this does not show what "
            "treatment would change."
        )
        yield ReportTable("Transfusion and stay, by anaemia", columns, note)


def run_chart(audit: Audit, summary: Summary, wide: bool = False) -> list[Plot]:
    """None with too few points."""
    points = [point for point in summary.run if point.tally.figure.known]
    if len(points) < _FEWEST_POINTS:
        return []
    days, values = (
        np.array([point.middle for point in points]),
        [point.tally.figure.value for point in points],
    )
    ends, median = days[[0, -1]], float(np.median(values))
    series = [
        Series("", days, values, "line", NAVY),
        Series("", days, values, "points", NAVY),
        Series("Usual level" if wide else "Median", ends, [median] * 2, "dotted", GREY),
    ]
    if mark := mark_of(audit, summary):
        series.append(
            Series("Target" if audit.target(summary) else "Comparator", ends, [mark[0]] * 2, "dashed", AMBER)
        )
    axis, number_format = axis_of(summary.scale)
    return [
        Plot(name_of(audit, summary), "", axis, series, wide=wide, y_format=number_format, from_zero=True)
    ]


def run_section(audit: Audit) -> Iterator[Section]:
    if plots := [plot for summary in audit.measures for plot in run_chart(audit, summary)]:
        subtitle = (
            "The dotted line is the median. Six points in a row on one side of it suggest a real shift."
        )
        yield Section("Run charts", subtitle, plots)
