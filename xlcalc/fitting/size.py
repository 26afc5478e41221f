"""How many cases a model needs.

The criteria are those of Riley et al., BMJ 2020;368:m441, as commonly stated; the paper was not at hand.
"""

import math

import numpy as np
from scipy.special import expit, ndtri

from xlcalc.core.errors import XlcalcError

SHRINKAGE = 0.9
OPTIMISM = 0.05
CASES_FOR_RESIDUAL_SD = 234  # to know it within 10%


def require(have: int, need: int, what: str, remedy: str = "") -> None:
    """Refuse to fit on fewer than `need` of `what`, such as "transfused patients"."""
    if have < need:
        what = what.replace("patients", "patient").replace("days of", "day of") if have == 1 else what
        raise XlcalcError(
            f"Too little data to fit a model: {have:,} {what}, and at least {need:,} are needed. "
            f"{remedy or f'Collect {need - have:,} more.'}"
        )


def cases_for_regression(parameters: int, r_squared: float) -> int:
    """For a residual SD within 10%, shrinkage of at most 10% and optimism in R² of at most 0.05."""
    r_squared = min(max(r_squared, 0.05), 0.95)
    least = max(CASES_FOR_RESIDUAL_SD + parameters, math.ceil(1 + parameters * (1 - r_squared) / OPTIMISM))
    sizes = np.arange(least, least + 400 * parameters + 1)
    apparent = (r_squared * (sizes - parameters - 1) + parameters) / (sizes - 1)
    shrinkage = 1 + (parameters - 2) / (sizes * np.log1p(-apparent))
    return int(sizes[np.argmax(shrinkage >= SHRINKAGE)])


def cases_for_classification(parameters: int, prevalence: float, auroc: float) -> int:
    """For the overall risk within 0.05, shrinkage of at most 10% and optimism of at most 0.05."""
    entropy = -(prevalence * math.log(prevalence) + (1 - prevalence) * math.log1p(-prevalence))
    r_squared = -math.expm1(-2 * (entropy - _log_loss(prevalence, min(max(auroc, 0.55), 0.99))))
    shrinkage = max(SHRINKAGE, r_squared / (r_squared - OPTIMISM * math.expm1(-2 * entropy)))
    for_shrinkage = parameters / ((shrinkage - 1) * math.log1p(-r_squared / shrinkage))
    return math.ceil(max(for_shrinkage, (1.96 / 0.05) ** 2 * prevalence * (1 - prevalence)))


def _log_loss(prevalence: float, auroc: float) -> float:
    """Of a calibrated model whose score is normal in both classes."""
    gap = math.sqrt(2) * ndtri(auroc)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    prior = math.log(prevalence / (1 - prevalence))
    positives = np.log(expit(prior + gap * nodes + gap**2 / 2))
    negatives = np.log(expit(-(prior + gap * nodes - gap**2 / 2)))
    return -float(np.average(prevalence * positives + (1 - prevalence) * negatives, weights=weights))
