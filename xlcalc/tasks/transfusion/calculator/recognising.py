"""Asking for a model's features as the known quantities that they are.

Model files of earlier releases name such features after their headers (`emop`, `preop_alb`), state no unit,
and code them as their cohort did. Their values are translated here, so that the file stays as it is.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from xlcalc.core.inputs import Input, spelling_key
from xlcalc.core.operands import Operand, where
from xlcalc.core.steps import Step
from xlcalc.core.units import Unit
from xlcalc.models import Model
from xlcalc.tasks.transfusion.calculator.blanks import RISES
from xlcalc.tasks.transfusion.calculator.inputs import (
    AGE,
    ASA,
    ASA_GRADES,
    CATEGORIES,
    EMERGENCY,
    HB,
    KNOWN,
    PROCEDURE,
    PROCEDURE_GROUP,
    SPECIALTY,
    asa_grade,
)
from xlcalc.tasks.transfusion.calculator.spellings import with_spellings

HEADER = "header {}"  # the key in a model's extras for the header that a known quantity had

_ALWAYS_NAMED = (SPECIALTY, PROCEDURE_GROUP, PROCEDURE, HB, AGE)
# An adult cohort's median lies far nearer to these than it does in any other unit.
_TYPICAL = {"height": 168, "weight": 75, "platelets": 240, "albumin": 40}


@dataclass(frozen=True)
class Recognised:
    asked: Input  # what the user enters
    value: Operand  # the same, as the model codes it


def recognise(model: Model, further_procedures: Sequence[str] = ()) -> dict[str, Recognised]:
    """By the model's own name for each. The model has not seen the `further_procedures`."""
    found = {}
    for declared, quantity in _quantities(model):
        key = HEADER.format(declared.name)
        header = model.text(key) if key in model.extras else declared.label
        asked = replace(quantity, also_called=(header,) * (header != quantity.label))
        value: Operand | None
        if quantity in CATEGORIES:
            further = dict.fromkeys(further_procedures if quantity is PROCEDURE else (), ())
            choices = with_spellings(quantity.name, declared.choices or {})
            asked = replace(asked, choices={**choices, **further})
            value = where(asked > len(choices), 0, asked) if further else asked
            value = value if declared.choices else None
        elif quantity.choices:
            value = _recoded(asked, declared, model)
        else:
            value = _converted(asked, declared, model)
        if value is not None:
            as_fitted = value if value is asked else Step(f"{asked.name}_as_fitted", value, asked.label)
            found[declared.name] = Recognised(asked, as_fitted)
    return found


def _quantities(model: Model) -> Iterator[tuple[Input, Input]]:
    yield from ((declared, KNOWN[declared.name]) for declared in model.inputs if declared.name in KNOWN)
    if RISES in model.extras:
        return
    from xlcalc.intake.columns.header_index import Headers  # the browser's functions run without intake

    others = {declared.label: declared for declared in model.inputs if declared.name not in KNOWN}
    headers, named = Headers(others, list(KNOWN.values())), {declared.name for declared in model.inputs}
    for quantity in KNOWN.values():
        fitting = [] if quantity in _ALWAYS_NAMED or quantity.name in named else headers.fitting(quantity)
        if len(fitting) == 1:
            yield others[fitting[0]], quantity


def _recoded(asked: Input, declared: Input, model: Model) -> Operand | None:
    """None where the cohort's codes could mean something else."""
    code = asa_grade(asked) if asked.name == ASA.name else asked
    if declared.choices is None:
        span = _limits(declared, model)
        if asked.name == EMERGENCY.name and set(span.values()) <= {0, 1}:
            return code - 1
        return code if asked.name == ASA.name else None
    ours = [asked.codes.get(spelling_key(choice)) for choice in declared.choices]
    possible = range(1, len(ASA_GRADES if asked.name == ASA.name else asked.choices or ()) + 1)
    if ours == list(possible):
        return code
    if len(set(ours)) < len(ours) or not set(ours) <= set(possible):
        return None
    cases = enumerate(ours, start=1)
    return reduce(lambda other, case: where(code.equals(case[1] or 0), case[0], other), cases, 0 * code)


def _converted(asked: Input, declared: Input, model: Model) -> Operand | None:
    if declared.choices or not asked.unit:
        return None
    own: Unit = asked.unit
    unit = declared.unit or own.named_in(declared.label)
    if unit is None:
        median, typical = _limits(declared, model).get("median, for a blank", 0), _TYPICAL.get(asked.name)
        if median <= 0 or typical is None:
            return None
        unit = min(own.convertible, key=lambda other: abs(math.log(median * other.factor_to(own) / typical)))
    return asked if unit == own else asked * own.factor_to(unit)


def _limits(declared: Input, model: Model) -> Mapping[str, float]:
    """The least, median and most of a number, as the formula that prepares it for the model holds them."""

    def coefficients(term: Any) -> Iterator[tuple[str, float]]:
        if isinstance(term, dict):
            yield term["label"].rpartition(": ")[2], term["value"]
        elif isinstance(term, list):
            for argument in term:
                yield from coefficients(argument)

    formulas = [getattr(part, "expression", None) for part in model.parts if declared.name in part.reads]
    return dict(coefficients(formulas))
