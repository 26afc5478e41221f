"""The bypass calculator around a site's own model."""

from dataclasses import replace
from statistics import NormalDist

from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Operand, maximum, walk, where
from xlcalc.core.steps import Check, Status, Step
from xlcalc.core.substitution import substituted
from xlcalc.models import Model, wire
from xlcalc.tasks.bypass.calculator import case, dilution, published
from xlcalc.tasks.bypass.calculator.plan import DilutionEstimate, build, normal_chance

HEADS = ("estimate", "low", "high")

_Z_90 = NormalDist().inv_cdf(0.95)
_NARROWEST_G_L = 0.1

# Red cells in the prime count in both, so a model fitted without any still takes them into account.
HB_WITH_CELLS = Step(
    "hb_with_cells_g_l",
    case.HB_BEFORE + dilution.DONOR_HB / dilution.TBV_AGE,
    "Hb before bypass, with any red cells",
    "g/L",
)
MALE = Step("male", where(case.SEX.given, where(case.SEX.is_("male"), 1, 0), MISSING), "Male")

FEATURES: dict[str, Step] = {
    step.name: step
    for step in (
        case.HB_BEFORE,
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
    features, renamed = _features_for(model)
    wired = wire(model, features | renamed, HEADS)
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
        DilutionEstimate(
            expected=estimate,
            low=low,
            high=high,
            equation=model.family,
            source="Fitted to the site's own cases",
            range_label="90% interval",
            low_equation="One patient in 20 falls below it, "
            "by the model's errors on cases that it had not seen",
            high_equation="One patient in 20 stays above it",
            sd_below=_deviation(estimate - low),
            sd_above=_deviation(high - estimate),
            chance_equation="From a normal curve on each side of the expected Hb, with 5% beyond each limit",
            checks=(*wired.checks, *imputed),
        )
    )
    return replace(
        calculator,
        inputs=(*calculator.inputs, *wired.inputs, *renamed.values()),
        sources=published.CALCULATOR.sources,
        known_answers=published.CALCULATOR.known_answers,
        limits=(
            "For adults only, and for the hospital whose cases it was fitted on.",
            "The largest prime, the units and the chart follow the dilution formula, "
            "moved by what the model adds to it for this patient at the planned prime.",
        ),
    )


def _features_for(model: Model) -> tuple[dict[str, Operand], dict[str, Input]]:
    """An older model may have learnt, as a further column, what is now an input. It must count once."""
    features: dict[str, Operand] = dict(FEATURES)
    declared = {wanted.name: wanted for wanted in model.inputs}
    for own in (case.CARDIOPLEGIA, case.ULTRAFILTRATION):
        if {own.name, own.column} & declared.keys():
            without = substituted(list(features.values()), own, MISSING, f"no_{own.name}", f"no {own.name}")
            features = dict(zip(features, without, strict=True))
    taken = {name for own in case.INPUTS for name in (own.name, own.column)} - FEATURES.keys()
    clashing = (wanted for wanted in model.inputs if wanted.name in taken)
    return features, {wanted.name: replace(wanted, name=f"{wanted.name}_as_fitted") for wanted in clashing}


def chance_below(target: Operand, estimate: Operand, low: Operand, high: Operand) -> Operand:
    return normal_chance(target, estimate, _deviation(estimate - low), _deviation(high - estimate))


def _deviation(margin: Operand) -> Operand:
    """That of half a normal curve which puts 5% beyond the margin."""
    return maximum(_NARROWEST_G_L, margin) / _Z_90
