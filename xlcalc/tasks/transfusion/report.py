"""What the transfusion study found, in words."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from xlcalc.core.inputs import Blank
from xlcalc.fitting.results import Results
from xlcalc.fitting.size import cases_for_classification
from xlcalc.fitting.study import NO_LATER_PERIOD
from xlcalc.intake.columns.finding import listed
from xlcalc.tasks.transfusion import report_sections as sections
from xlcalc.tasks.transfusion.calculator.declaration import CITATION, LIMITS
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.inputs import SPECIALTY
from xlcalc.tasks.transfusion.fitting.cohort import Account, Operations
from xlcalc.tasks.transfusion.fitting.developing import FOLDS
from xlcalc.tasks.transfusion.fitting.scoring import EVENTS, OrderTrial

_CLEARLY_BETTER = 0.02  # of AUROC
# By the check that then samples everyone: the input, and the setting that turns its rule off.
_NEEDED = {
    "no_record": ("procedure", "screen_below_cases = 0"),
    "no_hb": ("hb_pre", "screen_below_hb_g_l = 30"),
    "no_platelets": ("platelets", "screen_platelets_up_to_per_nl = 0"),
    "no_emergency": ("emergency", 'screen_emergencies = "no"'),
}


def summary(account: Account, trial: OrderTrial) -> Results:
    return Results(
        title="Red-cell use and blood ordering",
        simulated=trial.cohort.simulated,
        findings=[*_findings(trial), *_cautions(account, trial)],
        flow=account.flow,
        limits=[
            *LIMITS,
            "Columns are screened by their headers and values. Read the list of features: one that is filled "
            "in after surgery under an innocent name makes every figure here too good.",
            "The figures are from one hospital's own cases. They do not show how the model does elsewhere.",
        ],
    )


def completed(results: Results, account: Account, trial: OrderTrial, later: OrderTrial | None) -> Results:
    """With what only a report needs: the other methods, the later period, and the sheets."""
    cohort, findings = trial.cohort, []
    sheets = [
        sections.orders(trial, later),
        *([sections.schedule_section(trial)] if cohort.procedures else []),
        sections.performance(trial, "Performance", f"Out of fold, in {FOLDS} folds by patient"),
    ]
    if later:
        subtitle = f"Fitted on the earlier cases alone, and tested on the last {len(later.cohort.data):,}"
        sheets.append(sections.performance(later, "Later period", subtitle))
        area = later.risk["p_any"]["auroc"]
        findings.append(
            f"On the later period: AUROC {area:.3f} for any red cells, and the model {_samples(later)}."
        )
    elif cohort.data.dates is not None:
        findings.append(NO_LATER_PERIOD)
    areas = {method: scores["auroc"].value for method, scores in trial.comparison["p_any"].items()}
    if areas[best := max(areas, key=areas.__getitem__)] > areas[trial.plan.design.label] + _CLEARLY_BETTER:
        findings.append(
            f"{best} ranks these cases better than this model, with an AUROC of {areas[best]:.3f}."
        )
    figures = {
        **trial.figures,
        "later_period": later.figures if later else None,
        "features": [cohort.inputs[name].label for name in trial.developed.relevance],
        "left_out": {header: reason.value for header, reason in account.left_out.items()},
    }
    sheets += [sections.features(trial), sections.left_out(account)]
    return replace(results, about=_about(trial), sections=sheets).adding(findings=findings, figures=figures)


def provenance(trial: OrderTrial) -> dict[str, Any]:
    """The model file's facts and validation figures."""
    figures: dict[str, Any] = {}
    for whose, order in (("the model alone", ()), ("the order", ("order",))):
        labels = (f"Share sampled by {whose}, out of fold", f"Sensitivity of {whose}, out of fold")
        figures |= dict(zip(labels, trial.screening(*order), strict=True))
    for output, scores in trial.risk.items():
        figures[f"AUROC for {EVENTS[output]}, out of fold"] = scores["auroc"]
        figures[f"Calibration slope for {EVENTS[output]}"] = scores["calibration_slope"]
    return {
        "facts": {**described(trial.cohort), "Validated by": f"{FOLDS} folds by patient"},
        "validation": {label: round(figure.value, 3) for label, figure in figures.items() if figure.known},
    }


def described(cohort: Operations) -> dict[str, str]:
    data, large = cohort.data, (cohort.data.y >= LARGE_UNITS).sum()
    return {
        "Fitted on": f"{len(data):,} operations on {data.patient_count:,} patients",
        "Transfused": f"{(data.y > 0).sum():,} in theatre, {large:,} with {LARGE_UNITS} or more units",
    }


def _samples(trial: OrderTrial, *order: str) -> str:
    sampled, sensitivity = trial.screening(*order)
    return f"samples {sampled.value:.1%} of cases and covers {sensitivity:.1%} of the transfused"


def _findings(trial: OrderTrial) -> Iterator[str]:
    if not trial.risk["p_any"]["auroc"].low > 0.5:
        yield "The model shows no skill: it cannot tell who will be transfused. Do not order blood by it."
    for output, scores in trial.risk.items():
        yield (
            f"For {EVENTS[output]} in theatre, out of fold: AUROC {scores['auroc']:.3f}, "
            f"calibration slope {scores['calibration_slope']:.2f}."
        )
    yield f"Asked for {100 * trial.plan.sensitivity:g}% sensitivity, the model alone {_samples(trial)}."
    yield f"With the safety rules, the order that is given {_samples(trial, 'order')}."
    if theirs := trial.workloads.get("schedule"):
        ours = trial.workloads["with_safety_rules"]
        yield (
            f"That is {ours.samples:,} samples and {ours.crossmatches:,} crossmatches, against "
            f"{theirs.samples:,} and {theirs.crossmatches:,} for a schedule by procedure. Of "
            f"{ours.transfused:,} transfused, it leaves {ours.missed:,} with no sample, and the schedule "
            f"leaves {theirs.missed:,}."
        )


def _cautions(account: Account, trial: OrderTrial) -> Iterator[str]:
    cohort = trial.cohort
    yield from account.notes
    if account.refused:
        yield f"{len(account.refused):,} of {account.flow[0][1]:,} rows were left out. The report says why."
    if "p_4plus" not in trial.events:
        yield f"Too few cases had {LARGE_UNITS} or more units to validate p_4plus. Do not rely on it."
    for check, (name, setting) in _NEEDED.items():
        if check in trial.for_whole and trial.predicted(check).mean() > 0.5:
            yield (
                f"Most cases have no {name}, so their order is at least a type and screen. If a column holds "
                f"it, give --column {name}=HEADER. To do without, set {setting} under [transfusion]."
            )
    if SPECIALTY.name not in cohort.inputs:
        yield "Without --column specialty=HEADER, the model cannot refuse a specialty that it never saw."
    numbers = [wanted for name in trial.developed.relevance if not (wanted := cohort.inputs[name]).choices]
    if blank := [
        w.label for w in numbers if w.blank is Blank.IMPUTE and np.isnan(cohort.values[w.name]).any()
    ]:
        yield f"Blanks were imputed with the median in {listed(blank, 10)}."


def _about(trial: OrderTrial) -> dict[str, str]:
    cohort, plan, selected = trial.cohort, trial.plan, trial.developed.relevance
    terms = sum(len(cohort.inputs[name].choices or "1") for name in selected)
    needed = cases_for_classification(terms, trial.events["p_any"].mean(), trial.risk["p_any"]["auroc"].value)
    return {
        **described(cohort),
        "Sample size": f"An unpenalised model with these {terms:,} terms would need about {needed:,} cases, "
        "by Riley's criteria. This one shrinks its terms, so judge it by the confidence intervals.",
        "Features": f"A random forest selected {len(selected):,} of {len(cohort.inputs):,}. A "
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
