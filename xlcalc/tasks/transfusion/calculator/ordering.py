"""From a patient's risk to a blood order."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from xlcalc.core.constants import Constant, Table
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, ceiling, floor, maximum, minimum, where
from xlcalc.core.quantities import ADULT_AGE, HB_LIMITS
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.models import Model
from xlcalc.tasks.transfusion.calculator.estimates import Estimates
from xlcalc.tasks.transfusion.calculator.inputs import (
    AGE,
    HAS_ANTIBODIES,
    HB,
    PROCEDURE,
    PROCEDURE_GROUP,
    SPECIALTY,
)

_MOST_UNITS = 20
# An order is its 1-based place here.
ORDERS = (
    "no sample",
    "type and screen",
    "crossmatch 1 unit",
    *(f"crossmatch {units} units" for units in range(2, _MOST_UNITS + 1)),
)
NO_SAMPLE, SCREEN = 1, 2

_SENSITIVITY_STEP = 0.005
SENSITIVITIES = np.linspace(0.5, 1, 101).round(3)


def _setting(name: str, value: float, label: str, unit: str, limits: tuple[float, float]) -> Constant:
    source = "xlcalc's default; set your blood bank's figure"
    return Constant(name, value, label, source, unit=unit, limits=limits, site=True)


SENSITIVITY = Constant(
    "sensitivity",
    0.96,
    "Share of transfused patients who must have had a sample",
    "As asked when the model was fitted",
    limits=(0.5, 1),
    site=True,
)
CROSSMATCH_CHANCE = _setting(
    "crossmatch_from_pct", 30, "Crossmatch from this chance of any red cells", "%", (0, 100)
)
# Rounded up to a whole unit, half a unit is what keeps crossmatched over transfused units within 2.
CROSSMATCH_UNITS = _setting(
    "crossmatch_from_units", 0.5, "And from this many expected units", "units", (0.01, 10)
)
MOST_UNITS = _setting("most_units", 10, "Most units to crossmatch", "units", (1, _MOST_UNITS))
ANTIBODY_UNITS = _setting(
    "antibody_units", 2, "Least units to crossmatch with known antibodies", "units", (1, _MOST_UNITS)
)
LOW_HB = _setting("screen_below_hb_g_l", 80, "At least a type and screen under this Hb", "g/L", HB_LIMITS)


@dataclass(frozen=True)
class Ordering:
    order: Output
    threshold: Step
    checks: tuple[Check, ...]


def crossmatch_units(chance: Operand, units: Operand) -> Operand:
    """For a patient, or for a procedure from its share transfused and its units per patient."""
    worth_it = (100 * chance >= CROSSMATCH_CHANCE) & (units >= CROSSMATCH_UNITS)
    return where(worth_it, minimum(ceiling(units), floor(MOST_UNITS)), 0)


def order_code(screened: Operand, units: Operand) -> Operand:
    return where(units > 0, SCREEN + units, where(screened, SCREEN, NO_SAMPLE))


def with_antibodies(order: Operand) -> Operand:
    return maximum(order, where(HAS_ANTIBODIES, SCREEN + ceiling(ANTIBODY_UNITS), NO_SAMPLE))


def ordering(model: Model, inputs: Mapping[str, Input], found: Estimates, sensitivity: Constant) -> Ordering:
    threshold = _threshold(model, sensitivity)
    doubts = _doubts(inputs)
    # At the same cut in either scale, neither a higher nor a lower local rate costs sensitivity.
    screened = maximum(found.p_any, found.p_unshifted) >= threshold
    for doubt in doubts:
        screened |= doubt.when
    units = Step(
        "units_by_risk", crossmatch_units(found.p_any, found.expected_units), "Units to crossmatch, by risk"
    )
    by_risk = Step("order_by_risk", order_code(screened, units), "Place in the list of orders, by risk")
    order = Output(
        "order",
        with_antibodies(by_risk),
        "Blood order",
        choices=ORDERS,
        equation="Type and screen from the threshold for the sensitivity, and with an unlisted procedure or "
        "a low or missing Hb. Crossmatch the expected units, rounded up, from the two crossmatch settings, "
        "and always with known antibodies",
        source="xlcalc's rule",
    )
    antibodies = Check(
        "antibodies",
        HAS_ANTIBODIES,
        "Known antibodies override the model: tell the blood bank early, as compatible units take time to "
        "find.",
    )
    return Ordering(order, threshold, (*_refusals(inputs), antibodies, *doubts))


def _threshold(model: Model, sensitivity: Constant) -> Step:
    table = Table(
        "screening_thresholds",
        np.column_stack([SENSITIVITIES, model.numbers("thresholds", len(SENSITIVITIES))]),
        "The chance from which to type and screen",
        "Chosen on cases that the model was not fitted on",
        headers=("sensitivity", "threshold"),
    )
    row = 1 + ceiling((sensitivity - SENSITIVITIES[0]) / _SENSITIVITY_STEP)
    return Step("threshold", table.pick("threshold", row), "Type and screen from this chance")


def _doubts(inputs: Mapping[str, Input]) -> list[Check]:
    """Reasons for at least a type and screen, whatever the risk."""
    least = "so the order is at least a type and screen."
    doubts = []
    if (procedure := inputs.get(PROCEDURE.name)) is not None:
        known = Step("procedure_known", where(procedure > 0, 1, 0), "The model knows the procedure")
        note = f"The procedure is blank, or the model saw it too rarely or never, {least}"
        doubts.append(Check("unknown_procedure", known.equals(0), note))
    if (hb := inputs.get(HB.name)) is not None:
        doubts.append(Check("no_hb", ~hb.given, f"Hb is missing and was imputed, {least}"))
        doubts.append(Check("low_hb", hb < LOW_HB, f"Hb is very low, {least}"))
    return doubts


def _refusals(inputs: Mapping[str, Input]) -> list[Check]:
    instead = "so it gives no order: follow your own schedule, and tell the blood bank of any antibodies."
    refusals = [
        Check(
            f"unknown_{role.name}",
            inputs[role.name].equals(0),
            f"The model has not seen this {role.label.lower()}, {instead}",
            Status.REFUSED,
        )
        for role in (SPECIALTY, PROCEDURE_GROUP)
        if role.name in inputs
    ]
    if AGE.name in inputs:
        note = f"Under {ADULT_AGE}: the model is for adults, {instead}"
        refusals.append(Check("child", inputs[AGE.name] < ADULT_AGE, note, Status.REFUSED))
    return refusals
