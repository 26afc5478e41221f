"""Tables and charts for a model that estimates a number. Give them out-of-sample predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import explained_variance_score, r2_score

from xlcalc.core.cells import Floats
from xlcalc.fitting.sections.common import CASE_COLOUR, CONFIDENCE_NOTE, score_table
from xlcalc.reports.document import Plot, ReportTable, Series
from xlcalc.sheets.styles import NAVY, RED
from xlcalc.stats import scores
from xlcalc.stats.intervals import Z_95, Figure


def errors(y: Floats, predicted: Floats) -> dict[str, float]:
    return {name: found.value for name, found in error_scores(y, predicted).items()}


def error_scores(y: Floats, predicted: Floats, patients: NDArray[Any] | None = None) -> dict[str, Figure]:
    misses, spread = predicted - y, np.square(y - y.mean())

    def explained(score: float, left: Floats) -> Figure:
        """One less a ratio of two means, by the delta method."""
        margin = Z_95 * scores.standard_error(left - (1 - score) * spread, patients) / spread.mean()
        return Figure(score, score - margin, min(score + margin, 1))

    return {
        "mean_absolute_error": scores.mean_with_interval(np.abs(misses), patients),
        "mean_squared_error": scores.mean_with_interval(misses**2, patients),
        "explained_variance": explained(
            explained_variance_score(y, predicted), (misses - misses.mean()) ** 2
        ),
        "r_squared": explained(r2_score(y, predicted), misses**2),
        "bias": scores.mean_with_interval(misses, patients),
    }


def error_table(
    predictions: Mapping[str, Floats], y: Floats, patients: NDArray[Any] | None, unit: str, title: str
) -> ReportTable:
    squared = f"({unit})²" if "/" in unit else f"{unit}²"
    decimals = {
        f"Mean absolute error, {unit}": 1, f"MSE, {squared}": 0,
        "Explained variance": 2, "R²": 2, f"Bias, {unit}": 1,
    }  # fmt: skip
    rows = {
        name: dict(zip(decimals, error_scores(y, predicted, patients).values(), strict=True))
        for name, predicted in predictions.items()
    }
    return score_table(title, rows, decimals, note=f"Bias is predicted minus measured. {CONFIDENCE_NOTE}")


def thirds(predicted: Floats) -> dict[str, NDArray[np.bool_]]:
    """By the estimate: the true outcome is unknown beforehand, and no interval can hold within its thirds."""
    third = np.digitize(predicted, np.quantile(predicted, [1 / 3, 2 / 3]))
    return {
        f"{word} third of estimates": third == n for n, word in enumerate(("Lowest", "Middle", "Highest"))
    }


def coverage_table(
    y: Floats,
    predicted: Floats,
    low: Floats,
    high: Floats,
    patients: NDArray[Any],
    unit: str,
    groups: Mapping[str, NDArray[np.bool_]],
    title: str,
) -> ReportTable:
    """For all cases, each third of the estimates, and each of `groups`."""
    subgroups = {"All cases": np.ones(len(y), bool), **thirds(predicted), **groups}
    inside = (low <= y) & (y <= high)
    rows: dict[str, dict[str, Figure | float]] = {
        name: {
            "Patients": len(np.unique(patients[among])),
            f"Mean absolute error, {unit}": scores.mean_with_interval(
                np.abs(predicted - y)[among], patients[among]
            ),
            f"Bias, {unit}": scores.mean_with_interval((predicted - y)[among], patients[among]),
            "Coverage": scores.share_with_interval(inside[among], patients[among]),
            f"Width, {unit}": float((high - low)[among].mean()),
            "Interval score": scores.interval_score(y[among], low[among], high[among]),
        }
        for name, among in subgroups.items()
        if among.any()
    }
    note = (
        "In brackets, 95% confidence intervals. Coverage should be near 90% in every row. "
        "The interval score is the width plus 20 times the distance of each miss: lower is better."
    )
    decimals = dict.fromkeys(rows["All cases"], 1) | {"Patients": 0}
    return score_table(title, rows, decimals, ["Coverage"], note, "Cases")


def observed_plot(y: Floats, predicted: Floats, unit: str, title: str) -> Plot:
    ends = [predicted.min(), predicted.max()]
    series = [Series("Cases", predicted, y, "points", CASE_COLOUR), Series("Equality", ends, ends, "dashed")]
    return Plot(title, f"Predicted ({unit})", f"Measured ({unit})", series)


def residual_plot(y: Floats, predicted: Floats, unit: str, title: str) -> Plot:
    zero = Series("", [predicted.min(), predicted.max()], [0, 0], "dashed")
    series = [Series("Cases", predicted, y - predicted, "points", CASE_COLOUR), zero]
    return Plot(title, f"Predicted ({unit})", f"Measured − predicted ({unit})", series)


def limits_plot(y: Floats, predicted: Floats, low: Floats, high: Floats, unit: str, title: str) -> Plot:
    """The cases, and the mean limits in each tenth of the estimates."""
    order = np.argsort(predicted, kind="stable")
    tenths = np.array_split(order, min(10, len(order)))
    x, lower, upper = ([values[rows].mean() for rows in tenths] for values in (predicted, low, high))
    series = [
        Series("Cases", predicted, y, "points", CASE_COLOUR),
        Series("Lower limit", x, lower, colour=RED),
        Series("Upper limit", x, upper, colour=NAVY),
    ]
    return Plot(title, f"Predicted ({unit})", f"Measured ({unit})", series)
