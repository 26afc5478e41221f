"""A published formula that is shown beside the main estimate, with red cells given added back."""

from dataclasses import dataclass
from typing import Any

from xlcalc.core.operands import Operand
from xlcalc.core.quantities import HB_PRE
from xlcalc.core.red_cells import RED_CELLS_PER_G
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.hb_loss.calculator.case import GIVEN_BLOOD, GIVEN_HB, GIVEN_RED_CELLS


@dataclass(frozen=True)
class Comparison:
    output: Output  # in the formula's own unit
    as_hb: Step  # the same in grams of Hb, the scale on which formulas are compared


def whole_blood(author: str, loss_ml: Operand, equation: str, **about: Any) -> Comparison:
    """`about` is the output's `source`, and `unconfirmed=True` if the original was not seen."""
    output = _output(author, "ml", loss_ml + GIVEN_BLOOD, "mL blood", f"{equation} + T_mL / Hct_mean", about)
    return Comparison(output, Step(f"{output.name}_as_g", output * HB_PRE / 1000, author, "g"))


def red_cells(author: str, loss_ml: Operand, equation: str, **about: Any) -> Comparison:
    output = _output(author, "rbc_ml", loss_ml + GIVEN_RED_CELLS, "mL red cells", f"{equation} + T_mL", about)
    return Comparison(output, Step(f"{output.name}_as_g", output / RED_CELLS_PER_G, author, "g"))


def haemoglobin(author: str, loss_g: Operand, equation: str, **about: Any) -> Comparison:
    output = _output(author, "g", loss_g + GIVEN_HB, "g", f"{equation} + T_g", about)
    return Comparison(output, output)


def _output(
    author: str, suffix: str, value: Operand, unit: str, equation: str, about: dict[str, Any]
) -> Output:
    name = author.lower().replace(" ", "_")
    return Output(f"{name}_{suffix}", value, author, unit, equation=equation, function=name.upper(), **about)
