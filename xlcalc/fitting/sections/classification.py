"""Tables and charts for a model that gives probabilities. Give them out-of-sample predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.fitting.sections.common import CONFIDENCE_NOTE, score_table
from xlcalc.reports.document import Plot, Series, Table
from xlcalc.stats import discrimination
from xlcalc.stats.calibration import calibration, calibration_bins
from xlcalc.stats.discrimination import aucpr, auroc, confusion
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import with_intervals

_UNIT = (0, 1)
_RISKS_FOR_A_CURVE = 50
_AT_THRESHOLD = {
    "sensitivity": "Sensitivity", "specificity": "Specificity", "precision": "Precision",
    "f1": "F1", "f2": "F2", "mcc": "MCC", "accuracy": "Accuracy", "flagged_share": "Flagged",
}  # fmt: skip
_SHARES = ("Sensitivity", "Specificity", "Precision", "Recall", "Accuracy", "Flagged")


def roc_plot(risks: Mapping[str, Floats], y: Floats, title: str = "ROC curve") -> Plot:
    return roc_curves({name: (y, p) for name, p in risks.items()}, title)


def roc_curves(outcomes: Mapping[str, tuple[Floats, Floats]], title: str) -> Plot:
    """Each name has its own events and risks."""
    curves = [Series(name, *discrimination.roc_curve(y, p)[:2]) for name, (y, p) in outcomes.items()]
    return Plot(
        title, "1 − specificity", "Sensitivity", [*curves, Series("", _UNIT, _UNIT, "dashed")], _UNIT, _UNIT
    )


def precision_recall_plot(
    risks: Mapping[str, Floats], y: Floats, title: str = "Precision and recall"
) -> Plot:
    curves = [Series(name, *discrimination.precision_recall_curve(y, p)[:2]) for name, p in risks.items()]
    chance = Series("Chance", _UNIT, [y.mean()] * 2, "dashed")
    return Plot(title, "Recall (sensitivity)", "Precision", [*curves, chance], _UNIT, _UNIT)


def calibration_plot(risks: Mapping[str, Floats], y: Floats, title: str = "Calibration") -> Plot:
    groups = [Series(name, *calibration_bins(y, p)[:2], "points") for name, p in risks.items()]
    highest = max(max(*series.x, *series.y) for series in groups)
    span = (0, min(1, float(np.ceil(highest * 10 + 0.01) / 10)))
    series = [*groups, Series("Ideal", span, span, "dashed")]
    return Plot(title, "Predicted probability, by tenths of cases", "Observed share", series, span, span)


def decision_plot(
    risks: Mapping[str, Floats], y: Floats, title: str = "Decision curve", highest: float = 0.5
) -> Plot:
    thresholds, prevalence = np.linspace(0, highest, 51), float(y.mean())
    curves = [
        Series(name, thresholds, discrimination.net_benefit(y, p, thresholds)) for name, p in risks.items()
    ]
    everyone = discrimination.net_benefit(y, np.ones(len(y)), thresholds)
    shown = everyone >= -0.2 * prevalence
    series = [
        *curves,
        Series("Act for all", thresholds[shown], everyone[shown], "dashed"),
        Series("Act for none", (0, highest), (0, 0), "dashed"),
    ]
    return Plot(title, "Threshold probability", "Net benefit", series, (0, highest))


def risk_scores(y: Floats, p: Floats, patients: NDArray[Any] | None = None) -> dict[str, Figure]:
    def found(y: Floats, p: Floats) -> list[float]:
        fit = calibration(y, p)
        return [auroc(y, p), aucpr(y, p), fit.brier, fit.slope, fit.in_the_large]

    names = ("auroc", "aucpr", "brier", "calibration_slope", "calibration_in_the_large")
    return dict(zip(names, with_intervals(found, y, p, patients=patients), strict=True))


def discrimination_table(
    risks: Mapping[str, Floats],
    y: Floats,
    patients: NDArray[Any] | None,
    title: str = "Discrimination and calibration",
) -> Table:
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


def threshold_scores(
    y: Floats,
    flagged: NDArray[np.bool_],
    patients: NDArray[Any] | None,
    names: Sequence[str] = tuple(_AT_THRESHOLD),
) -> dict[str, Figure]:
    """`names` are attributes of `Confusion`."""

    def found(y: Floats, flagged: NDArray[np.bool_]) -> list[float]:
        counts = confusion(y, flagged)
        return [getattr(counts, name) for name in names]

    return dict(zip(names, with_intervals(found, y, flagged, patients=patients), strict=True))


def threshold_table(
    flags: Mapping[str, NDArray[np.bool_]],
    y: Floats,
    patients: NDArray[Any] | None,
    title: str = "At the threshold",
    names: Sequence[str] = ("sensitivity", "specificity", "precision", "f1", "f2", "mcc"),
) -> Table:
    rows = {
        model: {
            _AT_THRESHOLD[name]: score
            for name, score in threshold_scores(y, flagged, patients, names).items()
        }
        for model, flagged in flags.items()
    }
    return score_table(title, rows, 2, _SHARES)


def class_scores(y: Floats, probabilities: Floats, patients: NDArray[Any] | None) -> list[dict[str, Figure]]:
    """Each class against the rest, where the prediction is the most probable class."""

    def found(is_class: Floats, called: NDArray[np.bool_], p: Floats) -> list[float]:
        counts = confusion(is_class, called)
        return [counts.precision, counts.sensitivity, counts.f1, counts.accuracy, auroc(is_class, p)]

    names, called = ("precision", "recall", "f1", "accuracy", "auroc"), probabilities.argmax(1)
    return [
        dict(
            zip(names, with_intervals(found, y == level, called == level, p, patients=patients), strict=True)
        )
        for level, p in enumerate(probabilities.T)
    ]


def class_table(
    labels: Sequence[str],
    y: Floats,
    probabilities: Floats,
    patients: NDArray[Any] | None,
    title: str = "By class",
) -> Table:
    headers = ("Precision", "Recall", "F1", "Accuracy", "AUROC")
    rows: dict[str, dict[str, Figure | float]] = {
        label: {"Cases": int((y == level).sum()), **dict(zip(headers, found.values(), strict=True))}
        for level, (label, found) in enumerate(
            zip(labels, class_scores(y, probabilities, patients), strict=True)
        )
    }
    note = f"Each class against the rest; the prediction is the most probable class. {CONFIDENCE_NOTE}"
    return score_table(title, rows, {"Cases": 0, "F1": 2, "AUROC": 3}, _SHARES, note, "Class")
