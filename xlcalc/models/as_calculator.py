"""A model as one more calculator, so that it reaches every surface."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from xlcalc.core import catalogue
from xlcalc.core.calculator import Calculator, KnownAnswer
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.screening import LARGEST_NUMBER
from xlcalc.core.steps import Check, Status
from xlcalc.models import Model, ModelError, Range, custom

SIMULATED = "Fitted on SIMULATED data: its results say nothing about patients."
POPULATION = "Population"  # among a model's facts

# Irrational shares of a range, so that a made-up patient is no real one and lies on no tree's cut.
_SHARES = np.arange(1, 4) * 0.6180339887 % 1


@lru_cache(maxsize=4)
def calculator_for(model: Model) -> Calculator:
    generic = custom.from_model if model.task == custom.TASK else None
    from_model = catalogue.own(model.task, "calculator", "from_model", generic)
    if from_model is None:
        raise ModelError(f"The model is for {model.task}, which is unknown here. A newer xlcalc may run it.")
    calculator = from_model(model)
    whom = model.facts.get(POPULATION) or model.facts.get("Fitted on")
    return described(
        replace(
            calculator,
            title=model.name or calculator.title + ("" if generic else ": local model"),
            purpose=f"Fitted on {whom.rstrip('.')}. {calculator.purpose}" if whom else calculator.purpose,
        ),
        model,
    )


def example_extras(example: Mapping[str, float | str]) -> dict[str, Any]:
    """A typical patient's inputs, as a model file keeps them."""
    numbers = {name: value for name, value in example.items() if not isinstance(value, str)}
    words = {name: value for name, value in example.items() if name not in numbers}
    return (
        {
            "example_inputs": [*numbers, *words],
            "example_numbers": [*numbers.values()],
            "example_words": [*words.values()],
        }
        if example
        else {}
    )


def _example(calculator: Calculator, model: Model) -> list[KnownAnswer]:
    if "example_inputs" not in model.extras:
        return []
    values = [*model.numbers("example_numbers").tolist(), *model.texts("example_words")]
    given, asked = (
        zip(model.texts("example_inputs"), values, strict=False),
        {w.name for w in calculator.inputs},
    )
    return [KnownAnswer("A typical patient, made up", {name: v for name, v in given if name in asked}, {})]


def described(calculator: Calculator, model: Model) -> Calculator:
    """With the model's provenance, and with worked cases by which a workbook checks itself."""
    overflows = [
        Check(
            f"model_overflow_{output.name}",
            abs(output) > LARGEST_NUMBER,
            "The model's result is impossibly large: check the values and their units.",
            Status.REFUSED,
        )
        for output in calculator.headline[:1]
    ]
    calculator = replace(
        calculator,
        model=f"{model.name or model.family} ({model.fingerprint})",
        facts={**_facts(model), **calculator.facts},
        caution=f"{SIMULATED} {calculator.caution}".strip() if model.simulated else calculator.caution,
        limits=tuple(dict.fromkeys([*calculator.limits, *model.limits])),
        checks=(*calculator.checks, *overflows),
    )
    answers = list(_known_answers(calculator, model))
    if "example_inputs" not in model.extras:
        # A workbook opens on the first, who should be a patient for whom the model holds.
        answers.sort(key=lambda answer: answer.outputs["status"] != Status.OK.word)
    return replace(calculator, known_answers=tuple(answers))


def _facts(model: Model) -> dict[str, str]:
    figures = {
        label: f"{value:,.4g}" if abs(value) < 1000 else f"{value:,.0f}"
        for label, value in model.validation.items()
    }
    own = {"Family": model.family, "Fingerprint": model.fingerprint, "Made by": model.made_by}
    if model.simulated:
        own["Simulated data"] = "yes"
    return {**own, **model.facts, **figures, **own}


def _known_answers(calculator: Calculator, model: Model) -> Iterator[KnownAnswer]:
    """A typical patient, then the task's worked cases or made-up ones, with what NumPy computes for them."""
    given = calculator.known_answers or [KnownAnswer(f"Made-up case {n}", {}, {}) for n in (1, 2, 3)]
    given = [*_example(calculator, model), *given]
    ranges = {span.name: span for span in model.ranges}
    declared = {wanted.name for wanted in model.inputs}
    asked = [w for w in calculator.inputs if w.blank is Blank.REFUSE or w.name in declared]
    cases = [
        {
            **{w.name: _made_up(w, ranges, case + place) for place, w in enumerate(asked)},
            **{calculator.input(name).name: value for name, value in known.inputs.items()},
        }
        for case, known in enumerate(given)
    ]
    names = dict.fromkeys(name for case in cases for name in case)
    results = evaluate_values(calculator, {name: [case.get(name) for case in cases] for name in names})
    checked = [*calculator.headline]
    if calculator.interval:
        checked += [calculator.interval.low, calculator.interval.high]
    for row, (known, case) in enumerate(zip(given, cases, strict=True)):
        outputs: dict[str, Any] = {
            output.name: results.shown(output).tolist()[row]
            for output in checked
            if np.isfinite(results.values[output.name][row])
        }
        largest = max((abs(value) for value in outputs.values() if isinstance(value, float)), default=0)
        yield KnownAnswer(
            known.label, case, {**outputs, "status": results.status[row]}, 1e-6 * max(1, largest)
        )


def _made_up(wanted: Input, ranges: Mapping[str, Range], turn: int) -> float | str:
    if wanted.choices:
        return list(wanted.choices)[turn % len(wanted.choices)]
    span = ranges.get(wanted.name) or ranges.get(wanted.column)
    low, high = (span.low, span.high) if span else wanted.limits or (1, 2)
    value = float(f"{low + (high - low) * (0.2 + 0.6 * _SHARES[turn % len(_SHARES)]):.4g}")
    return min(max(value, low), high)
