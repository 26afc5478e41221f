"""The self-check workbook: its calls go to xlwings' CallUDF, and IronCalc works out the verdicts."""

import re

import numpy as np
import openpyxl
import pytest
from openpyxl.formula import Tokenizer
from openpyxl.formula.tokenizer import Token
from openpyxl.utils import range_boundaries

from tests.addin import parity
from tests.addin.com_stand_in import ERRORS, MISSING, column
from tests.engines import recalculate
from xlcalc.addin.offered import addin_functions
from xlcalc.addin.self_check import write_self_check


def as_python(formula):
    """The few kinds of formula on the Checks sheet, as an expression."""
    pieces = []
    for token in Tokenizer(formula).items:
        if token.subtype == Token.RANGE:
            pieces.append(f"cells({token.value!r})")
        elif token.type == Token.ARRAY:
            pieces.append("column(" if token.subtype == Token.OPEN else ")")
        else:
            pieces.append(
                repr(token.value[1:-1]) if token.subtype == Token.TEXT else token.value.replace(";", ",")
            )
    return re.sub(r"(?<=[(,])(?=,)", "MISSING", "".join(pieces))


def found_values(path, call):
    book = openpyxl.load_workbook(path)

    def cells(address):
        left, top, right, bottom = range_boundaries(address.partition("!")[2])
        rows = book["Cases"].iter_rows(top, bottom, left, right)
        return tuple(tuple(ERRORS["#N/A"] if c.data_type == "f" else c.value for c in row) for row in rows)

    def index(result, row, place):
        cells = np.atleast_2d(np.array(result, dtype=object))
        return cells[row - 1, place - 1] if row <= len(cells) and place <= cells.shape[1] else "#REF!"

    def udf(name):
        return lambda *arguments: call(name, *arguments)

    known = {f"XC_{function.name}": udf(f"XC_{function.name}") for function in addin_functions()}
    known |= {"INDEX": index, "ROWS": len, "LEFT": lambda text, length: text[:length]}
    known |= {"cells": cells, "column": column, "MISSING": MISSING}
    formulas = {cell.row: cell.value for cell in book["Checks"]["D"] if cell.data_type == "f"}
    assert set(re.findall(r"XC_\w+", " ".join(formulas.values()))) == {
        n for n in known if n.startswith("XC_")
    }
    return {row: eval(as_python(formula), known) for row, formula in formulas.items()}


def summary(path, found):
    as_cell = {"#VALUE!": '=1+"a"', "": '=""'}
    read = recalculate("ironcalc", path, {("Checks", row, 4): as_cell.get(v, v) for row, v in found.items()})
    failed = [read("Checks", row, 2) for row in found if read("Checks", row, 5) != "pass"]
    return read("Result", 4, 2), read("Result", 5, 2), failed


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("check") / "check.xlsx"
    write_self_check(path)
    return path


def test_every_function_passes_and_a_wrong_answer_fails(path, call):
    found = found_values(path, call)
    calculators, addin_only, failed = summary(path, found)
    assert failed == [] and calculators.startswith("All") and addin_only.startswith("All")
    # Errors as text, as the stock add-in gives them, must not pass either.
    spoilt = {
        row: value + 1 if isinstance(value, int | float) else f"{value} " for row, value in found.items()
    }
    assert len(summary(path, spoilt)[2]) == len(found)


def test_without_the_add_in_nothing_passes(path):
    book = openpyxl.load_workbook(path, data_only=True)
    assert "Not run" in book["Result"]["B4"].value
    assert "pass" not in [cell.value for cell in book["Checks"]["E"]]
    read = recalculate("ironcalc", path)
    assert re.fullmatch(r"FAIL: (\d+) of \1 checks.", read("Result", 4, 2))


def test_a_site_gets_a_copy_that_expects_its_settings(path, call, command, write_site, tmp_path):
    write_site(parity.SITE_TEXT + '[units]\nweight = "lb"')
    assert summary(path, found_values(path, call))[0].startswith("FAIL")
    assert command("addin", "self-check", "-o", tmp_path / "ours.xlsx").status == 0
    assert summary(tmp_path / "ours.xlsx", found_values(tmp_path / "ours.xlsx", call))[2] == []
