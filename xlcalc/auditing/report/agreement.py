"""The report on two columns' agreement."""

import numpy as np

from xlcalc.auditing.two_columns import TwoColumns
from xlcalc.reports.agreement_plot import bland_altman_plot
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import figure_columns
from xlcalc.reports.views import Viewable
from xlcalc.reports.words import span
from xlcalc.sheets.styles import GREY, TEAL

_SIZES = 5


class AgreementResult(TwoColumns, Viewable):
    """What `xlcalc.agree` returns."""

    __repr__ = Viewable.__repr__

    @property
    def sections(self) -> list[Section]:
        return _sections(self)


def _sections(result: TwoColumns) -> list[Section]:
    subtitle = f"{result.title}."
    x, y = f"Mean of {result.a} and {result.b}", f"{result.a} minus {result.b}"
    if result.log:
        x, y = f"Geometric m{x[1:]}", f"{result.a} over {result.b}"
    plot = bland_altman_plot(result, "Bland-Altman plot", x, y, wide=True)
    sections = [
        Section("Agreement", subtitle, [*result.findings, _limits(result, y), plot, _scatter(result)])
    ]
    if result.trend.slope.known:
        plot = bland_altman_plot(result, "Regression-based limits", x, y, regression=True, wide=True)
        sections.append(Section("By size", subtitle, [plot, *_by_size(result, x)]))
    return sections


def _limits(result: TwoColumns, title: str) -> ReportTable:
    approximate = (result.lower_ci_1986, result.upper_ci_1986)
    spans = [span(*result.shown(interval), decimals=result.decimals) for interval in approximate]
    columns = [
        ReportColumn("Figure", ["Bias", "Lower limit of agreement", "Upper limit of agreement"]),
        *figure_columns("Value", list(result.estimates.values()), result.decimals),
        ReportColumn("95% CI, Bland and Altman's approximation", ["", *spans]),
    ]
    note = (
        f"The limits lie {result.sds:g} SD from the bias. They assume roughly normal differences and one "
        "pair for each subject. Whether they are narrow enough is a clinical judgement."
    )
    return ReportTable(title, columns, note)


def _scatter(result: TwoColumns) -> Plot:
    a, b = (result.shown(result.means + side * result.differences / 2) for side in (1, -1))
    ends = [min(a.min(), b.min()), max(a.max(), b.max())]
    series = [Series("Pairs", b, a, "points", TEAL), Series("Equality", ends, ends, "line", GREY)]
    title = f"Correlation {result.correlation.value:.3f}" if result.correlation.known else "The two columns"
    return Plot(title, result.b, result.a, series, wide=True)


def _by_size(result: TwoColumns, size: str) -> list[Item]:
    sizes = np.linspace(result.means.min(), result.means.max(), _SIZES)
    values = (sizes, result.trend.at(sizes), *result.regression_limits(sizes))
    columns = [
        ReportColumn(header, result.shown(column), result.decimals)
        for header, column in zip((size, "Bias", "Lower limit", "Upper limit"), values, strict=True)
    ]
    trend, spread = result.trend, result.spread
    note = (
        f"Difference = {trend.intercept:.4g} {trend.slope.value:+.4g} × mean, with a residual SD of "
        f"{trend.residual_sd:.4g}."
    )
    if spread.slope.excludes_zero:
        note += (
            f" The limits follow the absolute residual = {spread.intercept:.4g} {spread.slope.value:+.4g} × "
            "mean."
        )
    return [
        ReportTable("Limits at five sizes", columns, f"On natural logarithms. {note}" if result.log else note)
    ]
