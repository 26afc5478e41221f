"""The published estimate, or a hospital's own, beside the older formulas."""

from xlcalc.tasks.hb_loss.calculator.fitted import from_model
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR

__all__ = ["CALCULATOR", "from_model"]
