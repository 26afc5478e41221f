"""Gross 1983, and the allowable and hidden losses that rest on it."""

from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Operand
from xlcalc.core.quantities import HB_LIMITS, HB_PRE
from xlcalc.core.steps import Output
from xlcalc.core.units import G_L
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import DRAIN, HCT_AFTER, HCT_BEFORE, VISIBLE_LOSS
from xlcalc.tasks.hb_loss.calculator.comparison import whole_blood


def gross(before: Operand, after: Operand) -> Operand:
    """Blood lost in mL, from two haematocrits or two Hb values."""
    return BLOOD_VOLUME * (before - after) / ((before + after) / 2)


FORMULA = whole_blood(
    "Gross", gross(HCT_BEFORE, HCT_AFTER), "BV × (Hct_pre − Hct_post) / Hct_mean", source="Gross 1983"
)

HB_LOWEST = Input(
    "hb_lowest",
    "Lowest acceptable Hb",
    G_L,
    HB_LIMITS,
    blank=Blank.OPTIONAL,
    help="Needed for allowable loss.",
)
ALLOWABLE_LOSS = Output(
    "allowable_loss_ml",
    gross(HB_PRE, HB_LOWEST),
    "Allowable loss",
    "mL blood",
    equation="Gross, from Hb before surgery to the lowest acceptable Hb; negative when Hb is already lower",
    function="ALLOWABLE_LOSS",
    only_with=HB_LOWEST,
)
HIDDEN_LOSS = Output(
    "hidden_loss_ml",
    FORMULA.output - VISIBLE_LOSS - DRAIN.or_else(0),
    "Hidden loss",
    "mL blood",
    equation="Gross − visible loss in theatre − drains",
    only_with=VISIBLE_LOSS,
)
