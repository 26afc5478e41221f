"""From a file of operations with a measured loss to the cases that a model learns from."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.quantities import HB_PRE
from xlcalc.core.site import load_site
from xlcalc.core.steps import Step
from xlcalc.fitting.cohort import with_columns
from xlcalc.fitting.measured import EstimateRanges, MeasuredCohort, measured_cohort
from xlcalc.fitting.task import Request
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.options import Reading
from xlcalc.tasks.hb_loss.calculator import case
from xlcalc.tasks.hb_loss.calculator import published as hb_loss
from xlcalc.tasks.hb_loss.calculator.estimate import Estimate
from xlcalc.tasks.hb_loss.fitting.features import PUBLISHED, Offered, offer

FEWEST_TO_RECALIBRATE = 30
FEWEST_TO_FIT = 100
FEWEST_SMALL_FALLS = 30

_OUTCOMES = (case.MEASURED_HB_LOSS, case.MEASURED_LOSS)
_IN_VOLUME = re.compile(r"(?<![a-z])(ml|cc|l)\W*$", re.IGNORECASE)
# The measured loss over the published estimate. Millilitres taken for grams give about 7.
_BELIEVABLE = (0.1, 4)
_STAND_INS = tuple(Step(f"fitted_{head}", 0) for head in ("estimate", "low", "high"))


@dataclass(frozen=True, eq=False, kw_only=True)
class LossCohort(MeasuredCohort):
    """The outcome of its `data` is the measured loss less the Hb given, which the calculator adds back."""

    cases: Cases
    offered: Offered
    outcome: str  # in words
    small_falls: int  # untransfused patients whose Hb barely fell

    @property
    def knows_small_falls(self) -> bool:
        """Whether a fitted lower limit may stand for such patients, in place of 0."""
        return self.small_falls >= FEWEST_SMALL_FALLS

    @cached_property
    def _calculator(self) -> Calculator:
        loss, low, high = _STAND_INS
        estimate = Estimate(
            loss=loss,
            low=low,
            high=high,
            label="",
            equation="",
            source="",
            interval_method="",
            studied_range=(0, 0),
            knows_small_falls=self.knows_small_falls,
        )
        return hb_loss.build(estimate).with_settings(self.calculator.settings)

    def as_shown(self, found: EstimateRanges) -> EstimateRanges:
        """With red cells given added, and cut at 0."""
        everyone = np.zeros((3, len(self.cases.table)))
        everyone[:, self.rows] = found
        fixed = {step.name: values for step, values in zip(_STAND_INS, everyone, strict=True)}
        values = evaluate(self._calculator, self.cases.cells, fixed=fixed, rows=everyone.shape[1]).values
        return EstimateRanges(
            *(values[name][self.rows] for name in ("hb_loss_g", "hb_loss_low_g", "hb_loss_high_g"))
        )


def read_cohort(request: Request) -> LossCohort:
    calculator = load_site(request.reading.get("site")).applied_to(hb_loss.CALCULATOR)
    cases = read_cases(request.source, calculator.inputs, **_reading(request))
    found = evaluate(calculator, cases.cells, steps=[case.GIVEN_HB.name], rows=len(cases.table))
    measured, outcome = _measured(cases, found)
    cohort = measured_cohort(request, cases, found, measured, FEWEST_TO_RECALIBRATE)
    _check_unit(cohort.measured, cohort.outputs["hb_loss_g"], outcome)
    offered = offer(cases, cohort, request)
    cohort = cohort.with_features({**offered.values, PUBLISHED: offered.published}, offered.inputs)
    data = replace(cohort.data, y=cohort.measured - cohort.outputs[case.GIVEN_HB.name])
    barely_fell = (found.raised["small_fall"] & ~found.raised["transfused"])[cohort.rows]
    return LossCohort(
        **vars(replace(cohort, data=data)),
        cases=cases,
        offered=offered,
        outcome=outcome,
        small_falls=data.take(barely_fell).patient_count,
    )


def _reading(request: Request) -> Reading:
    """`--outcome` names grams of Hb, unless its header or `--unit` says that it is a volume."""
    if request.outcome is None:
        return request.reading
    units = request.reading.get("units", {})
    volume = _IN_VOLUME.search(request.outcome) or case.MEASURED_LOSS.name in {request.outcome, *units}
    wanted, other = reversed(_OUTCOMES) if volume else _OUTCOMES
    return with_columns(request.reading, {wanted.name: request.outcome, other.name: ""})


def _measured(cases: Cases, found: Evaluation) -> tuple[Floats, str]:
    """Grams where they are given, and otherwise from the volume."""
    measured, words = np.full(len(found), np.nan), []
    if grams := cases.cells.get(case.MEASURED_HB_LOSS.name):
        measured[:] = grams.values
        words.append(f"{grams.origin}, in g of Hb")
    if volume := cases.cells.get(case.MEASURED_LOSS.name):
        from_volume = volume.values * cases.cells[HB_PRE.name].values / 1000
        doubtful = found.raised[f"{case.MEASURED_LOSS.name}_small"]
        measured = np.where(np.isnan(measured) & ~doubtful, from_volume, measured)
        words.append(f"{volume.origin} × Hb before surgery")
    if not words:
        raise XlcalcError(
            "A model needs the loss that was really measured. Add a column "
            f"{' or '.join(wanted.column for wanted in _OUTCOMES)}, or name yours with --outcome."
        )
    return measured, "; where that is blank, ".join(words)


def _check_unit(measured: Floats, published: Floats, outcome: str) -> None:
    typical, expected = float(np.median(measured)), float(np.median(published))
    if not _BELIEVABLE[0] * expected <= typical <= _BELIEVABLE[1] * expected:
        raise XlcalcError(
            f"The outcome ({outcome}) is typically {typical:,.1f} g, where the fall in Hb suggests "
            f"{expected:,.0f} g. Check its unit. "
            f"For a volume, use --column {case.MEASURED_LOSS.name}=COLUMN."
        )
