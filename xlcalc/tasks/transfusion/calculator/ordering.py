"""From a patient's risk to a blood order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from xlcalc.core.constants import Constant, Table
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, ceiling, floor, ln, logistic, maximum, minimum, where
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.models import Model
from xlcalc.tasks.transfusion.calculator.blanks import possible_rise
from xlcalc.tasks.transfusion.calculator.estimates import Estimates
from xlcalc.tasks.transfusion.calculator.floors import as_number, patient_floors, procedure_floors
from xlcalc.tasks.transfusion.calculator.inputs import (
    HAS_ANTIBODIES,
    HB,
    PROCEDURE,
    PROCEDURE_GROUP,
    SPECIALTY,
)
from xlcalc.tasks.transfusion.calculator.orders import (
    MOST_ORDERED,
    NO_SAMPLE,
    ORDERS,
    SCREEN,
    MinimumOrders,
    order_code,
    setting,
)

BY_MODEL = "order_by_model"  # the step that holds the order before the safety rules

_SENSITIVITY_STEP = 0.005
SENSITIVITIES = np.linspace(0.5, 1, 101).round(3)

SENSITIVITY = Constant(
    "sensitivity",
    0.96,
    "Share of transfused patients who must have had a sample",
    "As asked when the model was fitted",
    limits=(0.5, 1),
    site=True,
)
CROSSMATCH_CHANCE = setting(
    "crossmatch_from_pct", 30, "Crossmatch from this chance of any red cells", "%", (0, 100)
)
# Rounded up to a whole unit, half a unit is what keeps crossmatched over transfused units within 2.
CROSSMATCH_UNITS = setting(
    "crossmatch_from_units", 0.5, "Crossmatch only from this many expected units", "units", (0.01, 10)
)
MOST_UNITS = setting("most_units", 10, "Most units to crossmatch", "units", (1, MOST_ORDERED))
ANTIBODY_UNITS = setting(
    "antibody_units", 2, "Least units to crossmatch with known antibodies", "units", (1, MOST_ORDERED)
)
# At their very worst, missing blood results would have a healthy patient crossmatched for a hernia.
BLANK_ODDS = setting(
    "blank_odds_factor", 5, "For a crossmatch, blank inputs multiply the odds by at most", "", (1, 1_000_000)
)


@dataclass(frozen=True)
class Ordering:
    order: Output
    threshold: Step
    checks: tuple[Check, ...]


def crossmatch_units(chance: Operand, units: Operand) -> Operand:
    """For a patient, or for a procedure from its share transfused and its units per patient."""
    worth_it = (100 * chance >= CROSSMATCH_CHANCE) & (units >= CROSSMATCH_UNITS)
    return where(worth_it, minimum(ceiling(units), floor(MOST_UNITS)), 0)


def with_antibodies(order: Operand) -> Operand:
    return maximum(order, where(HAS_ANTIBODIES, SCREEN + ceiling(ANTIBODY_UNITS), NO_SAMPLE))


def ordering(
    model: Model,
    inputs: Sequence[Input],
    asked: Mapping[str, Input],
    values: Mapping[str, Operand],
    found: Estimates,
    sensitivity: Constant,
) -> Ordering:
    """`inputs` are the known quantities. `asked` and `values` are by the model's own names."""
    named = {wanted.name: wanted for wanted in inputs}
    threshold, procedure = _threshold(model, sensitivity), named.get(PROCEDURE.name)
    seen = values[PROCEDURE.name] > 0 if procedure is not None else found.p_any.given
    known = as_number("procedure_known", seen, "The model knows the procedure").equals(1)
    floors = [*patient_floors(named), *procedure_floors(model, named, known)]

    # The threshold is chosen with these rules in force, so they are part of the model's own figures.
    own = {"unknown_procedure", *["no_hb"] * (HB.name in asked)}
    # At the same cut in either scale, neither a higher nor a lower local rate costs sensitivity.
    log_odds = Step("screening_log_odds", found.log_odds + maximum(0, found.shift), "Log odds, for sampling")
    screened = reduce(or_, (c.when for c in floors if c.name in own), logistic(log_odds) >= threshold)
    by_model = order_code(screened, crossmatch_units(found.p_any, found.expected_units))
    by_model = Step(BY_MODEL, with_antibodies(by_model), "Place in the list of orders, by the model")

    rise = possible_rise(model, asked, values)
    by_blanks = _with_blanks(found, rise, logistic(log_odds + rise) >= threshold)
    floored = reduce(or_, (check.when for check in floors if check.name not in own))
    least = Step("order_by_floors", where(floored, SCREEN, NO_SAMPLE), "The same, by the safety rules")
    highest, checks = maximum(maximum(by_model, by_blanks), least), [*floors]
    if procedure is not None:
        scheduled = Step("order_by_site", MinimumOrders.of(procedure).order, "The same, by your minimums")
        note = "The order is raised to your hospital's minimum for this procedure."
        checks.append(Check("site_minimum", scheduled > highest, note, Status.OK))
        highest = maximum(highest, scheduled)
    order = Output(
        "order",
        highest,
        "Blood order",
        choices=ORDERS,
        equation="The highest of the model's order, the safety rules and your minimum orders. The model asks "
        "for a type and screen from its threshold, and for the expected units, rounded up, from the two "
        "crossmatch settings. Known antibodies always get a crossmatch",
        source="xlcalc's rule",
    )
    antibodies = Check(
        "antibodies",
        HAS_ANTIBODIES,
        "Antibodies are recorded (any text that is not a known way to say none counts), and override the "
        "model: tell the blood bank early, as compatible units take time to find.",
    )
    blanks = Check(
        "blanks_matter",
        by_blanks > NO_SAMPLE,
        "Inputs that are blank or unknown could change the order, so it allows for a higher risk than is "
        "shown. Enter them if you can.",
    )
    return Ordering(order, threshold, (*_refusals(named), antibodies, *checks, blanks))


def _with_blanks(found: Estimates, rise: Step, could_be_screened: Operand) -> Step:
    raised = logistic(found.log_odds + found.shift + minimum(rise, ln(BLANK_ODDS)))
    chance = Step("p_with_blanks", raised, "Chance of any red cells, allowing for blanks")
    units = crossmatch_units(chance, chance * found.expected_units / maximum(found.p_any, 1e-12))
    order = order_code(could_be_screened, Step("units_with_blanks", units, "Units to crossmatch, with that"))
    return Step("order_by_blanks", where(rise > 0, order, NO_SAMPLE), "The same, allowing for blanks")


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


def _refusals(inputs: Mapping[str, Input]) -> list[Check]:
    return [
        Check(
            f"unknown_{role.name}",
            inputs[role.name].equals(0),
            f"The model has not seen this {role.label.lower()}, so it gives no order: follow your own "
            "schedule, and tell the blood bank of any antibodies.",
            Status.REFUSED,
        )
        for role in (SPECIALTY, PROCEDURE_GROUP)
        if role.name in inputs
    ]
