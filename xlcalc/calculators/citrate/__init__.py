"""Regional citrate anticoagulation."""

from xlcalc.calculators.citrate.published import CALCULATOR

__all__ = ["CALCULATOR"]
