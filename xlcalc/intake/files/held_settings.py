"""The model and changed settings that one of our calculator workbooks holds beside its cases."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import pandas as pd

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Table
from xlcalc.core.errors import XlcalcError

HELD = "held"  # the key in a table's attrs
# The layout of sheets/calculator/settings.py and tables.py, which stored workbooks keep.
_SET_BY = "Set by "
_VALUE, _ISSUED, _SOURCE, _NAME = 1, 4, 5, 6
_ABOUT = re.compile(r"xlcalc \S+ · (?P<name>\S+) · (?P<model>.+)")

Rows = list[list[Any]]


@dataclass(frozen=True)
class Held:
    origin: str
    name: str
    model: str
    settings: Rows
    tables: Rows

    def __deepcopy__(self, _: object) -> "Held":
        return self  # pandas copies attrs on every operation


def read_held(origin: str, rows_of: Callable[[str], Rows]) -> Held | None:
    """`rows_of` gives a sheet's rows, or none if there is no such sheet."""
    about = _ABOUT.fullmatch(str(next(iter(rows_of("About")[1:]), [""])[0]))
    return about and Held(origin, about["name"], about["model"], rows_of("Settings"), rows_of("Tables"))


def as_held(calculator: Calculator, table: pd.DataFrame, *, chosen: bool) -> Calculator:
    """With the settings of the workbook that `table` came from, so that both give the same numbers.

    `chosen` says that the user named this calculator or model, and so may mean another than the workbook's.
    """
    held: Held | None = table.attrs.get(HELD)
    if held is None or held.name != calculator.name:
        return calculator
    same_model = held.model == calculator.model
    if not (same_model or chosen):
        raise XlcalcError(
            f"{held.origin} computes with the model “{held.model}”. Give its file with --model. For the "
            f"published formulas instead, use the output of xlcalc calc --calculator {held.name}."
        )
    try:
        changed = _changed(held, calculator, same_model)
    except XlcalcError as error:
        raise XlcalcError(f"In the settings of {held.origin}: {error}") from error
    if not changed:
        return calculator
    logging.getLogger("xlcalc").info("Using the settings in %s: %s.", held.origin, ", ".join(changed))
    settings = {**calculator.settings, **changed}
    return replace(calculator, settings=settings, site_name=calculator.site_name or "the workbook of cases")


def _changed(held: Held, calculator: Calculator, same_model: bool) -> dict[str, Any]:
    """Those that a site file set or a user edited. Another model's coefficients do not carry over."""
    changed = {}
    for row in (row for row in held.settings if len(row) > _NAME):
        name, from_site = row[_NAME], str(row[_SOURCE]).startswith(_SET_BY)
        constant, table = calculator.constants.get(name), calculator.tables.get(name)
        if constant is not None and (constant.site or same_model):
            if from_site or row[_VALUE] != row[_ISSUED]:
                changed[name] = constant.checked(row[_VALUE])
        elif table is not None and table.site and (entries := _entries(held.tables, table)):
            rows = table.checked(entries)
            if not pd.DataFrame(rows).equals(pd.DataFrame(table.value, dtype=float)):
                changed[name] = rows
    return changed


def _entries(rows: Rows, table: Table) -> list[dict[str, Any]]:
    """The filled rows under the table's heading, as a site file gives them."""
    heading = next((place for place, row in enumerate(rows) if row[0] == table.label), len(rows))
    numbered = takewhile(lambda row: row[0] is not None, rows[heading + 4 :])
    entries = []
    for label, *cells in numbered:
        entry = {header: cell for header, cell in zip(table.headers, cells, strict=False) if cell is not None}
        if entry:
            entries.append({"row": label, **entry} if table.row_labels else entry)
    return entries
