"""One sheet of a workbook being written. Rows and columns count from 0."""

from __future__ import annotations

import datetime
import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from xlcalc.sheets import limits
from xlcalc.sheets.filled_formulas import AWAY, ROW, in_row
from xlcalc.sheets.seal import formula_digest
from xlcalc.sheets.styles import RED

if TYPE_CHECKING:
    from xlcalc.sheets.book import Book

_DEFAULT_WIDTH, _DEFAULT_HEIGHT = 8.43, 15
_TALLEST_ROW = 409
_NO_VALUE = frozenset((None, math.inf, -math.inf))


@dataclass(frozen=True)
class Formula:
    """A formula, without its `=`, and the value that it gives."""

    text: str
    value: Any


@dataclass(frozen=True)
class Column:
    """A column of `Sheet.table`. With a number format it is set to the right."""

    header: str
    values: Sequence[Any] | np.ndarray
    number_format: str = ""
    wrap: bool = False


@dataclass(frozen=True)
class Area:
    sheet: Sheet
    top: int
    left: int
    bottom: int
    right: int

    def __str__(self) -> str:
        return f"{self.sheet.prefix}{xl_range_abs(self.top, self.left, self.bottom, self.right)}"

    @property
    def as_range(self) -> str:
        """With both corners even if they are one cell, as not every program's INDEX takes a cell."""
        first, last = (
            xl_rowcol_to_cell(*corner, True, True)
            for corner in ((self.top, self.left), (self.bottom, self.right))
        )
        return f"{self.sheet.prefix}{first}:{last}"


def same_row(column: int) -> str:
    """For `fill`: the cell in `column` of the formula's own row."""
    return f"${xl_col_to_name(column)}{ROW}"


def row_below(column: int, rows: int) -> str:
    """For `fill`: the cell in `column`, so many rows below the formula's own, or above it."""
    return f"${xl_col_to_name(column)}{AWAY}{rows}{AWAY}"


def row_above(column: int) -> str:
    return row_below(column, -1)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _stored(values: list[Any]) -> list[Any]:
    if not set(map(type, values)) <= {float, int, bool, str, type(None)}:
        values = list(map(_plain, values))
    return ["" if value in _NO_VALUE or value != value else value for value in values]


class Sheet:
    def __init__(self, book: Book, raw: Any, widths: Sequence[float]) -> None:
        self.book = book
        self.raw = raw  # XlsxWriter's worksheet, for layout; cells written through it escape our checks
        self.prefix = f"{quote_sheetname(raw.name)}!"
        self._heights: dict[int, float] = {}
        self.set_widths(widths)

    def set_widths(self, widths: Sequence[float]) -> None:
        self.widths = list(widths)
        for column, width in enumerate(widths):
            self.raw.set_column(column, column, width)

    def area(self, top: int, left: int, bottom: int | None = None, right: int | None = None) -> Area:
        """A cell or range; as text, its absolute address with the sheet's name."""
        return Area(self, top, left, top if bottom is None else bottom, left if right is None else right)

    def columns(self, left: int, right: int | None = None) -> str:
        """Whole columns. No sorting, insertion or deletion of rows changes such an address."""
        return f"{self.prefix}${xl_col_to_name(left)}:${xl_col_to_name(left if right is None else right)}"

    def put(self, row: int, column: int, value: Any, style: str = "plain", **changes: Any) -> None:
        """Write a number, a date, a `Formula`, or text that stays text. None and NaN leave a blank."""
        value = _plain(value)
        if isinstance(value, Formula):
            self.fill(row, column, value.text, [value.value], style, **changes)
            return
        if isinstance(value, datetime.date):
            timed = isinstance(value, datetime.datetime) and value.time() != datetime.time()
            changes = {"num_format": "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd", **changes}
        look = self.book.format(style, **changes)
        self._check_place(row, column)
        if value is None or value == "":
            self.raw.write_blank(row, column, None, look)
            return
        if isinstance(value, str):
            self._put_text(row, column, value, look)
        else:
            self.raw.write(row, column, value, look)
        if look.locked:
            self.seal_value(row, column, value)

    def put_down(
        self, top: int, column: int, values: Iterable[Any], style: str = "plain", **changes: Any
    ) -> None:
        """`put` for each of a column's values, but quick where most are blank."""
        values = list(values)
        self._check_place(top + len(values) - 1, column)
        self.raw.write_blanks(top, column, len(values), self.book.format(style, **changes))
        for row, value in enumerate(values, start=top):
            if value is not None:
                self.put(row, column, value, style, **changes)

    def _put_text(self, row: int, column: int, text: str, look: Any) -> None:
        if len(text) > limits.CELL_CHARACTERS:
            raise limits.ExcelLimitError(f"The text for {self.area(row, column)} is too long for a cell.")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own rich-text XML, and store it unescaped.
            self.raw.write_rich_string(row, column, text[:1], text[1:2], text[2:], look)
        else:
            self.raw.write_string(row, column, text, look)
        if look.text_wrap:
            self.make_room(row, column, text, look.font_size * (1.06 if look.bold else 1))

    def seal_value(self, row: int, column: int, value: Any) -> None:
        """Have `verify` report a change to this cell. Locked cells are sealed anyway."""
        if self.book.seal and not isinstance(value, datetime.date):
            self.book.seal.values.setdefault(self.raw.name, []).append([row, column, _plain(value)])

    def fill(
        self, top: int, column: int, formula: str, values: Iterable[Any], style: str = "plain", **changes: Any
    ) -> None:
        """One formula down a column, with each cell's value. None and NaN are stored as empty text."""
        stored = _stored(values.tolist() if isinstance(values, np.ndarray) else list(values))
        if not stored:
            return
        bottom = top + len(stored) - 1
        self._check_place(bottom, column)
        last = in_row(formula, bottom)
        limits.check_formula(last, f"{self.prefix}{xl_rowcol_to_cell(bottom, column)}")
        self.raw.write_filled_down(top, column, formula, stored, self.book.format(style, **changes))
        if self.book.seal:
            entry = [top, bottom, column, formula_digest(last, bottom)]
            self.book.seal.formulas.setdefault(self.raw.name, []).append(entry)

    def _check_place(self, row: int, column: int) -> None:
        if row >= limits.ROWS or column >= limits.COLUMNS:
            raise limits.ExcelLimitError(
                f"{self.raw.name} would pass Excel's {limits.ROWS:,} rows or {limits.COLUMNS:,} columns."
            )

    def make_room(self, row: int, column: int, text: str, font_size: float = 11) -> None:
        """Heighten the row for wrapped text. Excel does not do so for a file that it only opens."""
        width = self.widths[column] if column < len(self.widths) else _DEFAULT_WIDTH
        characters = max(1, int(width * 11.3 / font_size))
        lines = sum(len(textwrap.wrap(line, characters)) or 1 for line in text.split("\n"))
        self.set_height(row, lines * font_size * 1.33 + 4)

    def height(self, row: int) -> float:
        return self._heights.get(row, _DEFAULT_HEIGHT)

    def set_height(self, row: int, points: float) -> None:
        """Make the row at least this high."""
        if points > self._heights.get(row, 0):
            self._heights[row] = points
            self.raw.set_row(row, min(points, _TALLEST_ROW))

    def band(self, row: int, left: int, right: int, text: Any, style: str, **changes: Any) -> None:
        """Text at the left of a styled strip, in place of merged cells."""
        for column in range(left, right + 1):
            self.put(row, column, text if column == left else None, style, **changes)

    def title(self, text: str, subtitle: str | Formula = "") -> None:
        """Fills rows 0 and 1 across the sheet's widths."""
        self.band(0, 0, max(len(self.widths) - 1, 0), text, "title", indent=1)
        self.set_height(0, 34)
        self.put(1, 0, subtitle, "quiet", indent=1)
        self.set_height(1, 20)

    def heading(self, row: int, text: str, left: int = 0, right: int | None = None) -> int:
        """Returns the next row."""
        self.band(row, left, len(self.widths) - 1 if right is None else right, text, "heading")
        self.set_height(row, 21)
        return row + 1

    def table(self, top: int, left: int, columns: Sequence[Column]) -> list[Area]:
        """A header row and the values under it. Returns where each column's values are."""
        areas = []
        for place, column in enumerate(columns, start=left):
            side = (
                {"align": "right"} if column.number_format else {"align": "left", "indent": int(place > left)}
            )
            look = {**side, "num_format": column.number_format} if column.number_format else side
            if any(other.wrap for other in columns):
                look = {**look, "valign": "top"}
            self.put(top, place, column.header, "header", **side)
            for row, value in enumerate(column.values, start=top + 1):
                self.put(row, place, value, "wrapped" if column.wrap else "cell", **look)
            areas.append(self.area(top + 1, place, top + len(column.values)))
        return areas

    def colour_words(self, area: Area, colours: dict[str, str]) -> None:
        """Colour the cells that begin with one of the words."""
        for word, colour in colours.items():
            look = self.book.raw.add_format({"font_color": colour})
            rule = {"type": "text", "criteria": "begins with", "value": word, "format": look}
            self.raw.conditional_format(area.top, area.left, area.bottom, area.right, rule)

    def highlight(self, row: int, condition: str) -> None:
        """Turn the row into a red banner while the condition holds."""
        look = self.book.raw.add_format({"font_color": "#FFFFFF", "bg_color": RED})
        rule = {"type": "formula", "criteria": condition, "format": look}
        self.raw.conditional_format(row, 0, row, len(self.widths) - 1, rule)

    def protect(self) -> None:
        """Lock all but the entry cells, with no password."""
        self.raw.protect("", {"format_columns": True, "format_rows": True, "autofilter": True})
