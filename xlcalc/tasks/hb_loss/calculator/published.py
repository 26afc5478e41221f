"""The hb-loss calculator: an estimate with its interval, beside the older formulas."""

from dataclasses import replace
from importlib import import_module

from xlcalc.core.calculator import Bars, Calculator, Interval, KnownAnswer
from xlcalc.core.operands import MISSING, where
from xlcalc.core.quantities import AGE, HB_PRE, HEIGHT, RBC_UNITS, RBC_UNITS_STAY, SEX, WEIGHT
from xlcalc.core.red_cells import RED_CELLS_PER_G, UNIT_HB
from xlcalc.core.steps import Output, Step
from xlcalc.tasks.hb_loss.calculator import case, hahn_klimroth
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.checks import CASE_CHECKS, estimate_checks
from xlcalc.tasks.hb_loss.calculator.comparison import Comparison
from xlcalc.tasks.hb_loss.calculator.estimate import Estimate
from xlcalc.tasks.hb_loss.calculator.formulas import FORMULAS, gross
from xlcalc.tasks.hb_loss.calculator.interval import limits, possible

COMPARISONS: tuple[Comparison, ...] = tuple(
    import_module(f"xlcalc.tasks.hb_loss.calculator.formulas.{name}").FORMULA for name in FORMULAS
)

INPUTS = (
    SEX, HEIGHT, WEIGHT, HB_PRE, case.HB_POST,
    case.HCT_PRE, case.HCT_POST, AGE, case.PREGNANT, case.HOURS_POST,
    RBC_UNITS, case.DONOR_RED_CELLS, case.SALVAGED, case.VISIBLE_LOSS, case.DRAIN,
    case.MEASURED_LOSS, case.MEASURED_HB_LOSS, gross.HB_LOWEST, RBC_UNITS_STAY,
)  # fmt: skip


def build(estimate: Estimate) -> Calculator:
    """The calculator around the published estimate or a fitted one."""
    loss = Output(
        "hb_loss_g",
        possible(estimate.loss + case.GIVEN_HB),
        "Haemoglobin lost",
        "g",
        equation=f"{estimate.equation} + T_g; cut at 0 and at all the Hb that there was",
        source=estimate.source,
    )
    low, high = limits(estimate)
    with_stay = Output(
        "hb_loss_all_units_g",
        where(case.UNTIMED_HB > 0, loss + case.UNTIMED_HB, MISSING),
        "If all the stay's units came between the samples",
        "g",
        equation="Hb lost + the stay's units × Hb in one unit, where only the stay's total is known",
        only_with=RBC_UNITS_STAY,
    )
    conversions = (
        Output(
            "blood_loss_ml", 1000 * loss / HB_PRE, "As whole blood", "mL", equation="1000 × Hb lost / Hb_pre"
        ),
        Output(
            "rbc_loss_ml",
            loss * RED_CELLS_PER_G,
            "As red cells",
            "mL",
            equation="Hb lost × red-cell volume per g",
        ),
        Output(
            "unit_equivalents",
            loss / UNIT_HB,
            "As red-cell units",
            "units",
            decimals=1,
            equation="Hb lost / Hb in one unit",
        ),
    )
    return Calculator(
        name="hb-loss",
        title="Haemoglobin loss from surgery",
        purpose="Estimates the haemoglobin lost in an operation from sex, height, weight, "
        "and Hb before it and on the next day.",
        inputs=INPUTS,
        outputs=(
            BLOOD_VOLUME, loss, low, high, *conversions, *(formula.output for formula in COMPARISONS),
            gross.HIDDEN_LOSS, gross.ALLOWABLE_LOSS, with_stay,
        ),
        headline=(loss,),
        interval=Interval(low, high, estimate.interval_label),
        checks=(*estimate.checks, *CASE_CHECKS, *estimate_checks(loss, estimate.studied_range)),
        chart=Bars(
            "The formulas on one scale",
            "Haemoglobin lost (g)",
            (Step("estimate_as_g", loss, estimate.label, "g"), *(formula.as_hb for formula in COMPARISONS)),
            (loss, *(formula.output for formula in COMPARISONS)),
        ),
        symbols="H is height in m, W weight in kg, BV blood volume in mL, Hb in g/L, Hct a fraction. "
        "Without both haematocrits, Hct = Hb × red-cell volume per g / 1000. "
        "T_g is the Hb given between the samples: units (or donor mL / volume of a unit) × Hb in one unit, "
        "plus salvaged mL × its haematocrit / red-cell volume per g. T_mL is the same as red cells. "
        "Adding T back is xlcalc's extension. For the common scale, whole blood is multiplied by Hb_pre "
        "and red cells are divided by their volume per g.",
    )  # fmt: skip


def _worked(label: str, inputs: dict[str, float | str], status: str, *values: float) -> KnownAnswer:
    names = (
        "blood_volume_ml", "hb_loss_g", "hb_loss_low_g", "hb_loss_high_g", "hb_balance_g",
        "meunier_ml", "mercuriali_rbc_ml", "gross_ml", "bourke_ml", "ward_ml",
    )  # fmt: skip
    return KnownAnswer(label, inputs, {**dict(zip(names, values, strict=True)), "status": status})


_MAN: dict[str, float | str] = {"sex": "male", "height": 180, "weight": 80, "hb_pre": 150, "hb_post": 120}
_WOMAN: dict[str, float | str] = {"sex": "female", "height": 165, "weight": 65, "hb_pre": 135, "hb_post": 105}
_OLDEST = hahn_klimroth.OLDEST_DONOR
_OLDER = Step(
    "older_than_donors", where(AGE > _OLDEST, 1, 0 * AGE), f"Over {_OLDEST}, older than the formula's donors"
)

CALCULATOR = replace(
    build(hahn_klimroth.ESTIMATE),
    shares=(_OLDER,),
    sources=(hahn_klimroth.CITATION,),
    limits=(
        f"The formula was fitted on 401 healthy marrow donors aged 18 to {_OLDEST}, none transfused, "
        "with the second sample at 24 to 28 hours. "
        "Its authors rule out medical decisions until it is validated independently.",
        "It is not established for minor loss, anaemia or pregnancy.",
        "It shrinks toward the donors' mean, so it compresses differences between groups "
        "and reads major bleeds far too low. Read the Hb balance beside it.",
        "The comparison formulas give negative values when Hb rises. They are shown as computed.",
    ),
    known_answers=(
        _worked("Man", {**_MAN, "hct_pre": 45, "hct_post": 36}, "ok",
                5319.1, 134.8, 90.5, 179.0, 159.6, 1329.8, 478.7, 1182.0, 1242.3, 1186.9),
        _worked("Woman", _WOMAN, "ok",
                3933.1, 95.5, 43.0, 159.2, 118.0, 1123.8, 338.6, 983.3, 899.3, 988.5),
        _worked("Woman, 2 units given", {**_WOMAN, "rbc_units": 2}, "check",
                3933.1, 195.5, 123.0, 279.2, 218.0, 1957.1, 625.6, 1816.6, 1732.6, 1821.8),
        _worked("Man, no fall in Hb", {**_MAN, "hb_post": 150}, "check",
                5319.1, 61.8, 0, 106.0, 0, 0, 0, 0, 0, 0),
        KnownAnswer("Hb typed in g/dL", {**_MAN, "hb_pre": 14.2}, {"status": "refused"}),
    ),
)  # fmt: skip
