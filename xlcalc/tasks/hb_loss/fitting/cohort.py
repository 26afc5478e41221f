"""From a file of operations with a measured loss to the cases that a model learns from."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.quantities import HB_PRE
from xlcalc.core.site import load_site
from xlcalc.core.steps import Step
from xlcalc.fitting.cohort import dates_of, patients_of, with_columns
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.flow import Flow, refusal_reasons, sift, with_left_out
from xlcalc.fitting.size import require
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


class Losses(NamedTuple):
    """As the calculator shows them: with red cells given added, and cut at 0."""

    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Cohort:
    cases: Cases
    rows: Rows  # those of the file that are used
    data: Data  # its outcome is the measured loss less the Hb given, which the calculator adds back
    offered: Offered
    measured: Floats
    published: Losses
    settings: Calculator  # the published calculator, with the site's constants
    flow: Flow
    outcome: str  # in words
    patient_column: str | None
    small_falls: int  # untransfused patients whose Hb barely fell

    @property
    def knows_small_falls(self) -> bool:
        """Whether a fitted lower limit may stand for such patients, in place of 0."""
        return self.small_falls >= FEWEST_SMALL_FALLS

    def recorded(self, wanted: Input) -> Floats:
        """For every case, and NaN where the file does not say."""
        cells = self.cases.cells.get(wanted.name)
        return np.broadcast_to(cells.values if cells else np.nan, len(self.cases.table))[self.rows]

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
        return hb_loss.build(estimate).with_settings(self.settings.settings)

    def as_shown(self, estimate: Floats, low: Floats | None = None, high: Floats | None = None) -> Losses:
        """A model's results for every case, after what the calculator does to them."""
        fixed = {}
        for step, values in zip(_STAND_INS, (estimate, low, high), strict=True):
            fixed[step.name] = np.zeros(len(self.cases.table))
            fixed[step.name][self.rows] = estimate if values is None else values
        found = evaluate(self._calculator, self.cases.cells, fixed=fixed, rows=len(self.cases.table))
        return _losses(found, self.rows)


def read_cohort(request: Request) -> Cohort:
    calculator = load_site(request.reading.get("site")).applied_to(hb_loss.CALCULATOR)
    cases = read_cases(request.source, calculator.inputs, **_reading(request))
    found = evaluate(calculator, cases.cells, steps=[case.GIVEN_HB.name], rows=len(cases.table))
    measured, outcome = _measured(cases, found)
    rows, flow = _usable(found, measured)
    patients, patient_column = patients_of(cases.table, request)
    require(
        len(np.unique(patients[rows])),
        FEWEST_TO_RECALIBRATE,
        "patients with a measured loss",
        with_left_out(
            f"That many recalibrate the published formula, and {FEWEST_TO_FIT} fit a model of your own. "
            "Until then, use the published formula.",
            flow,
        ),
    )
    measured, published = measured[rows], _losses(found, rows)
    _check_outcome(measured, published.estimate, outcome)
    offered = offer(cases, rows, request, patients[rows], measured)
    dates = dates_of(cases.table, request.date, request.reading)
    data = Data(
        np.column_stack([*offered.values.values(), offered.published]),
        (*offered.values, PUBLISHED),
        measured - found.values[case.GIVEN_HB.name][rows],
        patients[rows],
        dates=None if dates is None else dates[rows],
    )
    barely_fell = (found.raised["small_fall"] & ~found.raised["transfused"])[rows]
    small_falls = data.take(barely_fell).patient_count
    return Cohort(
        cases,
        rows,
        data,
        offered,
        measured,
        published,
        calculator,
        flow,
        outcome,
        patient_column,
        small_falls,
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


def _usable(found: Evaluation, measured: Floats) -> tuple[Rows, Flow]:
    return sift(
        {
            f"Left out, as {refusal_reasons(found)}": found.refused,
            "Left out, as the measured loss is blank or an implausibly small volume": np.isnan(measured),
        }
    )


def _check_outcome(measured: Floats, published: Floats, outcome: str) -> None:
    if not np.ptp(measured):
        raise XlcalcError(f"The outcome ({outcome}) is the same in every case, so there is nothing to fit.")
    typical, expected = float(np.median(measured)), float(np.median(published))
    if not _BELIEVABLE[0] * expected <= typical <= _BELIEVABLE[1] * expected:
        raise XlcalcError(
            f"The outcome ({outcome}) is typically {typical:,.1f} g, where the fall in Hb suggests "
            f"{expected:,.0f} g. Check its unit. "
            f"For a volume, use --column {case.MEASURED_LOSS.name}=COLUMN."
        )


def _losses(found: Evaluation, rows: Rows) -> Losses:
    return Losses(*(found.values[name][rows] for name in ("hb_loss_g", "hb_loss_low_g", "hb_loss_high_g")))
