"""The cases of a calculator whose estimate can be set against a measured value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, walk
from xlcalc.core.program import compute
from xlcalc.core.site import load_site
from xlcalc.fitting.cohort import StudyCohort, dates_of, patients_of, with_columns
from xlcalc.fitting.data import Data, Feature, Rows
from xlcalc.fitting.flow import refusal_reasons, sift, with_left_out
from xlcalc.fitting.further import further_features
from xlcalc.fitting.size import require
from xlcalc.fitting.task import Request
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.columns.finding import find_column

MOST_FEATURES = 60
LEAST_RECORDED = 0.5  # the share of cases that must have a feature


class EstimateRanges(NamedTuple):
    estimate: Floats
    low: Floats
    high: Floats

    def take(self, rows: Rows) -> "EstimateRanges":
        return EstimateRanges(*(values[rows] for values in self))


@dataclass(frozen=True, eq=False, kw_only=True)
class MeasuredCohort(StudyCohort):
    calculator: Calculator  # the published one, with the site's settings
    rows: Rows  # those of the file that are used
    measured: Floats
    outputs: Mapping[str, Floats]  # of that calculator
    patient_column: str | None

    def as_shown(self, found: EstimateRanges) -> EstimateRanges:
        """A model's results for every case, after what the calculator does to them."""
        return found

    def estimate_shown(self, estimate: Floats) -> Floats:
        return self.as_shown(EstimateRanges(estimate, estimate, estimate)).estimate

    def with_features(self, values: Mapping[Feature, Floats], inputs: tuple[Input, ...]) -> Self:
        data = replace(self.data, x=np.column_stack(list(values.values())), features=tuple(values))
        entered = {**self.entered, **{wanted: data.column(wanted.name) for wanted in inputs}}
        return replace(self, data=data, inputs=inputs, entered=entered)


def read_measured(
    request: Request,
    calculator: Calculator,
    outcome: Input,
    features: Mapping[Feature, Operand],
    fewest: int,
    instead: Operand | None = None,
) -> MeasuredCohort:
    """`outcome` is among the calculator's inputs, and `features` are made from the others.

    `instead` stands for the outcome where that is blank.
    """
    calculator = load_site(request.reading.get("site")).applied_to(calculator)
    reading = with_columns(request.reading, {outcome.name: request.outcome or None})
    cases = read_cases(request.source, calculator.inputs, **reading)
    value = outcome if instead is None else outcome.or_else(instead)
    sources = {
        w: cases.cells[w.name] for w in walk([value]) if isinstance(w, Input) and w.name in cases.cells
    }
    if not sources:
        raise XlcalcError(
            f"A model needs what was measured ({outcome.label}). Add a column {outcome.column}, "
            "or name yours with --outcome."
        )
    found = evaluate(calculator, cases.cells, rows=len(cases.table))
    (measured,) = compute(calculator, [value], {w: cells.values for w, cells in sources.items()}, len(found))
    cohort = measured_cohort(request, cases, found, measured, fewest)
    computed = compute(calculator, list(features.values()), dict(cohort.entered.items()), len(cohort.rows))
    own = {f: v for f, v in zip(features, computed, strict=True) if np.isfinite(v).mean() >= LEAST_RECORDED}
    taken = {*(feature.name for feature in features), *calculator.steps, *(w.name for w in calculator.inputs)}
    table = cases.table[_headers(cases, request.features, sources.values())].iloc[cohort.rows]
    inputs, further = further_features(table, cohort.data.patients, cohort.measured, taken, request.reading)
    return cohort.with_features(own | further, inputs)


def measured_cohort(
    request: Request, cases: Cases, found: Evaluation, measured: Floats, fewest: int
) -> MeasuredCohort:
    """The cases that have a result and a measured value, as yet without features."""
    if len(request.features) > MOST_FEATURES:
        raise XlcalcError(
            f"--features names {len(request.features)} columns, and the limit is {MOST_FEATURES}."
        )
    rows, flow = sift(
        {
            f"Left out, as {refusal_reasons(found)}": found.refused,
            "Left out, as the measured value is blank or implausibly small": np.isnan(measured),
        }
    )
    patients, patient_column = patients_of(cases.table, request)
    remedy = with_left_out("Until then, use the calculator as it is.", flow)
    require(len(np.unique(patients[rows])), fewest, "patients with a measured value", remedy)
    if not np.ptp(measured[rows]):
        raise XlcalcError("The measured value is the same in every case, so there is nothing to fit.")
    dates = dates_of(cases.table, request.date, request.reading)
    read = (wanted for wanted in found.calculator.inputs if wanted.name in cases.cells)
    return MeasuredCohort(
        data=Data(np.empty((len(found), 0)), (), measured, patients, dates=dates).take(rows),
        flow=flow,
        simulated=cases.simulated,
        entered={
            wanted: np.broadcast_to(cases.cells[wanted.name].values, len(found))[rows] for wanted in read
        },
        calculator=found.calculator,
        rows=rows,
        measured=measured[rows],
        outputs={name: values[rows] for name, values in found.values.items()},
        patient_column=patient_column,
    )


def _headers(cases: Cases, named: Sequence[str], outcomes: Iterable[Cells]) -> list[str]:
    """The named columns, less the calculator's own inputs, which are features anyway."""
    headers = dict.fromkeys(find_column(cases.table, name) for name in named)
    for origin in (cells.origin for cells in outcomes if cells.origin in headers):
        raise XlcalcError(f"{origin} cannot be a feature: it is the outcome. Leave it out of --features.")
    read = {cells.origin for cells in cases.cells.values()}
    return [header for header in headers if header not in read]
