"""Regional citrate anticoagulation."""

from xlcalc.calculators.citrate.fitted import from_model
from xlcalc.calculators.citrate.published import CALCULATOR

__all__ = ["CALCULATOR", "from_model"]
