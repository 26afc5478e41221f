"""The kinds of model that Hahn-Klimroth et al. compared, and two of our own."""

from dataclasses import replace

from xlcalc.fitting.families import regression
from xlcalc.fitting.family import Family, pick
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.size import require
from xlcalc.tasks.hb_loss.fitting.cohort import FEWEST_TO_FIT, LossCohort
from xlcalc.tasks.hb_loss.fitting.features import MALE, NADLER_X_FALL, PUBLISHED

PATIENTS_PER_TERM = 10
KEPT = (NADLER_X_FALL.name,)  # the term that physiology asks for, whatever its p-value
GROUPS = (MALE.name,)

RECALIBRATED = regression.recalibrated(PUBLISHED.name)
REFERENCE = regression.linear(Preparation(columns=KEPT), level=1)


def all_families(recipe: Preparation) -> list[Family]:
    """The simplest first."""
    unscaled = replace(recipe, scale=None, log=(), log_if_skewed=())
    return [
        regression.linear(recipe, keep=KEPT),
        regression.median(recipe, keep=KEPT),
        regression.ridge(recipe),
        regression.median_bend(recipe, keep=KEPT),
        regression.svr(recipe),
        regression.knn(recipe),
        regression.forest(unscaled),
        regression.adaboost(unscaled),
        regression.network(recipe),
    ]


def patients_for_own_model(cohort: LossCohort) -> int:
    return max(FEWEST_TO_FIT, PATIENTS_PER_TERM * len(cohort.offered.recipe.terms(cohort.data)))


def families_for(cohort: LossCohort, name: str | None) -> list[Family]:
    families = all_families(cohort.offered.recipe)
    have, need = cohort.data.patient_count, patients_for_own_model(cohort)
    if name is None:
        return families if have >= need else [RECALIBRATED]
    named = pick([*families, RECALIBRATED], name)
    if named[0] is not RECALIBRATED:
        remedy = "Leave out --family to recalibrate the published formula instead."
        require(have, need, "patients with a measured loss", remedy)
    return named
