"""From an estimate's own limits to the interval shown: wider for red cells given and for a major bleed."""

from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, maximum, minimum, where
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import GIVEN_HB, HB_FALL, HB_POST, UNTIMED_HB
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE, MAJOR_BLEED, SMALL_FALL, TRANSFUSED
from xlcalc.tasks.hb_loss.calculator.estimate import Estimate

GIVEN_DOUBT = Constant(
    "widen_given",
    0.2,
    "Widening on each side, as a share of the Hb given",
    "xlcalc's choice, not fitted: units differ in their Hb, and transfusion changes the blood volume",
    limits=(0, 1),
    site=True,
)

# Hb before surgery is written as a sum, because an audit replaces the fall.
MOST_LOSS = Step(
    "most_loss_g", BLOOD_VOLUME / 1000 * (HB_POST + HB_FALL) + GIVEN_HB, "Own Hb and the Hb given", "g"
)


def possible(loss: Operand, most: Operand = MOST_LOSS) -> Operand:
    return maximum(0, minimum(loss, most))


def limits(estimate: Estimate) -> tuple[Output, Output]:
    lower = estimate.low + (1 - GIVEN_DOUBT) * GIVEN_HB
    lower, small_falls = possible(where(MAJOR_BLEED, minimum(lower, BALANCE), lower)), ""
    if not estimate.knows_small_falls:
        lower = where(SMALL_FALL & ~TRANSFUSED, 0, lower)
        small_falls = " It is 0 when Hb barely fell and nothing was transfused."
    upper = estimate.high + (1 + GIVEN_DOUBT) * (GIVEN_HB + UNTIMED_HB)
    upper = where(MAJOR_BLEED, maximum(upper, BALANCE + UNTIMED_HB), upper)
    low = Output(
        "hb_loss_low_g",
        lower,
        "Lower 90% limit",
        "g",
        equation="The estimate's lower limit + T_g, less a share of T_g. "
        f"In a major bleed it is at most the Hb balance.{small_falls} Cut at 0",
        source=estimate.interval_method,
        function="HB_LOSS_LOW",
    )
    high = Output(
        "hb_loss_high_g",
        possible(upper, MOST_LOSS + UNTIMED_HB),
        "Upper 90% limit",
        "g",
        equation="As the lower limit, on the other side, counting also any units whose time is unknown. "
        "Never more than the patient's own Hb and the Hb given",
        function="HB_LOSS_HIGH",
    )
    return low, high
