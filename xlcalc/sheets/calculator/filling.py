"""From cases that were read to the entries of a Cohort sheet."""

import datetime
import math
from typing import Any

import pandas as pd

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import MISSING_WORDS, Cells
from xlcalc.core.inputs import Input, spelling_key
from xlcalc.intake.cases import Cases
from xlcalc.intake.columns.finding import find_role
from xlcalc.intake.columns.values import typed_table
from xlcalc.intake.options import Reading
from xlcalc.sheets.calculator.entry import CASE, READING_NOTES, Entries, PlainColumn
from xlcalc.sheets.calculator.extras import extras_for
from xlcalc.sheets.calculator.lists import offered_units


def entries_of(cases: Cases, calculator: Calculator, reading: Reading) -> Entries:
    """Inputs keep their units. Every other column follows them, but for the one that names the case."""
    values: dict[str, list[Any]] = {}
    units = {}
    # A key stays as it was typed, among the other columns.
    inputs = {name: cells for name, cells in cases.cells.items() if not calculator.input(name).holds}
    for name, cells in inputs.items():
        wanted = calculator.input(name)
        if cells.unit in offered_units(wanted):
            units[name] = cells.unit
        factor = units[name].factor_to(wanted.unit) if name in units and wanted.unit else 1
        column = [_entry(wanted, cells, row, factor, cases.table) for row in range(len(cells.values))]
        values[name] = column * len(cases.table) if len(column) == 1 else column
    read = {cells.origin for cells in inputs.values()}
    others = typed_table(cases.table[[header for header in cases.table if header not in read]])
    others = (extras_for(calculator.name).arrange or _identifier_first)(others, reading)
    if cases.notes is not None and any(cases.notes):
        others = others.assign(**{READING_NOTES.label: [note or None for note in cases.notes]})
    taken = {CASE, *(wanted.name for wanted in calculator.inputs), *calculator.steps, "status", "notes"}
    plain = []
    for place, (heading, cells_of) in enumerate(others.items()):
        header = str(heading)
        while place and header in taken:
            header += "_input"
        taken.add(header)
        values[header if place else CASE] = [_plain_cell(cell) for cell in cells_of.tolist()]
        if place:
            plain.append(
                PlainColumn(header, min(30, 2 + max(len(str(cell)) for cell in [header, *values[header]])))
            )
    return Entries(values, units, tuple(plain))


def _identifier_first(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    if header := find_role(table.columns, "case"):
        return table[[header, *table.columns.drop(header)]]
    return pd.concat([pd.Series(range(1, len(table) + 1), table.index), table], axis=1)


def _entry(wanted: Input, cells: Cells, row: int, factor: float, table: pd.DataFrame) -> float | str | None:
    if problem := cells.problems.get(row):
        return (
            "missing"
            if problem.missing and spelling_key(problem.typed) not in MISSING_WORDS
            else problem.typed
        )
    value = float(cells.values[row])
    if math.isnan(value):
        return None
    if not wanted.choices:
        return float(f"{value / factor:.15g}") if math.isfinite(value) else str(value)
    if value:
        return list(wanted.choices)[int(value) - 1]
    return str(table[cells.origin].iloc[row]) if cells.origin in table else "not listed"


def _plain_cell(cell: Any) -> Any:
    if pd.isna(cell):
        return None
    if isinstance(cell, datetime.datetime):
        return cell.replace(tzinfo=None)
    return cell if isinstance(cell, int | float | datetime.date) else str(cell)
