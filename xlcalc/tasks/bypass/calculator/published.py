"""The conventional formulas, corrected by the bias and limits of agreement that the paper found."""

from dataclasses import replace
from statistics import NormalDist

from xlcalc.core.calculator import KnownAnswer
from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, minimum
from xlcalc.tasks.bypass.calculator.case import PAPER
from xlcalc.tasks.bypass.calculator.dilution import HB_80, HB_AGE, by_age, by_weight
from xlcalc.tasks.bypass.calculator.plan import DilutionEstimate, build


def _difference(name: str, value: float, label: str) -> Constant:
    return Constant(
        f"{name}_g_l", value, f"{label} (measured − predicted)", PAPER, unit="g/L", limits=(-60, 60)
    )


_BIAS = _difference("age_bias", -6.4, "Age formula: bias")
_AGE_LOWER = _difference("age_lower", -26.7, "Age formula: lower limit")
_AGE_UPPER = _difference("age_upper", 13.9, "Age formula: upper limit")
_WEIGHT_LOWER = _difference("weight_lower", -34.9, "80 mL/kg formula: lower limit")


def _low(hb_80: Operand, hb_age: Operand) -> Operand:
    return minimum(hb_80 + _WEIGHT_LOWER, hb_age + _AGE_LOWER)


# The limits of agreement hold 95% of the errors.
_SPREAD = (_AGE_UPPER - _AGE_LOWER) / (2 * round(NormalDist().inv_cdf(0.975), 2))

ESTIMATE = DilutionEstimate(
    expected=HB_AGE + _BIAS,
    low=_low(HB_80, HB_AGE),
    high=HB_AGE + _AGE_UPPER,
    sd_below=_SPREAD,
    sd_above=_SPREAD,
    chance_equation="From a normal curve with the age formula's bias and limits of agreement",
    low_at=lambda prime: _low(by_weight(prime), by_age(prime)),
    equation="Age formula + its bias",
    source="xlcalc's correction, from the bias in the paper's 577 patients",
    range_label="Likely range",
    low_equation="The lower of the two formulas' lower 95% limits of agreement",
    high_equation="The age formula's upper 95% limit of agreement",
)

_PATIENT: dict[str, float | str] = {"weight": 65, "hb_pre": 130, "prime": 1200, "age": 70}
_SMALL: dict[str, float | str] = {"weight": 50, "hb_pre": 95, "prime": 1500, "age": 70}

CALCULATOR = replace(
    build(ESTIMATE),
    sources=(f"{PAPER}: 577 adults having elective cardiac surgery, 2016 to 2020",),
    limits=(
        "For adults only. The correction comes from one Japanese hospital's elective cases.",
        "Both conventional formulas predict too high, which is the unsafe side. "
        "The correction treats that bias "
        "as constant, though the paper's figures suggest that it is not. "
        "A model fitted to your own cases replaces it.",
        "The paper left out patients who fell under 70 g/L and those with red cells in the prime, "
        "so the range is least certain where it matters most.",
    ),
    known_answers=(
        KnownAnswer(
            "65 kg, 70 years",
            {**_PATIENT, "height": 170},
            {
                "hb_cpb_80_g_l": 105.625, "hb_cpb_age_g_l": 99.412, "hb_cpb_expected_g_l": 93.012,
                "hb_cpb_low_g_l": 70.725, "hb_cpb_high_g_l": 113.312, "max_prime_ml": 2736.126,
                "units_to_target": 0, "bsa_m2": 1.754, "obesity_class": "normal", "status": "ok",
            },
            tolerance=0.001,
        ),
        KnownAnswer("At 64 years", {**_PATIENT, "age": 64}, {"hb_cpb_age_g_l": 102.9, "status": "ok"}),
        KnownAnswer(
            "Expected just above the target",
            {**_SMALL, "hb_pre": 116},
            {
                "hb_cpb_expected_g_l": 70.933, "p_below_target": 0.464, "units_to_target": 0,
                "cautious_units": 3, "cautious_prime_ml": 880.76, "status": "check",
            },
            tolerance=0.01,
        ),
        KnownAnswer(
            "Small and anaemic",
            _SMALL,
            {"hb_cpb_expected_g_l": 56.9, "max_prime_ml": 730.4, "units_to_target": 3, "status": "check"},
        ),
        KnownAnswer(
            "The same with 1 unit, 200 mL of fluid, 500 mL withdrawn",
            {**_SMALL, "rbc_units": 1, "other_fluid": 200, "withdrawn": 500},
            {"hb_cpb_age_g_l": 74.8, "max_prime_ml": 1404.8, "units_to_target": 1, "status": "check"},
        ),
        KnownAnswer("A child", {**_PATIENT, "age": 17}, {"status": "refused"}),
    ),
)  # fmt: skip
