"""A study of families as the model file and the results that `fit` returns."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from xlcalc.fitting.cohort import StudyCohort
from xlcalc.fitting.conformal import HIGH, LOW
from xlcalc.fitting.export.privacy import feature_ranges
from xlcalc.fitting.flow import left_out_findings
from xlcalc.fitting.procedure import FamilyStudy
from xlcalc.fitting.results import SIMULATED, Results
from xlcalc.fitting.sections import common
from xlcalc.fitting.task import Fit
from xlcalc.fitting.typical import typical_patient
from xlcalc.models import Model, features_of


def conclude(
    task: str,
    cohort: StudyCohort,
    study: FamilyStudy,
    results: Results,
    validation: Mapping[str, float],
    ranged: Collection[str],
) -> Fit:
    """`results` gain what every study says. The model notes the range of the features in `ranged`."""
    data, developed, form = cohort.data, study.developed, study.developed.form
    facts = {
        "Fitted on": f"{len(data):,} cases of {data.patient_count:,} patients",
        "Model": common.model_text(developed),
        "Validation": f"{len(study.tested.rows):,} cases were split by patient into {len(study.splits)} "
        f"parts, and each was the test set in turn. Preprocessing, {len(developed.tuning.splits)}-fold "
        f"tuning, the choice of family and the {'calibration' if data.classes else 'intervals'} used the "
        "other parts alone. The model is that same procedure, run on all cases.",
        "Seed": str(study.seed),
    }
    if study.later:
        latest = data.take(study.later.rows)
        facts["Later period"] = (
            f"The latest {len(latest):,} cases, of {latest.patient_count:,} patients, were also tested by a "
            "model of the earlier patients alone."
        )
    inputs = [wanted for wanted in cohort.inputs if wanted.name in features_of(form.parts)]
    kept_to = {*ranged, *(wanted.name for wanted in inputs if not wanted.accepts_other)}
    model = Model(
        task=task,
        family=developed.family.label,
        parts=form.parts,
        heads=form.heads if data.classes else (*form.heads, LOW, HIGH),
        inputs=inputs,
        ranges=feature_ranges(data, [f for f in data.features if f.name in kept_to and len(f.levels) <= 2]),
        simulated=cohort.simulated,
        facts=facts | dict(results.about),
        validation={label: value for label, value in validation.items() if np.isfinite(value)},
        limits=results.limits,
    )
    figures = {
        "task": task,
        "seed": study.seed,
        "cases": len(data),
        "patients": data.patient_count,
        "family": developed.family.name,
        "settings": developed.settings,
    }
    results = replace(
        results,
        simulated=cohort.simulated,
        findings=[*[SIMULATED] * cohort.simulated, *results.findings, *left_out_findings(cohort.flow)],
        flow=cohort.flow,
        about=model.facts,
        figures=figures | dict(results.figures),
    )
    return Fit(model, results, typical_patient(cohort.entered, data.patients))
