"""The loss on which groups are compared: what each formula would have given without transfusion.

Adding red cells back suits one patient. Between groups it would score a surgeon who transfuses
early higher for the same bleeding, because the published formula shrinks the fall but not the add-back.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.measures import AuditMeasure, MeasureScale, of_operations
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation, screen
from xlcalc.core.operands import Operand, walk
from xlcalc.core.program import compute
from xlcalc.core.quantities import HB_LIMITS, RBC_UNITS_STAY
from xlcalc.core.red_cells import RED_CELLS_PER_G
from xlcalc.core.steps import Output
from xlcalc.tasks.hb_loss.calculator import case
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.formulas import hb_balance


@dataclass(frozen=True)
class LossOutcome:
    name: str
    label: str
    unit: str
    decimals: int  # for a mean
    equation: str
    source: str
    follows_estimate: bool  # it is the main estimate, or a conversion of it

    @property
    def is_balance(self) -> bool:
        """Otherwise the Hb balance is shown beside it."""
        return self.name == hb_balance.FORMULA.output.name


def losses(calculator: Calculator) -> dict[str, Output]:
    """The outputs that rest on the second sample, other than limits."""
    limits = (calculator.interval.low, calculator.interval.high) if calculator.interval else ()
    return {
        output.name: output
        for output in calculator.outputs
        if output not in limits
        and output.only_with is not RBC_UNITS_STAY
        and case.HB_POST in set(walk([output]))
    }


def loss_measure(evaluation: Evaluation, output: Output, audited: NDArray[np.bool_]) -> AuditMeasure:
    outcome = describe(evaluation.calculator, output)
    scale = MeasureScale(
        key=output.name, label=outcome.label, unit=outcome.unit, decimals=outcome.decimals, better="lower"
    )
    (untimed,) = case_values(evaluation, case.UNTIMED_HB)
    upper = (
        untransfused(evaluation, output, untimed)
        if (untimed > 0)[audited & ~evaluation.refused].any()
        else None
    )
    return of_operations(scale, untransfused(evaluation, output), upper)


def describe(calculator: Calculator, output: Output) -> LossOutcome:
    estimate, follows = calculator.headline[0], _rests_on_estimate(calculator, output)
    label, equation, source = output.label, output.equation, output.source
    if output is estimate:
        label = "Hb lost, " + (
            "published formula" if calculator.model == Calculator.model else "fitted model"
        )
    elif follows:
        label = f"{estimate.label}, {label[0].lower()}{label[1:]}"
        equation, source = f"{equation}, where Hb lost is: {estimate.equation}", estimate.source
    elif output.function and output.unit != estimate.unit:
        label = f"Loss by {label}"
    decimals = output.decimals if output.unit.startswith("mL") else output.decimals + 1
    return LossOutcome(output.name, label, output.unit, decimals, equation, source, follows)


def _rests_on_estimate(calculator: Calculator, output: Output) -> bool:
    return calculator.headline[0] in set(walk([output]))


def case_values(
    evaluation: Evaluation, *operands: Operand, instead: dict[Operand, Any] | None = None
) -> list[Floats]:
    """Any inputs or steps for every row, refused ones too."""
    calculator, rows = evaluation.calculator, len(evaluation)
    known = screen(calculator, evaluation.cells)
    return compute(calculator, operands, known | (instead or {}), rows)


def untransfused(evaluation: Evaluation, output: Output, further_g: Floats | float = 0) -> Floats:
    """The output for the second sample that each patient would have had with no red cells given.

    `further_g` is Hb to count as given between the samples, beyond what is recorded so.
    """
    if output.only_with is not None and output.only_with.name not in evaluation.cells:
        raise XlcalcError(
            f"{output.name} needs a column {output.only_with.column} ({output.only_with.label})."
        )
    hb, hct, fall, given, cells_per_g, volume = case_values(
        evaluation,
        case.HB_POST,
        case.HCT_POST,
        case.HB_FALL,
        case.GIVEN_HB,
        RED_CELLS_PER_G,
        BLOOD_VOLUME,
    )
    given = given + further_g
    with np.errstate(all="ignore"):
        rise = 1000 * given / volume
        # Formulas that divide by the second sample fail as it nears 0, as after massive transfusion.
        # It is lowered only as far as a possible Hb, and the remaining red cells are added back.
        share = np.where(rise > 0, np.clip((hb - HB_LIMITS[0]) / rise, 0, 1), 1)
        lowered = hb - share * rise
        instead: dict[Operand, Any] = {
            case.HB_POST: lowered,
            case.HCT_POST: np.maximum(
                hct - 100 * share * given * cells_per_g / volume, hct * lowered / hb / 2
            ),
            case.GIVEN_HB: (1 - share) * given,
        }
    if _rests_on_estimate(evaluation.calculator, output):
        instead |= {case.HB_FALL: fall + rise, case.GIVEN_HB: np.float64(0)}
    (values,) = case_values(evaluation, output, instead=instead)
    return np.where(evaluation.refused, np.nan, values)
