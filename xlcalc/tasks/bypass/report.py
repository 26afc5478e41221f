"""What the study of bypass adds to the appraisal of any local estimate."""

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.operands import Literal, Operand
from xlcalc.core.program import compute
from xlcalc.fitting.appraisal import OURS, Appraisal
from xlcalc.fitting.results import Results
from xlcalc.fitting.sections import classification, common, regression
from xlcalc.reports.agreement_plot import bland_altman_plot
from xlcalc.reports.document import Item, Section
from xlcalc.stats.agreement import Agreement, agreement
from xlcalc.tasks.bypass.calculator.case import PAPER
from xlcalc.tasks.bypass.calculator.fitted import chance_below
from xlcalc.tasks.bypass.calculator.plan import WARN_FROM
from xlcalc.tasks.bypass.calculator.published import CALCULATOR
from xlcalc.tasks.bypass.calculator.remedies import TARGET
from xlcalc.tasks.bypass.fitting.families import PCA_SHARE, papers_recipe

UNIT = "g/L"
FORMULAS = {"Age formula": "hb_cpb_age_g_l", "80 mL/kg formula": "hb_cpb_80_g_l"}
LIMITS = (
    "Cases that fell below the target are kept, unlike in the paper. Cases transfused to prevent that "
    "teach the model correctly only if their units are recorded.",
)

_DEFAULT = "Default estimate"
_FEWEST_BELOW_TARGET = 10  # to say anything about the warning


def results_of(appraisal: Appraisal) -> Results:
    cohort, y = appraisal.cohort, appraisal.cohort.measured
    estimates = {OURS: appraisal.tested.estimate, _DEFAULT: appraisal.published.estimate, **appraisal.others}
    by_family = {family.label: appraisal.by_family[family.name] for family in appraisal.study.families}
    agreements = {name: agreement(y, found) for name, found in (estimates | by_family).items()}
    target = cohort.calculator.value_of(TARGET)
    formulas = [regression.observed_plot(y, found, UNIT, name) for name, found in appraisal.others.items()]
    components = common.pca_items(cohort.data, papers_recipe(cohort.data), PCA_SHARE)
    return appraisal.results("Hb at the start of bypass: a local model", LIMITS).adding(
        Section(
            "Accuracy", "", [*formulas, "The default estimate is the age formula less the paper's bias."]
        ),
        Section(
            "Agreement", "Bland-Altman: measured minus predicted", _agreement(agreements, list(estimates))
        ),
        Section("Warning", "Whether the warning holds", _warning(appraisal, target)),
        Section("Components", "Principal components of the features", components),
        findings=[_hits(appraisal, target)],
        about={"Method after": PAPER},
        figures={
            "gain_over_default_g_l": appraisal.gain_over(appraisal.published.estimate),
            "published": {
                name: regression.errors(y, cohort.outputs[name])
                for name in ("hb_cpb_expected_g_l", *FORMULAS.values())
            },
            "agreement": {
                name: {"bias": found.bias, "lower": found.lower, "upper": found.upper}
                for name, found in agreements.items()
            },
        },
    )


def _hits(appraisal: Appraisal, target: float) -> str:
    below = appraisal.cohort.measured < target
    return f"{below.sum():,} of {len(below):,} cases fell below {target:g} g/L. " + " ".join(
        f"The {name.lower()} warns of {(warned & below).sum():,} of them, "
        f"and of {(warned & ~below).sum():,} others."
        for name, warned in _warned(appraisal, target).items()
    )


def _warned(appraisal: Appraisal, target: float) -> dict[str, np.ndarray]:
    least = appraisal.cohort.calculator.value_of(WARN_FROM) / 100
    return {name: chance >= least for name, chance in _chances(appraisal, target).items()}


def _agreement(found: dict[str, Agreement], plotted: list[str]) -> list[Item]:
    headers = (f"Bias, {UNIT}", "Lower limit", "Upper limit")
    rows = {name: dict(zip(headers, one.bias_and_limits, strict=True)) for name, one in found.items()}
    note = "A negative bias means predictions that are too high. In brackets, 95% confidence intervals."
    table = common.score_table("Bias and 95% limits of agreement", rows, 1, note=note)
    axes = (f"Mean of measured and predicted ({UNIT})", f"Measured − predicted ({UNIT})")
    return [table, *(bland_altman_plot(found[name], name, *axes) for name in plotted)]


def _warning(appraisal: Appraisal, target: float) -> list[Item]:
    below, patients = (appraisal.cohort.measured < target).astype(float), appraisal.cohort.data.patients
    if min(below.sum(), len(below) - below.sum()) < _FEWEST_BELOW_TARGET:
        return [f"Too few cases fell below {target:g} g/L, or stayed above it, to judge the warning."]
    chances, title = _chances(appraisal, target), f"falling below {target:g} g/L"
    return [
        classification.calibration_plot(chances, below, f"Chance of {title}"),
        classification.threshold_table(
            _warned(appraisal, target), below, patients, f"The warning of {title}"
        ),
        classification.discrimination_table(chances, below, patients, f"The chance of {title}"),
    ]


def _chances(appraisal: Appraisal, target: float) -> dict[str, Floats]:
    """By the calculator's own equation."""
    known: dict[Operand, Floats] = {Literal(0): values for values in appraisal.tested}
    (ours,) = compute(CALCULATOR, [chance_below(Literal(target), *known)], known, len(appraisal.tested.low))
    return {OURS: ours, _DEFAULT: appraisal.cohort.outputs["p_below_target"]}
