"""The paper's scores on the test patients."""

import numpy as np

from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.sections.common import CONFIDENCE_NOTE, score_table
from xlcalc.reports.document import ReportTable
from xlcalc.stats.discrimination import aucpr, confusion
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import with_intervals

Scored = dict[str, tuple[np.ndarray, np.ndarray]]  # by model: the test windows' risks, and their flags
Scores = dict[str, dict[str, Figure]]  # by model, then by score

_HEADERS = ("AUCPR", "F2", "F1", "MCC", "Precision", "Sensitivity", "Specificity")


def plain_scores(y: np.ndarray, risk: np.ndarray, flagged: np.ndarray) -> dict[str, float]:
    counts = confusion(y, flagged)
    return {"aucpr": aucpr(y, risk)} | {name: getattr(counts, name) for name in map(str.lower, _HEADERS[1:])}


def scores_of(scored: Scored, tested: Data, among: Rows | slice = slice(None)) -> Scores:
    def of(*model: np.ndarray) -> dict[str, Figure]:
        y, risk, flagged, who = (values[among] for values in (tested.y, *model, tested.patients))
        found = with_intervals(lambda *some: [*plain_scores(*some).values()], y, risk, flagged, patients=who)
        return dict(zip(map(str.lower, _HEADERS), found, strict=True))

    return {name: of(*model) for name, model in scored.items()}


def lead_of(ours: np.ndarray, theirs: np.ndarray, tested: Data) -> list[Figure]:
    """Our AUCPR, and by how much that beats theirs on the same resampled patients."""

    def both(y: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> list[float]:
        return [own := aucpr(y, ours), own - aucpr(y, theirs)]

    return with_intervals(both, tested.y, ours, theirs, patients=tested.patients)


def scores_table(title: str, scores: Scores, note: str = "", first: str = "Model") -> ReportTable:
    rows = {name: dict(zip(_HEADERS, found.values(), strict=True)) for name, found in scores.items()}
    return score_table(title, rows, 2, note=f"{note} {CONFIDENCE_NOTE}".strip(), first=first)
