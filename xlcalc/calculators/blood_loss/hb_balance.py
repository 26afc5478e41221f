"""The Hb balance: the Hb that has left a blood volume taken to be unchanged."""

from xlcalc.calculators.blood_loss.blood_volume import BLOOD_VOLUME
from xlcalc.calculators.blood_loss.case import HB_FALL
from xlcalc.calculators.blood_loss.comparison import haemoglobin

FORMULA = haemoglobin("Hb balance", BLOOD_VOLUME / 1000 * HB_FALL, "BV / 1000 × (Hb_pre − Hb_post)")
