"""What the audit asks about an operation, beyond the inputs of the Hb loss. None is required."""

from xlcalc.core.inputs import YES_NO, Blank, Input
from xlcalc.core.quantities import HB_LIMITS, RBC_UNITS, RBC_UNITS_STAY
from xlcalc.core.units import DAYS, FERRITIN_UG_L, G_L, RED_CELL_UNITS
from xlcalc.tasks.hb_loss.calculator.case import HB_POST, SALVAGED

_GIVEN = {"yes": (*YES_NO["yes"], "given", "gegeben"), "no": (*YES_NO["no"], "not given", "none")}
_URGENT = {
    "yes": (*YES_NO["yes"], "emergency", "urgent", "immediate", "unplanned", "notfall", "dringlich"),
    "no": (*YES_NO["no"], "elective", "planned", "scheduled", "elektiv", "geplant"),
}

TXA = Input("txa", "Tranexamic acid given", choices=_GIVEN, blank=Blank.OPTIONAL)
IRON_GIVEN = Input("iron_given", "Iron given before surgery", choices=_GIVEN, blank=Blank.OPTIONAL)
FERRITIN = Input(
    "ferritin",
    "Ferritin before surgery",
    FERRITIN_UG_L,
    (0, 100_000),
    blank=Blank.OPTIONAL,
    help="Leave it blank if none was measured.",
)
HB_DISCHARGE = Input("hb_discharge", "Hb at discharge", G_L, HB_LIMITS, blank=Blank.OPTIONAL)
STAY = Input("stay", "Length of stay", DAYS, (0, 1000), blank=Blank.OPTIONAL)
EMERGENCY = Input(
    "emergency",
    "Emergency",
    choices=_URGENT,
    blank=Blank.OPTIONAL,
    help="Only planned operations can be screened in time.",
)
CROSSMATCHED = Input(
    "crossmatched_units", "Units crossmatched", RED_CELL_UNITS, RBC_UNITS.limits, blank=Blank.NONE_GIVEN
)

FURTHER_INPUTS = (TXA, IRON_GIVEN, FERRITIN, HB_DISCHARGE, STAY, EMERGENCY, CROSSMATCHED)

# What follows is worked out by whoever holds the whole cohort: it is no column of the user's.

# 1 where the cohort uses the column and this cell is sound or blank. Only then can a blank mean "none".
RECORDED = {
    wanted: Input(f"{wanted.name}_recorded", f"{wanted.label} is recorded", blank=Blank.OPTIONAL)
    for wanted in (RBC_UNITS, RBC_UNITS_STAY, SALVAGED, FERRITIN, CROSSMATCHED, HB_POST)
}
TXA_EXPECTED = Input("txa_expected", "0 for a procedure that is not on the site's list", blank=Blank.OPTIONAL)

# From timed lists.
HB_LOWEST_AFTER = Input("hb_lowest_after", "Lowest Hb of the stay after surgery", G_L, blank=Blank.OPTIONAL)
SCREENING_HB = Input("screening_hb", "Hb results in the screening window", blank=Blank.OPTIONAL)
EPISODE_UNITS = Input("episode_units", "Units in the episode", blank=Blank.OPTIONAL)
HB_BEFORE_EPISODE = Input("hb_before_episode", "Last Hb in the window before it", G_L, blank=Blank.OPTIONAL)
HB_AFTER_EPISODE = Input("hb_after_episode", "First Hb in the window after it", G_L, blank=Blank.OPTIONAL)
UNIT_RECHECKED = Input("unit_rechecked", "1 where an Hb followed the unit in time", blank=Blank.OPTIONAL)
