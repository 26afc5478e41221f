"""Red-cell use in theatre, and the blood order that follows from it."""

from functools import cache
from pathlib import Path

from xlcalc.core.calculator import Calculator
from xlcalc.models import load_model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.transfusion.calculator.declaration import from_model

__all__ = ["STARTER", "from_model"]

STARTER = Path(__file__).with_name("starter.xlmodel")


@cache
def __getattr__(name: str) -> Calculator:
    """`CALCULATOR` is the starter model's, and is read only when asked for."""
    if name != "CALCULATOR":
        raise AttributeError(name)
    return calculator_for(load_model(STARTER))
