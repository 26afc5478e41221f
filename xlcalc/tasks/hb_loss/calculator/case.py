"""The inputs of an operation, and the steps that every formula starts from."""

from xlcalc.core.inputs import YES_NO, Blank, Input
from xlcalc.core.operands import where
from xlcalc.core.quantities import HB_LIMITS, HB_PRE, RBC_UNITS, RBC_UNITS_STAY, VOLUME_LIMITS
from xlcalc.core.red_cells import RED_CELLS_PER_G, SALVAGED_HCT, UNIT_HB, UNIT_VOLUME
from xlcalc.core.steps import Step
from xlcalc.core.units import G_L, GRAM, HOURS, ML, PERCENT

_HCT_LIMITS = (9, 75)
_BOTH_HCT = "Give both haematocrits or neither. Without them they are derived from Hb."
_BETWEEN = "Only what was given between the two samples."
_MEASURED = "Used only to compare the formulas with it, or to fit a model."


def _volume(name: str, label: str, blank: Blank, help: str) -> Input:
    return Input(name, label, ML, VOLUME_LIMITS, blank=blank, help=help)


HB_POST = Input(
    "hb_post", "Hb after surgery", G_L, HB_LIMITS, help="Haemoglobin about 24 hours after surgery."
)
HCT_PRE = Input("hct_pre", "Haematocrit before", PERCENT, _HCT_LIMITS, blank=Blank.OPTIONAL, help=_BOTH_HCT)
HCT_POST = Input("hct_post", "Haematocrit after", PERCENT, _HCT_LIMITS, blank=Blank.OPTIONAL, help=_BOTH_HCT)
PREGNANT = Input("pregnant", "Pregnant", choices=YES_NO, blank=Blank.OPTIONAL)
HOURS_POST = Input(
    "hours_post",
    "Hours to second sample",
    HOURS,
    (0, 720),
    blank=Blank.OPTIONAL,
    help="Counted from surgery.",
)
DONOR_RED_CELLS = _volume(
    "donor_red_cells", "Donor red cells given", Blank.NONE_GIVEN, f"Used where units are blank. {_BETWEEN}"
)
SALVAGED = _volume("salvaged", "Salvaged blood returned", Blank.NONE_GIVEN, _BETWEEN)
VISIBLE_LOSS = _volume("visible_loss", "Visible loss in theatre", Blank.OPTIONAL, "Needed for hidden loss.")
DRAIN = _volume("drain", "Loss into drains", Blank.NONE_GIVEN, "Subtracted for hidden loss.")
MEASURED_LOSS = Input(
    "measured_loss",
    "Measured blood loss",
    ML,
    VOLUME_LIMITS,
    blank=Blank.OPTIONAL,
    help=_MEASURED,
    cohort_only=True,
)
MEASURED_HB_LOSS = Input(
    "measured_hb_loss",
    "Measured Hb loss",
    GRAM,
    (0, VOLUME_LIMITS[1] * HB_LIMITS[1] / 1000),
    blank=Blank.OPTIONAL,
    help=_MEASURED,
    cohort_only=True,
)

HB_FALL = Step("hb_fall_g_l", HB_PRE - HB_POST, "Fall in Hb", "g/L")

HAS_HCT = HCT_PRE.given & HCT_POST.given


def _haematocrit(name: str, measured: Input, hb: Input) -> Step:
    derived = hb * RED_CELLS_PER_G / 1000
    return Step(name, where(HAS_HCT, measured.or_else(0) / 100, derived), f"{measured.label}, as used", "L/L")


HCT_BEFORE = _haematocrit("hct_before", HCT_PRE, HB_PRE)
HCT_AFTER = _haematocrit("hct_after", HCT_POST, HB_POST)
HCT_MEAN = Step("hct_mean", (HCT_BEFORE + HCT_AFTER) / 2, "Mean haematocrit", "L/L")

GIVEN_HB = Step(
    "given_hb_g",
    UNIT_HB * RBC_UNITS.or_else(DONOR_RED_CELLS.or_else(0) / UNIT_VOLUME)
    + SALVAGED.or_else(0) * SALVAGED_HCT / RED_CELLS_PER_G,
    "Hb given between the samples",
    "g",
)
UNTIMED_HB = Step(
    "untimed_hb_g",
    where(RBC_UNITS.given | DONOR_RED_CELLS.given, 0, UNIT_HB * RBC_UNITS_STAY.or_else(0)),
    "Hb given at an unknown time of the stay",
    "g",
)
GIVEN_RED_CELLS = Step("given_red_cells_ml", GIVEN_HB * RED_CELLS_PER_G, "The same as red cells", "mL")
GIVEN_BLOOD = Step("given_blood_ml", GIVEN_RED_CELLS / HCT_MEAN, "The same as whole blood", "mL")
