"""Comparing a copy of a workbook with the seal that it was issued with."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import openpyxl
from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.sheets.seal import MARKER, SHEET, Seal, formula_digest
from xlcalc.sheets.written_cells import WrittenFormula, written_cells

_TOLERANCE = 1e-12  # other programs save 15 digits


@dataclass(frozen=True)
class Alteration:
    place: str
    change: str

    def __str__(self) -> str:
        return f"{self.place}: {self.change}"


@dataclass(frozen=True)
class Verification:
    identity: dict[str, str]  # the workbook, its model, and the version that wrote it
    fingerprint: str
    alterations: list[Alteration]

    @property
    def intact(self) -> bool:
        return not self.alterations


def verify_workbook(path: PathLike) -> Verification:
    with open(path, "rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about parts that it would drop on saving
        try:
            with closing(openpyxl.load_workbook(file, read_only=True)) as book:
                seal = _read_seal(book, path)
                alterations = [*_altered_names(book, seal), *_altered_sheets(book, seal)]
                if book.calculation and book.calculation.calcMode == "manual":
                    alterations.append(
                        Alteration("Workbook", "calculation is set to manual, so results may be stale")
                    )
        except XlcalcError:
            raise
        except Exception as error:  # openpyxl has no exception of its own for a damaged part
            raise XlcalcError(
                f"{path} is damaged, password-protected or not an xlsx workbook ({error})."
            ) from error
    return Verification(seal.identity, seal.fingerprint, alterations)


def _read_seal(book: Any, path: PathLike) -> Seal:
    cells = (
        [row[0] for row in book[SHEET].iter_rows(max_col=1, max_row=20_000, values_only=True) if row]
        if SHEET in book
        else []
    )
    pieces = [cell for cell in cells if isinstance(cell, str) and cell.startswith(MARKER)]
    try:
        return Seal.from_pieces(pieces)
    except XlcalcError:
        raise
    except ValueError as error:
        raise XlcalcError(
            f"{path} has no usable {SHEET} sheet: it is not an xlcalc calculator workbook, or that sheet was "
            "changed or deleted. Get a fresh copy."
        ) from error


def _altered_names(book: Any, seal: Seal) -> Iterator[Alteration]:
    found = {name.lower(): defined.value for name, defined in book.defined_names.items()}
    for name, digest in seal.names.items():
        if name.lower() not in found:
            yield Alteration(f"Name {name}", "was deleted")
        elif formula_digest(found[name.lower()], 0) != digest:
            yield Alteration(f"Name {name}", f"now stands for {found[name.lower()]}")
    sealed = {name.lower() for name in seal.names}
    for sheet in book.worksheets:
        for name in sheet.defined_names:
            if name.lower() in sealed:
                yield Alteration(f"Name {name}", f"is overridden on the sheet {sheet.title}")


def _altered_sheets(book: Any, seal: Seal) -> Iterator[Alteration]:
    names = {
        defined.value.replace("$", "").replace("'", ""): name for name, defined in book.defined_names.items()
    }
    for sheet in dict.fromkeys([*seal.values, *seal.formulas]):
        if sheet not in book:
            yield Alteration(f"Sheet {sheet}", "was deleted or renamed")
            continue
        for row, column, change in sorted(_altered_cells(book[sheet], seal)):
            place = f"{sheet}!{xl_rowcol_to_cell(row, column)}"
            yield Alteration(f"{place} ({names[place]})" if place in names else place, change)


def _altered_cells(sheet: Any, seal: Seal) -> Iterator[tuple[int, int, str]]:
    values, formulas = seal.values.get(sheet.title, []), seal.formulas.get(sheet.title, [])
    columns = written_cells(sheet, {*(place[1] for place in values), *(place[2] for place in formulas)})
    for row, column, issued in values:
        if not _same(found := columns[column].get(row), issued):
            yield row, column, f"{_shown(issued)} became {_shown(_spelt(found, row, column))}"
    for top, bottom, column, digest in formulas:
        intact: WrittenFormula | None = None  # a formula above that matched
        pieces: list[str] = []  # that formula, split at its own row's number
        for row in range(top, bottom + 1):
            found = columns[column].get(row)
            if isinstance(found, WrittenFormula):
                if intact and (found is intact or found.text == str(found.row + 1).join(pieces)):
                    continue
                if formula_digest(found.text, found.row) == digest:
                    intact, pieces = found, re.split(rf"(?<=[A-Z]){found.row + 1}\b", found.text)
                    continue
            yield row, column, f"its formula became {_shown(_spelt(found, row, column))}"


def _spelt(found: Any, row: int, column: int) -> Any:
    return (
        found.at(row, column)
        if isinstance(found, WrittenFormula) and found.row != row
        else getattr(found, "text", found)
    )


def _same(found: Any, issued: Any) -> bool:
    if isinstance(issued, int | float) and isinstance(found, int | float):
        return math.isclose(found, issued, rel_tol=_TOLERANCE)
    return bool(found == issued)


def _shown(cell: Any) -> str:
    text = "a blank" if cell is None else repr(cell)
    return text if len(text) < 70 else f"{text[:67]}..."
