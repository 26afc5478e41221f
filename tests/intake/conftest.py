import csv
import io

import pytest
import xlsxwriter


@pytest.fixture
def text_file(tmp_path):
    def write(text, name="cases.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def book(tmp_path):
    """Writes sheets of rows. A cell may be (value, number format)."""

    def write(name="cases.xlsx", **sheets):
        options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd hh:mm"}
        with xlsxwriter.Workbook(tmp_path / name, options) as workbook:
            for title, rows in sheets.items():
                sheet = workbook.add_worksheet(title)
                for place, row in enumerate(rows):
                    for column, cell in enumerate(row):
                        if isinstance(cell, tuple):
                            sheet.write(place, column, cell[0], workbook.add_format({"num_format": cell[1]}))
                        elif isinstance(cell, str) and cell.startswith("#"):
                            sheet.write_formula(place, column, "=NA()", None, cell)
                        else:
                            sheet.write(place, column, cell)
        return tmp_path / name

    return write


@pytest.fixture
def calc(command):
    """Runs `xlcalc calc`, and adds the `rows` that it printed and their `losses`."""

    def run(*arguments):
        done = command("calc", *arguments)
        done.rows = list(csv.DictReader(io.StringIO(done.out)))
        done.losses = [
            round(float(row["hb_loss_g"]), 1) if row.get("hb_loss_g") else None for row in done.rows
        ]
        return done

    return run
