"""The minimal data set, and the published formula's own form refitted."""

from dataclasses import dataclass

import numpy as np
from statsmodels.regression.linear_model import RegressionResults

from xlcalc.fitting.data import Data
from xlcalc.fitting.families.linear import SIGNIFICANCE, places_of
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.sections.common import p_value
from xlcalc.reports.document import ReportColumn, ReportTable
from xlcalc.stats.intervals import Figure
from xlcalc.stats.least_squares import eliminate, independent_columns, least_squares
from xlcalc.tasks.hb_loss.fitting.families import KEPT
from xlcalc.tasks.hb_loss.fitting.features import MALE, NADLER_X_FALL


@dataclass(frozen=True, eq=False)
class Minimal:
    fit: RegressionResults
    labels: list[str]
    dropped: list[tuple[str, float]]  # in turn, with the p-value at that point

    def table(self) -> ReportTable:
        kept = [(label, p, "kept") for label, p in zip(self.labels, self.fit.pvalues[1:], strict=True)]
        dropped = [
            (label, p, "repeats other terms" if np.isnan(p) else "dropped") for label, p in self.dropped
        ]
        labels, p_values, fates = zip(*kept, *reversed(dropped), strict=True)
        return ReportTable(
            f"The minimal data set, by elimination at {SIGNIFICANCE:.0%}",
            [
                ReportColumn("Term", labels),
                ReportColumn("Robust p", list(map(p_value, p_values)), 3),
                ReportColumn("Fate", fates),
            ],
            "Least squares on all cases. The least significant term goes until all are significant; "
            "Nadler volume × fall in Hb always stays. In validation, each fold did this for itself.",
        )


def minimal_model(data: Data, recipe: Preparation) -> Minimal:
    prepared = recipe.fit(data)
    x, labels = prepared.unscaled(data.x), [term.label for term in prepared.terms]
    left, dropped = eliminate(x, data.y, data.patients, SIGNIFICANCE, places_of(prepared, KEPT))
    fit = least_squares(x[:, left], data.y, data.patients)
    return Minimal(fit, [labels[place] for place in left], [(labels[place], p) for place, p in dropped])


def published_form(data: Data) -> dict[str, Figure]:
    """An intercept for each sex in the cohort and one slope, by least squares, with robust 95% limits."""
    x = data.only([NADLER_X_FALL.name, MALE.name]).x
    columns = independent_columns(x)
    fit = least_squares(x[:, columns], data.y, data.patients)
    contrasts = {
        "intercept_women": ((x[:, 1] == 0).any(), [1, 0, 0]),
        "intercept_men": ((x[:, 1] == 1).any(), [1, 0, 1]),
        "slope": (0 in columns, [0, 1, 0]),
    }
    places = [0, *(column + 1 for column in columns)]
    tests = {
        name: fit.t_test(np.array(weights, float)[places])
        for name, (estimable, weights) in contrasts.items()
        if estimable
    }
    return {name: Figure(test.effect.item(), *test.conf_int()[0]) for name, test in tests.items()}
