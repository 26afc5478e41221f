"""Reasons for at least a type and screen, whatever the model's risk: "no sample" needs positive evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from xlcalc.core.constants import Constant, Table
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Operand, maximum, where
from xlcalc.core.quantities import HB_LIMITS
from xlcalc.core.steps import Check, Status, Step
from xlcalc.models import Model
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.inputs import (
    ANTIBODIES,
    ASA,
    EMERGENCY,
    HB,
    PLATELETS,
    PROCEDURE,
    SPECIALTY,
    marked_emergency,
)
from xlcalc.tasks.transfusion.calculator.orders import setting
from xlcalc.tasks.transfusion.calculator.spellings import is_major_surgery

MAJOR_LOSS_ML = 2000
MAJOR_BLEED = f"{LARGE_UNITS} or more units, or a loss of {MAJOR_LOSS_ML:,} mL"
# Each is a list by procedure in a model's extras, and a step for the patient's own procedure.
CASES, BLEEDS = "procedure_cases", "procedure_bleeds_pct"

_LEAST = "so the order is at least a type and screen."


def _switch(name: str, label: str) -> Constant:
    return Constant(name, "yes", label, "xlcalc's default", choices=("yes", "no"), site=True)


LOW_HB = setting("screen_below_hb_g_l", 100, "Always sample under this Hb", "g/L", HB_LIMITS)
LOW_PLATELETS = setting(
    "screen_platelets_up_to_per_nl", 100, "Always sample with a platelet count up to this", "10^9/L", (0, 400)
)
EMERGENCIES = _switch("screen_emergencies", "Always sample emergencies")
MAJOR_SURGERY = _switch(
    "screen_major_surgery", "Always sample obstetric, liver, lung, oesophageal, aortic and transplant surgery"
)
FEWEST_CASES = replace(
    setting(
        "screen_below_cases", 19, "Always sample a procedure with fewer cases than this", "cases", (0, 10_000)
    ),
    source="Dexter's least number for a schedule; using it here is xlcalc's choice",
)
MOST_BLEEDS = setting(
    "screen_above_major_bleeds_pct",
    0,
    "Always sample a procedure with more major bleeds than this",
    "%",
    (0, 100),
)


def patient_floors(inputs: Mapping[str, Input]) -> Iterator[Check]:
    """A blank counts as the worst value, so that leaving one out never takes a sample away."""
    hb, platelets = inputs[HB.name], inputs.get(PLATELETS.name, MISSING)
    yield Check("no_hb", ~hb.given & (HB_LIMITS[0] < LOW_HB), f"Hb is missing, {_LEAST}")
    yield Check("low_hb", hb < LOW_HB, f"Hb is low, {_LEAST}")
    yield Check("no_platelets", ~platelets.given & (LOW_PLATELETS > 0), f"Platelets are missing, {_LEAST}")
    yield Check("low_platelets", platelets <= LOW_PLATELETS, f"Platelets are low, {_LEAST}")
    stated = inputs.get(EMERGENCY.name, MISSING)
    emergency = stated.equals(EMERGENCY.codes["yes"])
    if ASA.name in inputs:
        emergency |= marked_emergency(inputs[ASA.name])
    screened = EMERGENCIES.is_("yes")
    yield Check("emergency", screened & emergency, f"This is an emergency, {_LEAST}")
    unstated = screened & ~stated.given & ~emergency
    yield Check("no_emergency", unstated, f"It is not stated whether this is an emergency, {_LEAST}")
    yield Check("antibodies_pending", ANTIBODIES.is_("pending"), f"The antibody result is pending, {_LEAST}")


def procedure_floors(model: Model, inputs: Mapping[str, Input], known: Operand) -> Iterator[Check]:
    """`known` is false where the procedure is blank or the model has no effect for it."""
    if (procedure := inputs.get(PROCEDURE.name)) is None:
        yield Check("no_record", FEWEST_CASES > 0, f"The model was fitted without procedures, {_LEAST}")
        return
    yield Check(
        "unknown_procedure",
        ~known,
        f"The procedure is blank, or the model saw it too rarely or never, {_LEAST}",
    )
    records = _records(model, procedure)
    row = maximum(1, procedure.or_else(0))
    cases = Step(CASES, records.pick("Cases", row), "Cases of this procedure in the model's cohort")
    bleeds = Step(BLEEDS, records.pick("Major bleeds, %", row), "Those with a major bleed", "%")
    specialty = inputs.get(SPECIALTY.name, SPECIALTY)
    kinds = [specialty.is_(choice) for choice in specialty.choices or () if is_major_surgery(choice)]
    named = reduce(or_, kinds, known & records.pick("Major surgery (1 = yes)", row).equals(1))
    major = as_number("major_surgery", MAJOR_SURGERY.is_("yes") & named, "Major surgery").equals(1)
    note = f"This is obstetric, liver, lung, oesophageal, aortic or transplant surgery, {_LEAST}"
    yield Check("major_surgery", major, note, Status.OK)
    bled = known & ~major & (bleeds > MOST_BLEEDS)
    yield Check("major_bleeds", bled, f"Major bleeds have occurred in this procedure, {_LEAST}", Status.OK)
    too_few = known & ~major & ~bled & (cases < FEWEST_CASES)
    if CASES in model.extras:
        note = f"The model saw too few cases of this procedure to rule out bleeding, {_LEAST}"
        yield Check("few_cases", too_few, note, Status.OK)
    else:
        note = f"This older model file holds no record of each procedure's bleeds, {_LEAST} Fit it again."
        yield Check("no_record", too_few, note)


def _records(model: Model, procedure: Input) -> Table:
    names = tuple(procedure.choices or ())
    rows = np.zeros((len(names), 3))
    rows[:, 2] = list(map(is_major_surgery, names))
    if CASES in model.extras:
        # A site's own procedures come after the model's.
        count = len(next(w.choices or () for w in model.inputs if w.name == PROCEDURE.name))
        rows[:count, :2] = np.column_stack([model.numbers(key, count) for key in (CASES, BLEEDS)])
    return Table(
        "procedure_records",
        rows,
        "Each procedure in the model's cohort",
        f"A major bleed is {MAJOR_BLEED}, in theatre. Major surgery is known by its name.",
        headers=("Cases", "Major bleeds, %", "Major surgery (1 = yes)"),
        row_labels=names,
        locked=True,
    )


def as_number(name: str, condition: Operand, label: str) -> Step:
    return Step(name, where(condition, 1, 0), label)
