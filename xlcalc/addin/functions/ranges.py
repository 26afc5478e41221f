"""From the ranges of a call to one list of cells for each argument, and from results back to a range."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.addin.functions.declaration import Given, Grid
from xlcalc.core.errors import XlcalcError

WHOLE_LINE = 16_384  # a range this long is taken for a whole row or column, and cut after its last entry


@dataclass(frozen=True)
class CaseLines:
    """Each argument's cells: one, or one for each case."""

    cells: Mapping[str, list[Any]]
    length: int
    across: bool  # the cases run along a row

    @property
    def ranges(self) -> dict[str, list[Any]]:
        """Without the single values that serve every case."""
        return {name: cells for name, cells in self.cells.items() if len(cells) == self.length}

    def without_first(self) -> "CaseLines":
        rest = {name: cells[1:] for name, cells in self.ranges.items()}
        return CaseLines({**self.cells, **rest}, self.length - 1, self.across)

    def grid(self, columns: Sequence[NDArray[Any]], headers: Sequence[str] = ()) -> Grid:
        """One column for each result, or one row where the cases run across."""
        table = np.empty((self.length + bool(headers), len(columns)), dtype=object)
        for place, column in enumerate(columns):
            table[bool(headers) :, place] = column
        if headers:
            table[0] = headers
        return (table.T if self.across else table).tolist()


def line_up(given: Given) -> CaseLines:
    shapes = {name: (len(grid), len(grid[0])) for name, grid in given.items()}
    ranges = {name: shape for name, shape in shapes.items() if shape != (1, 1)}
    _check_shapes(ranges)
    rows, columns = next(iter(ranges.values()), (1, 1))
    cells = {name: list(chain.from_iterable(grid)) for name, grid in given.items()}
    length = rows * columns
    if length >= WHOLE_LINE:
        # At least two, or a range would pass for a single value.
        length = max(2, *(_last_entry(cells[name]) for name in ranges))
    return CaseLines({name: line[:length] for name, line in cells.items()}, length, across=columns > 1)


def _check_shapes(shapes: Mapping[str, tuple[int, int]]) -> None:
    for name, (rows, columns) in shapes.items():
        if rows > 1 and columns > 1:
            raise XlcalcError(f"{name} is a block of {rows} by {columns} cells. Give one column or one row.")
    if len({rows > 1 for rows, _ in shapes.values()}) > 1:
        raise XlcalcError("Some ranges are rows and some are columns. Turn one kind with TRANSPOSE.")
    if len(set(shapes.values())) > 1:
        listed = ", ".join(f"{name} has {max(shape):,}" for name, shape in shapes.items())
        raise XlcalcError(f"The ranges differ in length: {listed}. Make them start and end together.")


def _last_entry(cells: list[Any]) -> int:
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1] is not None), 0)


def single(given: Given, name: str) -> Any:
    """The one value of an argument such as `units`; None if it is left out or blank."""
    grid = given.get(name, [[None]])
    if (len(grid), len(grid[0])) != (1, 1):
        raise XlcalcError(f"{name} must be one cell or one text, not a range.")
    return grid[0][0]
