"""The two conventional formulas: Hb on bypass = Hb before × TBV / (TBV + prime).

Other fluid, cardioplegia, ultrafiltration, withdrawn prime and red cells enter by mass balance, which is
xlcalc's extension.
"""

from xlcalc.core.constants import Constant
from xlcalc.core.operands import MISSING, Operand, Value, ceiling, maximum, minimum, where
from xlcalc.core.red_cells import UNIT_HB, UNIT_VOLUME
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.bypass.calculator.case import (
    AGE,
    CARDIOPLEGIA,
    HB_BEFORE,
    HCT_PER_HB,
    OTHER_FLUID,
    PAPER,
    PRIME,
    PRIME_LIMITS,
    RBC_UNITS,
    ULTRAFILTRATION,
    WEIGHT,
    WITHDRAWN,
)


def _per_kg(name: str, value: float, whose: str) -> Constant:
    return Constant(
        f"tbv_{name}_ml_kg", value, f"Blood volume, {whose}", PAPER, unit="mL/kg", limits=(30, 120)
    )


_OLDER_FROM = Constant("tbv_older_from", 65, "Age at which blood volume is lower", PAPER, unit="years")

TBV_80 = Step("tbv_80_ml", _per_kg("any_age", 80, "at any age") * WEIGHT, "Blood volume, 80 mL/kg", "mL")
TBV_AGE = Step(
    "tbv_age_ml",
    where(
        AGE < _OLDER_FROM, _per_kg("younger", 70, "younger patients"), _per_kg("older", 60, "older patients")
    )
    * WEIGHT,
    "Blood volume by age",
    "mL",
)
DONOR_HB = Step("donor_hb_mg", 1000 * UNIT_HB * RBC_UNITS.or_else(0), "Hb added to the prime", "mg")
_DONOR_VOLUME = Step("donor_ml", UNIT_VOLUME * RBC_UNITS.or_else(0), "Volume of those red cells", "mL")
_BESIDES_PRIME = Step(
    "besides_prime_ml",
    OTHER_FLUID.or_else(0) + CARDIOPLEGIA.or_else(0) - ULTRAFILTRATION.or_else(0),
    "Other fluid and cardioplegia, less ultrafiltration",
    "mL",
)


def clear_fluid(prime: Value) -> Operand:
    return maximum(0, prime - WITHDRAWN.or_else(0)) + _BESIDES_PRIME


def _added(prime: Value) -> Operand:
    # Ultrafiltration can undo the dilution. Beyond that the tissues refill the blood, so it earns nothing.
    return maximum(0, clear_fluid(prime)) + _DONOR_VOLUME


ADDED = Step("added_ml", _added(PRIME), "All volume added", "mL")
_CIRCULATING_HB = Step("circulating_hb_mg", HB_BEFORE * TBV_AGE + DONOR_HB, "Hb in patient and circuit", "mg")


def by_weight(prime: Value) -> Operand:
    return (HB_BEFORE * TBV_80 + DONOR_HB) / (TBV_80 + _added(prime))


def by_age(prime: Value) -> Operand:
    return _CIRCULATING_HB / (TBV_AGE + _added(prime))


def largest_prime(hb: Step) -> Operand:
    """The prime at which the age formula gives `hb`, up to its limit; 0 where none is small enough."""
    least, most = PRIME_LIMITS
    room = Step(f"room_for_{hb.name}", _CIRCULATING_HB / hb - TBV_AGE - _DONOR_VOLUME, "Room for fluid", "mL")
    prime = room - _BESIDES_PRIME + WITHDRAWN.or_else(0)
    return where((room < maximum(0, _BESIDES_PRIME)) | (prime < least), 0, minimum(prime, most))


def units_to_reach(hb: Operand) -> Operand:
    """The further whole units at which the age formula gives `hb`; missing if a unit is thinner than that."""
    shortfall = hb * (TBV_AGE + ADDED) - _CIRCULATING_HB
    gain = 1000 * UNIT_HB - hb * UNIT_VOLUME
    return where(shortfall <= 0, 0, where(gain > 0, ceiling(shortfall / gain), MISSING))


def haematocrit(hb: Output, label: str) -> Output:
    name = hb.name.replace("hb_", "hct_").replace("_g_l", "_pct")
    return Output(name, hb * HCT_PER_HB, label, "%", decimals=1, equation="3 × Hb in g/dL, as in the paper")


BLOOD_VOLUME = Output(
    "blood_volume_ml",
    TBV_AGE,
    "Blood volume",
    "mL",
    equation="TBV at 70 mL/kg under 65 years and 60 from 65",
    source=PAPER,
)
_EQUATION = "(Hb_pre × TBV + Hb in the red cells) / (TBV + V)"
HB_80 = Output(
    "hb_cpb_80_g_l",
    by_weight(PRIME),
    "Hb, 80 mL/kg formula",
    "g/L",
    decimals=1,
    equation=f"{_EQUATION}, with TBV at 80 mL/kg. Predicts too high",
    source=PAPER,
)
HB_AGE = Output(
    "hb_cpb_age_g_l",
    by_age(PRIME),
    "Hb, age formula",
    "g/L",
    decimals=1,
    equation=f"{_EQUATION}, with TBV at 70 mL/kg under 65 years and 60 from 65. Predicts too high",
    source=PAPER,
)
