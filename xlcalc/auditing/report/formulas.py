"""The sheets that compare formulas."""

from collections.abc import Iterator, Sequence

import numpy as np

from xlcalc.auditing.formulas import Accuracy, Coverage, Formulas, Pair
from xlcalc.core.calculator import Calculator
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import count_column, figure_columns
from xlcalc.reports.layout.plots import MOST_POINTS
from xlcalc.reports.words import span
from xlcalc.sheets.styles import GREY, RED, TEAL

_SCALE = (
    "In grams of Hb: whole blood is multiplied by the Hb before surgery, and red cells are divided by their "
    "volume per g. Red cells given are added back."
)


def formula_sections(formulas: Formulas, calculator: Calculator, anonymised: bool) -> Iterator[Section]:
    rows, pairs = formulas.spreads, formulas.pairs
    names, means = [row.formula for row in rows], [row.mean for row in rows]
    spreads = [
        ReportColumn("Formula", names),
        *figure_columns("Mean, g", means, 1),
        ReportColumn("Median, g", [row.quartiles[1] for row in rows], 0),
        ReportColumn("Quartiles", [span(row.quartiles[0], row.quartiles[2], decimals=0) for row in rows]),
        ReportColumn("SD, g", [row.sd for row in rows], 1),
        count_column("Cases", [row.n for row in rows]),
    ]
    bars = Series("", names, [mean.value for mean in means], "bars")
    items: list[Item] = [
        ReportTable("The formulas on one scale", spreads, f"{_SCALE} {calculator.unconfirmed}"),
        Plot("Mean loss by each formula", "", "Haemoglobin lost (g)", [bars]),
    ]
    if pairs:
        columns = [
            ReportColumn("First minus second", [f"{pair.first} − {pair.second}" for pair in pairs]),
            *_agreement_columns(pairs),
            ReportColumn("Concordance", [pair.concordance.value for pair in pairs], 2),
        ]
        note = "The formulas share their inputs, so their agreeing is no evidence that they are right."
        items.append(ReportTable("Pairwise agreement", columns, note))
    yield Section("Formulas", "What each formula gives for the same cases.", items)
    if formulas.accuracy:
        yield _measured(formulas, calculator, anonymised)


def _agreement_columns(pairs: Sequence[Pair]) -> list[ReportColumn]:
    return [
        *figure_columns("Bias, g", [pair.bias for pair in pairs], 1, signed=True),
        ReportColumn("Mean absolute error, g", [pair.mean_absolute for pair in pairs], 1),
        ReportColumn("95% limits of agreement", [span(pair.lower, pair.upper, decimals=0) for pair in pairs]),
        ReportColumn("Correlation", [pair.correlation.value for pair in pairs], 2),
    ]


def _measured(formulas: Formulas, calculator: Calculator, anonymised: bool) -> Section:
    rows = formulas.accuracy
    columns = [
        ReportColumn("Formula", [row.formula for row in rows]),
        *_agreement_columns([row.error for row in rows]),
        *figure_columns("Residual slope", [row.residuals.slope for row in rows], 2, signed=True),
        count_column("Cases", [row.n for row in rows]),
    ]
    note = (
        "Bias is the formula minus the measured loss. The residual is measured minus predicted; a slope "
        "below 0 means that the formula reads small losses too low and large ones too high. Guessing the "
        f"median loss for everyone has a mean absolute error of {formulas.median_error:.1f} g. "
        f"{calculator.unconfirmed}"
    )
    items: list[Item] = [ReportTable("Each formula against the measured loss", columns, note)]
    if formulas.coverage and calculator.interval:
        items.append(_coverage(formulas.coverage, calculator.interval.label))
    if anonymised:
        items.append("Each point below is the mean of 10 cases or more.")
    elif (rows[0].n or 0) > MOST_POINTS["points"]:
        items.append(
            "The plots show an even sample of the cases, and the extremes. The lines use every case."
        )
    reach = max(np.abs(row.points[1]).max() for row in rows)
    items += [_residual_plot(row, reach) for row in rows]
    return Section("Measured loss", "How close each formula comes to the loss that was measured.", items)


def _coverage(rows: Sequence[Coverage], interval: str) -> ReportTable:
    columns = [
        ReportColumn("Cases", [row.part for row in rows]),
        *figure_columns("Covered", [row.share for row in rows], 0, percent=True),
        ReportColumn("Bias, g", [row.bias for row in rows], 1, signed=True),
        count_column("Number", [row.n for row in rows]),
    ]
    note = (
        "By thirds of the estimate, a sound interval covers 90% in each. By the size of the measured loss "
        "every formula does worse at the ends, but that shows how it fares on the largest bleeds."
    )
    return ReportTable(f"Measured losses inside the {interval}", columns, note)


def _residual_plot(row: Accuracy, reach: float) -> Plot:
    ends = np.array([row.points[0].min(), row.points[0].max()])
    series = [Series("", *row.points, "points", TEAL), Series("", ends, [0, 0], "line", GREY)]
    if row.residuals.slope.known:
        series.append(Series("", ends, row.residuals.at(ends), "line", RED))
    # One scale for all, in round figures, so that the plots can be compared.
    step = 10 ** np.floor(np.log10(max(reach, 1)))
    limit = float(step * np.ceil(max(reach, 1) / step))
    title = (
        f"{row.formula}: slope {row.residuals.slope.value:+z.2f}"
        if row.residuals.slope.known
        else row.formula
    )
    return Plot(title, "Predicted loss (g)", "Measured minus predicted (g)", series, y_range=(-limit, limit))
