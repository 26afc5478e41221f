"""Numbers as people type them: "1,78 m", 5'10", "1 200", "1.200,5"."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from xlcalc.core.cells import BEYOND, NUMBER, PERHAPS_THOUSANDS, Floats
from xlcalc.core.errors import XlcalcError

_SAMPLE_ROWS, _SAMPLE_COLUMNS = 300, 100
_NUMBERS = (float, Real, Decimal)  # the usual one first, as asking Real is slow
_NO_THOUSANDS = r"^-?([0-9]+(\.([0-9][0-9]?|[0-9]{4,}))?|0\.[0-9]+)$"
_GROUPED = r"[-+]?[1-9]\d{0,2}(?P<group>[ '’.,])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?"
_WITH_UNIT = re.compile(
    rf"(?P<number>{_GROUPED}(?![\d.,]|e[-+]?\d)|{NUMBER.pattern}) ?(?P<unit>[^\d\s.,'’:+-].*)?", re.ASCII
)
_TWO_UNITS = (
    (
        re.compile(r"(\d) ?(?:['’′]|ft\.?|feet) ?(?:(\d\d?(?:\.\d+)?) ?(?:[\"”]|''|′′|in\.?|inch(?:es)?)?)?"),
        12,
        "in",
    ),
    (re.compile(r"(\d\d?) ?(?:st|stone) ?(?:(\d\d?(?:\.\d+)?) ?(?:lbs?)?)?"), 14, "lb"),
)
_DECIMAL_MARK = (
    r"^\s*-?(?:0|\d{1,3}(?:[.,' ]\d{3})+|[0-9]+)(?P<mark>[.,])(?:\d{1,2}|\d{4,})(?: ?[a-zA-Z%/]+)?\s*$"
)


@dataclass(frozen=True)
class Numerals:
    """A column's different cells. `places` gives each row's among them."""

    cells: NDArray[Any]
    places: NDArray[np.intp]
    values: Floats  # NaN for a cell that is no number
    units: dict[int, str]  # typed beside the number
    others: list[int]  # cells of text that is no number
    doubtful: list[int]  # such as 1.200, here read as 1.2

    def doubt(self, name: str, place: int) -> XlcalcError:
        small = self.values[place]
        return XlcalcError(
            f"{name} has “{self.cells[place]}” (data row {np.argmax(self.places == place) + 1:,}), "
            f"which could be {small:g} or {small * 1000:.0f}. "
            "Say which mark stands before decimals: --decimal point or --decimal comma."
        )


def distinct_cells(column: pd.Series) -> tuple[pd.Series, NDArray[np.intp]]:
    """Each different cell once, as text, then a blank; and the place of each row's."""
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(_as_text, na_action="ignore")
    places, cells = pd.factorize(column)
    texts = (
        cells.astype(object).map(_as_text) if cells.dtype.kind == "f" or cells.dtype == "category" else cells
    )
    blank = pd.Series([None], dtype="str")
    return pd.concat([pd.Series(texts).astype("str"), blank], ignore_index=True), places % (len(cells) + 1)


def _as_text(cell: object) -> str:
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def decimal_mark(table: pd.DataFrame) -> str | None:
    """The one mark that the table's numbers in text show to be the decimal one."""
    sample = table.iloc[:: max(1, len(table) // _SAMPLE_ROWS), :_SAMPLE_COLUMNS]
    return _only_mark(cell for cell in sample.to_numpy(object).ravel() if isinstance(cell, str))


def _only_mark(texts: Iterable[str]) -> str | None:
    found = pc.extract_regex(pa.array(texts, pa.large_string()), _DECIMAL_MARK).drop_null()
    marks = found.field("mark").unique().to_pylist()
    return marks[0] if len(marks) == 1 else None


def read_numerals(
    column: pd.Series, stated_mark: str | None = None, file_mark: str | None = None
) -> Numerals:
    """The decimal mark is the one stated, else the column's own, else the file's."""
    if column.dtype.kind in "fiu" or pd.api.types.infer_dtype(column) == "floating":
        values = column.to_numpy(float, na_value=np.nan, copy=True)
        return Numerals(values, np.arange(len(values)), values, {}, [], [])
    if (plain := _plain_numbers(column, stated_mark or file_mark)) is not None:
        return Numerals(plain, np.arange(len(plain)), plain, {}, [], [])
    if column.dtype == object and (true := column.map(_is_number).to_numpy(bool)).any():
        # A true number, unlike its text, leaves no doubt about its point.
        texts = read_numerals(column.mask(true).astype(object), stated_mark, file_mark)
        numbers = column[true].to_numpy(float)
        texts.places[true] = len(texts.cells) + np.arange(len(numbers))
        cells, values = np.concatenate([texts.cells, numbers]), np.concatenate([texts.values, numbers])
        return Numerals(cells, texts.places, values, texts.units, texts.others, texts.doubtful)
    distinct, places = distinct_cells(column)
    return _read_texts(distinct, places, stated_mark, file_mark)


def _plain_numbers(column: pd.Series, mark: str | None) -> Floats | None:
    """All at once, if every filled cell is a bare number whose point can only be a decimal one."""
    if not isinstance(column.dtype, pd.StringDtype) or (
        mark != "." and all_matching(column, _NO_THOUSANDS) is None
    ):
        return None
    try:
        numbers = pa.array(column.array).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return numbers.to_numpy(zero_copy_only=False).copy() if pc.all(pc.is_finite(numbers)).as_py() else None


def at_limits(column: pd.Series) -> pd.Series:
    """With "<5" as "5". Beyond an analyser's range, its limit is nearer the truth than any imputed value."""
    if isinstance(column.dtype, pd.StringDtype):
        plain = all_matching(column, "^[^<>≤≥]*$") is not None
        return column if plain else column.str.replace(BEYOND, "", regex=True)
    if column.dtype.kind != "O":
        return column
    return column.astype(object).map(lambda cell: BEYOND.sub("", cell) if isinstance(cell, str) else cell)


def all_matching(column: pd.Series, pattern: str) -> Any:
    """The column for Arrow, if it is text and every filled cell has the pattern."""
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    texts = pa.array(column.array)
    return texts if pc.all(pc.match_substring_regex(texts, pattern)).as_py() else None


def _is_number(cell: object) -> bool:
    return isinstance(cell, _NUMBERS) and not isinstance(cell, bool) and cell == cell


def _read_texts(
    cells: pd.Series, places: NDArray[np.intp], stated: str | None, usual: str | None
) -> Numerals:
    texts = pa.array(cells)
    plain = pc.match_substring_regex(texts, r"^-?[0-9]+([.,][0-9]+)?$")
    numbers = pc.replace_substring(pc.if_else(plain, texts, None), ",", ".").cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False).copy()
    thousands = pc.match_substring_regex(texts, r"[0-9][.,][0-9]{3}($|[^0-9])")
    mark = stated or (_only_mark(cells.dropna()) or usual if pc.any(thousands).as_py() else None)
    odd = (
        pc.invert(plain)
        if mark == "." and not cells.str.contains(",", regex=False).any()
        else pc.or_(pc.invert(plain), thousands)
    )
    read = Numerals(cells.to_numpy(object, na_value=None), places, values, {}, [], [])
    for place in pc.indices_nonzero(odd).to_pylist():
        _read_text(read, place, mark)
    return read


def _read_text(read: Numerals, place: int, mark: str | None) -> None:
    typed = read.cells[place]
    # Superscripts would turn into digits: 10² is not 102.
    wide = (
        "".join(c if c in "¹²³⁹" else unicodedata.normalize("NFKC", c) for c in typed)
        if not typed.isascii()
        else typed
    )
    text = " ".join(wide.replace("−", "-").lower().split())
    for pattern, parts, unit in _TWO_UNITS:
        if (found := pattern.fullmatch(text)) and float(found[2] or 0) < parts:
            read.values[place], read.units[place] = int(found[1]) * parts + float(found[2] or 0), unit
            return
    found = _WITH_UNIT.fullmatch(text)
    if not found:
        read.others.append(place)
        return
    number, group = found["number"], found["group"]
    if PERHAPS_THOUSANDS.fullmatch(number.lstrip("+-")) and mark in (None, group):
        group = None
        if mark is None:
            read.doubtful.append(place)
    read.values[place] = float((number.replace(group, "") if group else number).replace(",", "."))
    if found["unit"]:
        read.units[place] = found["unit"]
