"""The thresholds and windows of the indicators. A site may set each under `[audit]`."""

from xlcalc.core.constants import Constant
from xlcalc.core.quantities import HB_LIMITS

_OURS = "xlcalc's choice"


def _hb(name: str, value: float, label: str, source: str) -> Constant:
    return Constant(name, value, label, source, unit="g/L", limits=HB_LIMITS, site=True)


def _setting(name: str, value: float, label: str, source: str, unit: str, most: float) -> Constant:
    return Constant(name, value, label, source, unit=unit, limits=(0, most), site=True)


ANAEMIA_MEN = _hb("anaemia_men_g_l", 130, "Anaemia in men is an Hb under", "WHO")
ANAEMIA_WOMEN = _hb("anaemia_women_g_l", 120, "Anaemia in women is an Hb under", "WHO")
ANAEMIA_PREGNANT = _hb("anaemia_pregnant_g_l", 110, "Anaemia in pregnancy is an Hb under", "WHO")
LOW_HB = _hb("low_hb_g_l", 130, "A low Hb before surgery, in either sex, is under", "MAPBM 1 and 22")
RESTRICTIVE_HB = _hb("restrictive_g_l", 80, "A restrictive transfusion follows an Hb under", "MAPBM 30")
OVERTRANSFUSED_HB = _hb("overtransfused_g_l", 100, "Overtransfusion is an Hb from", "After MPOG TRAN-02")
BLEEDING_HB = _hb("major_bleeding_g_l", 70, "Major bleeding is an Hb after surgery under", "BIMS")
LOW_FERRITIN = _setting(
    "low_ferritin_ug_l", 30, "Iron deficiency is a ferritin under", "As commonly quoted", "µg/L", 1000
)

SCREEN_FROM = _setting(
    "screen_from_days", 21, "Least time from a screening Hb to surgery", "MAPBM 5", "days", 365
)
SCREEN_TO = _setting(
    "screen_to_days", 90, "Most time from a screening Hb or ferritin", "MAPBM 5", "days", 365
)
HOURS_BEFORE = _setting("hb_before_hours", 24, "An Hb before transfusion counts within", _OURS, "hours", 168)
HOURS_RECHECK = _setting("recheck_hours", 24, "An Hb after a unit counts within", "NICE 3", "hours", 168)
HOURS_AFTER = _setting(
    "hb_after_hours", 18, "An Hb after an episode counts within", "After MPOG TRAN-02", "hours", 168
)
EPISODE_GAP = _setting("episode_gap_hours", 6, "Units of one episode are closer than", _OURS, "hours", 72)
THEATRE_HOURS = _setting("theatre_hours", 6, "Without an end time, theatre lasts", _OURS, "hours", 48)
BLEEDING_UNITS = _setting("bleeding_units", 4, "An episode counts as bleeding from", _OURS, "units", 100)
