"""Risk-adjusted cumulative sums: evidence that results have run worse than the case mix explains."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from xlcalc.core.cells import Floats

SHIFT_SDS = 0.5  # the rise in loss, and
ODDS_RATIO = 2.0  # in the odds of transfusion, that the sums are tuned to find
_OVERSHOOT = 1.166  # Siegmund's correction for normal steps


@dataclass(frozen=True)
class Scores:
    """Each case's log-likelihood ratio, worse against as expected."""

    values: Floats
    drifts: Floats  # by how much each pulls the sum down, on average, when all is as expected
    overshoot: float

    def among(self, cases: NDArray[np.intp]) -> "Scores":
        return Scores(self.values[cases], self.drifts[cases], self.overshoot)

    def limit(self, false_alarms: float) -> float:
        """The height that the sum reaches by chance this often, over the whole run of cases."""
        return math.log(max(self.drifts.sum(), 1) / false_alarms) - self.overshoot


def amount_scores(standardised: Floats, usual: Floats) -> Scores:
    """On normal scores among the `usual` residuals, so that skew or one major bleed sets off no alarm."""
    ordered = np.sort(usual)
    ranks = (np.searchsorted(ordered, standardised) + np.searchsorted(ordered, standardised, "right") + 1) / 2
    values = SHIFT_SDS * (special.ndtri(ranks / (len(usual) + 1)) - SHIFT_SDS / 2)
    return Scores(values, np.full(len(values), SHIFT_SDS**2 / 2), _OVERSHOOT * SHIFT_SDS)


def event_scores(events: Floats, risks: Floats) -> Scores:
    """Steiner's scores."""
    cost = np.log1p((ODDS_RATIO - 1) * risks)
    return Scores(events * math.log(ODDS_RATIO) - cost, cost - risks * math.log(ODDS_RATIO), 0)


def daily_cusum(scores: Floats, days: NDArray[np.datetime64]) -> tuple[NDArray[np.datetime64], Floats]:
    """The sum at the end of each day, never below 0. The order of rows within a day means nothing."""
    distinct, places = np.unique(days, return_inverse=True)
    total = np.cumsum(np.bincount(places, scores), dtype=float)
    return distinct, total - np.minimum.accumulate(np.minimum(total, 0))
