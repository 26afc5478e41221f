"""Bourke and Smith 1974."""

from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import HCT_AFTER, HCT_BEFORE, HCT_MEAN
from xlcalc.tasks.hb_loss.calculator.comparison import whole_blood

FORMULA = whole_blood(
    "Bourke",
    BLOOD_VOLUME * (HCT_BEFORE - HCT_AFTER) * (3 - HCT_MEAN),
    "BV × (Hct_pre − Hct_post) × (3 − Hct_mean)",
    source="Bourke and Smith 1974",
)
