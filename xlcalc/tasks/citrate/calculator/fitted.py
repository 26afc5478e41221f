"""The citrate flow sheet with a site's own forecast of the post-filter band."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from xlcalc.core.calculator import Calculator, KnownAnswer, Lines
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Operand, walk, where
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.core.substitution import substituted
from xlcalc.models import Model, wire
from xlcalc.tasks.citrate.calculator import published, samples
from xlcalc.tasks.citrate.calculator.citrate import CitrateAdvice
from xlcalc.tasks.citrate.calculator.features import CITRATE, FEATURES

HEADS = tuple(f"p_{level}" for level in range(len(samples.BANDS)))
ASSOCIATION = (
    "The chances at other citrate rates are association, not effect: they describe patients who were on "
    "that rate, not what changing the rate will do."
)

_OTHER_RATE_PCT = 20
_CHANGES = {"lower": -_OTHER_RATE_PCT, "": 0, "higher": _OTHER_RATE_PCT}
_BAND_NAMES = ("under_025", "025_035", "035_05", "over_05")


def from_model(model: Model) -> Calculator:
    wired = wire(model, {feature.column: feature for feature in FEATURES}, HEADS)
    heads = [wired.values[head] for head in HEADS]
    used = set(walk(heads))
    features = [feature for feature in FEATURES if feature is CITRATE or feature in used]
    rates = {tag: _rate(tag, change) for tag, change in _CHANGES.items()}
    chances = {tag: _chances(heads, tag, rate) for tag, rate in rates.items()}
    flow_sheet = published.flow_sheet(CitrateAdvice(chances[""][0], chances[""][-1]), features)
    return replace(
        flow_sheet,
        outputs=(
            *flow_sheet.outputs,
            _likeliest(chances[""]),
            *chances[""],
            *(
                output
                for tag, rate in rates.items()
                if isinstance(rate, Output)
                for output in (rate, *chances[tag])
            ),
        ),
        headline=(*flow_sheet.headline[:-1], *chances[""], flow_sheet.headline[-1]),
        checks=(
            replace(
                samples.NO_SAMPLE,
                when=samples.NO_SAMPLE.when & ~CITRATE.given,
                note="Neither a calcium value nor a citrate rate is given.",
            ),
            *(check for check in flow_sheet.checks if check is not samples.NO_SAMPLE),
            *(
                replace(check, when=check.when & CITRATE.given)
                for check in (*wired.checks, *_imputed(features))
            ),
            Check(
                "no_forecast",
                samples.POST_FILTER.given & ~CITRATE.given,
                "Without the citrate rate there is no forecast, and so no early warning.",
                Status.OK,
            ),
            *_unseen_rates(model, list(rates.values())),
        ),
        chart=_chart(list(chances.values())),
        caution=ASSOCIATION,
        limits=(
            *flow_sheet.limits,
            "The forecast can warn and hold advice back. It never calls for a change itself.",
        ),
        known_answers=(*flow_sheet.known_answers, *_forecast_cases(model)),
    )


def _rate(tag: str, change: int) -> Operand:
    if not change:
        return CITRATE
    label = f"Citrate rate {abs(change)}% {tag}"
    return Output(
        f"citrate_{tag}_ml_h", CITRATE * (1 + change / 100), label, "mL/h", equation="For comparison"
    )


def _chances(heads: Sequence[Operand], tag: str, rate: Operand) -> list[Output]:
    when = f"at the {tag} rate" if tag else "in 4 hours"
    values = substituted(heads, CITRATE, rate, tag, when) if tag else heads
    return [
        Output(
            f"p_{name}_{tag}".rstrip("_"),
            where(CITRATE.given, value, MISSING),
            f"Post-filter {band} {when}",
            percent=True,
            equation="Association, not effect" if tag else "The fitted model's chance of this band",
        )
        for name, band, value in zip(_BAND_NAMES, samples.BANDS, values, strict=True)
    ]


def _likeliest(chances: Sequence[Output]) -> Output:
    best: Operand | float = len(chances)
    for place in reversed(range(1, len(chances))):
        beaten = [chances[place - 1] < other for other in chances[place:]]
        best = where(reduce(or_, beaten), best, place)
    return Output(
        "likeliest_band",
        where(CITRATE.given, best, MISSING),
        "Likeliest band in 4 hours",
        "mmol/L",
        choices=samples.BANDS,
        equation="The band with the highest chance at the current citrate rate",
    )


def _imputed(features: Sequence[Input]) -> list[Check]:
    return [
        Check(f"{item.name}_imputed", ~item.given, f"{item.label} is blank, so it was imputed.", Status.OK)
        for item in features
        if item is not CITRATE
    ]


def _unseen_rates(model: Model, rates: Sequence[Operand]) -> list[Check]:
    return [
        Check(
            "other_rate_unseen",
            (rates[0] < span.low) | (rates[-1] > span.high),
            "One of the other citrate rates is outside those of the model's cohort: disregard its chances.",
            Status.OK,
        )
        for span in model.ranges
        if span.name == CITRATE.column
    ]


def _chart(chances: Sequence[Sequence[Output]]) -> Lines:
    lines = {
        band: tuple(Step(f"{chance.name}_pct", 100 * chance, chance.label, "%") for chance in by_rate)
        for band, by_rate in zip(samples.BANDS, zip(*chances, strict=True), strict=True)
    }
    axes = ("Chance of the band in 4 hours (%)", "Citrate rate against the current one (%)")
    return Lines("Association, not effect", *axes, tuple(_CHANGES.values()), lines)


def _forecast_cases(model: Model) -> list[KnownAnswer]:
    """So that a workbook's self-check runs the model too."""
    return [
        KnownAnswer("Forecast", {CITRATE.name: round((span.low + span.high) / 2)}, {})
        for span in model.ranges
        if span.name == CITRATE.column
    ]
