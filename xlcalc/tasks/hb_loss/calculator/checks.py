"""Reasons to doubt an Hb loss, whichever formula or model estimates it."""

from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.core.quantities import ADULT_AGE, AGE, HB_PRE, RBC_UNITS, small_volume
from xlcalc.core.steps import Check, Status
from xlcalc.tasks.hb_loss.calculator import case
from xlcalc.tasks.hb_loss.calculator.formulas import hb_balance
from xlcalc.tasks.hb_loss.calculator.formulas.gross import HB_LOWEST

SMALL_FALL_G_L = 5
HB_PER_HCT_G_L = (260, 400)

SMALL_FALL = case.HB_FALL < SMALL_FALL_G_L
TRANSFUSED = case.GIVEN_HB > 0


def _disagree(hb: Input, hct: Input, when: str) -> Check:
    low, high = HB_PER_HCT_G_L
    return Check(
        f"{hct.name}_disagrees",
        (100 * hb / hct).outside(low, high),
        f"Hb and haematocrit {when} surgery disagree (Hb / Hct is outside {low} to {high} g/L): check both.",
    )


CASE_CHECKS = (
    Check(
        "small_fall",
        SMALL_FALL,
        f"Hb fell by less than {SMALL_FALL_G_L} g/L, or rose: the formula cannot tell that from no loss.",
    ),
    Check(
        "transfused",
        TRANSFUSED,
        "Red cells given between the samples are added back: this is xlcalc's extension of the formulas.",
    ),
    Check(
        "units_contradict_volume",
        RBC_UNITS.equals(0) & (case.DONOR_RED_CELLS > 0),
        "Red-cell units are 0, yet a volume of donor red cells is given: the units were used.",
    ),
    Check("child", AGE < ADULT_AGE, f"Under {ADULT_AGE}: the formulas are for adults."),
    _disagree(HB_PRE, case.HCT_PRE, "before"),
    _disagree(case.HB_POST, case.HCT_POST, "after"),
    Check(
        "one_haematocrit",
        (case.HCT_PRE.given | case.HCT_POST.given) & ~case.HAS_HCT,
        "Only one haematocrit is given, so both are derived from Hb.",
        Status.OK,
    ),
    *map(
        small_volume,
        (case.DONOR_RED_CELLS, case.SALVAGED, case.VISIBLE_LOSS, case.DRAIN, case.MEASURED_LOSS),
    ),
    Check(
        "already_below_lowest",
        HB_PRE < HB_LOWEST,
        "Hb before surgery is already under the lowest acceptable Hb: no loss is allowable.",
    ),
)


def range_checks(loss: Operand, studied_range: tuple[float, float]) -> tuple[Check, ...]:
    least, most = studied_range
    return (
        Check(
            "outside_studied_range",
            loss.outside(least, most),
            f"The estimate is outside the {least:.0f} to {most:.0f} g on which the formula was fitted.",
        ),
        Check(
            "major_bleed",
            hb_balance.FORMULA.output > most,
            f"The Hb balance is over {most:.0f} g, so the estimate is probably too low.",
        ),
    )
