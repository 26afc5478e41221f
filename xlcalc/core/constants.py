"""Coefficients, site constants and tables. In a workbook each is a named cell or range with its source."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from xlcalc.core.errors import XlcalcError
from xlcalc.core.operands import Call, Operand, Value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


@dataclass(frozen=True, eq=False)
class Constant(Operand):
    """One number, or one of `choices` (which equations see as its 1-based place)."""

    name: str
    value: float | str
    label: str
    source: str
    _: KW_ONLY
    unit: str = ""
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    site: bool = False  # a hospital may set its own

    def is_(self, choice: str) -> Operand:
        return self.equals(self.choices.index(choice) + 1)

    def number(self, value: Any) -> float:
        return float(self.choices.index(value) + 1 if self.choices else value)

    def checked(self, value: Any) -> float | str:
        if self.choices:
            for choice in self.choices:
                if str(value).lower() == choice.lower():
                    return choice
            raise XlcalcError(f"{self.name} is {value!r}. Choose from: {', '.join(self.choices)}.")
        low, high = self.limits or (-math.inf, math.inf)
        if not _is_number(value) or not low <= value <= high:
            wanted = f" from {low:g} to {high:g} {self.unit}".rstrip() if self.limits else ""
            raise XlcalcError(f"{self.name} is {value!r}. It must be a number{wanted}.")
        return float(value)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of numbers under `headers`: a protocol, a layer's weights, the nodes of trees."""

    name: str
    value: Any  # rows; NaN stands for a blank
    label: str
    source: str
    _: KW_ONLY
    headers: Sequence[str]
    row_labels: Sequence[str] = ()
    may_be_blank: tuple[str, ...] = ()  # headers of columns whose blanks are missing values
    ascending: str = ""  # header of a column that must rise
    site: bool = False
    locked: bool = False  # quoted from a source, so not for editing in a sheet

    def pick(self, header: str, row: Value) -> Operand:
        """The value in the 1-based `row`, which must be in the table."""
        return Call("pick", TableColumn(self, self.headers.index(header)), row)

    def band(self, value: Operand) -> Operand:
        """The last row whose `ascending` entry is at most `value`, which must reach the first row's."""
        return Call("band", Call("settle", value), TableColumn(self, self.headers.index(self.ascending)))

    def row(self, index: int) -> "TableRow":
        """The weights in the 0-based row, for `Block.dot`."""
        return TableRow(self, index)

    def checked(self, value: Any) -> Any:
        """From a site file's list of `{header = number}` entries."""
        wanted = f"{self.name} must be a list of rows, each with a number for {', '.join(self.headers)}."
        if not isinstance(value, list) or not value:
            raise XlcalcError(wanted)
        required = set(self.headers) - set(self.may_be_blank)
        for row in value:
            complete = isinstance(row, dict) and required <= set(row) <= set(self.headers)
            if not complete or not all(map(_is_number, row.values())):
                raise XlcalcError(f"{wanted} This row is not: {row!r}.")
        rows = np.array([[row.get(header, math.nan) for header in self.headers] for row in value], float)
        if self.ascending and (np.diff(rows[:, self.headers.index(self.ascending)]) <= 0).any():
            raise XlcalcError(f"In {self.name}, {self.ascending} must rise from each row to the next.")
        return rows


@dataclass(frozen=True, eq=False)
class TableColumn(Operand):
    table: Table
    index: int


@dataclass(frozen=True, eq=False)
class TableRow(Operand):
    table: Table
    index: int
