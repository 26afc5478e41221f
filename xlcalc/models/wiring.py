"""Connecting a model to a task's inputs and steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Operand
from xlcalc.core.steps import Check, Status
from xlcalc.models.model import Model, Range
from xlcalc.models.running import needs, operands
from xlcalc.models.validity import require


@dataclass(frozen=True)
class Wired:
    values: Mapping[str, Operand]  # each feature, and each value that can be made from those on offer
    inputs: tuple[Input, ...]  # those that the model declares and the task does not replace
    checks: tuple[Check, ...]  # for patients unlike the cohort, and for imputed blanks


def wire(model: Model, features: Mapping[str, Operand], heads: Sequence[str] = ()) -> Wired:
    """`features` are the task's own, and win over declared inputs. `heads` are what the task needs."""
    unusable = f"This is not a usable {model.task} model"
    for head in heads:
        require(head in model.heads, f"{unusable}: it does not give {head}. Fit it again.")
    inputs = tuple(declared for declared in model.inputs if declared.name not in features)
    offered = {**{declared.name: declared for declared in inputs}, **features}
    for name in needs(model.parts, heads or model.heads):
        require(name in offered, f"{unusable}: it needs {name}, which is unknown here. Fit it again.")
    for declared in model.inputs:
        same = declared.name not in features or _same_codes(declared, features[declared.name])
        require(same, f"{unusable}: its {declared.name} is coded differently. Rename that column and refit.")
    values = operands(model.parts, offered)
    checks = (
        *(check for declared in inputs for check in _input_checks(declared)),
        *(
            _range_check(number, span, values[span.name])
            for number, span in enumerate(model.ranges, start=1)
            if span.name in values
        ),
    )
    return Wired(values, inputs, checks)


def refused_without(*results: Operand) -> Check:
    return Check(
        "model_no_result",
        ~reduce(and_, (result.given for result in results)),
        "The model gives no result: a value that it needs is blank, or one that it cannot take.",
        Status.REFUSED,
    )


def _same_codes(declared: Input, own: Operand) -> bool:
    codes = own.codes if isinstance(own, Input) else {}
    return bool(codes) == bool(declared.codes) and declared.codes.items() <= codes.items()


def _input_checks(declared: Input) -> Iterator[Check]:
    if declared.blank is Blank.IMPUTE:
        note = f"{declared.label} is blank, so it was imputed."
        yield Check(f"model_imputed_{declared.name}", ~declared.given, note, Status.OK)
    if declared.accepts_other:
        note = f"{declared.label}: the model was fitted on too few patients with this entry, or none."
        yield Check(f"model_unseen_{declared.name}", declared.equals(0), note, beyond_fit=True)


def _range_check(number: int, span: Range, value: Operand) -> Check:
    own_unit = getattr(value, "unit", None) or ""
    unit = span.unit or getattr(own_unit, "symbol", own_unit)
    label = (span.label or span.name).removesuffix(f", {unit}")
    low, high = f"{span.low:,.10g}", f"{span.high:,.10g} {unit}".rstrip()
    if span.low < span.high:
        note = f"{label}: outside the range that the model was fitted on ({low} to {high})."
    elif span.name == "male" and span.low in (0, 1):
        fitted, other = ("male", "female") if span.low else ("female", "male")
        note = f"The model was fitted on {fitted} patients, and this patient is {other}."
    else:
        usual = dict(enumerate(getattr(value, "choices", None) or (), 1)).get(int(span.low), high)
        note = f"{label} was {usual} in all or nearly all of the model's patients, but not in this one."
    return Check(f"model_range_{number}", value.outside(span.low, span.high), note, beyond_fit=True)
