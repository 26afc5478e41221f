"""Desktop Excel may hand xlwings Lite a blank cell as 0, and nothing tells the two apart."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from xlcalc.addin.functions import units
from xlcalc.addin.functions.cases import CallCases
from xlcalc.addin.functions.declaration import Given
from xlcalc.addin.functions.ranges import line_up
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Problem
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.screening import impossible, limits_of

_PERHAPS_BLANK = Problem(
    "0", 'may be a blank cell, which Excel can pass as 0. Add &"" to that argument, as in N2:N500&""'
)


def _is_zero(cell: object) -> bool:
    return type(cell) in (int, float) and cell == 0


def without_plain_blanks(given: Given, inputs: dict[str, Input]) -> Given:
    """Blanks the zeros that can be nothing else: the units, a key, or a whole case that could be nobody's."""
    lines = line_up({name: grid for name, grid in given.items() if name != units.NAME})
    telling = len(lines.ranges) > 1 and any(limits_of(inputs[name])[0] > 0 for name in lines.ranges)
    cases = zip(*lines.ranges.values(), strict=True) if telling else ()
    empty = {place for place, case in enumerate(cases) if all(c is None or _is_zero(c) for c in case)}

    def blanked(name: str, cell: object, place: int) -> object:
        plain = name == units.NAME or inputs[name].holds or (name in lines.ranges and place in empty)
        return None if plain and _is_zero(cell) else cell

    return {
        name: [
            [blanked(name, cell, down + across) for across, cell in enumerate(row)]
            for down, row in enumerate(grid)
        ]
        for name, grid in given.items()
    }


def refusing_doubt(read: CallCases, inputs: dict[str, Input], calculator: Calculator) -> dict[str, Cells]:
    """The cells, with a problem at each 0 where a blank would give another result or note."""
    rows, cells = read.lines.length, dict(read.cells)
    zeros: dict[str, NDArray[np.bool_]] = {}
    for argument, wanted in inputs.items():
        found = np.array(list(map(_is_zero, read.lines.cells.get(argument, ()))), bool)
        if found.any():
            own = cells[wanted.name] = _for_each_case(cells[wanted.name], rows)
            # An impossible 0 refuses its case as it is, but the note should say how it may have come there.
            unusable = found & (
                np.isnan(own.values) | (impossible(wanted, own.values) & (not wanted.choices))
            )
            cells[wanted.name] = _blanked(own, unusable, _PERHAPS_BLANK)
            if (found & ~unusable).any():
                zeros[wanted.name] = found & ~unusable
    if not zeros:
        return cells
    as_zeros = evaluate(calculator, cells, rows=rows)
    settled, doubted = as_zeros.refused, dict(cells)
    # Some may be blanks and others not, so every choice is tried. The smallest that matters is blamed.
    for chosen in (chosen for size in range(len(zeros)) for chosen in combinations(zeros, size + 1)):
        as_blanks = {name: _blanked(cells[name], zeros[name]) for name in chosen}
        differing = ~settled & _differ(as_zeros, evaluate(calculator, cells | as_blanks, rows=rows))
        for name in chosen:
            doubted[name] = _blanked(doubted[name], differing & zeros[name], _PERHAPS_BLANK)
        settled |= differing
    return doubted


def _for_each_case(cells: Cells, rows: int) -> Cells:
    if len(cells.values) == rows:
        return cells
    problems = {row: problem for problem in cells.problems.values() for row in range(rows)}
    return replace(cells, values=cells.values.repeat(rows), problems=problems)


def _blanked(cells: Cells, rows: NDArray[np.bool_], problem: Problem | None = None) -> Cells:
    problems = dict.fromkeys(np.flatnonzero(rows).tolist(), problem) if problem else {}
    return replace(
        cells, values=np.where(rows, math.nan, cells.values), problems={**cells.problems, **problems}
    )


def _differ(one: Evaluation, other: Evaluation) -> NDArray[np.bool_]:
    same = [np.isclose(one.values[name], other.values[name], 0, 0, equal_nan=True) for name in one.values]
    same += [one.raised[name] == other.raised[name] for name in one.raised]
    return ~np.all([one.codes == other.codes, *same], axis=0)
