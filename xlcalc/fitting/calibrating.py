"""Turning a classifier's probabilities into ones that hold. Fit it on out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.operands import ln, maximum
from xlcalc.fitting.family import to_probabilities
from xlcalc.models import Affine, formula, ref
from xlcalc.stats.calibration import fit_logistic, logit

# A forest says 0 where it means "rare", and the logarithm of that would outweigh every other case.
_FLOOR = 1e-4


@dataclass(frozen=True, eq=False)
class Calibrator:
    """A linear map of the log-odds (Platt's), or of the log-probabilities of several classes."""

    weights: Floats
    bias: Floats

    def apply(self, p: Floats) -> Floats:
        scores = _logarithms(p) @ self.weights.T + self.bias
        return to_probabilities(scores[:, 0] if p.ndim == 1 else scores)

    def parts(self, reads: Sequence[str], gives: Sequence[str]) -> list[Any]:
        """`apply` in the exported form."""
        logs = [ln(maximum(_FLOOR, ref(name))) for name in reads]
        if len(reads) == 1:
            logs = [logs[0] - ln(maximum(_FLOOR, 1 - ref(reads[0])))]
        names = [f"log-odds of {name}" for name in reads]
        line = Affine(names, gives, self.weights, self.bias, "logistic" if len(reads) == 1 else "softmax")
        return [*map(formula, names, logs), line]


def calibrate(p: Floats, y: Floats, classes: int = 2) -> Calibrator:
    logs = _logarithms(p)
    if classes > 2:
        return _multinomial(logs, y)
    events, others = np.count_nonzero(y), np.count_nonzero(y == 0)
    # Platt's targets keep the line finite when the classes are separated.
    targets = np.where(y == 1, (events + 1) / (events + 2), 1 / (others + 2))
    intercept, slope = (found.value for found in fit_logistic(logs[:, 0], targets))
    if not slope > 0:
        # Folds make a useless model look inversely related to the outcome; turning it round would fake skill.
        intercept, slope = logit(targets.mean(keepdims=True))[0], 0
    return Calibrator(np.array([[slope]], float), np.array([intercept]))


def _multinomial(logs: Floats, y: Floats) -> Calibrator:
    from sklearn.linear_model import LogisticRegression

    logs = logs - logs.mean(1, keepdims=True)
    centre, spread = logs.mean(0), max(float(logs.std(0).mean()), 1e-6)
    fitted = LogisticRegression(solver="newton-cholesky").fit((logs - centre) / spread, y.astype(int))
    weights = fitted.coef_ / spread
    return Calibrator(weights - weights.mean(1, keepdims=True), fitted.intercept_ - weights @ centre)


def _logarithms(p: Floats) -> Floats:
    logs = np.log(np.maximum(p, _FLOOR))
    return logs if p.ndim > 1 else (logs - np.log(np.maximum(1 - p, _FLOOR)))[:, None]
