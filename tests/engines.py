"""Two independent spreadsheet engines, each made to recalculate a workbook after cells were changed."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import ironcalc
import openpyxl
import pytest
from openpyxl.utils.cell import range_boundaries

ENGINES = ("ironcalc", "libreoffice")


def recalculate(engine, path, changes=None):
    """Returns `read(sheet, row, column)`, counted from 1, or `read(name)`; blanks and "" read as None.

    `changes` maps a defined name, or (sheet, row, column), to a value; text that starts with = is a formula.
    """
    names = defined_names(path)
    changes = {names.get(place, place): value for place, value in (changes or {}).items()}
    value_at = {"ironcalc": _ironcalc, "libreoffice": _libreoffice}[engine](path, changes)

    def read(*place):
        value = value_at(*(names[place[0]] if len(place) == 1 else place))
        return None if value == "" else value

    return read


def defined_names(path):
    """The (sheet, row, column) of each name's first cell."""
    book = openpyxl.load_workbook(path, read_only=True)
    places = {
        name: (sheet, *_first_cell(cells))
        for name, defined in book.defined_names.items()
        if defined.type == "RANGE"
        for sheet, cells in defined.destinations
    }
    book.close()
    return places


def _first_cell(cells):
    column, row, *_ = range_boundaries(cells)
    return row or 1, column


def ironcalc_model(path):
    return ironcalc.load_from_xlsx(str(path), "en", "UTC", "en")


def _ironcalc(path, changes):
    model = ironcalc_model(path)
    sheets = {sheet["name"]: place for place, sheet in enumerate(model.get_worksheets_properties())}
    for (sheet, row, column), value in changes.items():
        place = (sheets[sheet], row, column)
        if value is None:
            model.clear_cell_contents(*place)
        elif isinstance(value, bool):
            model.update_cell_with_bool(*place, value)
        elif not isinstance(value, str):
            model.update_cell_with_number(*place, float(value))
        elif value.startswith("="):
            model.update_cell_with_formula(*place, value)
        else:
            model.update_cell_with_text(*place, value)
    model.evaluate()
    return lambda sheet, row, column: model.get_cell_value(sheets[sheet], row, column)


def _libreoffice(path, changes):
    # LibreOffice keeps stored values. openpyxl drops them all on saving, which forces recalculation.
    book = openpyxl.load_workbook(path)
    for (sheet, row, column), value in changes.items():
        book[sheet].cell(row, column).value = value
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder, "changed.xlsx"))
        saved = resave(Path(folder, "changed.xlsx"), Path(folder, "out"))
        values = openpyxl.load_workbook(saved, data_only=True, read_only=True)
        sheets = {
            sheet.title: list(sheet.iter_rows(min_row=1, min_col=1, values_only=True)) for sheet in values
        }
        values.close()

    def value_at(sheet, row, column):
        rows = sheets[sheet]
        return rows[row - 1][column - 1] if row <= len(rows) and column <= len(rows[row - 1]) else None

    return value_at


def resave(path, folder, kind="xlsx"):
    """Open and save in LibreOffice, with a profile of its own so that several can run at once."""
    program = shutil.which("soffice")
    if program is None:
        pytest.skip("LibreOffice is not installed")
    with tempfile.TemporaryDirectory() as profile:
        options = [f"-env:UserInstallation={Path(profile).as_uri()}", "--headless", "--convert-to", kind]
        subprocess.run(
            [program, *options, "--outdir", folder, path], check=True, capture_output=True, timeout=600
        )
    return Path(folder, f"{Path(path).stem}.{kind}")
