"""Hb at the start of cardiopulmonary bypass."""

from xlcalc.calculators.bypass.fitted import from_model
from xlcalc.calculators.bypass.published import CALCULATOR

__all__ = ["CALCULATOR", "from_model"]
