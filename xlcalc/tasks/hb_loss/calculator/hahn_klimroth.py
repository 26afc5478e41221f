"""Hb loss by Hahn-Klimroth et al., J Transl Med 2021, doi 10.1186/s12967-021-02783-9.

Fitted on 401 healthy marrow donors; R² 53.2%, mean absolute error 19.6 g.
"""

from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, where
from xlcalc.core.quantities import BMI, BMI_RANGE, HB_PRE, HEIGHT_M, MALE, WEIGHT
from xlcalc.core.steps import Check, Step
from xlcalc.tasks.hb_loss.calculator.case import HB_FALL, HOURS_POST, PREGNANT
from xlcalc.tasks.hb_loss.calculator.estimate import Estimate

CITATION = "Hahn-Klimroth et al., J Transl Med 2021, doi 10.1186/s12967-021-02783-9"
OLDEST_DONOR = 60
ANAEMIA_WOMEN, ANAEMIA_MEN = 120, 130
SAMPLE_HOURS = (12, 48)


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

ESTIMATE = Estimate(
    loss=LOSS,
    low=LOSS - Z_90 * RESIDUAL_SD,
    high=LOSS + Z_90 * RESIDUAL_SD,
    label="Hahn-Klimroth",
    equation="By sex: intercept + (height term × H³ + weight term × W + constant) × (Hb_pre − Hb_post)",
    source=CITATION,
    interval_method="Reconstructed by xlcalc, as the authors' worksheet is not available: "
    "the estimate ± normal quantile × residual standard deviation",
    interval_label="90% interval (reconstructed)",
    studied_range=(29, 233),
    checks=(
        Check(
            "unusual_bmi",
            BMI.outside(*BMI_RANGE),
            f"BMI is under {BMI_RANGE[0]} or over {BMI_RANGE[1]}, where the blood volume is uncertain.",
        ),
        Check(
            "anaemia",
            where(MALE, ANAEMIA_MEN, ANAEMIA_WOMEN) > HB_PRE,
            f"Anaemic before surgery (Hb under {ANAEMIA_WOMEN} g/L in women, {ANAEMIA_MEN} in men): "
            "the formula is not established for anaemia.",
        ),
        Check("pregnancy", PREGNANT.is_("yes"), "Pregnant: the formula is not established for pregnancy."),
        Check(
            "sample_time",
            HOURS_POST.outside(*SAMPLE_HOURS),
            f"The second sample is outside {SAMPLE_HOURS[0]} to {SAMPLE_HOURS[1]} hours: "
            "the main formula expects the next day's, and Mercuriali's expects day 5.",
        ),
    ),
)
