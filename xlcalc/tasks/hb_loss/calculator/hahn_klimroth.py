"""Hb loss by Hahn-Klimroth et al., J Transl Med 2021, doi 10.1186/s12967-021-02783-9.

Fitted on 401 healthy marrow donors; R² 53.2%, mean absolute error 19.6 g.
"""

from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, maximum, minimum, where
from xlcalc.core.quantities import AGE, BMI, BMI_RANGE, HB_PRE, HEIGHT, HEIGHT_M, MALE, WEIGHT
from xlcalc.core.steps import Check, Step
from xlcalc.tasks.hb_loss.calculator.blood_volume import NADLER
from xlcalc.tasks.hb_loss.calculator.case import HB_FALL, HOURS_POST, PREGNANT
from xlcalc.tasks.hb_loss.calculator.estimate import Estimate

CITATION = "Hahn-Klimroth et al., J Transl Med 2021, doi 10.1186/s12967-021-02783-9"
OLDEST_DONOR = 60
ANAEMIA_WOMEN, ANAEMIA_MEN = 120, 130
SAMPLE_HOURS = (12, 48)
HIGHEST_USUAL_HB = 190
SMALL_ADULT_CM, SMALL_ADULT_KG = 145, 40


def _loss(sex: str, intercept: float, height: float, weight: float, constant: float) -> Operand:
    def coefficient(term: str, value: float) -> Constant:
        return Constant(
            f"loss_{sex}_{term}", value, f"Hb loss, {sex}: {term} term", "Hahn-Klimroth et al. 2021"
        )

    base = coefficient("intercept", intercept)
    slope = (
        coefficient("height", height) * HEIGHT_M**3
        + coefficient("weight", weight) * WEIGHT
        + coefficient("constant", constant)
    )
    return base + slope * HB_FALL


LOSS = Step(
    "published_loss_g",
    where(MALE, _loss("men", 61.767, 0.165, 0.015, 0.272), _loss("women", 42.212, 0.160, 0.015, 0.083)),
    "Published formula alone",
    "g",
)

RESIDUAL_SD = Constant(
    "residual_sd_g",
    26.9,
    "Residual standard deviation",
    "Reconstructed by xlcalc from the paper's quartiles and R²: (141 − 88) / 1.349 × √(1 − 0.532)",
    unit="g",
    limits=(0, 500),
)
Z_90 = Constant(
    "z_90", 1.6449, "Normal quantile for a 90% interval", "Standard normal distribution", limits=(0, 5)
)

_FITTED = "Fitted by xlcalc on 1,301 births in Zurich (Haslinger et al. 2020); 0 turns it off"
ORDINARY_FALL = Constant(
    "ordinary_fall",
    0.2,
    "Largest fall in Hb with the donors' interval, as a share of Hb before",
    "xlcalc's choice: past it, the donors' interval missed too many births in Zurich",
    limits=(0, 1),
    site=True,
)
WIDEN_ABOVE = Constant(
    "widen_above", 1.65, "Widening above, for each g past that fall", _FITTED, limits=(0, 10), site=True
)
WIDEN_BELOW = Constant(
    "widen_below", 0.7, "Widening below, for each g past that fall", _FITTED, limits=(0, 10), site=True
)
LOWEST_SHARE = Constant(
    "widen_below_floor",
    0.4,
    "The widening below stops at this share of the estimate",
    "xlcalc's choice",
    limits=(0, 1),
    site=True,
)
_EXCESS = Step(
    "excess_fall_g", NADLER / 1000 * maximum(0, HB_FALL - ORDINARY_FALL * HB_PRE), "Hb past that fall", "g"
)
_DONORS_LOW = LOSS - Z_90 * RESIDUAL_SD

ESTIMATE = Estimate(
    loss=LOSS,
    low=maximum(_DONORS_LOW - WIDEN_BELOW * _EXCESS, minimum(_DONORS_LOW, LOWEST_SHARE * LOSS)),
    high=LOSS + Z_90 * RESIDUAL_SD + WIDEN_ABOVE * _EXCESS,
    label="Hahn-Klimroth",
    equation="By sex: intercept + (height term × H³ + weight term × W + constant) × (Hb_pre − Hb_post)",
    source=CITATION,
    interval_method="Reconstructed by xlcalc, as the authors' worksheet is not available: "
    "the estimate ± normal quantile × residual standard deviation, "
    "widened where Hb fell by more than the donors' did",
    interval_label="90% interval (reconstructed)",
    studied_range=(29, 233),
    checks=(
        Check(
            "unusual_bmi",
            BMI.outside(*BMI_RANGE),
            f"BMI is under {BMI_RANGE[0]} or over {BMI_RANGE[1]}, where the blood volume is uncertain.",
            beyond_fit=True,
        ),
        Check(
            "small_adult",
            AGE.given & ((HEIGHT < SMALL_ADULT_CM) | (WEIGHT < SMALL_ADULT_KG)),
            f"Under {SMALL_ADULT_CM} cm or {SMALL_ADULT_KG} kg: far smaller than the formula's donors.",
            beyond_fit=True,
        ),
        Check(
            "high_hb",
            HB_PRE > HIGHEST_USUAL_HB,
            f"Hb before surgery is over {HIGHEST_USUAL_HB} g/L: check the value. "
            "The formula was fitted on healthy donors.",
            beyond_fit=True,
        ),
        Check(
            "anaemia",
            where(MALE, ANAEMIA_MEN, ANAEMIA_WOMEN) > HB_PRE,
            f"Anaemic before surgery (Hb under {ANAEMIA_WOMEN} g/L in women, {ANAEMIA_MEN} in men): "
            "the formula is not established for anaemia.",
            beyond_fit=True,
        ),
        Check(
            "pregnancy",
            PREGNANT.is_("yes"),
            "Pregnant: the formula is not established for pregnancy.",
            beyond_fit=True,
        ),
        Check(
            "sample_time",
            HOURS_POST.outside(*SAMPLE_HOURS),
            f"The second sample is outside {SAMPLE_HOURS[0]} to {SAMPLE_HOURS[1]} hours: "
            "the main formula expects the next day's, and Mercuriali's expects day 5.",
            beyond_fit=True,
        ),
    ),
)
