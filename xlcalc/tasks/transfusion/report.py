"""What the transfusion study found, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from xlcalc.core.inputs import Blank
from xlcalc.fitting.results import Results
from xlcalc.fitting.size import cases_for_classification
from xlcalc.intake.columns.finding import listed
from xlcalc.stats.discrimination import auroc
from xlcalc.tasks.transfusion import report_sections as sections
from xlcalc.tasks.transfusion.calculator.declaration import CITATION, LIMITS
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.inputs import HB, PROCEDURE, SPECIALTY
from xlcalc.tasks.transfusion.fitting.cohort import Account, Operations
from xlcalc.tasks.transfusion.fitting.developing import FOLDS, Developed, Plan
from xlcalc.tasks.transfusion.fitting.scoring import EVENTS, Trial

_RULES = ((SPECIALTY, "an unseen specialty"), (PROCEDURE, "an unseen procedure"), (HB, "a missing Hb"))
_CLEARLY_BETTER = 0.02  # of AUROC


def results(account: Account, developed: Developed, trial: Trial, later: Trial | None, plan: Plan) -> Results:
    cohort = trial.cohort
    sheets = [
        sections.orders(trial, later, developed),
        *([sections.schedule_section(cohort, developed)] if cohort.procedures else []),
        sections.performance(trial, "Performance", f"Out of fold, in {FOLDS} folds by patient"),
        *([sections.performance(later, "Later period", _later_subtitle(later))] if later else []),
        sections.features(cohort, developed),
        sections.left_out(account),
    ]
    return Results(
        title="Red-cell use and blood ordering",
        simulated=cohort.simulated,
        findings=[*_findings(trial, later, plan), *_cautions(account, developed, trial, later)],
        flow=account.flow,
        about=_about(developed, trial, plan),
        sections=sheets,
        limits=[
            *LIMITS,
            "Columns are screened by their headers and values. Read the list of features: one that is filled "
            "in after surgery under an innocent name makes every figure here too good.",
            "The figures are from one hospital's own cases. They do not show how the model does elsewhere.",
        ],
        figures={
            **trial.figures,
            "later_period": later.figures if later else None,
            "features": [cohort.inputs[name].label for name in developed.relevance],
            "left_out": {header: reason.value for header, reason in account.left_out.items()},
        },
    )


def provenance(trial: Trial) -> dict[str, Any]:
    """The model file's facts and validation figures."""
    validation = {
        "Sensitivity of the order, out of fold": trial.screening["sensitivity"].value,
        "Share of cases sampled, out of fold": trial.screening["flagged_share"].value,
    }
    for output, scores in trial.risk.items():
        validation[f"AUROC for {EVENTS[output]}, out of fold"] = scores["auroc"].value
        validation[f"Calibration slope for {EVENTS[output]}"] = scores["calibration_slope"].value
    return {
        "facts": {"Fitted on": described(trial.cohort), "Validated by": f"{FOLDS} folds by patient"},
        "validation": {label: round(value, 3) for label, value in validation.items() if np.isfinite(value)},
    }


def described(cohort: Operations) -> str:
    data = cohort.data
    return (
        f"{len(data):,} operations on {data.patient_count:,} patients; {(data.y > 0).sum():,} with red cells "
        f"in theatre, {(data.y >= LARGE_UNITS).sum():,} with {LARGE_UNITS} or more units"
    )


def _later_subtitle(later: Trial) -> str:
    return f"Fitted on the earlier cases alone, and tested on the last {len(later.units):,}"


def _findings(trial: Trial, later: Trial | None, plan: Plan) -> Iterator[str]:
    if not trial.risk["p_any"]["auroc"].low > 0.5:
        yield "The model shows no skill: it cannot tell who will be transfused. Do not order blood by it."
    for output, scores in trial.risk.items():
        yield (
            f"For {EVENTS[output]} in theatre, out of fold: AUROC {scores['auroc']:.3f}, "
            f"calibration slope {scores['calibration_slope']:.2f}."
        )
    yield (
        f"Asked for {100 * plan.sensitivity:g}% sensitivity, the order samples "
        f"{trial.screening['flagged_share'].value:.1%} of cases and covers "
        f"{trial.screening['sensitivity']:.1%} of the transfused."
    )
    if "schedule" in trial.workloads:
        ours, theirs = trial.workloads["personalised"], trial.workloads["schedule"]
        yield (
            f"Against a schedule by procedure it takes {_change(ours.samples, theirs.samples)} samples and "
            f"{_change(ours.crossmatches, theirs.crossmatches)} crossmatches. Of {ours.transfused:,} "
            f"transfused, it leaves {ours.missed:,} with no sample, and the schedule leaves "
            f"{theirs.missed:,}."
        )
    if later:
        yield (
            f"On the later period: AUROC {later.risk['p_any']['auroc']:.3f} for any red cells, with "
            f"{later.screening['flagged_share'].value:.1%} sampled and a sensitivity of "
            f"{later.screening['sensitivity']:.1%}."
        )
    areas = {method: auroc(trial.events["p_any"], p) for method, p in trial.methods("p_any").items()}
    best = max(areas, key=areas.__getitem__)
    if areas[best] > areas[trial.label] + _CLEARLY_BETTER:
        yield f"{best} ranks these cases better than this model does, with an AUROC of {areas[best]:.3f}."


def _change(ours: int, theirs: int) -> str:
    return f"{abs(ours - theirs):,} {'more' if ours > theirs else 'fewer'}"


def _cautions(account: Account, developed: Developed, trial: Trial, later: Trial | None) -> Iterator[str]:
    cohort = trial.cohort
    yield from account.notes
    if account.refused:
        yield f"{len(account.refused):,} of {account.flow[0][1]:,} rows were left out. The report says why."
    if "p_4plus" not in trial.events:
        yield f"Too few cases had {LARGE_UNITS} or more units to validate p_4plus. Do not rely on it."
    if not later and cohort.data.dates is not None:
        yield "There is no validation on a later period: too few were transfused in it, or before it."
    for role, what in _RULES:
        if role.name not in cohort.inputs:
            yield (
                f"The model has no {role.name}, so the rule for {what} cannot apply. "
                f"If a column holds it, name it with --column {role.name}=HEADER and keep it among the "
                "features."
            )
    numbers = [wanted for name in developed.relevance if not (wanted := cohort.inputs[name]).choices]
    if blank := [
        wanted.label
        for wanted in numbers
        if wanted.blank is Blank.IMPUTE and np.isnan(cohort.values[wanted.name]).any()
    ]:
        yield f"Blanks were imputed with the median in {listed(blank, 10)}."


def _about(developed: Developed, trial: Trial, plan: Plan) -> dict[str, str]:
    cohort = trial.cohort
    terms = sum(len(cohort.inputs[name].choices or "1") for name in developed.relevance)
    needed = cases_for_classification(terms, trial.events["p_any"].mean(), trial.risk["p_any"]["auroc"].value)
    return {
        "Cases": f"{described(cohort)}.",
        "Sample size": f"An unpenalised model with these {terms:,} terms would need about {needed:,} cases, "
        "by Riley's criteria. This one shrinks its terms, so judge it by the confidence intervals.",
        "Features": f"A random forest selected {len(developed.relevance):,} of {len(cohort.inputs):,}. A "
        "blank number takes the median, and a blank category the average effect.",
        "Model": f"{plan.design.label}, in three stages: any red cells; {LARGE_UNITS} or more units, given "
        "any; and the units, given fewer. It holds coefficients and no patient's row. Its workbook shows "
        "them all.",
        "Validation": f"{FOLDS} folds by patient, with seed {plan.seed}. Imputation, selection and fitting "
        "happen inside each fold. A fold's calibration and threshold come from the other folds' predictions, "
        "so its calibration slope and sensitivity are near their targets almost by design. A later period is "
        "the sterner test.",
        "Source": CITATION,
    }
