"""Estimates with their confidence intervals, as the columns of a table."""

from collections.abc import Sequence

from xlcalc.reports.document import Column
from xlcalc.reports.words import PERCENT, span
from xlcalc.stats.intervals import Figure

WITHHELD = "withheld"


def figure_columns(
    header: str, figures: Sequence[Figure], decimals: int, *, percent: bool = False, signed: bool = False
) -> tuple[Column, Column]:
    intervals = [
        span(figure.low, figure.high, unit=PERCENT if percent else "", decimals=decimals)
        for figure in figures
    ]
    values = [figure.value for figure in figures]
    return Column(header, values, decimals, percent, signed), Column("95% CI", intervals)


def count_column(header: str, counts: Sequence[int | None]) -> Column:
    return Column(header, [WITHHELD if count is None else count for count in counts], 0)
