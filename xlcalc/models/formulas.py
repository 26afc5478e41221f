"""Short arithmetic between a model's other parts: logs, bends, calibration, conformal offsets.

An expression is plain data: a number, None for a blank, the name of a value, a labelled coefficient
`{"label": ..., "value": ...}`, or a list of an operation and its arguments.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from xlcalc.core.constants import Constant
from xlcalc.core.operands import MISSING, Call, Literal, Operand, Value, as_operand
from xlcalc.core.operations import OPERATIONS
from xlcalc.models import validity
from xlcalc.models.building import Builder
from xlcalc.models.parts import Part
from xlcalc.models.validity import require

MOST_TERMS = 200
DEEPEST_TERM = 40
DEEPEST_CHOICE = 4  # each choice repeats its arguments in a cell formula

_NUMBER, _TRUTH = False, True
_ARGUMENTS = {
    **dict.fromkeys(
        ("abs", "ln", "exp", "sqrt", "cos", "tanh", "normal_cdf", "floor", "settle", "given"), (_NUMBER,)
    ),
    **dict.fromkeys(
        ("add", "subtract", "multiply", "divide", "power", "min", "max", "or_else"), (_NUMBER, _NUMBER)
    ),
    **dict.fromkeys(("less", "at_most", "greater", "at_least", "equal"), (_NUMBER, _NUMBER)),
    **dict.fromkeys(("and", "or"), (_TRUTH, _TRUTH)),
    "not": (_TRUTH,),
    "where": (_TRUTH, _NUMBER, _NUMBER),
}


@dataclass(frozen=True, eq=False)
class FormulaPart(Part):
    expression: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        require(len(self.gives) == 1, "a formula must give one value")
        used = _names_in(self.expression)
        require(set(used) == set(self.reads), "a formula must read the names that it uses, and no others")

    def build(self, builder: Builder) -> Iterable[Operand]:
        yield _operand(self.expression, builder)


@dataclass(frozen=True, eq=False)
class _Reference(Operand):
    name: str


def ref(name: str) -> Operand:
    """A feature, or a value that an earlier part gives."""
    return _Reference(name)


def coefficient(label: str, value: float) -> Operand:
    """A number with a labelled cell of its own."""
    return Constant(label, float(value), label, "")


def formula(name: str, value: Value) -> FormulaPart:
    expression = _expression(as_operand(value))
    return FormulaPart(_names_in(expression), (name,), expression)


def _expression(operand: Operand) -> Any:
    match operand:
        case _Reference():
            return operand.name
        case Literal():
            return None if math.isnan(operand.value) else operand.value
        case Constant():
            return {"label": operand.label, "value": operand.value}
        case Call():
            return [operand.operation, *map(_expression, operand.args)]
    raise TypeError(f"A formula is made of ref(), coefficient() and numbers, not {operand!r}.")


def _operand(expression: Any, builder: Builder) -> Operand:
    match expression:
        case None:
            return MISSING
        case str():
            return builder.values[expression]
        case dict():
            return builder.constant(expression["label"], expression["value"])
        case list():
            return Call(expression[0], *(_operand(argument, builder) for argument in expression[1:]))
    return Literal(expression)


def _names_in(expression: Any) -> tuple[str, ...]:
    names = []
    for count, term in enumerate(_checked_terms(expression, _NUMBER, 0, 0), start=1):
        require(count <= MOST_TERMS, f"a formula has more than {MOST_TERMS} terms")
        if isinstance(term, str):
            names.append(term)
    return tuple(dict.fromkeys(names))


def _checked_terms(term: Any, truth: bool, depth: int, choices: int) -> Iterator[Any]:
    require(depth <= DEEPEST_TERM and choices <= DEEPEST_CHOICE, "a formula is nested too deeply")
    yield term
    if not isinstance(term, list):
        require(not truth, "a formula has a number where a condition belongs")
        _check_leaf(term)
        return
    operation = validity.one_of(term[0] if term else None, "an operation", _ARGUMENTS)
    wanted = _ARGUMENTS[operation]
    require(len(term) - 1 == len(wanted), f"{operation} takes {len(wanted)} arguments")
    require(OPERATIONS[operation].logical == truth, f"{operation} cannot stand where it does")
    choices += operation in ("where", "or_else")
    for argument, kind in zip(term[1:], wanted, strict=True):
        yield from _checked_terms(argument, kind, depth + 1, choices)


def _check_leaf(term: Any) -> None:
    if isinstance(term, dict):
        require(set(term) == {"label", "value"}, "a coefficient must have a label and a value")
        validity.text(term["label"], "a coefficient's label", validity.NAME_CHARACTERS)
        validity.number(term["value"], "a coefficient")
    elif term is not None and not isinstance(term, str):
        validity.number(term, "a formula's term")
