"""Tables and charts for a model that gives probabilities. Give them out-of-sample predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from xlcalc.core.cells import Floats
from xlcalc.fitting.sections.common import CONFIDENCE_NOTE, score_table
from xlcalc.reports.document import Plot, ReportTable, Series
from xlcalc.stats import discrimination
from xlcalc.stats.calibration import calibration, calibration_bins
from xlcalc.stats.discrimination import aucpr, auroc_with_interval
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import share_with_interval, with_interval

_UNIT = (0, 1)
_RISKS_FOR_A_CURVE = 50
_HIGHEST_THRESHOLD = 0.5
_SHARES = ("Sensitivity", "Specificity", "Precision", "Recall", "Accuracy", "Flagged")


def roc_plot(risks: Mapping[str, Floats], y: Floats, title: str = "ROC curve") -> Plot:
    return roc_curves({name: (y, p) for name, p in risks.items()}, title)


def roc_curves(outcomes: Mapping[str, tuple[Floats, Floats]], title: str) -> Plot:
    """Each name has its own events and risks."""
    curves = [Series(name, *metrics.roc_curve(y, p)[:2]) for name, (y, p) in outcomes.items()]
    return Plot(
        title, "1 − specificity", "Sensitivity", [*curves, Series("", _UNIT, _UNIT, "dashed")], _UNIT, _UNIT
    )


def precision_recall_plot(risks: Mapping[str, Floats], y: Floats) -> Plot:
    curves = []
    for name, p in risks.items():
        precision, recall, _ = metrics.precision_recall_curve(y, p)
        curves.append(Series(name, recall[:-1], precision[:-1]))  # the last point flags nobody
    chance = Series("Chance", _UNIT, [y.mean()] * 2, "dashed")
    return Plot("Precision and recall", "Recall (sensitivity)", "Precision", [*curves, chance], _UNIT, _UNIT)


def calibration_plot(risks: Mapping[str, Floats], y: Floats, title: str = "Calibration") -> Plot:
    groups = [Series(name, *calibration_bins(y, p)[:2], "points") for name, p in risks.items()]
    highest = max(max(*series.x, *series.y) for series in groups)
    span = (0, min(1, float(np.ceil(highest * 10 + 0.01) / 10)))
    series = [*groups, Series("Ideal", span, span, "dashed")]
    return Plot(title, "Predicted probability, by tenths of cases", "Observed share", series, span, span)


def decision_plot(risks: Mapping[str, Floats], y: Floats, title: str = "Decision curve") -> Plot:
    thresholds, prevalence = np.linspace(0, _HIGHEST_THRESHOLD, 51), float(y.mean())
    curves = [
        Series(name, thresholds, discrimination.net_benefit(y, p, thresholds)) for name, p in risks.items()
    ]
    everyone = discrimination.net_benefit(y, np.ones(len(y)), thresholds)
    shown = everyone >= -0.2 * prevalence
    series = [
        *curves,
        Series("Act for all", thresholds[shown], everyone[shown], "dashed"),
        Series("Act for none", (0, _HIGHEST_THRESHOLD), (0, 0), "dashed"),
    ]
    return Plot(title, "Threshold probability", "Net benefit", series, (0, _HIGHEST_THRESHOLD))


def risk_scores(
    y: Floats, p: Floats, patients: NDArray[Any] | None, resample: bool = True
) -> dict[str, Figure]:
    """The interval of the AUCPR takes resampling, which is slow."""
    fit = calibration(y, p, patients)
    return {
        "auroc": auroc_with_interval(y, p, patients),
        "aucpr": with_interval(aucpr, y, p, patients=patients) if resample else Figure(aucpr(y, p)),
        "brier": fit.brier,
        "calibration_slope": fit.line[1],
        "calibration_in_the_large": fit.in_the_large,
    }


def discrimination_table(
    risks: Mapping[str, Floats],
    y: Floats,
    patients: NDArray[Any] | None,
    title: str = "Discrimination and calibration",
) -> ReportTable:
    decimals = {
        "AUROC": 3,
        "AUCPR": 3,
        "Brier score": 3,
        "Calibration slope": 2,
        "Calibration in the large": 2,
    }
    rows = {
        name: dict(zip(decimals, risk_scores(y, p, patients).values(), strict=True))
        for name, p in risks.items()
    }
    note = f"Well calibrated risks have a slope of 1, and 0 in the large. {CONFIDENCE_NOTE}"
    name, p = next(iter(risks.items()))
    if len(np.unique(p)) >= _RISKS_FOR_A_CURVE:
        fit = calibration(y, p)
        note += (
            f" {name}: risks differ from the smoothed observed rate by {fit.e_average:.3f} on average, "
            f"by under {fit.e_90:.3f} in 90% of cases and by {fit.e_max:.3f} at most; "
            f"Spiegelhalter's z is {fit.spiegelhalter_z:z.1f}."
        )
    return score_table(title, rows, decimals, note=note)


def flag_scores(
    event: NDArray[np.bool_], flagged: NDArray[np.bool_], patients: NDArray[Any]
) -> dict[str, Figure]:
    def share(flags: NDArray[np.bool_], among: NDArray[np.bool_] | slice = slice(None)) -> Figure:
        return share_with_interval(flags[among], patients[among])

    # F1 rises with the share of hits among the cases that are events or flagged, and so do its limits.
    overlap = share(event & flagged, event | flagged)
    return {
        "Sensitivity": share(flagged, event),
        "Specificity": share(~flagged, ~event),
        "Precision": share(event, flagged),
        "F1": Figure(*(2 * value / (1 + value) for value in astuple(overlap))),
        "Accuracy": share(event == flagged),
        "Flagged": share(flagged),
    }


def threshold_table(
    flags: Mapping[str, NDArray[np.bool_]], y: Floats, patients: NDArray[Any], title: str
) -> ReportTable:
    rows = {model: flag_scores(y == 1, flagged, patients) for model, flagged in flags.items()}
    return score_table(title, rows, 2, _SHARES)


def class_table(
    labels: Sequence[str], y: Floats, probabilities: Floats, patients: NDArray[Any], title: str = "By class"
) -> ReportTable:
    rows: dict[str, dict[str, Figure | float]] = {}
    for level, label in enumerate(labels):
        found = flag_scores(y == level, probabilities.argmax(1) == level, patients)
        rows[label] = {
            "Cases": int((y == level).sum()),
            "Precision": found["Precision"],
            "Recall": found["Sensitivity"],
            "F1": found["F1"],
            "Accuracy": found["Accuracy"],
            "AUROC": auroc_with_interval(y == level, probabilities[:, level], patients),
        }
    note = f"Each class against the rest; the prediction is the most probable class. {CONFIDENCE_NOTE}"
    return score_table(title, rows, {"Cases": 0, "F1": 2, "AUROC": 3}, _SHARES, note, "Class")
