"""From a protocol's row to a pump's step and new rate. No dose here is xlcalc's own."""

from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.protocols import IN_ML_H, IN_PER_CENT, Protocol
from xlcalc.core.steps import Check, Output, Step
from xlcalc.tasks.citrate.calculator.samples import IONISED_LIMITS

REDUCE, KEEP, INCREASE, HOLD_BACK = 1, 2, 3, 4
DIRECTIONS = ("reduce", "keep", "increase")
RANGE = ("from_mmol_l", "to_mmol_l")


def direction(down: Operand, up: Operand) -> Operand:
    return where(up, INCREASE, where(down, REDUCE, KEEP))


def site_protocol(name: str, label: str, *boluses: str, rising: bool) -> Protocol:
    return Protocol(
        name,
        [],
        label,
        "None is supplied. Enter yours, from 0 to 3 mmol/L (1.00 follows 0.99), "
        "with each step in mL/h or per cent",
        headers=(*RANGE, IN_ML_H, *boluses, IN_PER_CENT),
        covers=IONISED_LIMITS,
        rising=rising,
        site=True,
    )


class Pump:
    """The outputs for one pump, from the step that a protocol lists in either unit."""

    def __init__(
        self, name: str, rate: Input, in_ml_h: Step, in_per_cent: Step, applies: Operand, function: str = ""
    ) -> None:
        label = name.capitalize()
        self.per_cent = Output(
            f"{name}_step_pct",
            where(applies, in_per_cent, MISSING),
            f"{label} step in per cent",
            "%",
            decimals=1,
            equation="Only where your own steps on the Tables sheet are in per cent",
        )
        self.step = Output(
            f"{name}_step_ml_h",
            where(applies, in_ml_h.or_else(rate * in_per_cent / 100), MISSING),
            f"{label} step",
            "mL/h",
            decimals=2,
            equation="The protocol's change to the pump. A step in per cent needs the current rate",
            function=function,
        )
        stops = (rate + self.step <= 0) & (abs(in_ml_h.or_else(in_per_cent)) > 0)
        self.new_rate = Output(
            f"{name}_new_ml_h",
            where(stops, MISSING, rate + self.step),
            f"New {name} rate",
            "mL/h",
            decimals=1,
            equation="The current rate plus the step",
        )
        self.check = Check(
            f"{name}_pump_stops",
            stops,
            f"The step would stop the {name} pump. No new rate is given: ask the doctor.",
        )
