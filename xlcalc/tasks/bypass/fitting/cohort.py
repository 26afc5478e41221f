"""From a file of bypass cases with a measured Hb to the cases that a model learns from."""

from xlcalc.core.steps import Step
from xlcalc.fitting.data import Feature
from xlcalc.fitting.measured import MeasuredCohort, read_measured
from xlcalc.fitting.task import Request
from xlcalc.tasks.bypass.calculator import CALCULATOR, case
from xlcalc.tasks.bypass.calculator.fitted import FEATURES

FEWEST_PATIENTS = 40

_ALWAYS_THERE = (
    "hb_pre_g_l", "hb_with_cells_g_l", "added_ml", "weight_kg", "age_years", "tbv_age_ml", "hb_cpb_age_g_l",
)  # fmt: skip


def read_cohort(request: Request) -> MeasuredCohort:
    features = {_feature(step): step for step in FEATURES.values()}
    from_hct = case.HCT_CPB / case.HCT_PER_HB
    return read_measured(request, CALCULATOR, case.HB_CPB, features, FEWEST_PATIENTS, instead=from_hct)


def _feature(step: Step) -> Feature:
    label = f"{step.label}, {step.unit}" if step.unit else step.label
    return Feature(step.name, label, getattr(step, "choices", ()), required=step.name in _ALWAYS_THERE)
