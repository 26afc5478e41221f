"""Computing operands on arrays."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.operands import Operand
from xlcalc.core.scheduling import Instruction, make_plan

_BATCH_ROWS = 16_000  # so that the values in use stay in the processor's cache
_BATCH_VALUES = 20_000_000  # bounds the memory of a model with thousands of steps

# Kept between calls, as a function filled down a sheet asks for the same plan in every cell.
_plan = lru_cache(maxsize=32)(make_plan)
_dimensions = attrgetter("ndim")


def compute(
    calculator: Calculator, roots: Sequence[Operand], known: Mapping[Operand, Any], rows: int
) -> list[Any]:
    """An array for each root. `known` holds arrays or single values; other inputs are blank."""
    given = {operand: _single_if_one(np.asarray(value)) for operand, value in known.items()}
    return [as_column(result, rows) for result in run(calculator, tuple(roots), given, rows)]


def _single_if_one(values: Any) -> Any:
    return values.flat[0] if values.size == 1 else values


def as_column(result: Any, rows: int) -> Any:
    return result if result.ndim else np.array([result]).repeat(rows)


@np.errstate(all="ignore")
def run(
    calculator: Calculator, roots: tuple[Operand, ...], known: Mapping[Operand, Any], rows: int
) -> list[Any]:
    """As `compute`, from NumPy's arrays and numbers. A result that is the same for all is a single value."""
    plan = _plan(calculator, roots, tuple(known), tuple(map(_dimensions, known.values())))
    slots = [*known.values(), *plan.others]
    _follow(plan.once, slots)
    if calculator.shared:
        # Rows that read one another cannot be taken in batches.
        _follow(plan.per_batch, slots)
        return [np.array(slots[slot])[()] for slot in plan.results]
    results = [slots[slot] for slot in plan.results]
    if not plan.varying:
        return results
    columns = [(slot, value) for slot, value in enumerate(known.values()) if value.ndim]
    batch_rows = max(1, min(_BATCH_ROWS, _BATCH_VALUES // len(slots)))
    for start in range(0, max(rows, 1), batch_rows):
        batch = slice(start, start + batch_rows)
        for slot, column in columns:
            slots[slot] = column[batch]
        _follow(plan.per_batch, slots)
        for place in plan.varying:
            values = slots[plan.results[place]]
            if start == 0:
                results[place] = np.empty(rows, values.dtype)
            results[place][batch] = values
    return results


def _follow(instructions: list[Instruction], slots: list[Any]) -> None:
    for slot, function, fetch in instructions:
        slots[slot] = function(*fetch(slots))
