"""The hb-loss calculator around a hospital's own model."""

from collections.abc import Mapping
from dataclasses import replace

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Floats
from xlcalc.core.evaluate import evaluate
from xlcalc.core.operands import Operand, maximum, minimum, where
from xlcalc.core.quantities import AGE, BMI, HB_PRE, HEIGHT, MALE, WEIGHT
from xlcalc.core.red_cells import RED_CELLS_PER_G
from xlcalc.core.steps import Check, Output, Step
from xlcalc.models import Model, refused_without, wire
from xlcalc.tasks.hb_loss.calculator import hahn_klimroth
from xlcalc.tasks.hb_loss.calculator import published as hb_loss
from xlcalc.tasks.hb_loss.calculator.blood_volume import NADLER
from xlcalc.tasks.hb_loss.calculator.case import HB_FALL, HB_POST, HCT_POST, HCT_PRE, HOURS_POST
from xlcalc.tasks.hb_loss.calculator.estimate import Estimate

HEADS = ("estimate", "low", "high")

_NADLER_L = Step("nadler_l", NADLER / 1000, "Blood volume, Nadler", "L")


def _excess(name: str, label: str, hct: Operand, hb: Operand) -> Step:
    return Step(name, hct - hb * RED_CELLS_PER_G / 10, f"{label}, beyond what Hb implies", "%")


# The size of the fall comes only from HB_FALL, which an audit replaces.
FEATURES: dict[str, Operand] = {
    "male": Step("male", where(MALE, 1, 0), "Male (1) or female (0)"),
    "height_cm": HEIGHT,
    "weight_kg": WEIGHT,
    "bmi": BMI,
    "age": AGE,
    "hb_pre_g_l": HB_PRE,
    "hb_fall_g_l": HB_FALL,
    "hb_post_g_l": Step("hb_after_fall_g_l", HB_PRE - HB_FALL, "Hb after that fall", "g/L"),
    "nadler_l": _NADLER_L,
    "nadler_x_fall_g": Step("nadler_x_fall_g", _NADLER_L * HB_FALL, "Nadler volume × fall in Hb", "g"),
    "published_loss_g": hahn_klimroth.LOSS,
    "hct_pre_excess_pct": _excess("hct_pre_excess_pct", "Haematocrit before", HCT_PRE, HB_PRE),
    "hct_fall_excess_pct": _excess(
        "hct_fall_excess_pct", "Fall in haematocrit", HCT_PRE - HCT_POST, HB_PRE - HB_POST
    ),
}


def feature_values(cells: Mapping[str, Cells]) -> dict[str, Floats]:
    """Every feature for each case, and NaN for cases that the calculator refuses."""
    outputs = {name: Output(f"feature_{name}", value) for name, value in FEATURES.items()}
    calculator = replace(hb_loss.CALCULATOR, outputs=tuple(outputs.values()))
    values = evaluate(calculator, cells).values
    return {name: values[output.name] for name, output in outputs.items()}


def _unstudied(model: Model) -> list[Check]:
    """The published formula's checks that still apply, as the model's cohort says nothing of such cases."""
    studied = {
        "pregnancy": "pregnancies_studied" in model.extras,
        "sample_time": any(span.name == HOURS_POST.name for span in model.ranges),
    }
    return [check for check in hahn_klimroth.ESTIMATE.checks if not studied.get(check.name, True)]


def from_model(model: Model) -> Calculator:
    own = {name: wanted for wanted in hb_loss.INPUTS for name in (wanted.name, wanted.column)}
    wired = wire(model, {**own, **FEATURES, "hb_post": FEATURES["hb_post_g_l"]}, HEADS)
    loss, low, high = (wired.values[head] for head in HEADS)
    least, most = model.numbers("studied_range", 2).tolist()
    stated = "interval_method" in model.extras
    estimate = Estimate(
        loss=loss,
        low=minimum(low, loss),
        high=maximum(high, loss),
        label="Fitted model",
        equation=model.family,
        source="Fitted with xlcalc",
        interval_method=model.text("interval_method") if stated else "Fitted with the model",
        studied_range=(least, most),
        knows_small_falls="small_falls_studied" in model.extras,
        checks=(refused_without(loss, low, high), *wired.checks, *_unstudied(model)),
    )
    calculator = hb_loss.build(estimate)
    return replace(
        calculator,
        inputs=(*calculator.inputs, *wired.inputs),
        sources=(f"The method follows {hahn_klimroth.CITATION}",),
        known_answers=hb_loss.CALCULATOR.known_answers,
    )
