"""Which way to move each pump, and by how much once a protocol says so. No dose here is xlcalc's own."""

from xlcalc.core.constants import Constant
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.protocols import Protocol
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.tasks.citrate.calculator.samples import (
    ACCUMULATING,
    IN_DOUBT,
    IONISED_LIMITS,
    PAPER,
    POST_FILTER,
    SYSTEMIC,
    TARGET_HIGH,
    TARGET_LOW,
    TOTAL,
)

REDUCE, KEEP, INCREASE, HOLD_BACK = 1, 2, 3, 4
_DIRECTIONS = ("reduce", "keep", "increase")
_RANGE = ("from_mmol_l", "to_mmol_l")
_CALCIUM_HEADERS = (*_RANGE, "step_ml_h", "bolus_ml")
_YOURS = "None is supplied. Enter yours, from 0 to 3 mmol/L. Ranges include both ends: 1.00 follows 0.99"

PRODUCT = Input(
    "calcium_product",
    "Calcium product",
    choices={
        "gluconate-10": ("gluconate 10%", "10% gluconate", "calcium gluconate 10%", "10% calcium gluconate"),
        "chloride-10": ("chloride 10%", "10% chloride", "calcium chloride 10%", "10% calcium chloride"),
        "other": (),
    },
    accepts_other=True,
    blank=Blank.OPTIONAL,
    help="The paper's steps are shown only for gluconate-10, which is 10% calcium gluconate. "
    "Calcium chloride is three times as strong.",
)

PAPER_STEPS = Protocol(
    "gluconate_steps",
    [[0, 0.89, 1.5, 10], [0.9, 0.99, 0.8, 0], [1, 1.2, 0, 0], [1.21, 1.45, -0.8, 0], [1.46, 3, -1.5, 0]],
    "The paper's steps for 10% calcium gluconate, used until you enter your own",
    f"{PAPER}, Table 7: one hospital's protocol",
    headers=_CALCIUM_HEADERS,
    covers=IONISED_LIMITS,
    rising=False,
    locked=True,
)
CALCIUM_STEPS = Protocol(
    "calcium_steps",
    [],
    "Your calcium steps, by systemic ionised calcium",
    _YOURS,
    headers=_CALCIUM_HEADERS,
    covers=IONISED_LIMITS,
    rising=False,
    site=True,
)
STEPS_PRODUCT = Constant(
    "calcium_steps_product",
    "not stated",
    "The product that your calcium steps are for",
    "Once stated, a patient on another product gets no step",
    choices=(*(PRODUCT.choices or ()), "not stated"),
    site=True,
)
CITRATE_STEPS = Protocol(
    "citrate_steps",
    [],
    "Your citrate steps, by post-filter ionised calcium",
    _YOURS,
    headers=(*_RANGE, "step_ml_h"),
    covers=IONISED_LIMITS,
    rising=True,
    site=True,
)


def _direction(down: Operand, up: Operand) -> Operand:
    return where(up, INCREASE, where(down, REDUCE, KEEP))


_CITRATE_ROW = Step("citrate_row", CITRATE_STEPS.row_of(POST_FILTER), "Row in your citrate steps")
_CITRATE_STEP = Step(
    "citrate_listed", CITRATE_STEPS.pick("step_ml_h", _CITRATE_ROW), "Citrate step listed", "mL/h"
)
_REVIEW = ACCUMULATING | IN_DOUBT
_CITRATE_DIRECTION = where(
    CITRATE_STEPS.entered,
    where(_CITRATE_STEP.given, _direction(_CITRATE_STEP < 0, _CITRATE_STEP > 0), MISSING),
    _direction(POST_FILTER < TARGET_LOW, POST_FILTER > TARGET_HIGH),
)
CITRATE_ADVICE = Output(
    "citrate_advice",
    where(_REVIEW, HOLD_BACK, where(POST_FILTER.given, _CITRATE_DIRECTION, MISSING)),
    "Citrate advice",
    choices=(*_DIRECTIONS, "review"),
    equation="Toward the post-filter target, or as your steps say. "
    "Review under an alert or a doubtful sample",
    source="xlcalc's rule; the paper's citrate steps are not available",
    function="CITRATE_ADVICE",
)
CITRATE_STEP = Output(
    "citrate_step_ml_h",
    where(_REVIEW, MISSING, _CITRATE_STEP),
    "Citrate step",
    "mL/h",
    decimals=2,
    equation="Only from your own citrate steps on the Tables sheet",
)

_OWN = CALCIUM_STEPS.entered
_OWN_ROW = Step("own_calcium_row", CALCIUM_STEPS.row_of(SYSTEMIC), "Row in your calcium steps")
_PAPER_ROW = Step("paper_calcium_row", PAPER_STEPS.row_of(SYSTEMIC), "Row in the paper's steps")


def _listed(header: str) -> Operand:
    return where(_OWN, CALCIUM_STEPS.pick(header, _OWN_ROW), PAPER_STEPS.pick(header, _PAPER_ROW))


_STEP = Step("listed_step_ml_h", _listed("step_ml_h"), "Calcium step listed", "mL/h")
_BOLUS = Step("listed_bolus_ml", _listed("bolus_ml").or_else(0), "Calcium bolus listed", "mL")
_OTHER_PRODUCT = _OWN & PRODUCT.given & ~STEPS_PRODUCT.is_("not stated") & ~PRODUCT.equals(STEPS_PRODUCT)
_APPLIES = (_OWN & ~_OTHER_PRODUCT) | (~_OWN & PRODUCT.is_("gluconate-10"))

CALCIUM_ADVICE = Output(
    "calcium_advice",
    where(
        IN_DOUBT, HOLD_BACK, where(_STEP.given, _direction(_STEP < 0, (_STEP > 0) | (_BOLUS > 0)), MISSING)
    ),
    "Calcium advice",
    choices=(*_DIRECTIONS, "repeat now"),
    equation="The direction of the step for the systemic ionised calcium, rounded to 2 decimals",
    source=f"{PAPER}, Table 7, until you enter your own steps",
    function="CALCIUM_ADVICE",
)
STEPS_FROM = Output(
    "calcium_steps_from",
    where(_STEP.given & _APPLIES & ~IN_DOUBT, where(_OWN, 2, 1), MISSING),
    "Calcium steps from",
    choices=(PAPER, "site protocol"),
    equation="Your own steps once entered on the Tables sheet; else the paper's, for gluconate-10 only",
)
CALCIUM_STEP = Output(
    "calcium_step_ml_h",
    where(STEPS_FROM.given, _STEP, MISSING),
    "Calcium step",
    "mL/h",
    decimals=2,
    equation="The change to the calcium infusion",
    function="CALCIUM_STEP",
)
CALCIUM_BOLUS = Output(
    "calcium_bolus_ml",
    where(STEPS_FROM.given, _BOLUS, MISSING),
    "Calcium bolus",
    "mL",
    decimals=1,
    equation="Given once, before the step",
    function="CALCIUM_BOLUS",
)

CHECKS = (
    Check(
        "other_product",
        SYSTEMIC.given & _OTHER_PRODUCT,
        "The site's calcium steps are for another product, so no step is given.",
    ),
    Check(
        "no_calcium_steps",
        ~_OWN & ~_APPLIES & ~IN_DOUBT & (abs(_STEP) > 0),
        "A calcium step needs the product to be gluconate-10, or the site's own steps.",
        Status.OK,
    ),
    Check(
        "increase_without_ratio",
        CITRATE_ADVICE.equals(INCREASE) & ~TOTAL.given,
        "Without total and systemic ionised calcium, accumulation is not checked.",
        Status.OK,
    ),
)
