"""`xlcalc fit hb-loss`: the study of Hahn-Klimroth et al., on a hospital's own measured losses.

The paper holds out a quarter of the patients, and tunes on five folds of the rest. Here each quarter is held
out in turn, so every case is predicted by a procedure that never saw it.
"""

from dataclasses import replace

import numpy as np

from xlcalc.fitting.appraisal import Appraisal, asked_period
from xlcalc.fitting.conformal import METHOD
from xlcalc.fitting.export.privacy import cohort_range
from xlcalc.fitting.folds import folds
from xlcalc.fitting.procedure import study_families
from xlcalc.fitting.task import Fit, Request
from xlcalc.fitting.tuning import absolute_error, held_out
from xlcalc.models import Model, features_of
from xlcalc.tasks.hb_loss.calculator.case import HOURS_POST, PREGNANT
from xlcalc.tasks.hb_loss.fitting.cohort import LossCohort, read_cohort
from xlcalc.tasks.hb_loss.fitting.families import GROUPS, RECALIBRATED, REFERENCE, families_for
from xlcalc.tasks.hb_loss.report import REFERENCE_MODEL, results_of

QUARTERS = 4
FEWEST_PREGNANCIES = 30  # for a pregnant patient to get no check


def run(request: Request) -> Fit:
    cohort, seed = read_cohort(request), request.seed
    data, families, offered = cohort.data, families_for(cohort, request.family), cohort.offered
    splits = folds(data, QUARTERS, seed)
    study = study_families(families, data, absolute_error, seed, splits, asked_period(data), groups=GROUPS)
    reference = held_out([REFERENCE.fit(data.take(train), {}, seed) for train, _ in splits], data, splits)
    terms = 1 if study.developed.family is RECALIBRATED else len(offered.recipe.terms(data))
    others = {REFERENCE_MODEL: cohort.estimate_shown(reference)}
    appraisal = Appraisal(cohort, study, terms, "Mean absolute error, g", others=others)
    # The calculator's own features count even where the model ignores them: it was not tested beyond them.
    used = features_of(study.developed.form.parts)
    ranged = [f.name for f in offered.values if f.name in used or f.name not in offered.further]
    fit = appraisal.fit(results_of(cohort, appraisal), ranged)
    assert fit.model
    return replace(fit, model=_with_what_was_studied(fit.model, cohort))


def _with_what_was_studied(model: Model, cohort: LossCohort) -> Model:
    patients, unknown = cohort.data.patients, np.full(len(cohort.data), np.nan)
    losses = cohort_range("loss", cohort.measured, patients)
    assert losses  # the cohort has been checked for size
    hours = cohort_range(HOURS_POST.name, cohort.entered.get(HOURS_POST, unknown), patients, HOURS_POST.label)
    pregnancies = cohort.data.take(
        cohort.entered.get(PREGNANT, unknown) == PREGNANT.codes["yes"]
    ).patient_count
    return replace(
        model,
        ranges=list({span.name: span for span in (*model.ranges, hours) if span}.values()),
        extras={
            "studied_range": [losses.low, losses.high],
            "interval_method": METHOD,
            **({"small_falls_studied": cohort.small_falls} if cohort.knows_small_falls else {}),
            **({"pregnancies_studied": pregnancies} if pregnancies >= FEWEST_PREGNANCIES else {}),
        },
    )
