"""A ward's dosing protocol: ranges of a measured value, each with its steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from xlcalc.core.constants import Table
from xlcalc.core.errors import XlcalcError
from xlcalc.core.operands import MISSING, Operand, rounded, where

ROWS = 12  # unused ones are blank, so that a ward can type a longer protocol into the sheet
DECIMALS = 2
LARGEST_DOSE = 1000
FROM, TO = range(2)  # the first columns
IN_ML_H, IN_PER_CENT = "step_ml_h", "step_pct"  # a row gives one; any other column is a bolus, if filled


@dataclass(frozen=True, eq=False, kw_only=True)
class Protocol(Table):
    """Both ends belong to a range, and values are rounded to two decimals first. It may be empty."""

    covers: tuple[float, float]  # the ranges must leave none of these values out
    rising: bool  # a high value calls for a step up

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", self._padded(self.value))
        object.__setattr__(self, "may_be_blank", tuple(self.headers))
        object.__setattr__(self, "ascending", self.headers[FROM])

    @property
    def step_columns(self) -> list[int]:
        return [place for place, header in enumerate(self.headers) if header in (IN_ML_H, IN_PER_CENT)]

    @property
    def bolus_columns(self) -> list[int]:
        return [place for place in range(TO + 1, len(self.headers)) if place not in self.step_columns]

    def largest(self, column: int) -> int:
        return 100 if self.headers[column] == IN_PER_CENT else LARGEST_DOSE

    @property
    def entered(self) -> Operand:
        return self.pick(self.headers[FROM], 1).given

    def row_of(self, value: Operand) -> Operand:
        """The row whose range holds the value; missing while the protocol is empty."""
        return where(self.entered, self.band(rounded(value, DECIMALS)), MISSING)

    @property
    def faults(self) -> dict[str, str]:
        """What can be wrong, in the words that the site file's reader and the sheet both use."""
        low, high = self.covers
        return {
            "incomplete": "each row needs a number for from, to and one step, in mL/h or per cent, "
            "with no empty row above it",
            "decimals": f"the ranges must have at most {DECIMALS} decimals",
            "backwards": "a range ends below its start",
            "overlap": "two ranges overlap or are out of order; after one that ends at 0.99, start at 1.00",
            "gap": "there is a gap between two ranges; after one that ends at 0.99, start at 1.00",
            "ends": f"there is a gap at one end; start at {low:g} or less and end at {high:g} or more",
            "dose": f"a bolus is negative, or a dose is over {LARGEST_DOSE:,} or 100 per cent",
            "sign": "the steps run the wrong way; low values take a step "
            + ("down (negative)" if self.rising else "up, and high values a negative one"),
        }

    def checked(self, value: Any) -> Any:
        if isinstance(value, list) and len(value) > ROWS:
            raise XlcalcError(f"{self.name} has {len(value)} rows. The limit is {ROWS}.")
        doses = tuple(self.headers[TO + 1 :])
        rows = Table(self.name, (), "", "", headers=self.headers, may_be_blank=doses).checked(value)
        for fault, found in self._faults_in(rows):
            if len(found):
                shown = " and ".join(f"{row[FROM]:g} to {row[TO]:g}" for row in np.atleast_2d(found[0]))
                raise XlcalcError(f"In {self.name}, {self.faults[fault]}. See {shown}.")
        return self._padded(rows)

    def _faults_in(self, rows: Any) -> Iterator[tuple[str, Any]]:
        """Each kind of fault, with the rows or the pairs of rows that have it."""
        ends = np.round(rows[:, : TO + 1] * 10**DECIMALS, 6)
        pairs = np.array(list(pairwise(rows))).reshape(-1, 2, len(self.headers))
        spaces = ends[1:, FROM] - ends[:-1, TO]
        steps = rows[:, self.step_columns]
        signs = np.sign(np.nansum(steps, axis=1)) * (1 if self.rising else -1)
        yield "incomplete", rows[np.isfinite(steps).sum(axis=1) != 1]
        yield "decimals", rows[(ends != np.round(ends)).any(axis=1)]
        yield "backwards", rows[ends[:, TO] < ends[:, FROM]]
        yield "overlap", pairs[spaces < 1]
        yield "gap", pairs[spaces > 1]
        yield "ends", rows[[0, -1]][[rows[0, FROM] > self.covers[0], rows[-1, TO] < self.covers[1]]]
        too_large = (
            np.abs(rows[:, TO + 1 :]) > list(map(self.largest, range(TO + 1, len(self.headers))))
        ).any(axis=1)
        yield "dose", rows[too_large | (rows[:, self.bolus_columns] < 0).any(axis=1)]
        yield "sign", pairs[np.diff(signs) < 0]

    def _padded(self, rows: Any) -> Any:
        padded = np.full((ROWS if self.site else len(rows), len(self.headers)), math.nan)
        padded[: len(rows)] = np.reshape(rows, (-1, len(self.headers)))
        return padded
