import inspect

import pytest

from tests.bedside.edges import CASES, mismatches
from xlcalc.addin import udfs
from xlcalc.core import catalogue


@pytest.mark.parametrize("name", CASES)
def test_worked_values_and_edges(name):
    function, calculator = getattr(udfs, f"XC_{name.upper()}_ALL"), catalogue.calculator(name)
    ranges = [
        [["mmol/L" if name == "citrate" else "g/L"]]
        if argument == "units"
        else [[inputs.get(calculator.input(argument).name)] for inputs, _ in CASES[name]]
        for argument in inspect.signature(function).parameters
    ]
    headers, *rows = function(*ranges)
    for row, (inputs, outputs) in zip(rows, CASES[name], strict=True):
        cells = {
            header: None if cell in ("", "#N/A", "#VALUE!") else cell
            for header, cell in zip(headers, row, strict=True)
        }
        cells["status"] = cells["status"].partition(":")[0]
        assert mismatches(outputs, cells.__getitem__) == {}, inputs
