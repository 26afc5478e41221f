"""One section on one sheet: paragraphs, tables and charts down the page, none split between pages."""

import math
import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from xlcalc.reports.document import Item, Passage, Plot, ReportColumn, ReportTable, Section
from xlcalc.reports.layout.plots import ChartData, draw
from xlcalc.reports.words import PERCENT, span
from xlcalc.sheets.book import Book
from xlcalc.sheets.sheet import Area, Sheet
from xlcalc.sheets.styles import number_format
from xlcalc.stats.intervals import Figure

# Widths are in characters, and heights in points.
_NARROWEST, _WIDEST, _WIDEST_LARGE = 9, 46, 19
_CHARACTER_PIXELS = 7
_ROW_POINTS, _LARGE = 15, 13
_SQUEEZED = 1.3  # up to this many pages are printed as one
_CHART_ROWS, _MOST_CHART_ROWS = 16, 50
# The width; printable A4's height over its width, less a reserve for programs that measure differently;
# and the rows of a chart that runs across the page.
_PORTRAIT, _LANDSCAPE = (126, 1.36, 18), (170, 0.61, 22)


def write_pages(book: Book, sections: Sequence[Section], caution: str) -> None:
    """A new sheet for each section, and after them the numbers behind their charts."""
    sheets, chart_data = [book.sheet(section.name) for section in sections], ChartData(book, caution)
    for sheet, section in zip(sheets, sections, strict=True):
        write_section(sheet, section, caution, chart_data)


def write_section(sheet: Sheet, section: Section, caution: str, chart_data: ChartData) -> None:
    page = Page(sheet, section, caution, chart_data)
    page.add(section.items)
    page.finish()


class Page:
    def __init__(self, sheet: Sheet, section: Section, caution: str, chart_data: ChartData) -> None:
        """Sets the sheet up for the section's items, which are yet to be added."""
        self.sheet, self.row, self._chart_data = sheet, 3, chart_data
        self._block_top = self._page_top = 0
        self._breaks: list[int] = []
        width, shape, self._wide_rows = _LANDSCAPE if section.landscape else _PORTRAIT
        tables = [item for item in section.items if isinstance(item, ReportTable)]
        self._last_table = tables[-1] if tables else None
        (sheet.raw.set_landscape if section.landscape else sheet.raw.set_portrait)()
        sheet.set_widths(_widths(tables, width))
        self._pixels = sum(int(width * _CHARACTER_PIXELS) + 5 for width in sheet.widths)
        self._page_points = self._pixels * 0.75 * shape
        sheet.title(section.title or section.name, section.subtitle)
        sheet.put(2, 0, caution, "warning", indent=1)

    def add(self, items: Sequence[Item]) -> None:
        for narrow_plots, run in groupby(items, lambda item: isinstance(item, Plot) and not item.wide):
            alike: list[Any] = list(run)
            for first in range(0, len(alike), 2 if narrow_plots else 1):
                if isinstance(item := alike[first], Plot):
                    self._add_charts(alike[first : first + 2] if narrow_plots else [item])
                elif isinstance(item, ReportTable):
                    self.add_table(item)
                elif isinstance(item, Passage):
                    self._add_passage(item)
                elif item:
                    self.add_text(item, "plain")
                    self.end_block()

    def finish(self) -> None:
        if self._points(0) < _SQUEEZED * self._page_points:
            self.sheet.raw.fit_to_pages(1, 1)
        else:
            self.sheet.raw.set_h_pagebreaks(self._breaks)
        self.sheet.raw.print_area(0, 0, self.row - 2, len(self.sheet.widths) - 1)

    def _points(self, top: int) -> float:
        return sum(self.sheet.height(row) for row in range(top, self.row))

    def end_block(self, may_split: bool = False) -> None:
        """Start a new page before what was just written, if it would not fit."""
        if self._points(self._page_top) > self._page_points and self._block_top > self._page_top:
            room = self._page_points - self._points(self._page_top) + self._points(self._block_top)
            if not may_split or room < self._page_points / 3:
                self._breaks.append(self._block_top)
                self._page_top = self._block_top
        self.row += 1
        self._block_top = self.row

    def add_text(self, text: str, style: str) -> None:
        """A line to a row, since wrapping across columns would take merged cells."""
        for line in textwrap.wrap(text, int(sum(self.sheet.widths) * (1.2 if style == "quiet" else 1.08))):
            self.sheet.put(self.row, 0, line, style)
            self.row += 1

    def _add_passage(self, passage: Passage) -> None:
        self.row = self.sheet.heading(self.row, passage.title)
        for number, text in enumerate(passage.paragraphs, start=1):
            if not passage.numbered:
                self.add_text(text, "quiet")
                continue
            width = int(sum(self.sheet.widths) * 1.08 * 11 / _LARGE)
            lines = textwrap.wrap(text, width, initial_indent=f"{number}.  ", subsequent_indent=" " * 6)
            for place, line in enumerate(lines):
                self.sheet.put(self.row, 0, line, font_size=_LARGE, valign="bottom")
                self.sheet.set_height(self.row, 18 if place else 27)
                self.row += 1
        self.end_block()

    def add_table(self, table: ReportTable) -> list[Area]:
        """Returns where each column's values are."""
        top = self.sheet.heading(self.row, table.title)
        areas = [self._add_column(top, place, table) for place in range(len(table.columns))]
        self.row = top + 1 + max(len(column.values) for column in table.columns)
        self.add_text(table.note, "quiet")
        long = self._points(top) > self._page_points
        if long and table is self._last_table:
            self.sheet.raw.repeat_rows(top)
        self.end_block(may_split=long)
        return areas

    def _add_column(self, top: int, place: int, table: ReportTable) -> Area:
        column, large = table.columns[place], table.large
        # Text that follows a number stands well clear of it.
        indent = 0 if not place else 1 if table.columns[place - 1].decimals is None else 2
        words = column.decimals is None or column.interval_of
        side = {"align": "left", "indent": indent} if words else {"align": "right", "indent": 1}
        self.sheet.put(top, place, column.header, "header", **side)
        look: dict[str, Any] = {**side, "num_format": _format(column)}
        for row, value in enumerate(column.values, start=top + 1):
            shown = _shown(value, column)
            wraps = isinstance(shown, str) and ("\n" in shown or len(shown) + 3 > self.sheet.widths[place])
            if large:
                self.sheet.set_height(row, 33)
                look["bold"] = place == 1
            self.sheet.put(row, place, shown, "cell", text_wrap=wraps, **look)
        area = self.sheet.area(top + 1, place, top + len(column.values))
        if column.colours and len(column.values):
            self.sheet.colour_words(area, dict(column.colours))
        return area

    def _add_charts(self, plots: Sequence[Plot]) -> None:
        across = plots[0].wide or (len(plots) == 1 and plots[0].series[0].kind == "bars")
        width = self._pixels // (1 if across else 2)
        bars = max(sum(len(series.x) for series in plot.series if series.kind == "bars") for plot in plots)
        named = any(any(series.labels) for series in plots[0].series)
        rows = max(
            self._wide_rows + 6 * named if plots[0].wide else _CHART_ROWS,
            min(bars * 3 // 2 + 6, _MOST_CHART_ROWS),
        )
        for place, plot in enumerate(plots):
            chart = draw(self.sheet, plot, self._chart_data, (width, rows * 20))
            chart.place(self.row, 0, width - 10, rows * 20 - 6, x_offset=place * width + 2, y_offset=4)
        for row in range(self.row, self.row + rows):
            self.sheet.set_height(row, _ROW_POINTS)
        self.row += rows
        self.end_block()


def _format(column: ReportColumn) -> str:
    if column.decimals is None:
        return "General"
    plain = number_format(column.decimals, column.percent)
    return f"+{plain};-{plain};{plain}" if column.signed else plain


def _text(value: float, column: ReportColumn) -> str:
    decimals = 3 if column.decimals is None else column.decimals
    return f"{value:z,.{decimals}{'%' if column.percent else 'f'}}"


def _shown(value: Any, column: ReportColumn) -> Any:
    if (
        column.signed
        and isinstance(value, float)
        and not round(value, (column.decimals or 0) + 2 * column.percent)
    ):
        return 0  # or it shows as -0.0
    if not isinstance(value, Figure):
        return value
    if column.interval_of:
        return span(value.low, value.high, unit=PERCENT * column.percent, decimals=column.decimals or 0)
    if not math.isfinite(value.low + value.high):
        return value.value
    low, high = (_text(limit, column).rstrip("%") for limit in (value.low, value.high))
    return f"{_text(value.value, column)} ({low} to {high})"


def _length(value: Any, column: ReportColumn) -> int:
    shown = _shown(value, column)
    if shown is None or isinstance(shown, str) or column.decimals is None:
        return len(str(shown or ""))
    return len(_text(shown, column))


def _widths(tables: Sequence[ReportTable], page: int) -> Sequence[float]:
    """Wide enough for every table, and together at least a page."""
    widths = [_NARROWEST] * max((len(table.columns) for table in tables), default=page // (2 * _NARROWEST))
    for table in tables:
        for place, column in enumerate(table.columns):
            lengths = [_length(value, column) for value in column.values]
            header = max([len(column.header) // 2 + 2, *map(len, column.header.split())])
            widest = (_WIDEST_LARGE if place else _WIDEST_LARGE + 8) if table.large else _WIDEST
            widths[place] = max(widths[place], min(max(header, *lengths, 0) + 4, widest))
    spare = max(page - sum(widths), 0)
    shared = min(spare // max(len(widths), 1), _NARROWEST)
    rest = spare - shared * len(widths)
    return [width + shared for width in widths] + ([rest] if rest > _NARROWEST else [])
