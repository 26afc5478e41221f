"""The cases of one call: its ranges read as a calculator's inputs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlcalc.addin.functions import units
from xlcalc.addin.functions.declaration import Given
from xlcalc.addin.functions.ranges import CaseLines, line_up, single
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Problem, read_cell, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Holds, Input
from xlcalc.core.site import Site
from xlcalc.core.units import Unit


@dataclass(frozen=True)
class CallCases:
    lines: CaseLines  # without the header
    cells: dict[str, Cells]  # by input
    empty: list[int]  # the cases at which every range is blank
    headed: bool  # the ranges began with their headers, as whole columns do


def argument_name(wanted: Input) -> str:
    """Names the unit that is assumed, if one is."""
    if wanted.holds is Holds.TIME:
        return "date_and_time"  # "time" is a word of VBA's
    return wanted.name if wanted.unit_must_be_stated else wanted.column


def read(given: Given, inputs: Mapping[str, Input], calculator: Calculator, site: Site) -> CallCases:
    """`inputs` are those of the calculator that the function takes, by argument."""
    stated = units.stated_units(single(given, units.NAME), calculator, site)
    lines = line_up({name: grid for name, grid in given.items() if name != units.NAME})
    present = {name: wanted for name, wanted in inputs.items() if name in given}
    first = {present[name]: line[0] for name, line in lines.ranges.items() if not present[name].holds}
    headed = lines.length > 1 and is_header(first)
    if headed:
        lines = lines.without_first()
        for wanted, header in first.items():
            stated |= _header_unit(header, wanted, stated)
    at_site = units.site_units(calculator, site)
    cells = {}
    for name, wanted in present.items():
        doubt = "" if wanted in stated else units.doubt_if_unstated(wanted, at_site.get(wanted))
        if doubt and any(cell is not None for cell in lines.cells[name]):
            raise XlcalcError(doubt)
        cells[wanted.name] = read_cells(lines.cells[name], wanted, stated.get(wanted))
    return CallCases(lines, cells, _all_blank([cells[wanted.name] for wanted in first], lines.length), headed)


def _all_blank(ranges: list[Cells], length: int) -> list[int]:
    blank = np.full(length, bool(ranges))
    for cells in ranges:
        blank &= cells.blank
        if not np.count_nonzero(blank):
            return []
    return np.flatnonzero(blank).tolist()


def is_header(first: dict[Input, Any]) -> bool:
    """Different words over every range. A row of "n/a" or of "<5" is a bad case, not a header."""
    numeric = [wanted for wanted in first if wanted.choices is None]
    return (
        bool(numeric) and len(set(first.values())) == len(first) and all(map(_heads, first, first.values()))
    )


def _heads(wanted: Input, cell: Any) -> bool:
    if not (isinstance(cell, str) and re.match(r"\s*[^\W\d]", cell)):
        return False
    reading = read_cell(cell, wanted)
    return not reading.missing if isinstance(reading, Problem) else wanted.accepts_other and reading == 0


def _header_unit(header: str, wanted: Input, stated: dict[Input, Unit]) -> dict[Input, Unit]:
    unit = wanted.unit and wanted.unit.named_in(header)
    if unit and stated.get(wanted, unit) != unit:
        raise XlcalcError(
            f"The header {header!r} says {unit.symbol}, but units says {stated[wanted].symbol}."
        )
    return {wanted: unit} if unit else {}
