"""The bypass calculator around an estimate: its warning, the largest prime, the units and the chart."""

from collections.abc import Callable
from dataclasses import dataclass

from xlcalc.core.calculator import Calculator, Interval, Lines
from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, maximum, where
from xlcalc.core.quantities import ADULT_AGE, BMI_RANGE, small_volume
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.tasks.bypass.calculator import case, dilution
from xlcalc.tasks.bypass.calculator.dilution import HB_80, HB_AGE, haematocrit

TARGET = Constant(
    "target_hb_g_l",
    70,
    "Lowest acceptable Hb on bypass",
    "Guidelines, as the bypass paper quotes them",
    unit="g/L",
    limits=(50, 120),
    site=True,
)
CHARTED_PRIMES = (200, 600, 1000, 1400, 1800, 2200, 2600, 3000, 3500, 4000)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    expected: Operand
    low: Operand
    high: Operand
    equation: str
    source: str
    range_label: str
    low_equation: str
    high_equation: str
    low_at: Callable[[float], Operand] | None = None  # with another prime, unless it moves with `expected`
    outputs: tuple[Output, ...] = ()
    checks: tuple[Check, ...] = ()


_CASE_CHECKS = (
    Check(
        "child", case.AGE < ADULT_AGE, f"Under {ADULT_AGE}: this calculator is for adults.", Status.REFUSED
    ),
    Check(
        "withdrawn_exceeds_prime",
        case.WITHDRAWN > case.PRIME,
        "More prime is withdrawn than the circuit holds.",
        Status.REFUSED,
    ),
    Check(
        "red_cells_in_prime",
        case.RBC_UNITS > 0,
        "Red cells in the prime are added by mass balance: the paper left such cases out.",
    ),
    Check(
        "unusual_bmi",
        case.BMI.outside(*BMI_RANGE),
        f"BMI is under {BMI_RANGE[0]} or over {BMI_RANGE[1]}, where weight is a poor guide to blood volume.",
    ),
    *map(small_volume, (case.OTHER_FLUID, case.WITHDRAWN)),
)


def build(estimate: Estimate) -> Calculator:
    expected = Output(
        "hb_cpb_expected_g_l",
        maximum(0, estimate.expected),
        "Expected Hb on bypass",
        "g/L",
        equation=estimate.equation,
        source=estimate.source,
    )
    low = Output(
        "hb_cpb_low_g_l", maximum(0, estimate.low), "Low limit", "g/L", equation=estimate.low_equation
    )
    high = Output(
        "hb_cpb_high_g_l", maximum(0, estimate.high), "High limit", "g/L", equation=estimate.high_equation
    )
    at_risk = low < TARGET
    warning = Output(
        "low_hb_warning",
        where(at_risk, 2, 1),
        "May fall below target",
        choices=("no", "yes"),
        equation="Yes when the low limit is under the target",
    )
    prime, units = _to_keep_target(estimate)
    return Calculator(
        name="bypass",
        title="Hb at the start of bypass",
        purpose="Predicts an adult's haemoglobin once the prime has mixed with the blood, "
        "and the prime volume or red cells that keep it at the target.",
        inputs=case.INPUTS,
        outputs=(
            HB_80, HB_AGE, expected, low, high, warning, *estimate.outputs, prime, units,
            haematocrit(expected, "Expected haematocrit"),
            haematocrit(HB_80, "Haematocrit, 80 mL/kg formula"),
            haematocrit(HB_AGE, "Haematocrit, age formula"),
            *case.BODY_SIZE,
        ),
        headline=(expected,),
        interval=Interval(low, high, estimate.range_label),
        checks=(
            Check("below_target", at_risk, "Hb may fall below the target: the low limit is under it."),
            Check("expected_below_target", expected < TARGET, "The expected Hb is itself under the target."),
            Check("out_of_reach", ~units.given, "A red-cell unit is too dilute to reach the target."),
            *_CASE_CHECKS,
            *estimate.checks,
        ),
        chart=_chart(estimate, expected, low),
        shares=(Step("warned", where(at_risk, 1, 0), "May fall below the target"),),
        symbols="W is weight in kg, H height in m, TBV blood volume in mL and Hb in g/L. "
        "V is the volume added: "
        "prime − prime withdrawn + other fluid + the red cells' volume. With V = prime these are the paper's "
        "formulas; the rest is xlcalc's extension by mass balance.",
    )  # fmt: skip


def _to_keep_target(estimate: Estimate) -> tuple[Output, Output]:
    """The patient's correction to the age formula is held, while the prime or the red cells change."""
    needed = Step(
        "formula_hb_needed_g_l",
        maximum(1, HB_AGE + TARGET - estimate.expected),
        "Age formula's Hb when the expected Hb is at target",
        "g/L",
    )
    return (
        Output(
            "max_prime_ml",
            dilution.largest_prime(needed),
            "Largest prime for the target",
            "mL",
            equation="The prime at which the expected Hb just meets the target, "
            "so about half of such patients "
            "fall below it. Never negative",
            function="MAX_PRIME",
        ),
        Output(
            "units_to_target",
            dilution.units_to_reach(needed),
            "Further red-cell units for the target",
            "units",
            equation="The fewest whole units, each adding its Hb and its volume, "
            "that lift the expected Hb to target",
            function="UNITS_TO_TARGET",
        ),
    )


def _chart(estimate: Estimate, expected: Output, low: Output) -> Lines:
    def line(name: str, label: str, at: Callable[[float], Operand]) -> tuple[Step, ...]:
        return tuple(Step(f"{name}_at_{x}", at(x), f"{label} at {x:,} mL", "g/L") for x in CHARTED_PRIMES)

    def moved(hb: Operand) -> Callable[[float], Operand]:
        return lambda prime: hb + dilution.by_age(prime) - HB_AGE

    lines = {
        "Expected": line("expected", "Expected Hb", moved(expected)),
        "Target": line("target", "Target", lambda _: TARGET),
        "Low limit": line("low", "Low limit", estimate.low_at or moved(low)),
    }
    return Lines("Hb against prime volume", "Hb on bypass (g/L)", "Prime volume (mL)", CHARTED_PRIMES, lines)
