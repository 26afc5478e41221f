"""The Hb balance: the Hb that has left a blood volume taken to be unchanged."""

from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import HB_FALL
from xlcalc.tasks.hb_loss.calculator.comparison import haemoglobin

FORMULA = haemoglobin("Hb balance", BLOOD_VOLUME / 1000 * HB_FALL, "BV / 1000 × (Hb_pre − Hb_post)")
