"""Which way to move the calcium pump, by how much once a protocol says so, and when to call the doctor."""

from xlcalc.core.constants import Constant
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.protocols import IN_ML_H, IN_PER_CENT, Protocol
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.tasks.citrate.calculator.features import ML_H
from xlcalc.tasks.citrate.calculator.history import Standing
from xlcalc.tasks.citrate.calculator.pumps import DIRECTIONS, HOLD_BACK, RANGE, Pump, direction, site_protocol
from xlcalc.tasks.citrate.calculator.samples import (
    IN_DOUBT,
    IONISED_LIMITS,
    OURS,
    PAPER,
    PERHAPS_SWAPPED,
    SYSTEMIC,
)

_BOLUS_ML = "bolus_ml"

RATE = Input(
    "calcium_rate",
    "Calcium rate",
    ML_H,
    (0, 1000),
    blank=Blank.OPTIONAL,
    help="The calcium pump's rate now. Needed for its new rate.",
)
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
    headers=(*RANGE, IN_ML_H, _BOLUS_ML),
    covers=IONISED_LIMITS,
    rising=False,
    locked=True,
)
CALCIUM_STEPS = site_protocol(
    "calcium_steps", "Your calcium steps, by systemic ionised calcium", _BOLUS_ML, rising=False
)
STEPS_PRODUCT = Constant(
    "calcium_steps_product",
    "not stated",
    "The product that your calcium steps are for",
    "A row that states a product gets a step only if it is this one",
    choices=(*(PRODUCT.choices or ()), "not stated"),
    site=True,
)


def _call_limit(side: str, value: float, limits: tuple[float, float]) -> Constant:
    label = f"Call the doctor when systemic ionised calcium is {side}"
    return Constant(f"call_doctor_{side}", value, label, OURS, unit="mmol/L", limits=limits, site=True)


CALL_BELOW, CALL_ABOVE = _call_limit("below", 0.8, (0.6, 1.1)), _call_limit("above", 1.5, (1.2, 2))
_TOO_LOW, _TOO_HIGH = SYSTEMIC < CALL_BELOW, SYSTEMIC > CALL_ABOVE
CALL_DOCTOR = _TOO_LOW | _TOO_HIGH | PERHAPS_SWAPPED

_OWN = CALCIUM_STEPS.entered
_OWN_ROW = Step("own_calcium_row", CALCIUM_STEPS.row_of(SYSTEMIC), "Row in your calcium steps")
_PAPER_ROW = Step("paper_calcium_row", PAPER_STEPS.row_of(SYSTEMIC), "Row in the paper's steps")


def _listed(header: str) -> Operand:
    return where(_OWN, CALCIUM_STEPS.pick(header, _OWN_ROW), PAPER_STEPS.pick(header, _PAPER_ROW))


_IN_ML_H = Step("listed_step_ml_h", _listed(IN_ML_H), "Calcium step listed", "mL/h")
_IN_PER_CENT = Step("listed_step_pct", CALCIUM_STEPS.pick(IN_PER_CENT, _OWN_ROW), "Calcium step listed", "%")
_STEP = _IN_ML_H.or_else(_IN_PER_CENT)
_BOLUS = Step("listed_bolus_ml", _listed(_BOLUS_ML).or_else(0), "Calcium bolus listed", "mL")
_OTHER_PRODUCT = _OWN & PRODUCT.given & ~PRODUCT.equals(STEPS_PRODUCT)
_APPLIES = (_OWN & ~_OTHER_PRODUCT) | (~_OWN & PRODUCT.is_("gluconate-10"))

# A bolus is due whether or not its size is known for this product.
LOW_CALCIUM = Standing("low_calcium", "Low calcium", _TOO_LOW | (_BOLUS > 0), SYSTEMIC.given & ~IN_DOUBT)

CALCIUM_ADVICE = Output(
    "calcium_advice",
    where(
        IN_DOUBT, HOLD_BACK, where(SYSTEMIC.given, direction(_STEP < 0, (_STEP > 0) | (_BOLUS > 0)), MISSING)
    ),
    "Calcium advice",
    choices=(*DIRECTIONS, "repeat now"),
    equation="The direction of the step for the systemic ionised calcium, rounded to 2 decimals",
    source=f"{PAPER}, Table 7, until you enter your own steps",
)
# Its function shows no notes, so the words themselves say to call.
_ON_ITS_OWN = Output(
    "calcium_advice_in_full",
    CALCIUM_ADVICE + where(CALL_DOCTOR, len(CALCIUM_ADVICE.choices), 0),
    CALCIUM_ADVICE.label,
    choices=(*CALCIUM_ADVICE.choices, *(f"{word}, and call the doctor" for word in CALCIUM_ADVICE.choices)),
    equation=CALCIUM_ADVICE.equation,
    function="CALCIUM_ADVICE",
)
_CALL = (len(CALCIUM_ADVICE.choices) < _ON_ITS_OWN) & ~PERHAPS_SWAPPED  # which has a note of its own
STEPS_FROM = Output(
    "calcium_steps_from",
    where(SYSTEMIC.given & _APPLIES & ~IN_DOUBT, where(_OWN, 2, 1), MISSING),
    "Calcium steps from",
    choices=(PAPER, "site protocol"),
    equation="Your own steps once entered on the Tables sheet; else the paper's, for gluconate-10 only",
)
PUMP = Pump("calcium", RATE, _IN_ML_H, _IN_PER_CENT, STEPS_FROM.given, function="CALCIUM_STEP")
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
    Check("systemic_low", _CALL & _TOO_LOW, "Systemic ionised calcium is dangerously low: call the doctor."),
    Check(
        "systemic_high", _CALL & _TOO_HIGH, "Systemic ionised calcium is dangerously high: call the doctor."
    ),
    Check(
        "other_product",
        SYSTEMIC.given & _OTHER_PRODUCT,
        "Your hospital's calcium steps are not stated to be for this product, so no step is given. "
        "The setting calcium_steps_product names theirs.",
    ),
    PUMP.check,
    Check(
        "no_calcium_steps",
        ~_OWN & ~_APPLIES & ~IN_DOUBT & (abs(_STEP) > 0),
        "A calcium step needs the product to be gluconate-10, or your hospital's own steps.",
        Status.OK,
    ),
)
