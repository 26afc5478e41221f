"""The paper's method: a quarter of the patients held out, and five-fold tuning on the rest.

Each quarter is held out in turn, so every case is predicted by a procedure that never saw it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.families import regression
from xlcalc.fitting.family import Family, pick
from xlcalc.fitting.folds import folds, later_period
from xlcalc.fitting.preparing import Recipe
from xlcalc.fitting.procedure import Developed, Validation, develop_and_validate
from xlcalc.fitting.size import require
from xlcalc.fitting.tuning import absolute_error, out_of_fold
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import mean_with_interval
from xlcalc.tasks.hb_loss.fitting.cohort import FEWEST_TO_FIT, FEWEST_TO_RECALIBRATE, Cohort, Losses
from xlcalc.tasks.hb_loss.fitting.features import MALE, NADLER_X_FALL, PUBLISHED

QUARTERS = 4
PATIENTS_PER_TERM = 10
KEPT = (NADLER_X_FALL.name,)  # the term that physiology asks for, whatever its p-value
GROUPS = (MALE.name,)

RECALIBRATED = replace(
    regression.linear(Recipe(columns=(PUBLISHED.name,)), level=1),
    name="recalibrated",
    label="Published formula, recalibrated",
)
_REFERENCE = regression.linear(Recipe(columns=KEPT), level=1)


@dataclass(frozen=True, eq=False)
class Study:
    cohort: Cohort
    seed: int
    families: list[Family]
    developed: Developed  # on all cases
    validation: Validation
    later: Validation | None  # trained on the earlier cases, and tested on the latest
    reference: Floats  # out of fold, as the calculator would show it
    no_skill: Floats  # the same, for the median of the training cases

    @cached_property
    def tested(self) -> Losses:
        return self.as_shown(self.validation)

    def as_shown(self, validation: Validation) -> Losses:
        found = (validation.predictions, validation.low, validation.high)
        return self.cohort.as_shown(*(self.in_case_order(validation.rows, values) for values in found))

    def in_case_order(self, rows: Rows, values: Floats) -> Floats:
        ordered = np.full(len(self.cohort.data), np.nan)
        ordered[rows] = values
        return ordered

    def gain_over(self, estimates: Floats) -> Figure:
        """By how much the model's absolute error is the smaller, case by case."""
        measured = self.cohort.measured
        gains = absolute_error(measured, estimates) - absolute_error(measured, self.tested.estimate)
        return mean_with_interval(gains, self.cohort.data.patients)


def conduct(cohort: Cohort, family: str | None, seed: int) -> Study:
    data, families = cohort.data, families_for(cohort, family)
    later, splits = _later_split(data), folds(data, QUARTERS, seed)
    schemes = [splits, [later]] if later else [splits]
    developed, (validation, *tested_later) = develop_and_validate(
        families, data, absolute_error, seed, schemes, groups=GROUPS
    )
    reference = out_of_fold(lambda train: _REFERENCE.fit(train, {}, seed), data, splits)
    medians = np.empty(len(data))
    for train, test in splits:
        medians[test] = np.median(data.y[train])
    return Study(
        cohort,
        seed,
        families,
        developed,
        validation,
        tested_later[0] if later else None,
        cohort.as_shown(reference).estimate,
        cohort.as_shown(medians).estimate,
    )


def all_families(recipe: Recipe) -> list[Family]:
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


def patients_for_own_model(cohort: Cohort) -> int:
    return max(FEWEST_TO_FIT, PATIENTS_PER_TERM * len(cohort.offered.recipe.terms(cohort.data)))


def families_for(cohort: Cohort, name: str | None) -> list[Family]:
    families = all_families(cohort.offered.recipe)
    have, need = cohort.data.patient_count, patients_for_own_model(cohort)
    if name is None:
        return families if have >= need else [RECALIBRATED]
    named = pick([*families, RECALIBRATED], name)
    if named[0] is not RECALIBRATED:
        remedy = "Leave out --family to recalibrate the published formula instead."
        require(have, need, "patients with a measured loss", remedy)
    return named


def _later_split(data: Data) -> tuple[Rows, Rows] | None:
    if data.dates is None:
        return None
    split = later_period(data)
    if split is None or data.take(split[0]).patient_count < max(
        FEWEST_TO_RECALIBRATE, data.patient_count / 2
    ):
        raise XlcalcError(
            "Too few cases have a date before the latest period to validate on it. "
            "Check the dates, or leave out --date."
        )
    return split
