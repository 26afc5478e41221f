"""From a file of bypass cases with a measured Hb to the cases that a model learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.program import compute
from xlcalc.core.site import load_site
from xlcalc.core.steps import Step
from xlcalc.fitting.cohort import patients_of, with_columns
from xlcalc.fitting.data import Data, Feature
from xlcalc.fitting.flow import Flow, refusal_reasons, sift, with_left_out
from xlcalc.fitting.further import further_features
from xlcalc.fitting.size import require
from xlcalc.fitting.task import Request
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.columns.finding import find_column
from xlcalc.tasks.bypass.calculator import CALCULATOR, case
from xlcalc.tasks.bypass.calculator.fitted import FEATURES, HEADS
from xlcalc.tasks.bypass.calculator.plan import TARGET

FEWEST_PATIENTS = 40
MOST_FEATURES = 60

_LEAST_RECORDED = 0.5
_ALWAYS_THERE = (
    "hb_pre_g_l",
    "hb_with_cells_g_l",
    "added_ml",
    "weight_kg",
    "age_years",
    "tbv_age_ml",
    "hb_cpb_age_g_l",
)


@dataclass(frozen=True, eq=False)
class Cohort:
    data: Data
    published: Mapping[str, Floats]  # the default calculator's outputs for the same cases
    inputs: tuple[Input, ...]  # from `--features`
    target: float
    flow: Flow
    simulated: bool


def read_cohort(request: Request) -> Cohort:
    calculator = load_site(request.reading.get("site")).applied_to(CALCULATOR)
    cases = _read(request)
    found = evaluate(calculator, cases.cells, rows=len(cases.table))
    measured = np.broadcast_to(cases.cells[case.HB_CPB.name].values, len(found))
    rows, flow = sift(
        {
            f"Left out: {refusal_reasons(found)}": found.refused,
            "Left out: no Hb on bypass": np.isnan(measured),
        }
    )
    patients = patients_of(cases.table, request)[0][rows]
    remedy = with_left_out("Until then, use the published correction.", flow)
    require(len(np.unique(patients)), FEWEST_PATIENTS, "patients with a measured Hb on bypass", remedy)
    y = measured[rows]
    if not np.ptp(y):
        raise XlcalcError("Hb on bypass is the same in every case, so there is nothing to fit.")
    known = {
        w: np.broadcast_to(cases.cells[w.name].values, len(found))[rows]
        for w in case.INPUTS
        if w.name in cases.cells
    }
    computed = compute(calculator, list(FEATURES.values()), dict(known.items()), len(rows))
    own = {
        _feature(step): values
        for step, values in zip(FEATURES.values(), computed, strict=True)
        if np.isfinite(values).mean() >= _LEAST_RECORDED
    }
    taken = {*FEATURES, *HEADS, *calculator.steps, *(wanted.name for wanted in calculator.inputs)}
    inputs, further = further_features(
        cases.table[_headers(cases, request.features)].iloc[rows], patients, y, taken, request.reading
    )
    features = own | further
    return Cohort(
        Data(np.column_stack(list(features.values())), tuple(features), y, patients),
        {name: values[rows] for name, values in found.values.items()},
        inputs,
        calculator.value_of(TARGET),
        flow,
        cases.simulated,
    )


def _read(request: Request) -> Cases:
    reading = with_columns(request.reading, {case.HB_CPB.name: request.outcome or None})
    cases = read_cases(request.source, CALCULATOR.inputs, **reading)
    if case.HB_CPB.name not in cases.cells:
        raise XlcalcError(
            f"A model needs the Hb that was measured on bypass. Add a column {case.HB_CPB.column}, "
            "or name yours with --outcome."
        )
    return cases


def _headers(cases: Cases, named: Sequence[str]) -> list[str]:
    """The named columns, less the calculator's own inputs, which are features anyway."""
    if len(named) > MOST_FEATURES:
        raise XlcalcError(
            f"--features names {len(named)} columns, and the limit for bypass is {MOST_FEATURES}."
        )
    headers = dict.fromkeys(find_column(cases.table, name) for name in named)
    if (outcome := cases.cells[case.HB_CPB.name].origin) in headers:
        raise XlcalcError(f"{outcome} cannot be a feature: it is the outcome. Leave it out of --features.")
    read = {cells.origin for cells in cases.cells.values()}
    return [header for header in headers if header not in read]


def _feature(step: Step) -> Feature:
    label = f"{step.label}, {step.unit}" if step.unit else step.label
    return Feature(step.name, label, getattr(step, "choices", ()), required=step.name in _ALWAYS_THERE)
