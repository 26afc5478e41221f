"""xlsx, xlsm, xls and ods: choosing the sheet, and reading its cells as they are stored."""

import datetime
import logging
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import python_calamine as calamine

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.files import limits, xlsx_details
from xlcalc.intake.files.held_settings import HELD, read_held
from xlcalc.intake.files.layout import TOP_ROWS, Layout, find_layout, trimmed

logger = logging.getLogger("xlcalc")

Fitness = Callable[[Sequence[str]], int]  # how well a sheet's headers suit the job

_COHORT, _TEMPLATE = "Cohort", "Cases"
_LARGEST_WHOLE = 1e15
_CLEARLY_LARGER = 5
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(
    path: Path, sheet: str | None, usual_sheet: str | None, fitness: Fitness | None
) -> pd.DataFrame:
    """From `sheet`; else from the site's `usual_sheet` if it is there; else from the fittest."""
    try:
        _check_unpacked_size(path)
        with path.open("rb") as stream, calamine.CalamineWorkbook.from_filelike(stream) as book:
            if sheet is None and usual_sheet in book.sheet_names:
                sheet = usual_sheet
            chosen, layout = _named(path, book, sheet) if sheet else _fittest(path, book, fitness)
            table = _table(path, chosen, layout)
            if layout.ours and chosen.name == _COHORT:
                table.attrs[HELD] = read_held(str(path), lambda name: _rows_of(book, name))
            return table
    except calamine.PasswordError as error:
        raise _protected(path) from error
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise _unusable(path, error) from error


def _protected(path: Path) -> XlcalcError:
    return XlcalcError(
        f"{path} is password-protected. Open it in Excel and save a copy without the password."
    )


def _unusable(path: Path, error: Exception) -> XlcalcError:
    if "Cell limit" in str(error):
        return XlcalcError(
            f"A sheet of {path} spans more than the limit of {limits.CELLS:,} cells. "
            "Delete any stray cell far from the table (Ctrl+End finds it), or split the sheet."
        )
    if not zipfile.is_zipfile(path) and _ENCRYPTED in path.read_bytes():
        return _protected(path)
    return limits.damaged(path, f"not a readable workbook: {error}")


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as package:
            size = sum(part.file_size for part in package.infolist())
        limits.check(path, size, limits.UNPACKED_BYTES, "MB unpacked")


def _rows(sheet: Any, count: int | None = None) -> list[list[Any]]:
    return sheet.to_python(nrows=count, preserve_errors=True, empty_as_none=True)


def _rows_of(book: Any, name: str) -> list[list[Any]]:
    return _rows(book.get_sheet_by_name(name, load_merged_cells=False)) if name in book.sheet_names else []


def _named(path: Path, book: Any, wanted: str) -> tuple[Any, Layout]:
    names = {name.strip().casefold(): name for name in book.sheet_names}
    if wanted.strip().casefold() not in names:
        raise unknown_name(f"sheet in {path}", wanted, book.sheet_names)
    sheet = book.get_sheet_by_name(names[wanted.strip().casefold()], load_merged_cells=False)
    if not sheet.height:
        raise limits.empty(f"The sheet {sheet.name} of {path}")
    limits.check_shape(path, sheet.height, sheet.width)
    where = f"The sheet {sheet.name} of {path}"
    return sheet, find_layout(_rows(sheet, TOP_ROWS), where, cohort=sheet.name == _COHORT)


def _fittest(path: Path, book: Any, fitness: Fitness | None) -> tuple[Any, Layout]:
    names = [
        about.name
        for about in book.sheets_metadata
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


def _table(path: Path, sheet: Any, layout: Layout) -> pd.DataFrame:
    grid = np.array(_rows(sheet)[layout.first_row :], dtype=object).reshape(-1, sheet.width)
    grid = grid[:, layout.left : layout.left + len(layout.headers)]
    corner = (sheet.start[0] + layout.first_row, sheet.start[1] + layout.left)
    xlsx_details.restore(path, sheet.name, grid, corner)
    table = pd.DataFrame({name: _column(cells) for name, cells in zip(layout.headers, grid.T, strict=True)})
    shorter = trimmed(table, layout)
    if len(shorter) < len(table):
        # A total's label may have been a column's only text.
        for name in shorter.columns[shorter.dtypes == np.dtype(object)]:
            shorter[name] = _column(shorter[name].to_numpy(copy=True))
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
