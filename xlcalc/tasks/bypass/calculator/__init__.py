"""Hb at the start of cardiopulmonary bypass."""

from xlcalc.tasks.bypass.calculator.fitted import from_model
from xlcalc.tasks.bypass.calculator.published import CALCULATOR

__all__ = ["CALCULATOR", "from_model"]
