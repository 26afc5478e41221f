"""From a table to the checked cells of a calculator's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

from xlcalc.core.cells import Cells, read_cells
from xlcalc.core.inputs import Input
from xlcalc.intake.reading import Reading
from xlcalc.intake.tables import Source, read_table


@dataclass(frozen=True)
class Cases:
    table: pd.DataFrame  # every row and column of the source
    cells: dict[str, Cells]  # by input name, one value a row; an input's `origin` is its header
    simulated: bool = False  # the source says that it is simulated


def read_cases(source: Source, inputs: Sequence[Input], **reading: Unpack[Reading]) -> Cases:
    table = read_table(source, reading.get("sheet"))
    cells = {}
    for wanted in inputs:
        for unit in wanted.unit.convertible if wanted.unit else (None,):
            header = reading.get("columns", {}).get(wanted.name, wanted.column_in(unit))
            if header in table and wanted.name not in cells:
                cells[wanted.name] = read_cells(table[header], wanted, unit, header)
    return Cases(table, cells, "simulated" in table)
