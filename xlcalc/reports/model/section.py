"""One section on one sheet: paragraphs, tables and charts down the page, none split between pages."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from xlcalc.fitting.results import Column, Plot, Section, Table
from xlcalc.reports.model.plots import ChartData, draw
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import number_format
from xlcalc.stats.scores import Score

# Widths are in characters, and heights in points.
_PAGE_WIDTH = 132
_NARROWEST, _WIDEST = 11, 46
_CHARACTER_PIXELS = 7
_ROW_POINTS = 15
_CHART_ROWS = 17
_PAGE_SHAPE = 1.36  # printable A4, less a reserve for programs that measure text differently


def write_section(sheet: Sheet, section: Section, caution: str, chart_data: ChartData) -> None:
    sheet.set_widths(_widths([item for item in section.items if isinstance(item, Table)]))
    sheet.title(section.name, section.subtitle)
    sheet.put(2, 0, caution, "warning", indent=1)
    page = _Page(sheet)
    for charts, run in groupby(section.items, lambda item: isinstance(item, Plot)):
        items: list[Any] = list(run)
        if charts:
            for first in range(0, len(items), 2):
                page.add_charts(items[first : first + 2], chart_data)
            continue
        for item in items:
            page.add_table(item) if isinstance(item, Table) else page.add_text(item, "plain")
            page.end_block()
    sheet.raw.set_h_pagebreaks(page.breaks)
    sheet.raw.print_area(0, 0, page.row - 1, len(sheet.widths) - 1)


@dataclass
class _Page:
    sheet: Sheet
    row: int = 3
    block_top: int = 0
    page_top: int = 0
    breaks: list[int] = field(default_factory=list)

    @property
    def pixels(self) -> int:
        return sum(int(width * _CHARACTER_PIXELS) + 5 for width in self.sheet.widths)

    def end_block(self) -> None:
        """Start a new page before what was just written, if it would not fit."""
        self.row += 1
        height = sum(self.sheet.height(row) for row in range(self.page_top, self.row))
        if height > self.pixels * 0.75 * _PAGE_SHAPE and self.block_top > self.page_top:
            self.breaks.append(self.block_top)
            self.page_top = self.block_top
        self.block_top = self.row

    def add_text(self, text: str, style: str) -> None:
        """A line to a row, since wrapping across columns would take merged cells."""
        for line in textwrap.wrap(text, int(sum(self.sheet.widths) * (1.1 if style == "quiet" else 1))):
            self.sheet.put(self.row, 0, line, style)
            self.row += 1

    def add_table(self, table: Table) -> None:
        top = self.sheet.heading(self.row, table.title)
        for place, column in enumerate(table.columns):
            side = (
                {"align": "left", "indent": int(place > 0)} if column.decimals is None else {"align": "right"}
            )
            self.sheet.put(top, place, column.header, "header", **side)
            look = {**side, "num_format": _format(column)}
            for row, value in enumerate(column.values, start=top + 1):
                shown = _shown(value, column)
                wraps = isinstance(shown, str) and len(shown) + 2 > self.sheet.widths[place]
                self.sheet.put(row, place, shown, "cell", text_wrap=wraps, **look)
        self.row = top + 1 + max(len(column.values) for column in table.columns)
        self.add_text(table.note, "quiet")

    def add_charts(self, plots: Sequence[Plot], chart_data: ChartData) -> None:
        alone_with_labels = len(plots) == 1 and plots[0].series[0].kind == "bars"
        width = self.pixels // (1 if alone_with_labels else 2)
        for place, plot in enumerate(plots):
            chart = draw(self.sheet, plot, chart_data)
            chart.place(self.row, 0, width - 10, _CHART_ROWS * 20, x_offset=place * width + 2)
        for row in range(self.row, self.row + _CHART_ROWS):
            self.sheet.set_height(row, _ROW_POINTS)
        self.row += _CHART_ROWS
        self.end_block()


def _format(column: Column) -> str:
    return "General" if column.decimals is None else number_format(column.decimals, column.percent)


def _text(value: float, column: Column) -> str:
    decimals = 3 if column.decimals is None else column.decimals
    return f"{value:z,.{decimals}{'%' if column.percent else 'f'}}"


def _shown(value: Any, column: Column) -> Any:
    if not isinstance(value, Score):
        return value
    if not math.isfinite(value.low + value.high):
        return value.value
    low, high = (_text(limit, column).rstrip("%") for limit in (value.low, value.high))
    return f"{_text(value.value, column)} ({low} to {high})"


def _length(value: Any, column: Column) -> int:
    shown = _shown(value, column)
    if shown is None or isinstance(shown, str) or column.decimals is None:
        return len(str(shown or ""))
    return len(_text(shown, column))


def _widths(tables: Sequence[Table]) -> list[float]:
    """Wide enough for every table, and together at least a page."""
    widths = [_NARROWEST] * max((len(table.columns) for table in tables), default=0)
    for table in tables:
        for place, column in enumerate(table.columns):
            lengths = [_length(value, column) for value in column.values]
            header = max([len(column.header) // 2 + 2, *map(len, column.header.split())])
            widths[place] = max(widths[place], min(max(header, *lengths, 0) + 2, _WIDEST))
    spare = _PAGE_WIDTH - sum(widths)
    return [*widths, spare] if spare > 0 else [*widths]
