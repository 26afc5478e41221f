"""The paper's scores on the test patients, each with its confidence interval."""

from collections.abc import Mapping

import numpy as np

from xlcalc.fitting.sections.common import CONFIDENCE_NOTE, score_table
from xlcalc.reports.document import Table
from xlcalc.stats.discrimination import aucpr, confusion
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import with_interval, with_intervals
from xlcalc.tasks.platelets.fitting.conducting import MODEL, Study

Scores = Mapping[str, Mapping[str, Figure]]  # by model, then by score

HEADERS = {
    "aucpr": "AUCPR", "f2": "F2", "f1": "F1", "mcc": "MCC",
    "precision": "Precision", "sensitivity": "Sensitivity", "specificity": "Specificity",
}  # fmt: skip


def _all_scores(y: np.ndarray, risk: np.ndarray, flagged: np.ndarray) -> list[float]:
    counts = confusion(y, flagged)
    return [aucpr(y, risk) if name == "aucpr" else getattr(counts, name) for name in HEADERS]


def scores_of(study: Study, name: str, among: np.ndarray | slice = slice(None)) -> dict[str, Figure]:
    """`among` picks from the test windows."""
    rows, data, scored = study.test[among], study.prepared.data, study.scored[name]
    arrays = (data.y[rows], scored.risk[among], scored.flagged[among])
    return dict(zip(HEADERS, with_intervals(_all_scores, *arrays, patients=data.patients[rows]), strict=True))


def aucpr_lead_over(study: Study, other: str) -> Figure:
    """By how much the model beats another, on the same resampled patients."""
    data, ours, theirs = study.prepared.data, study.scored[MODEL], study.scored[other]
    arrays = (data.y[study.test], ours.risk, theirs.risk)
    return with_interval(
        lambda y, a, b: aucpr(y, a) - aucpr(y, b), *arrays, patients=data.patients[study.test]
    )


def scores_table(title: str, scores: Scores, note: str = "", first: str = "Model") -> Table:
    rows = {name: {HEADERS[key]: score for key, score in found.items()} for name, found in scores.items()}
    return score_table(title, rows, 2, note=f"{note} {CONFIDENCE_NOTE}".strip(), first=first)
