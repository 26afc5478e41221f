"""Estimates with their confidence intervals, as the columns of a table."""

from collections.abc import Sequence

from xlcalc.reports.document import ReportColumn
from xlcalc.stats.intervals import Figure

WITHHELD = "withheld"


def figure_columns(
    header: str, figures: Sequence[Figure], decimals: int, *, percent: bool = False, signed: bool = False
) -> tuple[ReportColumn, ReportColumn]:
    values = [figure.value for figure in figures]
    interval = ReportColumn("95% CI", figures, decimals, percent, interval_of=header)
    return ReportColumn(header, values, decimals, percent, signed), interval


def count_column(header: str, counts: Sequence[float | None]) -> ReportColumn:
    return ReportColumn(header, [WITHHELD if count is None else count for count in counts], 0)
