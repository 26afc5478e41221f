"""Mercuriali 1996, in mL of red cells. Lisander's formula is the same for a patient not transfused."""

from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import HCT_AFTER, HCT_BEFORE
from xlcalc.tasks.hb_loss.calculator.comparison import red_cells

FORMULA = red_cells(
    "Mercuriali",
    BLOOD_VOLUME * (HCT_BEFORE - HCT_AFTER),
    "BV × (Hct_pre − Hct_post)",
    source="Mercuriali 1996, and Lisander's when untransfused; meant for the day-5 sample; "
    "the commonly quoted form, not checked against the original",
    unconfirmed=True,
)
