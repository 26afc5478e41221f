"""The study as findings, tables and charts."""

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.operands import Literal
from xlcalc.core.program import compute
from xlcalc.fitting.conformal import METHOD
from xlcalc.fitting.flow import left_out_findings
from xlcalc.fitting.results import CHARTS_SHOW_CASES, SIMULATED, Results
from xlcalc.fitting.sections import classification, common, regression
from xlcalc.fitting.sections.equation import equation_items
from xlcalc.fitting.size import cases_for_regression
from xlcalc.reports.agreement_plot import bland_altman_plot
from xlcalc.reports.document import Item, Section
from xlcalc.reports.words import with_interval
from xlcalc.stats import scores
from xlcalc.stats.agreement import Agreement, agreement
from xlcalc.tasks.bypass.calculator.case import PAPER
from xlcalc.tasks.bypass.calculator.fitted import MALE, chance_below
from xlcalc.tasks.bypass.calculator.published import CALCULATOR
from xlcalc.tasks.bypass.fitting.conducting import LIMITS, Study, provenance
from xlcalc.tasks.bypass.fitting.families import PCA_SHARE, papers_recipe

UNIT = "g/L"
_OURS, _DEFAULT = "Local model", "Default estimate"
_PUBLISHED = {
    _DEFAULT: "hb_cpb_expected_g_l",
    "Age formula": "hb_cpb_age_g_l",
    "80 mL/kg formula": "hb_cpb_80_g_l",
}
_FEWEST_BELOW_TARGET = 10  # to say anything about the warning


def results_of(study: Study) -> Results:
    data, y, recipe = study.cohort.data, study.measured, papers_recipe(study.cohort.data)
    estimates = {_OURS: study.tested.predictions} | {
        name: study.published(o) for name, o in _PUBLISHED.items()
    }
    by_family = {family.label: study.tested.by_family[family.name] for family in study.families}
    agreements = {name: agreement(y, found) for name, found in (estimates | by_family).items()}
    accuracy: list[Item] = [
        regression.error_table(
            estimates, y, study.patients, UNIT, "Every case, when its fold was the test set"
        ),
        "The default estimate is the age formula less the bias that the paper found.",
        regression.error_table(by_family, y, study.patients, UNIT, "Each family, tuned and as exported"),
        *(regression.observed_plot(y, found, UNIT, name) for name, found in estimates.items()),
    ]
    model = [
        common.comparison_table(study.developed.comparison, "MSE", 1),
        *equation_items(study.developed, UNIT),
    ]
    return Results(
        title="Hb at the start of bypass: a local model",
        simulated=study.cohort.simulated,
        findings=_findings(study),
        flow=study.cohort.flow,
        about=provenance(study) | {"Intervals": METHOD, "Method after": PAPER},
        sections=[
            Section("Accuracy", "Errors on cases that the procedure had not seen", accuracy),
            Section(
                "Agreement", "Bland-Altman: measured minus predicted", _agreement(agreements, list(estimates))
            ),
            Section("Warning", "Whether the 90% interval and the warning hold", _warning(study)),
            Section("Model", "How the kind of model was chosen, and the model", model),
            Section(
                "Components",
                "Principal components of the features",
                common.pca_items(data, recipe, PCA_SHARE),
            ),
            Section("Cohort", "Who the patients are", [common.cohort_table(data)]),
        ],
        limits=(*LIMITS, CHARTS_SHOW_CASES),
        figures={
            "task": "bypass",
            "seed": study.seed,
            "cases": len(data),
            "patients": data.patient_count,
            "family": study.developed.family.name,
            "settings": study.developed.settings,
            **regression.errors(y, study.tested.predictions),
            "coverage": scores.coverage(y, study.tested.low, study.tested.high),
            "gain_over_default_g_l": study.gain,
            "families": {name: regression.errors(y, found) for name, found in study.tested.by_family.items()},
            "published": {
                output: regression.errors(y, study.published(output)) for output in _PUBLISHED.values()
            },
            "agreement": {
                name: {"bias": found.bias, "lower": found.lower, "upper": found.upper}
                for name, found in agreements.items()
            },
        },
    )


def _findings(study: Study) -> list[str]:
    cohort, tested, y, gain = study.cohort, study.tested, study.measured, study.gain
    ours, r_squared = (
        scores.mean_absolute_error(y, tested.predictions),
        scores.r_squared(y, tested.predictions),
    )
    errors = (
        f"its mean absolute error is {ours:.1f} g/L against {ours + gain.value:.1f} g/L, "
        f"a gain of {with_interval(gain, UNIT)}."
    )
    lines = [SIMULATED] * cohort.simulated
    if r_squared <= 0:
        lines.append("The model shows no skill: it does no better than the cohort's mean. Do not use it.")
    elif gain.low > 0:
        lines.append(f"The local model beats the default estimate on cases that it had not seen: {errors}")
    else:
        lines.append(f"The local model does not clearly beat the default estimate: {errors}")
    below = y < cohort.target
    lines += [
        f"The model: {study.developed.family.label}. R² is {r_squared:.2f}, "
        f"and the 90% intervals held {scores.coverage(y, tested.low, tested.high):.0%} of measured values.",
        f"{below.sum():,} of {len(y):,} cases fell below {cohort.target:g} g/L. "
        + " ".join(
            f"The {name.lower()} warns of {(warned & below).sum():,} of them, "
            f"and of {(warned & ~below).sum():,} others."
            for name, warned in _warned(study).items()
        ),
    ]
    needed = cases_for_regression(len(papers_recipe(cohort.data).fit(cohort.data).terms), r_squared)
    if cohort.data.patient_count < needed:
        lines.append(
            f"The cohort is small: Riley's criteria ask for {needed:,} patients for the paper's models."
        )
    return lines + left_out_findings(cohort.flow)


def _warned(study: Study) -> dict[str, np.ndarray]:
    lows = {_OURS: study.tested.low, _DEFAULT: study.published("hb_cpb_low_g_l")}
    return {name: low < study.cohort.target for name, low in lows.items()}


def _agreement(found: dict[str, Agreement], plotted: list[str]) -> list[Item]:
    headers = (f"Bias, {UNIT}", "Lower limit", "Upper limit")
    rows = {name: dict(zip(headers, one.bias_and_limits, strict=True)) for name, one in found.items()}
    note = "A negative bias means predictions that are too high. In brackets, 95% confidence intervals."
    table = common.score_table("Bias and 95% limits of agreement", rows, 1, note=note)
    axes = (f"Mean of measured and predicted ({UNIT})", f"Measured − predicted ({UNIT})")
    return [table, *(bland_altman_plot(found[name], name, *axes) for name in plotted)]


def _warning(study: Study) -> list[Item]:
    data, tested, y, target = study.cohort.data, study.tested, study.measured, study.cohort.target
    sexes = {}
    if MALE.name in data.places:
        male = data.column(MALE.name)[tested.rows]
        sexes = {"Women": male == 0, "Men": male == 1}
    found = (tested.predictions, tested.low, tested.high)
    items: list[Item] = [
        regression.coverage_table(y, *found, study.patients, UNIT, sexes),
        regression.limits_plot(y, *found, UNIT, "90% intervals"),
    ]
    below = (y < target).astype(float)
    if min(below.sum(), len(y) - below.sum()) < _FEWEST_BELOW_TARGET:
        return [*items, f"Too few cases fell below {target:g} g/L, or stayed above it, to judge the warning."]
    chances, title = {_OURS: _chances(target, *found)}, f"falling below {target:g} g/L"
    names = ("sensitivity", "specificity", "precision", "flagged_share")
    return [
        *items,
        classification.calibration_plot(chances, below, f"Chance of {title}"),
        classification.threshold_table(
            _warned(study), below, study.patients, f"The warning of {title}", names
        ),
        classification.discrimination_table(chances, below, study.patients, f"The chance of {title}"),
    ]


def _chances(target: float, *found: Floats) -> Floats:
    """By the calculator's own equation."""
    known = {Literal(0): values for values in found}
    return compute(CALCULATOR, [chance_below(Literal(target), *known)], dict(known.items()), len(found[0]))[0]
