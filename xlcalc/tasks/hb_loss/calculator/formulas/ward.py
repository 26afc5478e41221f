"""The dilution equation commonly attributed to Ward 1980."""

from xlcalc.core.operands import ln
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import HCT_AFTER, HCT_BEFORE
from xlcalc.tasks.hb_loss.calculator.comparison import whole_blood

FORMULA = whole_blood(
    "Ward",
    BLOOD_VOLUME * ln(HCT_BEFORE / HCT_AFTER),
    "BV × ln(Hct_pre / Hct_post)",
    source="attributed to Ward 1980; the attribution is not confirmed",
)
