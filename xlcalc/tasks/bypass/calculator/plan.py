"""The bypass calculator around an estimate: its warning, the largest prime, the units and the chart."""

from collections.abc import Callable
from dataclasses import dataclass

from xlcalc.core.calculator import Calculator, Interval, Lines
from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, maximum, normal_cdf, where
from xlcalc.core.quantities import BMI_RANGE, small_volume
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.tasks.bypass.calculator import case, dilution
from xlcalc.tasks.bypass.calculator.dilution import HB_80, HB_AGE, haematocrit
from xlcalc.tasks.bypass.calculator.remedies import TARGET, for_most_patients, for_the_expected

WARN_FROM = Constant(
    "warn_from_pct",
    20,
    "Warn from this chance of falling below target",
    "xlcalc's default",
    unit="%",
    limits=(0.1, 50),
    site=True,
)
_HB_PER_HCT_LIMITS = (2.6, 4)  # g/L for each per cent
CHARTED_PRIMES = (200, 600, 1000, 1400, 1800, 2200, 2600, 3000, 3500, 4000)


@dataclass(frozen=True, kw_only=True)
class DilutionEstimate:
    expected: Operand
    low: Operand
    high: Operand
    sd_below: Operand  # of the measured Hb, on that side of the expected one
    sd_above: Operand
    chance_equation: str
    equation: str
    source: str
    range_label: str
    low_equation: str
    high_equation: str
    low_at: Callable[[float], Operand] | None = None  # with another prime, unless it moves with `expected`
    checks: tuple[Check, ...] = ()


_CASE_CHECKS = (
    Check("no_hb", case.HB_BEFORE.equals(0), "Give the Hb or the haematocrit before bypass.", Status.REFUSED),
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
    Check(
        "hb_and_hct_disagree",
        (case.HB_PRE / case.HCT_PRE).outside(*_HB_PER_HCT_LIMITS),
        "The Hb and the haematocrit disagree. The Hb is used.",
    ),
    Check(
        "filtered_beyond_dilution",
        dilution.clear_fluid(case.PRIME) < 0,
        "More fluid is filtered off than is added. The excess is not counted as raising the Hb.",
    ),
    Check(
        "later_on_bypass",
        (case.CARDIOPLEGIA > 0) | (case.ULTRAFILTRATION > 0),
        "The results are for the time when the cardioplegia is in and the ultrafiltration is done.",
        Status.OK,
    ),
    *map(small_volume, (case.OTHER_FLUID, case.WITHDRAWN, case.CARDIOPLEGIA, case.ULTRAFILTRATION)),
)


def normal_chance(target: Operand, expected: Operand, sd_below: Operand, sd_above: Operand) -> Operand:
    return normal_cdf((target - expected) / where(target < expected, sd_below, sd_above))


def build(estimate: DilutionEstimate) -> Calculator:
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
    chance = Output(
        "p_below_target",
        normal_chance(TARGET, expected, estimate.sd_below, estimate.sd_above),
        "Chance of falling below target",
        decimals=1,
        percent=True,
        equation=estimate.chance_equation,
    )
    at_risk, possible, likely = 100 * chance >= WARN_FROM, low < TARGET, expected < TARGET
    warning = Output(
        "low_hb_warning",
        where(at_risk, 2, 1),
        "Warning of low Hb",
        choices=("no", "yes"),
        equation="Yes when the chance of falling below target reaches the setting to warn from",
    )
    grade = Output(
        "low_hb_risk",
        where(likely, 4, where(at_risk, 3, where(possible, 2, 1))),
        "A fall below target is",
        choices=("unlikely", "possible", "a real risk", "likely"),
        equation="Possible when the low limit is under the target, a real risk with the warning, "
        "and likely when the expected Hb is under the target",
    )
    prime, units = for_the_expected(estimate.expected)
    cautious_prime, cautious_units = for_most_patients(estimate.expected, estimate.sd_below)
    return Calculator(
        name="bypass",
        title="Hb at the start of bypass",
        purpose="Predicts an adult's haemoglobin once the prime has mixed with the blood, "
        "and the prime volume or red cells that keep it at the target.",
        inputs=case.INPUTS,
        outputs=(
            HB_80, HB_AGE, expected, low, high, warning, chance, grade,
            cautious_prime, cautious_units, prime, units, dilution.BLOOD_VOLUME,
            haematocrit(expected, "Expected haematocrit"),
            haematocrit(HB_80, "Haematocrit, 80 mL/kg formula"),
            haematocrit(HB_AGE, "Haematocrit, age formula"),
            *case.BODY_SIZE,
        ),
        headline=(expected,),
        interval=Interval(low, high, estimate.range_label),
        checks=(
            Check(
                "below_target",
                at_risk & ~likely,
                "There is a real risk that Hb falls below the target: see the prime and units for 9 in 10.",
            ),
            Check("expected_below_target", likely, "The expected Hb is itself under the target."),
            Check(
                "no_prime_will_do",
                cautious_prime.equals(0),
                "A largest prime of 0 means that no circuit is small enough without red cells.",
                Status.OK,
            ),
            Check("out_of_reach", ~cautious_units.given, "A red-cell unit is too dilute for the target."),
            *_CASE_CHECKS,
            *estimate.checks,
        ),
        chart=_chart(estimate, expected, low),
        shares=(Step("warned", where(at_risk, 1, 0), "Warned of a fall below the target"),),
        symbols="W is weight in kg, H height in m, TBV blood volume in mL and Hb in g/L. "
        "V is the volume added: "
        "prime − prime withdrawn + other fluid + cardioplegia − ultrafiltration (at least 0), + the red "
        "cells' volume. With V = prime these are the paper's formulas; "
        "the rest is xlcalc's extension by mass balance.",
    )  # fmt: skip


def _chart(estimate: DilutionEstimate, expected: Output, low: Output) -> Lines:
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
