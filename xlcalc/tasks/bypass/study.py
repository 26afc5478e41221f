"""`xlcalc fit bypass`: Hb at the start of bypass, from a hospital's own cases."""

from xlcalc.fitting.appraisal import Appraisal, asked_period
from xlcalc.fitting.family import pick
from xlcalc.fitting.folds import folds
from xlcalc.fitting.procedure import study_families
from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.tuning import squared_error
from xlcalc.tasks.bypass.calculator.dilution import ADDED
from xlcalc.tasks.bypass.calculator.fitted import MALE
from xlcalc.tasks.bypass.fitting.cohort import read_cohort
from xlcalc.tasks.bypass.fitting.families import families, papers_recipe
from xlcalc.tasks.bypass.report import FORMULAS, results_of

FOLDS = 5

_RANGED = ("hb_pre_g_l", ADDED.name, "weight_kg", "age_years", "height_cm", MALE.name)


def run(request: Request) -> Fit:
    cohort, seed = read_cohort(request), request.seed
    data, tried = cohort.data, pick(families(cohort.data), request.family)
    study = study_families(tried, data, squared_error, seed, folds(data, FOLDS, seed), asked_period(data))
    formulas = {label: cohort.outputs[name] for label, name in FORMULAS.items()}
    appraisal = Appraisal(
        cohort, study, len(papers_recipe(data).terms(data)), "MSE", "default estimate", formulas
    )
    return appraisal.fit(results_of(appraisal), _RANGED)
