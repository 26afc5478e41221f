"""The bypass calculator around a site's own model."""

from dataclasses import replace
from statistics import NormalDist

from xlcalc.core.calculator import Calculator
from xlcalc.core.operands import MISSING, Operand, maximum, normal_cdf, walk, where
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.models import Model, wire
from xlcalc.tasks.bypass.calculator import case, dilution, published
from xlcalc.tasks.bypass.calculator.plan import TARGET, Estimate, build

HEADS = ("estimate", "low", "high")

_Z_90 = NormalDist().inv_cdf(0.95)
_NARROWEST_G_L = 0.1

# Red cells in the prime count in both, so a model fitted without any still takes them into account.
HB_WITH_CELLS = Step(
    "hb_with_cells_g_l",
    case.HB_PRE + dilution.DONOR_HB / dilution.TBV_AGE,
    "Hb before bypass, with any red cells",
    "g/L",
)
MALE = Step("male", where(case.SEX.given, where(case.SEX.is_("male"), 1, 0), MISSING), "Male")

FEATURES: dict[str, Step] = {
    step.name: step
    for step in (
        Step("hb_pre_g_l", case.HB_PRE, "Hb before bypass", "g/L"),
        HB_WITH_CELLS,
        dilution.ADDED,
        Step("weight_kg", case.WEIGHT, "Weight", "kg"),
        Step("age_years", case.AGE, "Age", "years"),
        MALE,
        Step("height_cm", case.HEIGHT, "Height", "cm"),
        dilution.TBV_AGE,
        *case.BODY_SIZE,
        dilution.HB_AGE,
    )
}


def from_model(model: Model) -> Calculator:
    wired = wire(model, FEATURES, HEADS)
    estimate, low, high = (wired.values[head] for head in HEADS)
    used = set(walk([estimate]))
    imputed = (
        Check(
            f"{wanted.name}_imputed", ~wanted.given, f"{wanted.label} is blank, so it was imputed.", Status.OK
        )
        for wanted in (case.HEIGHT, case.SEX)
        if wanted in used
    )
    calculator = build(
        Estimate(
            expected=estimate,
            low=low,
            high=high,
            equation=model.family,
            source="Fitted to the site's own cases",
            range_label="90% interval",
            low_equation="One patient in 20 falls below it, "
            "by the model's errors on cases that it had not seen",
            high_equation="One patient in 20 stays above it",
            outputs=(_below_target(estimate, low, high),),
            checks=(*wired.checks, *imputed),
        )
    )
    return replace(
        calculator,
        inputs=(*calculator.inputs, *wired.inputs),
        sources=published.CALCULATOR.sources,
        known_answers=published.CALCULATOR.known_answers,
        limits=(
            "For adults only, and for the hospital whose cases it was fitted on.",
            published.TO_THE_EXPECTED,
            "The largest prime, the units and the chart follow the dilution formula, "
            "moved by what the model adds to it for this patient at the planned prime.",
        ),
    )


def chance_below(target: Operand, estimate: Operand, low: Operand, high: Operand) -> Operand:
    """Each side of the estimate is half a normal curve that puts 5% beyond that side's limit."""
    margin = maximum(_NARROWEST_G_L, where(target < estimate, estimate - low, high - estimate))
    return normal_cdf(_Z_90 * (target - estimate) / margin)


def _below_target(estimate: Operand, low: Operand, high: Operand) -> Output:
    return Output(
        "p_below_target",
        chance_below(TARGET, estimate, low, high),
        "Chance of falling below target",
        decimals=1,
        percent=True,
        equation="From a normal curve on each side of the expected Hb, with 5% beyond each limit",
    )
