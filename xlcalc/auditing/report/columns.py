"""Counts and intervals as the columns of a table."""

from collections.abc import Sequence

from xlcalc.auditing.measures import MeasureScale
from xlcalc.auditing.summaries import Tally
from xlcalc.reports.document import ReportColumn
from xlcalc.reports.figures import count_column, figure_columns


def tally_columns(scale: MeasureScale, tallies: Sequence[Tally]) -> list[ReportColumn]:
    top, bottom, value = {
        "share": ("Number", scale.counts.capitalize(), "Share"),
        "per 100": ("Units", "Operations", "Per 100"),
        "ratio": ("Crossmatched", "Transfused", "Ratio"),
        "mean": ("", "Operations", f"Mean{f', {scale.unit}' * bool(scale.unit)}"),
    }[scale.kind]
    return [
        *([count_column(top, [tally.numerator for tally in tallies])] if top else []),
        count_column(bottom, [tally.denominator for tally in tallies]),
        count_column("Data missing", [tally.missing for tally in tallies]),
        *figure_columns(
            value, [tally.figure for tally in tallies], scale.decimals, percent=scale.kind == "share"
        ),
    ]
