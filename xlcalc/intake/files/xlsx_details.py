"""Two things in an xlsx sheet that the stored values alone would get wrong."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

_BLOCK_BYTES = 4_000_000
_ROWS_FOR_FORMATS = 50
_ZEROS = re.compile(r"0{2,}")
_CELL_WITHOUT_VALUE = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>)?</c>'
)


def restore(path: Path, sheet: str, grid: np.ndarray, corner: tuple[int, int]) -> None:
    """Amend `grid`, whose first cell stands at `corner` (row, column) of the sheet."""
    if not grid.size or not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as package:
        part = _part_of(package, sheet)
        if part is None:
            return
        # Never calculated, a formula would read as blank, which may mean "none given".
        for row, column, formula in _uncalculated(package, part):
            if 0 <= row - corner[0] < grid.shape[0] and 0 <= column - corner[1] < grid.shape[1]:
                grid[row - corner[0], column - corner[1]] = f"={formula}"
        padded = "xl/styles.xml" in package.namelist() and re.search(
            rb'formatCode="0{2,}"', package.read("xl/styles.xml")
        )
    if padded:
        _pad_identifiers(path, sheet, grid, corner)


def _part_of(package: zipfile.ZipFile, sheet: str) -> str | None:
    try:
        book = ElementTree.fromstring(package.read("xl/workbook.xml"))
        links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    except (KeyError, ElementTree.ParseError):
        return None  # another format
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in book.iterfind(".//{*}sheet"):
        if entry.get("name") == sheet:
            target = targets.get(next((v for key, v in entry.items() if key.endswith("}id")), None), "")
            part = target[1:] if target.startswith("/") else f"xl/{target}"
            return part if part in package.namelist() else None
    return None


def _uncalculated(package: zipfile.ZipFile, part: str) -> Iterator[tuple[int, int, str]]:
    rest = b""
    with package.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            rows, _, rest = (rest[-_BLOCK_BYTES:] + block).rpartition(b"</row>")
            for letters, row, formula in _CELL_WITHOUT_VALUE.findall(rows) if b"<f" in rows else ():
                column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                yield int(row) - 1, column - 1, formula.decode(errors="replace")


def _pad_identifiers(path: Path, sheet: str, grid: np.ndarray, corner: tuple[int, int]) -> None:
    """A number formatted as 000000 is an identifier, whose zeros the user sees."""
    import openpyxl

    top, left = corner[0] + 1, corner[1] + 1
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        rows = openpyxl.load_workbook(stream, read_only=True)[sheet].iter_rows(
            top, top + _ROWS_FOR_FORMATS, left, left + grid.shape[1] - 1
        )
        digits = {
            place: len(cell.number_format)
            for row in rows
            for place, cell in enumerate(row)
            if cell.value is not None and _ZEROS.fullmatch(cell.number_format)
        }
    for place, width in digits.items():
        grid[:, place] = [
            f"{cell:0{width}.0f}" if type(cell) in (int, float) and cell % 1 == 0 else cell
            for cell in grid[:, place]
        ]
