"""Which input cells stop a row, and the words for why."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Cells, Floats, Problem
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operations import LIMIT_DECIMALS

LARGEST_NUMBER = 1e15  # the limit of an input that declares none


def limits_of(wanted: Input) -> tuple[float, float]:
    return wanted.limits or (-LARGEST_NUMBER, LARGEST_NUMBER)


def tolerates_missing(wanted: Input) -> bool:
    return wanted.blank in (Blank.OPTIONAL, Blank.IMPUTE)


def impossible(wanted: Input, values: Floats) -> NDArray[np.bool_]:
    low, high = limits_of(wanted)
    outside = (values < low) | (values > high)
    if np.count_nonzero(outside):
        with np.errstate(over="ignore"):
            settled = np.round(values[outside], LIMIT_DECIMALS)
        outside[outside] = (settled < low) | (settled > high)
    return outside


def all_sound(wanted: Input, cells: Cells) -> bool:
    """A quick look, true only if every cell holds a number within the limits."""
    (low, high), values = limits_of(wanted), cells.values
    if len(values) == 1:
        return bool(low <= values.item() <= high)
    return not len(values) or bool(low <= values.min() and values.max() <= high)


def refusing(wanted: Input, cells: Cells) -> NDArray[np.bool_]:
    refused = impossible(wanted, cells.values)
    if wanted.blank is Blank.REFUSE:
        refused |= np.isnan(cells.values)
    if cells.problems:
        refused[[row for row, problem in cells.problems.items() if _stops(wanted, problem)]] = True
    return refused


def _stops(wanted: Input, problem: Problem) -> bool:
    return not (problem.missing and tolerates_missing(wanted))


def cell_notes(wanted: Input, cells: Cells) -> Iterator[tuple[int, str, str]]:
    """For each cell with something wrong: its row, its note, and the kind of fault if it refuses the row."""
    name = cells.origin or wanted.column
    for row, problem in cells.problems.items():
        note = f"{name}: “{problem.typed[:40]}” {problem.reason}"
        if _stops(wanted, problem):
            yield row, f"{note}.", f"{name} is {'missing' if problem.missing else 'unreadable'}"
        else:
            yield row, f"{note}, so it is not used.", ""
    if wanted.blank is Blank.REFUSE:
        for row in np.flatnonzero(cells.blank).tolist():
            yield row, f"{name} is blank.", f"{name} is blank"
    fault = f"is outside {wanted.range_in(cells.unit)}" if wanted.limits else "is too large"
    for row in np.flatnonzero(impossible(wanted, cells.values)).tolist():
        yield row, f"{name}: {_as_typed(wanted, cells, row)} {fault}.", f"{name} {fault}"


def _as_typed(wanted: Input, cells: Cells, row: int) -> str:
    if wanted.unit is None or cells.unit is None:
        return f"{cells.values[row]:.10g}"
    return f"{cells.values[row] / cells.unit.factor_to(wanted.unit):.10g} {cells.unit.symbol}"
