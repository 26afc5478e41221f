"""Regional citrate anticoagulation."""

from xlcalc.tasks.citrate.calculator.fitted import from_model
from xlcalc.tasks.citrate.calculator.published import CALCULATOR

__all__ = ["CALCULATOR", "from_model"]
