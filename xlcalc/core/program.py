"""Computing operands on arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant, TableColumn, TableRow
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Call, Literal, Operand, walk
from xlcalc.core.operations import OPERATIONS
from xlcalc.core.steps import Block

_BATCH_ROWS = 16_000  # so that the values in use stay in the processor's cache
_BATCH_VALUES = 20_000_000  # bounds the memory of a model with thousands of steps

Instruction = tuple[Operand, Callable[..., Any], tuple[Operand, ...]]  # last: what nothing later needs


@dataclass(frozen=True)
class _Plan:
    fixed: dict[Operand, Any]  # what depends on nothing that is given
    once: list[Instruction]  # on single values only
    per_batch: list[Instruction]


def compute(
    calculator: Calculator, roots: Sequence[Operand], known: Mapping[Operand, Any], rows: int
) -> list[Any]:
    """An array for each root. `known` holds arrays or single values; other inputs are blank."""
    columns = frozenset(operand for operand, value in known.items() if np.ndim(value))
    results: list[Any] = []
    with np.errstate(all="ignore"):
        plan = _plan(calculator, tuple(roots), frozenset(known), columns)
        values = plan.fixed | dict(known)
        _run(plan.once, values)
        batch_rows = max(1, min(_BATCH_ROWS, _BATCH_VALUES // (len(plan.per_batch) + 1)))
        for start in range(0, max(rows, 1), batch_rows):
            batch = slice(start, start + batch_rows)
            values.update((operand, known[operand][batch]) for operand in columns)
            _run(plan.per_batch, values)
            results = results or [np.empty(rows, np.result_type(values[root])) for root in roots]
            for result, root in zip(results, roots, strict=True):
                result[batch] = values[root]
    return results


def _run(instructions: list[Instruction], values: dict[Operand, Any]) -> None:
    value_of = values.__getitem__
    for operand, function, finished in instructions:
        values[operand] = function(*map(value_of, operand.args))
        for arg in finished:
            values[arg] = None


@lru_cache(maxsize=32)
def _plan(
    calculator: Calculator, roots: tuple[Operand, ...], known: frozenset[Operand], columns: frozenset[Operand]
) -> _Plan:
    """Kept between calls, as a function filled down a sheet asks for the same one in every cell."""
    fixed: dict[Operand, Any] = {}
    once, per_batch, varying = [], [], set(columns)
    for operand in walk(roots):
        if operand in known:
            continue
        if not operand.args:
            fixed[operand] = _leaf(operand, calculator)
        elif all(arg in fixed for arg in operand.args):
            fixed[operand] = _function(operand)(*(fixed[arg] for arg in operand.args))
        elif varying.isdisjoint(operand.args):
            once.append(operand)
        else:
            varying.add(operand)
            per_batch.append(operand)
    varying.difference_update(roots)
    last_use = {arg: operand for operand in per_batch for arg in operand.args if arg in varying}

    def instruction(operand: Operand) -> Instruction:
        return operand, _function(operand), tuple(arg for arg in operand.args if last_use.get(arg) is operand)

    return _Plan(fixed, list(map(instruction, once)), list(map(instruction, per_batch)))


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


def _function(operand: Operand) -> Callable[..., Any]:
    if isinstance(operand, Call):
        return OPERATIONS[operand.operation].compute
    return _stack if isinstance(operand, Block) else _same


def _stack(*steps: Any) -> Any:
    return np.stack(np.broadcast_arrays(*steps))


def _same(value: Any) -> Any:
    return value
