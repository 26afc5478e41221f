"""How well a risk `p` separates the cases with the event (`y` is 1) from the others.

A case is flagged where p >= threshold. A score that the data leave undefined is NaN.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn import metrics

from xlcalc.core.cells import Floats
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import ratio, share_with_error, standard_error


class Confusion(NamedTuple):
    hits: int
    false_alarms: int
    misses: int
    all_clears: int

    @property
    def sensitivity(self) -> float:
        return ratio(self.hits, self.hits + self.misses)

    @property
    def specificity(self) -> float:
        return ratio(self.all_clears, self.all_clears + self.false_alarms)

    @property
    def precision(self) -> float:
        return ratio(self.hits, self.hits + self.false_alarms)

    @property
    def f1(self) -> float:
        return ratio(2 * self.hits, 2 * self.hits + self.misses + self.false_alarms)

    @property
    def f2(self) -> float:
        return ratio(5 * self.hits, 5 * self.hits + 4 * self.misses + self.false_alarms)

    @property
    def mcc(self) -> float:
        """Matthews' correlation; 0 where all cases or none are flagged."""
        total, events, flagged = sum(self), self.hits + self.misses, self.hits + self.false_alarms
        spread = math.sqrt(events * flagged * (total - events) * (total - flagged))
        return (self.hits * total - events * flagged) / spread if spread else 0.0


def confusion(y: NDArray[Any], flagged: NDArray[Any]) -> Confusion:
    events, alarms = int(np.count_nonzero(y)), int(np.count_nonzero(flagged))
    hits = int(np.count_nonzero(np.logical_and(y, flagged)))
    return Confusion(hits, alarms - hits, events - hits, len(y) - events - alarms + hits)


def auroc(y: NDArray[Any], p: Floats) -> float:
    return float(metrics.roc_auc_score(y, p)) if 0 < np.count_nonzero(y) < len(y) else math.nan


def auroc_with_interval(y: NDArray[Any], p: Floats, patients: NDArray[Any] | None = None) -> Figure:
    """By DeLong's method, allowing for a patient's rows being alike."""
    if math.isnan(area := auroc(y, p)):
        return Figure()
    ranks, influence = rankdata(p), np.empty(len(y))
    for side, sign in ((y == 1, 1), (y == 0, -1)):
        outranked = (ranks[side] - rankdata(p[side])) / (~side).sum()
        influence[side] = sign * (outranked - outranked.mean()) / side.mean()
    return share_with_error(area, standard_error(influence, patients), int(y.sum()))


def aucpr(y: NDArray[Any], p: Floats) -> float:
    """Average precision: steps, since straight lines between the points flatter a model."""
    return float(metrics.average_precision_score(y, p)) if y.any() else math.nan


def net_benefit(y: NDArray[Any], p: Floats, thresholds: Floats) -> Floats:
    """True positives per case, less false positives weighted by the threshold's odds."""
    hits, alarms, *_ = np.array([confusion(y, p >= threshold) for threshold in thresholds]).T
    return (hits - alarms * thresholds / (1 - thresholds)) / len(y)


def threshold_for_sensitivity(y: NDArray[Any], p: Floats, sensitivity: float) -> float:
    """The highest threshold expected to flag that share of new events; with too few, the lowest event's."""
    events = np.sort(p[y == 1])
    # A new event falls under the k-th lowest of n with probability k / (n + 1).
    rank = math.floor(round((len(events) + 1) * (1 - sensitivity), 9))
    return float(events[min(max(rank, 1), len(events)) - 1])


def threshold_for_f(y: NDArray[Any], p: Floats, beta: float = 2) -> float:
    _, alarms, misses, hits, thresholds = metrics.confusion_matrix_at_thresholds(y, p)
    return float(thresholds[np.argmax(hits / ((1 + beta**2) * hits + beta**2 * misses + alarms))])


def balanced_threshold(y: NDArray[Any], p: Floats) -> float:
    """Where sensitivity and specificity are closest."""
    alarms, hits, thresholds = metrics.roc_curve(y, p, drop_intermediate=False)
    return float(thresholds[1:][np.argmin(np.abs(hits + alarms - 1)[1:])])
