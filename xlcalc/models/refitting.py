"""Any calculator with a local model in place of its first headline result."""

from collections.abc import Callable
from dataclasses import replace

from xlcalc.core.calculator import Calculator, Interval
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, maximum, minimum
from xlcalc.core.steps import Output, Step
from xlcalc.core.substitution import substituted
from xlcalc.models import Model, refused_without, wire

PUBLISHED = "published_estimate"


def usual_features(calculator: Calculator) -> dict[str, Input | Step]:
    """What is asked of a patient, and the calculator's own estimate."""
    own = calculator.headline[0]
    asked = {wanted.name: wanted for wanted in calculator.inputs if not wanted.cohort_only}
    return {**asked, PUBLISHED: Step(PUBLISHED, own.value, "Published formula", own.unit)}


def refitting(calculator: Calculator, measured: Input) -> Callable[[Model], Calculator]:
    """A task's `from_model`. Results and checks that use the estimate follow the model's."""
    old, heads = calculator.headline[0], ("estimate", "low", "high")

    def possible(value: Operand) -> Operand:
        return minimum(maximum(value, measured.limits[0]), measured.limits[1]) if measured.limits else value

    def from_model(model: Model) -> Calculator:
        wired = wire(model, usual_features(calculator), heads)
        estimate, *limits = (possible(wired.values[head]) for head in heads)
        new = replace(
            old, value=estimate, equation=model.family, source="Fitted with xlcalc", unconfirmed=False
        )
        low, high = (
            Output(f"{old.name}_{side}", value, f"{word} 90% limit", old.unit, decimals=old.decimals)
            for side, word, value in zip(("low", "high"), ("Lower", "Upper"), limits, strict=True)
        )
        replaced = (old, calculator.interval.low, calculator.interval.high) if calculator.interval else (old,)
        others = [output for output in calculator.outputs if output not in replaced]
        roots = [*(output.args[0] for output in others), *(check.when for check in calculator.checks)]
        followed = iter(substituted(roots, old, new, "local", "by the model"))
        copies = {output: replace(output, value=next(followed)) for output in others}
        checks = [replace(check, when=next(followed)) for check in calculator.checks]
        return replace(
            calculator,
            inputs=(*calculator.inputs, *wired.inputs),
            outputs=(new, low, high, *copies.values()),
            headline=(new, *(copies[output] for output in calculator.headline if output in copies)),
            interval=Interval(low, high),
            checks=(refused_without(wired.values["estimate"]), *checks, *wired.checks),
            chart=None,
            shares=(),
        )

    return from_model
