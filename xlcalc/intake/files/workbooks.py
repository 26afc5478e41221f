"""xlsx, xlsm, xls and ods: choosing the sheet, and reading its cells as they are stored."""

import datetime
import logging
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import python_calamine as calamine

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.intake.columns.dates import EPOCH
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.files import limits, xlsx_details
from xlcalc.intake.files.details import MAC_EPOCH, Details, amend
from xlcalc.intake.files.held_settings import HELD, read_held
from xlcalc.intake.files.layout import TOP_ROWS, Layout, find_layout
from xlcalc.intake.files.other_details import ODS_CONTENT, is_encrypted_xls, ods_details, xls_details
from xlcalc.intake.files.trimming import trimmed

logger = logging.getLogger("xlcalc")

Fitness = Callable[[Sequence[str]], int]  # how well a sheet's headers suit the job

_COHORT, _TEMPLATE = "Cohort", "Cases"
_LARGEST_WHOLE = 1e15
_CLEARLY_LARGER = 5
_ODS_MANIFEST = "META-INF/manifest.xml"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(
    path: Path, sheet: str | None, usual_sheet: str | None, fitness: Fitness | None
) -> pd.DataFrame:
    """From `sheet`; else from the site's `usual_sheet` if it is there; else from the fittest."""
    try:
        with ExitStack() as files:
            book = _OpenWorkbook(path, files)
            if sheet is None and usual_sheet in book.names:
                sheet = usual_sheet
            chosen, layout = _named(path, book, sheet) if sheet else _fittest(path, book, fitness)
            table = _table(chosen, layout, book.details(chosen), path)
            if layout.ours and chosen.name in (_COHORT, _TEMPLATE):
                table.attrs[HELD] = read_held(str(path), lambda name: _rows_of(book, name))
            return table
    except calamine.PasswordError as error:
        raise limits.protected(path) from error
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ParseError) as error:
        raise _unusable(path, error) from error


class _OpenWorkbook:
    def __init__(self, path: Path, files: ExitStack) -> None:
        self._path = path
        with path.open("rb") as stream:
            zipped = stream.read(2) == b"PK"
        self._package = files.enter_context(zipfile.ZipFile(path)) if zipped else None
        self._parts = self._package.namelist() if self._package else []
        if self._package:
            size = sum(part.file_size for part in self._package.infolist())
            limits.check(path, size, limits.UNPACKED_BYTES, "MB unpacked")
            if _ODS_MANIFEST in self._parts and b"encryption-data" in self._package.read(_ODS_MANIFEST):
                raise limits.protected(path)
        self._book = files.enter_context(self._opened(files.enter_context(path.open("rb"))))
        self.names, self.about = self._book.sheet_names, self._book.sheets_metadata

    def _opened(self, stream: BinaryIO) -> Any:
        try:
            return calamine.CalamineWorkbook.from_filelike(stream)
        except calamine.CalamineError:
            if self._package is None:
                raise
            # Its zip reader refuses odd dates and fields that spreadsheet programs pass over.
            return calamine.CalamineWorkbook.from_filelike(xlsx_details.repacked(self._package, {}))

    def sheet(self, name: str) -> Any:
        if self._package and (tidy := xlsx_details.without_strays(self._package, name)):
            return calamine.CalamineWorkbook.from_filelike(tidy).get_sheet_by_name(
                name, load_merged_cells=False
            )
        other = xlsx_details.WORKBOOK not in self._parts and ODS_CONTENT not in self._parts
        return self._book.get_sheet_by_name(name, load_merged_cells=other)

    def details(self, sheet: Any) -> Details:
        if self._package is None:
            return xls_details(self._path, sheet)
        if xlsx_details.WORKBOOK in self._parts:
            return xlsx_details.details_of(self._package, sheet.name)
        if ODS_CONTENT in self._parts:
            return ods_details(self._package, sheet.name)
        return Details(merged=sheet.merged_cell_ranges)


def _unusable(path: Path, error: Exception) -> XlcalcError:
    if "Cell limit" in str(error):
        return XlcalcError(
            f"A sheet of {path} spans more than the limit of {limits.CELLS:,} cells. "
            "Delete any stray cell far from the table (Ctrl+End finds it), or split the sheet."
        )
    if not zipfile.is_zipfile(path) and (_ENCRYPTED in path.read_bytes() or is_encrypted_xls(path)):
        return limits.protected(path)
    return limits.damaged(path, f"not a readable workbook: {error}")


def _rows(sheet: Any, count: int | None = None) -> list[list[Any]]:
    return sheet.to_python(nrows=count, preserve_errors=True, empty_as_none=True)


def _rows_of(book: _OpenWorkbook, name: str) -> list[list[Any]]:
    return _rows(book.sheet(name)) if name in book.names else []


def _named(path: Path, book: _OpenWorkbook, wanted: str) -> tuple[Any, Layout]:
    names = {name.strip().casefold(): name for name in book.names}
    if wanted.strip().casefold() not in names:
        raise unknown_name(f"sheet in {path}", wanted, book.names)
    sheet = book.sheet(names[wanted.strip().casefold()])
    if not sheet.height:
        raise limits.empty(f"The sheet {sheet.name} of {path}")
    limits.check_shape(path, sheet.height, sheet.width)
    where = f"The sheet {sheet.name} of {path}"
    return sheet, find_layout(_rows(sheet, TOP_ROWS), where, cohort=sheet.name == _COHORT)


def _fittest(path: Path, book: _OpenWorkbook, fitness: Fitness | None) -> tuple[Any, Layout]:
    names = [
        about.name
        for about in book.about
        if about.typ == calamine.SheetTypeEnum.WorkSheet
        and about.visible == calamine.SheetVisibleEnum.Visible
    ]
    tables, faults = [], []
    for name in sorted(names, key=lambda name: name not in (_COHORT, _TEMPLATE)):
        try:
            sheet, layout = _named(path, book, name)
        except XlcalcError as fault:
            if "over the limit" in str(fault):
                raise
            faults.append(fault)
            continue
        if layout.ours:
            return sheet, layout
        tables.append((sheet, layout))
    if not tables:
        raise faults[0] if faults else limits.empty(path)
    best = _best(tables, fitness)
    if len(best) > 1:
        raise XlcalcError(
            f"{path} has several sheets that could hold the data: {listed(sheet.name for sheet, _ in best)}. "
            f'Choose one, as with --sheet "{best[0][0].name}".'
        )
    if len(names) > 1:
        logger.info("Reading the sheet “%s” of %s.", best[0][0].name, path)
    return best[0]


def _best(tables: list[tuple[Any, Layout]], fitness: Fitness | None) -> list[tuple[Any, Layout]]:
    tables = [(sheet, layout) for sheet, layout in tables if sheet.height > layout.first_row] or tables[:1]
    if len(tables) == 1:
        return tables
    scores = [fitness(layout.headers) if fitness else 0 for _, layout in tables]
    least = max(scores)
    if not least:
        scores = [sheet.height * (sheet.width - 1) for sheet, _ in tables]
        least = max(scores) // _CLEARLY_LARGER
    return [table for table, score in zip(tables, scores, strict=True) if score >= least]


def _table(sheet: Any, layout: Layout, details: Details, path: Path) -> pd.DataFrame:
    grid = np.array(_rows(sheet)[layout.first_row :], dtype=object).reshape(-1, sheet.width)
    grid = grid[:, layout.left : layout.left + len(layout.headers)]
    corner = (sheet.start[0] + layout.first_row, sheet.start[1] + layout.left)
    amend(grid, corner, layout.headers, details)
    table = pd.DataFrame({name: _column(cells) for name, cells in zip(layout.headers, grid.T, strict=True)})
    shorter = trimmed(table, layout, path)
    if len(shorter) < len(table):
        # A total's label may have been a column's only text.
        for name in shorter.columns[shorter.dtypes == np.dtype(object)]:
            shorter[name] = _column(shorter[name].to_numpy(copy=True))
    if details.counts_from_1904:
        shorter.attrs[EPOCH] = MAC_EPOCH
    return shorter


def _column(cells: np.ndarray) -> pd.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {float, int}:
        numbers = pd.Series(cells.astype(float))
        given = numbers.dropna()
        whole = len(given) and (given % 1 == 0).all() and (given.abs() < _LARGEST_WHOLE).all()
        return numbers.astype("int64" if len(given) == len(numbers) else "Int64") if whole else numbers
    if kinds == {str}:
        texts = pd.Series(cells, dtype="str")
        return texts.mask(texts == "")
    if kinds <= {datetime.date, datetime.datetime}:
        return pd.Series(pd.to_datetime(cells)).astype("datetime64[us]")
    return pd.Series([_plain(cell) for cell in cells], dtype=object)


def _plain(cell: object) -> object:
    if isinstance(cell, calamine.CellError):
        return cell.value
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _LARGEST_WHOLE:
        return int(cell)
    return None if cell == "" else cell
