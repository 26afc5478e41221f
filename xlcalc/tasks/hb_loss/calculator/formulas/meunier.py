"""Meunier 2008, in its commonly quoted form. Dividing by Hb before instead would give the Hb balance."""

from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import HB_FALL, HB_POST
from xlcalc.tasks.hb_loss.calculator.comparison import whole_blood

FORMULA = whole_blood(
    "Meunier",
    BLOOD_VOLUME * HB_FALL / HB_POST,
    "BV × (Hb_pre − Hb_post) / Hb_post",
    source="Meunier 2008; the commonly quoted form, not checked against the original",
    unconfirmed=True,
)
