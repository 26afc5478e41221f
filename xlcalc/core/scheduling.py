"""Turning a graph of operands into the shortest list of array operations that computes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant, TableColumn, TableRow
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Call, Literal, Operand, walk
from xlcalc.core.operations import OPERATIONS
from xlcalc.core.steps import Block

# The slot for the result, the function, and what fetches its arguments from the slots.
Instruction = tuple[int, Callable[..., Any], Callable[[list[Any]], Sequence[Any]]]


@dataclass(frozen=True)
class ArrayPlan:
    """The known operands take the first slots, in order, and the others follow."""

    others: list[Any]  # what depends on nothing known is filled in
    once: list[Instruction]  # on single values only
    per_batch: list[Instruction]
    results: list[int]  # each root's slot
    varying: frozenset[int]  # the results that differ from case to case


@dataclass(eq=False, slots=True)
class _Value:
    fixed: Any = None
    varies: bool = False
    function: Callable[..., Any] | None = None
    args: tuple["_Value", ...] = ()


def make_plan(
    calculator: Calculator, roots: Sequence[Operand], known: Sequence[Operand], dimensions: Sequence[int]
) -> ArrayPlan:
    """`dimensions` says which of the `known` are arrays. Other inputs are blank."""
    given = [_Value(varies=count > 0) for count in dimensions]
    value_of = dict(zip(known, given, strict=True))
    alike: dict[Any, _Value] = {}  # so that what is written twice is computed once
    with np.errstate(all="ignore"):
        for operand in walk(roots):
            if operand not in value_of:
                args = tuple(map(value_of.__getitem__, operand.args))
                value_of[operand] = _value(operand, args, calculator, alike)
    return _laid_out(given, list(alike.values()), [value_of[root] for root in roots])


def _value(
    operand: Operand, args: tuple[_Value, ...], calculator: Calculator, alike: dict[Any, _Value]
) -> _Value:
    if not args:
        return _fixed(_leaf(operand, calculator), alike, _origin(operand))
    if not isinstance(operand, Call | Block):
        return args[0]
    function = OPERATIONS[operand.operation].compute if isinstance(operand, Call) else _stack
    if (function, args) in alike:
        return alike[function, args]
    if all(arg.fixed is not None for arg in args):
        return _fixed(function(*(arg.fixed for arg in args)), alike, (function, args))
    if isinstance(operand, Call) and (decided := _decided(operand.operation, args, alike)):
        return decided
    return alike.setdefault((function, args), _Value(None, any(arg.varies for arg in args), function, args))


def _fixed(value: Any, alike: dict[Any, _Value], origin: Any = None) -> _Value:
    return alike.setdefault(origin if value.ndim else value.tobytes(), _Value(value))


def _origin(leaf: Operand) -> Any:
    return (type(leaf), leaf.table, leaf.index) if isinstance(leaf, TableColumn | TableRow) else None


def _decided(operation: str, args: tuple[_Value, ...], alike: dict[Any, _Value]) -> _Value | None:
    """The result, where a setting or an input that was left out decides it for every case."""
    first = args[0].fixed
    if operation == "where" and first is not None:
        return args[1] if first else args[2]
    if operation == "or_else" and first is not None:
        return args[1] if np.isnan(first) else args[0]
    for arg, other in zip(args, reversed(args), strict=True):
        if arg.fixed is None:
            continue
        if operation in ("and", "or"):
            return other if arg.fixed == (operation == "and") else arg
        if operation in ("add", "subtract", "multiply", "divide", "min", "max") and np.isnan(arg.fixed):
            return arg
        if operation in ("less", "at_most", "greater", "at_least", "equal") and np.isnan(arg.fixed):
            return _fixed(np.False_, alike)
    return None


def _laid_out(given: list[_Value], made: list[_Value], results: list[_Value]) -> ArrayPlan:
    """An array takes the slot of one that is no longer needed, which frees that."""
    last_use: dict[_Value, _Value | None] = dict.fromkeys(results)
    for value in reversed(made):
        if value in last_use:
            for arg in value.args:
                last_use.setdefault(arg, value)
    slot_of = {value: slot for slot, value in enumerate(given)}
    others: list[Any] = []
    once: list[Instruction] = []
    per_batch: list[Instruction] = []
    free: list[int] = []
    for value in filter(last_use.__contains__, made):
        free += {slot_of[arg] for arg in value.args if arg.varies and last_use[arg] is value}
        if value.varies and free:
            slot_of[value] = free.pop()
        else:
            slot_of[value] = len(given) + len(others)
            others.append(value.fixed)
        if value.function:
            places = [slot_of[arg] for arg in value.args]
            fetch = itemgetter(*places) if len(places) > 1 else itemgetter(slice(places[0], places[0] + 1))
            (per_batch if value.varies else once).append((slot_of[value], value.function, fetch))
    varying = frozenset(place for place, value in enumerate(results) if value.varies)
    return ArrayPlan(others, once, per_batch, [slot_of[value] for value in results], varying)


def _leaf(operand: Operand, calculator: Calculator) -> Any:
    match operand:
        case Literal():
            return np.float64(operand.value)
        case Input():
            return np.float64("nan")
        case Constant():
            return np.float64(operand.number(calculator.value_of(operand)))
        case TableColumn():
            return np.asarray(calculator.value_of(operand.table), float)[:, operand.index]
        case TableRow():
            return np.asarray(calculator.value_of(operand.table)[operand.index], float)
    raise TypeError(f"Not an operand: {operand!r}")


def _stack(*steps: Any) -> Any:
    same_shape = len({step.shape for step in steps}) == 1
    return np.array(steps if same_shape else np.broadcast_arrays(*steps))
