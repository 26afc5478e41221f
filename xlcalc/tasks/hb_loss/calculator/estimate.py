"""What the published formula, or a model fitted in its place, contributes to the hb-loss calculator."""

from dataclasses import dataclass

from xlcalc.core.operands import Operand
from xlcalc.core.steps import Check


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Hb lost in grams with its 90% limits, before red cells given are added and negative values cut."""

    loss: Operand
    low: Operand
    high: Operand
    label: str  # beside the other formulas' names
    equation: str
    source: str
    interval_method: str
    interval_label: str = "90% interval"
    studied_range: tuple[float, float]  # the losses, in g, on which it was fitted
    knows_small_falls: bool = False  # fitted on enough such cases for its own lower limit to hold there
    checks: tuple[Check, ...] = ()  # patients unlike those on whom it was fitted
