"""The dilution equation commonly attributed to Ward 1980."""

from xlcalc.calculators.blood_loss.blood_volume import BLOOD_VOLUME
from xlcalc.calculators.blood_loss.case import HCT_AFTER, HCT_BEFORE
from xlcalc.calculators.blood_loss.comparison import whole_blood
from xlcalc.core.operands import ln

FORMULA = whole_blood(
    "Ward",
    BLOOD_VOLUME * ln(HCT_BEFORE / HCT_AFTER),
    "BV × ln(Hct_pre / Hct_post)",
    source="attributed to Ward 1980; the attribution is not confirmed",
)
