"""Turning whatever a cell holds into a number, a blank, or a reason why it is neither."""

import datetime
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Holds, Input, spelling_key
from xlcalc.core.units import YEARS, Unit

Floats = NDArray[np.float64]

DASHES = ("-", "–", "—")
ERROR_VALUES = ("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!")
MISSING_WORDS = (
    "n/a", "na", "n.a.", "nan", "null", "missing", "unknown", "not done", "k.a.", "fehlt", "unbekannt",
    "haemolysed", "hemolysed", "hemolyzed", "hämolytisch", "clotted",
    *(error.lower() for error in ERROR_VALUES),
)  # fmt: skip

DAYS = (10_000, 100_000)  # a smaller number is a time of day or a count of hours, with no date
_DAY_ZERO = datetime.datetime(1899, 12, 30)

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,3})?", re.ASCII)
PERHAPS_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
BEYOND = re.compile(r"^\s*(?:[<>]=?|[≤≥])\s*(?=[.,]?\d)")
_TOP_CODED_AGE = re.compile(r"> ?(\d{2,3})|(?:>=|≥) ?(\d{2,3})|(\d{2,3}) ?\+")


@dataclass(frozen=True)
class Problem:
    """Why a cell that is not blank holds no value."""

    typed: str
    reason: str  # follows the typed text: "is not a number"
    missing: bool = False  # the cell says that there is no value, as "n/a" does


@dataclass(slots=True)
class Cells:
    """One input's values in its own unit: NaN for blanks and problems. One value serves every row."""

    values: Floats
    problems: Mapping[int, Problem] = field(default_factory=dict)
    origin: str = ""  # the column as the user knows it
    unit: Unit | None = None  # as the user gave the values

    @property
    def blank(self) -> NDArray[np.bool_]:
        """Where a cell holds nothing at all, not even a problem."""
        blank = np.isnan(self.values)
        blank[list(self.problems)] = False
        return blank


def read_cells(raw: Any, wanted: Input, unit: Unit | None = None, origin: str = "") -> Cells:
    """Coerce one value, or a sequence of them, given in `unit` (by default the input's own)."""
    origin = origin or wanted.column_in(unit or wanted.unit)
    factor = unit.factor_to(wanted.unit) if unit and wanted.unit else 1.0
    array = np.atleast_1d(np.asarray(raw) if hasattr(raw, "dtype") else np.array(raw, dtype=object))
    if array.ndim > 1:
        raise XlcalcError(f"{origin} must be one value or one column of values.")
    if np.ma.is_masked(raw):
        array = np.where(np.ma.getmaskarray(raw), None, array)  # type: ignore[call-overload]
    problems: dict[int, Problem] = {}
    if wanted.holds:
        values = _read_keys(array, wanted.holds)
    elif wanted.choices is None and _holds_only_numbers(array):
        values = array.astype(float, copy=False)
    else:
        values = _read_each(array, wanted, factor, problems)
    return Cells(values if factor == 1 else values * factor, problems, origin, unit or wanted.unit)


def _read_keys(array: NDArray[Any], holds: Holds) -> Floats:
    if holds is Holds.TIME and array.dtype.kind == "M":
        return (array - np.datetime64(_DAY_ZERO)) / np.timedelta64(1, "D")
    distinct, places = _distinct(array)
    if holds is Holds.TIME:
        return np.array(list(map(day_number, distinct)), float).take(places)
    _, first_rows = np.unique(places, return_index=True)
    first_of = {"": math.nan}
    rows = [
        first_of.setdefault(label_of(cell), row + 1) for cell, row in zip(distinct, first_rows, strict=True)
    ]
    return np.array(rows, float).take(places)


def label_of(cell: float | str | None) -> str:
    """The same for every spelling of one name, and "" where the cell names nobody."""
    text = spelling_key(cell if isinstance(cell, str) else "" if cell is None else f"{cell:.15g}")
    return "" if text in DASHES or text in MISSING_WORDS else text


def day_number(cell: object) -> float:
    """From a day number, a date and time, or its ISO text. NaN for anything else."""
    if isinstance(cell, str | datetime.date):
        try:
            time = datetime.datetime.fromisoformat(str(cell).strip())
        except ValueError:
            return math.nan
        cell = (time.replace(tzinfo=None) - _DAY_ZERO) / datetime.timedelta(days=1)
    return cell if isinstance(cell, float | int) and DAYS[0] <= cell <= DAYS[1] else math.nan


def _holds_only_numbers(array: NDArray[Any]) -> bool:
    if array.dtype.kind == "O":
        return set(map(type, array)) <= {float, int, type(None)}
    return array.dtype.kind in "fiu"


def _read_each(array: NDArray[Any], wanted: Input, factor: float, problems: dict[int, Problem]) -> Floats:
    distinct, places = _distinct(array)
    readings = [read_cell(cell, wanted, factor) for cell in distinct]
    bad = np.array([isinstance(reading, Problem) for reading in readings], bool)
    if bad.any():
        problems.update((row, readings[places[row]]) for row in np.flatnonzero(bad[places]).tolist())
    return np.array([math.nan if isinstance(r, Problem) else r for r in readings], float).take(places)


def _distinct(array: NDArray[Any]) -> tuple[list[Any], NDArray[Any]]:
    """The different cells, and the place of each row's among them."""
    cells = array.astype(str).tolist() if array.dtype.kind in "Mm" else array.tolist()
    if not set(map(type, cells)) <= {str, type(None)}:
        # As dictionary keys True and 1 are the same, and NaN differs from itself.
        cells = [cell if isinstance(cell, str) else _hashable(cell) for cell in cells]
    place_of = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(place_of), np.fromiter(map(place_of.__getitem__, cells), np.intp, len(cells))


def _hashable(cell: object) -> float | str | None:
    if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
        return None if math.isnan(cell) else float(cell)
    return None if cell is None or str(cell) in ("<NA>", "NaT") else str(cell)


def read_cell(cell: float | str | None, wanted: Input, factor: float = 1.0) -> float | Problem:
    if cell is None:
        return math.nan
    if not isinstance(cell, str):
        if wanted.choices is None:
            return cell
        cell = f"{cell:.15g}"
    text = spelling_key(cell)
    if text in wanted.codes:
        return wanted.codes[text]
    if not text or text in DASHES:
        return math.nan
    if text in MISSING_WORDS:
        return Problem(cell, "is an error value" if text[0] == "#" else "is missing", missing=True)
    if wanted.choices is None:
        return _read_number(cell, text, wanted, factor)
    return 0 if wanted.accepts_other else Problem(cell, f"is not {wanted.range_text}")


def _read_number(cell: str, text: str, wanted: Input, factor: float) -> float | Problem:
    if wanted.unit == YEARS and (top_coded := _TOP_CODED_AGE.fullmatch(text)):
        return float(top_coded[1]) + 1 if top_coded[1] else float(top_coded[2] or top_coded[3])
    if wanted.reads_limits:
        text = BEYOND.sub("", text)
    if not NUMBER.fullmatch(text):
        return Problem(cell, "is not a number")
    number = float(text.replace(",", "."))
    if PERHAPS_THOUSANDS.fullmatch(text) and (
        not wanted.limits or number * 1000 * factor <= wanted.limits[1]
    ):
        return Problem(cell, f"could be {number:g} or {number * 1000:.0f}")
    return number
