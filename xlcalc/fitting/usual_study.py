"""The study of a task that has nothing particular about it."""

from collections.abc import Callable
from dataclasses import replace

from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Blank, Input
from xlcalc.fitting.appraisal import Appraisal, asked_period
from xlcalc.fitting.data import Feature
from xlcalc.fitting.families import regression
from xlcalc.fitting.family import pick
from xlcalc.fitting.folds import folds
from xlcalc.fitting.further import feature_of
from xlcalc.fitting.measured import read_measured
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.procedure import study_families
from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.tuning import squared_error
from xlcalc.models.refitting import PUBLISHED, usual_features

FEWEST_PATIENTS = 40


def usual_study(calculator: Calculator, measured: Input) -> Callable[[Request], Fit]:
    """A task's `run`, for the calculator that `refitting` makes."""
    features = {
        replace(feature_of(value), required=value.blank is Blank.REFUSE)
        if isinstance(value, Input)
        else Feature(name, value.label, required=True): value
        for name, value in usual_features(calculator).items()
    }
    families = [
        regression.recalibrated(PUBLISHED),
        regression.ridge(),
        regression.median_bend(),
        regression.forest(),
    ]

    def run(request: Request) -> Fit:
        cohort = read_measured(request, calculator, measured, features, FEWEST_PATIENTS)
        data, seed, tried = cohort.data, request.seed, pick(families, request.family)
        study = study_families(tried, data, squared_error, seed, folds(data, seed=seed), asked_period(data))
        appraisal = Appraisal(cohort, study, len(Preparation().terms(data)), "MSE")
        ranged = [feature.name for feature in features if feature.name != PUBLISHED]
        return appraisal.fit(appraisal.results(f"{calculator.title}: a local model"), ranged)

    return run
