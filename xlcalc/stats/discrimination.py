"""How well a risk `p` separates the cases with the event (`y` is 1) from the others.

A case is flagged where p >= threshold. A score that the data leave undefined is NaN.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.stats.scores import ratio


@dataclass(frozen=True)
class Confusion:
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def total(self) -> int:
        return self.true_positives + self.false_positives + self.false_negatives + self.true_negatives

    @property
    def sensitivity(self) -> float:
        return ratio(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def specificity(self) -> float:
        return ratio(self.true_negatives, self.true_negatives + self.false_positives)

    @property
    def precision(self) -> float:
        return ratio(self.true_positives, self.true_positives + self.false_positives)

    @property
    def accuracy(self) -> float:
        return ratio(self.true_positives + self.true_negatives, self.total)

    @property
    def flagged_share(self) -> float:
        return ratio(self.true_positives + self.false_positives, self.total)

    @property
    def f1(self) -> float:
        return self.f(1)

    @property
    def f2(self) -> float:
        return self.f(2)

    def f(self, beta: float) -> float:
        hits = (1 + beta**2) * self.true_positives
        return ratio(hits, hits + beta**2 * self.false_negatives + self.false_positives)

    @property
    def mcc(self) -> float:
        """Matthews' correlation; 0 where all cases or none are flagged."""
        events = self.true_positives + self.false_negatives
        flagged = self.true_positives + self.false_positives
        spread = math.sqrt(events * flagged * (self.total - events) * (self.total - flagged))
        return (self.true_positives * self.total - events * flagged) / spread if spread else 0.0


def confusion(y: NDArray[Any], flagged: NDArray[Any]) -> Confusion:
    events, alarms = int(np.count_nonzero(y)), int(np.count_nonzero(flagged))
    hits = int(np.count_nonzero(np.logical_and(y, flagged)))
    return Confusion(hits, alarms - hits, events - hits, len(y) - events - alarms + hits)


def _counts(y: NDArray[Any], p: Floats) -> tuple[Floats, Floats, Floats]:
    """True and false positives at each distinct threshold, from the highest down, and the thresholds."""
    order = np.argsort(p)[::-1]
    ranked = p[order]
    last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    hits = np.cumsum(y[order], dtype=float)[last]
    return hits, last + 1 - hits, ranked[last]


def _shares(counts: Floats) -> Floats:
    return counts / (counts[-1] or np.nan)


def roc_curve(y: NDArray[Any], p: Floats) -> tuple[Floats, Floats, Floats]:
    """1 − specificity, sensitivity and the threshold, starting from flagging nobody."""
    hits, alarms, thresholds = _counts(y, p)
    return np.append(0, _shares(alarms)), np.append(0, _shares(hits)), np.append(np.inf, thresholds)


def precision_recall_curve(y: NDArray[Any], p: Floats) -> tuple[Floats, Floats, Floats]:
    """Recall, precision and the threshold."""
    hits, alarms, thresholds = _counts(y, p)
    return _shares(hits), hits / (hits + alarms), thresholds


def auroc(y: NDArray[Any], p: Floats) -> float:
    false_positive_rate, sensitivity, _ = roc_curve(y, p)
    return float(np.trapezoid(sensitivity, false_positive_rate))


def aucpr(y: NDArray[Any], p: Floats) -> float:
    """Average precision: steps, since straight lines between the points flatter a model."""
    recall, precision, _ = precision_recall_curve(y, p)
    return float(np.diff(recall, prepend=0) @ precision)


def net_benefit(y: NDArray[Any], p: Floats, thresholds: Floats) -> Floats:
    """True positives per case, less false positives weighted by the threshold's odds."""
    counts = [confusion(y, p >= threshold) for threshold in thresholds]
    hits, alarms = np.array([(count.true_positives, count.false_positives) for count in counts]).T
    return (hits - alarms * thresholds / (1 - thresholds)) / len(y)


def threshold_for_sensitivity(y: NDArray[Any], p: Floats, sensitivity: float) -> float:
    """The highest threshold expected to flag that share of new events; with too few, the lowest event's."""
    events = np.sort(p[y == 1])
    # A new event falls under the k-th lowest of n with probability k / (n + 1).
    rank = math.floor(round((len(events) + 1) * (1 - sensitivity), 9))
    return float(events[min(max(rank, 1), len(events)) - 1])


def threshold_for_f(y: NDArray[Any], p: Floats, beta: float = 2) -> float:
    hits, alarms, thresholds = _counts(y, p)
    return float(thresholds[np.argmax(hits / (beta**2 * hits[-1] + hits + alarms))])


def balanced_threshold(y: NDArray[Any], p: Floats) -> float:
    """Where sensitivity and specificity are closest."""
    hits, alarms, thresholds = _counts(y, p)
    return float(thresholds[np.argmin(np.abs(_shares(hits) + _shares(alarms) - 1))])
