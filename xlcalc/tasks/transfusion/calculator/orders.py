"""The orders that can be given, and a hospital's schedule of minimum orders."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlcalc.core.constants import Constant, Table
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input, spelling_key
from xlcalc.core.operands import Operand, ceiling, maximum, minimum, where

MOST_ORDERED = 20
# An order is its 1-based place here.
ORDERS = (
    "no sample",
    "type and screen",
    "crossmatch 1 unit",
    *(f"crossmatch {units} units" for units in range(2, MOST_ORDERED + 1)),
)
NO_SAMPLE, SCREEN = 1, 2

MINIMUM_ORDERS = "minimum_orders"
_SCREENED, _UNITS = "Sample (1 = yes)", "Crossmatch, units"
_SAMPLE_ONLY = re.compile(r"(type|group) (and|&) (screen|save)|[tg] ?& ?s")
_CROSSMATCH = re.compile(r"(?:cross.?match |xm )?([1-9]\d?)(?: units?)?")


def setting(name: str, value: float, label: str, unit: str, limits: tuple[float, float]) -> Constant:
    source = "xlcalc's default; set your blood bank's figure"
    return Constant(name, value, label, source, unit=unit, limits=limits, site=True)


def order_code(screened: Operand, units: Operand) -> Operand:
    return where(units > 0, SCREEN + units, where(screened, SCREEN, NO_SAMPLE))


@dataclass(frozen=True, eq=False, kw_only=True)
class MinimumOrders(Table):
    """A row for each of the procedure's choices."""

    procedure: Input

    @classmethod
    def of(cls, procedure: Input) -> "MinimumOrders":
        names = tuple(procedure.choices or ())
        return cls(
            MINIMUM_ORDERS,
            np.zeros((len(names), 2)),
            "Your hospital's minimum orders",
            "Type 1 for at least a type and screen, or the least units. An order is never lower.",
            headers=(_SCREENED, _UNITS),
            row_labels=names,
            site=True,
            procedure=procedure,
        )

    @property
    def order(self) -> Operand:
        row = maximum(1, self.procedure.or_else(0))
        units = minimum(ceiling(self.pick(_UNITS, row)), MOST_ORDERED)
        return where(self.procedure > 0, order_code(self.pick(_SCREENED, row) > 0, units), NO_SAMPLE)

    def checked(self, value: Any) -> Any:
        """From a site file's orders by procedure, or from the rows of a workbook's table."""
        if isinstance(value, list) and all(isinstance(row, dict) and "row" in row for row in value):
            value = {
                row["row"]: row.get(_UNITS) or ORDERS[bool(row.get(_SCREENED))]
                for row in value
                if row.get(_UNITS) or row.get(_SCREENED)
            }
        if not isinstance(value, dict):
            raise XlcalcError(
                f'{self.name} must give each procedure an order, as in "Hemicolectomy" = "type and screen".'
            )
        rows = np.zeros((len(self.row_labels), 2))
        for name, order in value.items():
            if (code := self.procedure.codes.get(spelling_key(str(name)))) is None:
                raise XlcalcError(f"The model does not list “{name}”. Give the site file that names it.")
            rows[code - 1] = np.maximum(rows[code - 1], self._row(name, order))
        return rows

    def _row(self, name: str, order: Any) -> tuple[int, int]:
        words = spelling_key(f"{order:g}" if isinstance(order, float) else str(order))
        if words == ORDERS[0]:
            return 0, 0
        if _SAMPLE_ONLY.fullmatch(words):
            return 1, 0
        if (units := _CROSSMATCH.fullmatch(words)) and int(units[1]) <= MOST_ORDERED:
            return 1, int(units[1])
        raise XlcalcError(
            f'In {self.name}, “{name}” has the order {order!r}. Write "no sample", "type and screen" or, '
            f'for up to {MOST_ORDERED} units, "crossmatch 2 units".'
        )
