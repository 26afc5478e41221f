"""The largest prime, and the red cells, that keep a patient at the target."""

from statistics import NormalDist

from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, maximum, where
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.bypass.calculator import case, dilution
from xlcalc.tasks.bypass.calculator.dilution import HB_AGE

TARGET = Constant(
    "target_hb_g_l",
    70,
    "Lowest acceptable Hb on bypass",
    "Guidelines, as the bypass paper quotes them",
    unit="g/L",
    limits=(50, 120),
    site=True,
)
_KEPT_SHARES = {"8 in 10": 0.8, "9 in 10": 0.9, "19 in 20": 0.95}
KEEP_ABOVE = Constant(
    "keep_above_target",
    "9 in 10",
    "Patients whom the cautious prime and units keep above target",
    "xlcalc's default",
    choices=tuple(_KEPT_SHARES),
    site=True,
)
_PRIME_RANGE = f"At most {case.PRIME_LIMITS[1]:,} mL, and 0 where even {case.PRIME_LIMITS[0]} mL is too much"


def _formula_hb(name: str, expected: Operand, aim: Operand) -> Step:
    """The patient's correction to the age formula is held, while the prime or the red cells change."""
    label = f"Age formula's Hb when the expected Hb is {name.replace('_', ' ')}"
    return Step(f"hb_{name}_g_l", maximum(1, HB_AGE + aim - expected), label, "g/L")


def for_the_expected(expected: Operand) -> tuple[Output, Output]:
    needed = _formula_hb("at_target", expected, TARGET)
    return (
        Output(
            "max_prime_ml",
            dilution.largest_prime(needed),
            "Largest prime, by the expected Hb",
            "mL",
            equation="The prime at which the expected Hb just meets the target, so that about half of such "
            f"patients fall below it. {_PRIME_RANGE}",
            function="MAX_PRIME",
        ),
        Output(
            "units_to_target",
            dilution.units_to_reach(needed),
            "Further units, by the expected Hb",
            "units",
            equation="The fewest whole units, each adding its Hb and its volume, "
            "that lift the expected Hb to target",
            function="UNITS_TO_TARGET",
        ),
    )


def for_most_patients(expected: Operand, sd_below: Operand) -> tuple[Output, Output]:
    deviations = sum(
        (
            where(KEEP_ABOVE.is_(words), NormalDist().inv_cdf(share), 0)
            for words, share in _KEPT_SHARES.items()
        ),
        0.0,
    )
    needed = _formula_hb("well_above_target", expected, TARGET + deviations * sd_below)
    aim = f"{KEEP_ABOVE.value} such patients, or the share in the settings, above the target"
    return (
        Output(
            "cautious_prime_ml",
            dilution.largest_prime(needed),
            "Largest prime, for 9 in 10 (or as set)",
            "mL",
            equation=f"The largest prime that keeps {aim}. {_PRIME_RANGE}",
            function="CAUTIOUS_PRIME",
        ),
        Output(
            "cautious_units",
            dilution.units_to_reach(needed),
            "Further units, for 9 in 10 (or as set)",
            "units",
            equation=f"The fewest whole units that keep {aim}",
            function="CAUTIOUS_UNITS",
        ),
    )
