"""Every use of a private member of XlsxWriter or openpyxl. Both are pinned, and a test lists these members.

Through their public calls, a cohort's workbook takes several times as long to write and to verify.
"""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Protocol

from xlsxwriter import Workbook
from xlsxwriter.packager import Packager
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import CellBlankTuple, CellFormulaTuple, Worksheet

from xlcalc.sheets.filled_formulas import in_row


def style_index(look: Any) -> int:
    return look._get_xf_index()


@dataclass(eq=False)
class _FilledDown:
    """Stands in each of its cells of XlsxWriter's table."""

    top: int
    column: int
    formula: str
    values: Sequence[Any]
    look: Any
    escape: Callable[[str], str]

    @cached_property
    def cells(self) -> list[str]:
        letters, style, count = xl_col_to_name(self.column), style_index(self.look), len(self.values)
        rows = range(self.top + 1, self.top + count + 1)
        # Not Excel's shared formulas: if one stores "", LibreOffice passes no change on to what reads it.
        formulas = (f"<f>{in_row(self.formula, row - 1)}</f>" for row in rows)
        escape = lru_cache(None)(self.escape)
        return [
            f'<c r="{letters}{row}" s="{style}" t="str">{formula}<v>{escape(value)}</v></c>'
            if isinstance(value, str)
            else f'<c r="{letters}{row}" s="{style}" t="b">{formula}<v>{value:d}</v></c>'
            if isinstance(value, bool)
            else f'<c r="{letters}{row}" s="{style}">{formula}<v>{value!r}</v></c>'
            for row, formula, value in zip(rows, formulas, self.values, strict=True)
        ]


class FillingWorksheet(Worksheet):
    """Holds and renders a formula that is filled down a column at a time."""

    def write_filled_down(self, top: int, column: int, formula: str, values: list[Any], look: Any) -> None:
        """Each value is a finite float, an int, a bool or a text."""

        def write(row: int) -> None:
            self.write_formula(row, column, in_row(formula, row), look, values[row - top])

        rows = range(top, top + len(values))
        write(top)
        # XlsxWriter renames some functions, and makes array formulas of others.
        as_given = self.table[top][column] == CellFormulaTuple(in_row(formula, top), look, values[0])
        if len(rows) == 1 or not as_given:
            for row in rows[1:]:
                write(row)
            return
        write(rows[-1])  # which widens the sheet's extent
        filled = _FilledDown(top, column, self._escape_data(formula), values, look, self._escape)
        for row in rows:
            self.table[row][column] = filled

    def write_blanks(self, top: int, column: int, count: int, look: Any) -> None:
        blank = CellBlankTuple(look)
        for row in range(top, top + count):
            self.table[row][column] = blank
        for row in (top, top + count - 1) if count else ():
            self.write_blank(row, column, None, look)  # which widens the sheet's extent

    def _escape(self, text: str) -> str:
        return self._escape_data(self._escape_control_characters(text))

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        if type(cell) is _FilledDown:
            self.fh.write(cell.cells[row - cell.top])
        elif type(cell) is CellBlankTuple:
            self.fh.write(f'<c r="{xl_col_to_name(col)}{row + 1}" s="{style_index(cell.format)}"/>')
        else:
            super()._write_cell(row, col, cell)

    def _get_range_data(self, row_start: int, col_start: int, row_end: int, col_end: int) -> list[Any]:
        """What a chart stores of its cells."""
        data = super()._get_range_data(row_start, col_start, row_end, col_end)
        places = (
            (row, col) for row in range(row_start, row_end + 1) for col in range(col_start, col_end + 1)
        )
        for at, (row, col) in zip(range(len(data)), places, strict=False):
            if type(cell := self.table.get(row, {}).get(col)) is _FilledDown:
                data[at] = cell.values[row - cell.top]
        return data

    def _xml_formula_element(self, formula: str, result: Any, attributes: Any = ()) -> None:
        # XlsxWriter stores "" as no value at all, which a preview may show as 0.
        super()._xml_formula_element(
            formula, result, [*attributes, ("t", "str")] if result == "" else attributes
        )


class Spliced(Protocol):
    """Rows that go into one part as it is written."""

    @property
    def part(self) -> str: ...

    @property
    def most_bytes(self) -> int: ...

    def filled(self, xml: bytes) -> Iterator[Any]: ...


class _KeepingPackager(Packager):
    def _create_package(self) -> list[Any]:
        super()._create_package()
        return []


class Package(Workbook):
    """Zips its own parts: XlsxWriter compresses slowly, and `bulk` has rows to splice in."""

    def __init__(self) -> None:
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        super().__init__(BytesIO(), options)
        self._parts = _KeepingPackager()

    def _get_packager(self) -> Packager:
        return self._parts

    def save(self, path: Path, spliced: Iterable[Spliced] = ()) -> None:
        self.close()
        by_part = {rows.part: rows for rows in spliced}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for content, name, is_binary in self._parts.filenames:
                data, rows = (
                    content.getvalue() if is_binary else content.getvalue().encode(),
                    by_part.get(name),
                )
                content.close()
                # Excel takes ZIP64 headers badly, so only a part that may pass 2 GB gets them.
                with target.open(name, "w", force_zip64=rows is not None and rows.most_bytes > 2e9) as part:
                    for piece in rows.filled(data) if rows else [data]:
                        part.write(piece)


@contextmanager
def sheet_xml(sheet: Any) -> Iterator[tuple[IO[bytes], Callable[[Any], Any]]]:
    """The XML of one of openpyxl's read-only sheets, and what gives the value of a cell's element."""
    from openpyxl.worksheet._reader import WorkSheetParser

    with sheet._get_source() as source:
        parser = WorkSheetParser(source, sheet._shared_strings)
        yield source, lambda cell: parser.parse_cell(cell)["value"]
