"""What a sheet shows that its stored values alone would get wrong: merges, formats and formulas."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from xlcalc.core.units import UNITS
from xlcalc.intake.columns.headers import spelling, words

Cell = tuple[int, int]  # row and column, from 0

_ZEROS = re.compile(r"0{2,}")
# Digits, then words in quotation marks or escaped. A comma after the digits would show thousands.
_NUMBER_THEN_WORDS = re.compile(
    r'(?:\[[^\]]*\])*(?:General|[#0?,.]*[#0?.])((?: |_.|"[^"]*"|\\.|[gl/])+)', re.I
)
_UNCONVERTED_UNITS = {"st", "stone", "oz", "ft", "mm", "mg", "min", "dl"}
_AMOUNTS = {
    "units",
    "prbc",
    "rbc",
    "given",
    "volume",
    "amount",
    "quantity",
    "qty",
    "dose",
    "ml",
    "count",
    "ebl",
}
_AMOUNTS |= {"bloodloss", "salvaged", "drain", "used", "issued", "wasted"}
_ABOUT_DATES = re.compile(r"date|datum|time|zeit|day|tag|start|beginn|collected|drawn|abnahme")
_RECENT_DAY_NUMBERS = (20_000, 60_000)
MAC_EPOCH = datetime.datetime(1904, 1, 1)


@dataclass
class Details:
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)  # first and last cell
    formats: dict[Cell, str] = field(default_factory=dict)  # only those for which `says_more`
    uncalculated: dict[Cell, str] = field(default_factory=dict)  # formulas with no result
    counts_from_1904: bool = False


def says_more(number_format: str) -> bool:
    """Whether a format adds a unit, or an identifier's leading zeros."""
    return bool(_ZEROS.fullmatch(number_format) or _unit_shown(number_format))


@lru_cache(1000)
def _unit_shown(number_format: str) -> str:
    found = _NUMBER_THEN_WORDS.fullmatch(number_format.split(";")[0])
    text = re.sub(r'_.|["\\]', "", found[1]).strip() if found else ""
    return text if text.lower() in _UNCONVERTED_UNITS or any(unit.find(text) for unit in UNITS) else ""


def amend(grid: np.ndarray, corner: Cell, headers: Sequence[str], details: Details) -> None:
    """Make `grid`, whose first cell stands at `corner` of the sheet, hold what a reader sees."""

    def inside(cells: dict[Cell, str]) -> list[tuple[Cell, str]]:
        moved = (((row - corner[0], column - corner[1]), text) for (row, column), text in cells.items())
        return [(at, text) for at, text in moved if 0 <= at[0] < grid.shape[0] and 0 <= at[1] < grid.shape[1]]

    # Never calculated, a formula would read as blank or 0, which may mean "none given".
    for at, formula in inside(details.uncalculated):
        grid[at] = f"={formula}"
    for at, number_format in inside(details.formats):
        if type(grid[at]) in (int, float):
            grid[at] = _as_shown(grid[at], number_format)
    if details.counts_from_1904:
        for place, header in enumerate(headers):
            _day_numbers_as_dates(grid[:, place], header)
    if details.merged:
        _fill_merged(grid, corner, headers, details.merged)


def _as_shown(number: float, number_format: str) -> str | float:
    if _ZEROS.fullmatch(number_format):
        return f"{number:0{len(number_format)}.0f}" if number % 1 == 0 else number
    digits = re.sub(r"\.\d{3}$", r"\g<0>0", f"{number:.15g}")  # 1.200 could be read as 1200
    return f"{digits} {_unit_shown(number_format)}"


def _day_numbers_as_dates(cells: np.ndarray, header: str) -> None:
    if _ABOUT_DATES.search(spelling(header)) or any(isinstance(cell, datetime.date) for cell in cells):
        for place, cell in enumerate(cells):
            if type(cell) in (int, float) and _RECENT_DAY_NUMBERS[0] < cell < _RECENT_DAY_NUMBERS[1]:
                cells[place] = MAC_EPOCH + datetime.timedelta(seconds=round(cell * 86_400))


def _fill_merged(
    grid: np.ndarray, corner: Cell, headers: Sequence[str], merged: list[tuple[Cell, Cell]]
) -> None:
    """A merged cell holds for each row that it spans, but an amount must not count once for each."""
    filled = np.not_equal(grid, None) & np.not_equal(grid, "")  # type: ignore[call-overload]
    for first, last in merged:
        (top, left), (bottom, right) = (
            (row - corner[0], column - corner[1]) for row, column in (first, last)
        )
        if not (0 <= top < grid.shape[0] and 0 <= left < grid.shape[1] and filled[top, left]):
            continue
        value = grid[top, left]
        # A row with nothing of its own only makes the one above it taller.
        rows = [top, *(top + 1 + np.flatnonzero(filled[top + 1 : bottom + 1].any(axis=1)))]
        is_amount = words(headers[left]) & _AMOUNTS and re.fullmatch(r"[\d.,]*[1-9][\d.,]* ?\w*", str(value))
        identifies = words(headers[left]) & {"id", "code", "date", "datum", "time"}
        shown = f"{value:.15g}" if isinstance(value, float) else value
        shared = len(rows) > 1 and is_amount and not identifies
        grid[rows, left] = f"merged over {len(rows)} rows: {shown}" if shared else value
        if filled[top].sum() > 1:  # not a heading across the table
            # "Not done" holds for each column; a number cannot be split between them.
            across = value if isinstance(value, str) and not value[0].isdigit() else f"merged: {shown}"
            grid[rows, left + 1 : right + 1] = across
