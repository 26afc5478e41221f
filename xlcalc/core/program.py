"""Computing operands on arrays."""

from collections.abc import Callable, Mapping, Sequence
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


def compute(
    calculator: Calculator, roots: Sequence[Operand], known: Mapping[Operand, Any], rows: int
) -> list[Any]:
    """An array for each root. `known` holds arrays or single values; other inputs are blank."""
    values: dict[Operand, Any] = dict(known)
    columns = [operand for operand, value in known.items() if np.ndim(value)]
    varying = set(columns)
    per_batch: list[tuple[Operand, Callable[..., Any]]] = []
    results: list[Any] = [None] * len(roots)
    with np.errstate(all="ignore"):
        for operand in _in_order(tuple(roots)):
            if operand in known:
                continue
            if not operand.args:
                values[operand] = _leaf(operand, calculator)
            elif varying.isdisjoint(operand.args):
                values[operand] = _function(operand)(*map(values.__getitem__, operand.args))
            else:
                varying.add(operand)
                per_batch.append((operand, _function(operand)))
        last_use = {arg: operand for operand, _ in per_batch for arg in operand.args if arg in varying}
        for root in roots:
            last_use.pop(root, None)
        batch_rows = max(1, min(_BATCH_ROWS, _BATCH_VALUES // (len(per_batch) + 1)))
        for start in range(0, max(rows, 1), batch_rows):
            batch = slice(start, start + batch_rows)
            values.update((operand, known[operand][batch]) for operand in columns)
            for operand, function in per_batch:
                values[operand] = function(*map(values.__getitem__, operand.args))
                for arg in operand.args:
                    if last_use.get(arg) is operand:
                        values[arg] = None
            for place, root in enumerate(roots):
                if start == 0:
                    results[place] = np.empty(rows, np.result_type(values[root]))
                results[place][batch] = values[root]
    return results


@lru_cache(maxsize=32)
def _in_order(roots: tuple[Operand, ...]) -> tuple[Operand, ...]:
    return tuple(walk(roots))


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
