"""Nested cross-validation of the whole procedure, then the same procedure on every case."""

from dataclasses import dataclass

import numpy as np

from xlcalc.fitting.export import feature_ranges
from xlcalc.fitting.family import Family, pick
from xlcalc.fitting.folds import folds
from xlcalc.fitting.procedure import Developed, Validation, develop_and_validate
from xlcalc.fitting.sections.common import model_text
from xlcalc.fitting.tuning import squared_error
from xlcalc.models import Model, features_of
from xlcalc.stats import scores
from xlcalc.stats.intervals import Figure
from xlcalc.tasks.bypass.calculator.dilution import ADDED
from xlcalc.tasks.bypass.calculator.fitted import HEADS, MALE
from xlcalc.tasks.bypass.fitting.cohort import Cohort
from xlcalc.tasks.bypass.fitting.families import families

FOLDS = 5
LIMITS = (
    "It was fitted and validated at one site, and not on independent data.",
    "Cases that fell below the target are kept, unlike in the paper. Cases transfused to prevent that "
    "teach the model correctly only if their units are recorded.",
)

_RANGED = ("hb_pre_g_l", ADDED.name, "weight_kg", "age_years", "height_cm", MALE.name)


@dataclass(frozen=True, eq=False)
class Study:
    cohort: Cohort
    seed: int
    families: list[Family]
    developed: Developed
    tested: Validation  # its rows are in the order of the folds

    @property
    def measured(self) -> np.ndarray:
        return self.cohort.data.y[self.tested.rows]

    @property
    def patients(self) -> np.ndarray:
        return self.cohort.data.patients[self.tested.rows]

    def published(self, output: str) -> np.ndarray:
        return self.cohort.published[output][self.tested.rows]

    @property
    def gain(self) -> Figure:
        """By how much the model's absolute error is under that of the default estimate."""
        errors = np.abs(self.measured - [self.published("hb_cpb_expected_g_l"), self.tested.predictions])
        return scores.mean_with_interval(errors[0] - errors[1], self.patients)


def conduct(cohort: Cohort, family: str | None, seed: int) -> Study:
    data, tried = cohort.data, pick(families(cohort.data), family)
    developed, (tested,) = develop_and_validate(tried, data, squared_error, seed, [folds(data, FOLDS, seed)])
    return Study(cohort, seed, tried, developed, tested)


def provenance(study: Study) -> dict[str, str]:
    data, developed = study.cohort.data, study.developed
    return {
        "Fitted on": f"{len(data):,} cases of {data.patient_count:,} patients",
        "Model": model_text(developed),
        "Validation": f"Nested cross-validation, {FOLDS} folds within {FOLDS}, split by patient. "
        "Coding, scaling, PCA, tuning, the choice of family and the interval all happened inside the folds.",
        "Seed": str(study.seed),
    }


def as_model(study: Study) -> Model:
    data, form, tested, y = study.cohort.data, study.developed.form, study.tested, study.measured
    inputs = [wanted for wanted in study.cohort.inputs if wanted.name in features_of(form.parts)]
    ranged = {*_RANGED, *(wanted.name for wanted in inputs if not wanted.choices)}
    return Model(
        task="bypass",
        family=study.developed.family.label,
        parts=form.parts,
        heads=HEADS,
        inputs=inputs,
        ranges=feature_ranges(data, [feature for feature in data.features if feature.name in ranged]),
        simulated=study.cohort.simulated,
        facts=provenance(study),
        validation={
            "Mean absolute error, g/L": scores.mean_absolute_error(y, tested.predictions),
            "The same for the default estimate, g/L": scores.mean_absolute_error(
                y, study.published("hb_cpb_expected_g_l")
            ),
            "R²": scores.r_squared(y, tested.predictions),
            "Coverage of the 90% interval": scores.coverage(y, tested.low, tested.high),
        },
        limits=LIMITS,
    )
