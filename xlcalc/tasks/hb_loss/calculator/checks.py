"""Reasons to doubt an Hb loss, whichever formula or model estimates it."""

from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, minimum
from xlcalc.core.quantities import (
    ADULT_AGE,
    AGE,
    HB_PRE,
    HEIGHT,
    RBC_UNITS,
    RBC_UNITS_STAY,
    WEIGHT,
    small_volume,
)
from xlcalc.core.steps import Check, Status
from xlcalc.tasks.hb_loss.calculator import case
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.formulas import hb_balance
from xlcalc.tasks.hb_loss.calculator.formulas.gross import HB_LOWEST, HIDDEN_LOSS

SMALL_FALL_G_L = 5
HB_PER_HCT_G_L = (260, 400)
CHILD_CM, CHILD_KG = 150, 45
MAJOR_SHARE = 0.25  # of the patient's own Hb
MAJOR_G = 233  # the most that a donor lost

SMALL_FALL = case.HB_FALL < SMALL_FALL_G_L
TRANSFUSED = case.GIVEN_HB > 0
BALANCE = hb_balance.FORMULA.output
MAJOR_BLEED = minimum(MAJOR_G, MAJOR_SHARE * BLOOD_VOLUME / 1000 * HB_PRE) < BALANCE


def _disagree(hb: Input, hct: Input, when: str) -> Check:
    low, high = HB_PER_HCT_G_L
    return Check(
        f"{hct.name}_disagrees",
        (100 * hb / hct).outside(low, high),
        f"Hb and haematocrit {when} surgery disagree (Hb / Hct is outside {low} to {high} g/L): check both.",
    )


CASE_CHECKS = (
    Check(
        "major_bleed",
        MAJOR_BLEED,
        f"A major bleed is likely (the Hb balance is over {MAJOR_SHARE:.0%} of the patient's Hb, or over "
        f"{MAJOR_G} g), so the estimate is probably too low: read the range and the Hb balance.",
        beyond_fit=True,
    ),
    Check(
        "small_fall",
        SMALL_FALL,
        f"Hb fell by less than {SMALL_FALL_G_L} g/L, or rose: the formula cannot tell that from no loss.",
        beyond_fit=True,
    ),
    Check(
        "transfused",
        TRANSFUSED,
        "Red cells given between the samples are added back: this is xlcalc's extension of the formulas.",
        beyond_fit=True,
    ),
    Check(
        "untimed_units",
        case.UNTIMED_HB > 0,
        "Red cells were given in the stay, but how many came between the samples is not stated. "
        "The estimate counts none of them and the upper limit all. Enter that number, or 0.",
        beyond_fit=True,
    ),
    Check(
        "stay_units_too_few",
        RBC_UNITS_STAY < RBC_UNITS,
        "The whole stay has fewer red-cell units than were given between the samples: check both.",
    ),
    Check(
        "negative_hidden_loss",
        HIDDEN_LOSS < 0,
        "Hidden loss is negative, as more blood was seen than the fall in Hb explains. "
        "Was blood given but not entered, was other fluid counted, or was the sample too early?",
    ),
    Check(
        "units_contradict_volume",
        RBC_UNITS.equals(0) & (case.DONOR_RED_CELLS > 0),
        "Red-cell units are 0, yet a volume of donor red cells is given: the units were used.",
    ),
    Check("child", AGE < ADULT_AGE, f"Under {ADULT_AGE}: the formulas are for adults.", beyond_fit=True),
    Check(
        "perhaps_child",
        ~AGE.given & ((HEIGHT < CHILD_CM) | (WEIGHT < CHILD_KG)),
        f"Under {CHILD_CM} cm or {CHILD_KG} kg with no age: this may be a child, "
        "and the formulas are for adults.",
        beyond_fit=True,
    ),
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


def estimate_checks(loss: Operand, studied_range: tuple[float, float]) -> tuple[Check, ...]:
    least, most = studied_range
    beyond, balance_beyond, seen = (
        Check(
            "outside_studied_range",
            loss.outside(least, most),
            f"The estimate is outside the {least:.0f} to {most:.0f} g on which the formula was fitted.",
            beyond_fit=True,
        ),
        Check(
            "balance_past_studied_range",
            ~MAJOR_BLEED & (most < BALANCE),
            f"The Hb balance is over {most:.0f} g, so the estimate is probably too low.",
            beyond_fit=True,
        ),
        Check(
            "more_was_seen",
            (case.VISIBLE_LOSS.or_else(0) + case.DRAIN.or_else(0)) * HB_PRE / 1000 > loss,
            "The visible loss and the drains add up to more than the estimate, so it may be too low.",
        ),
    )
    # From the donors' largest loss upward, the note on a major bleed says the same.
    return (beyond, balance_beyond, seen) if most < MAJOR_G else (beyond, seen)
