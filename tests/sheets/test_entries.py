"""Entries that a sheet must read as `calc` does, in any program's language."""

import re

import pytest

from tests.engines import ENGINES
from tests.workbooks import assert_parity
from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import YES_NO, Blank, Input
from xlcalc.core.quantities import AGE
from xlcalc.core.steps import Output
from xlcalc.sheets.calculator.screening import Lookup, screening_formula

COUNT = Input("count", "Count", limits=(0, 2000), blank=Blank.IMPUTE)
URGENT = Input("urgent", "Urgent", choices=YES_NO, blank=Blank.OPTIONAL, accepts_other=True)
OUTPUTS = tuple(Output(f"{wanted.name}_read", wanted, wanted.label) for wanted in (COUNT, AGE, URGENT))
ECHO = Calculator(
    name="test", title="Test", purpose="", inputs=(COUNT, AGE, URGENT), outputs=OUTPUTS, headline=OUTPUTS[:1]
)
READINGS = {
    "count": {
        "<5": 5, "< 5": 5, ">1500": 1500, "<=0,10": 0.1, "≥2.5": 2.5, "<0.125": 0.125, "<.5": 0.5,
        "<": None, "<-5": None, "<5%": None, "<1/2": None, "<1.2.3": None, ">2001": None,
        "<1,000": None, "a5": None, "5+": None,
    },
    "age": {">89": 90, "> 89": 90, ">=90": 90, "≥90": 90, "90+": 90, "<18": None, ">8": None, ">89.5": None},
    "urgent": {True: 1, False: 2, "FAUX": 2, "vrai": 1, "Falso": 2, "VERDADERO": 1, "onwaar": 2, "waar": 1},
}  # fmt: skip


@pytest.mark.parametrize("engine", ENGINES)
def test_bounds_and_truth_values(engine, tmp_path):
    cases = [(name, *reading) for name, readings in READINGS.items() for reading in readings.items()]
    values = {name: [typed if own == name else None for own, typed, _ in cases] for name in READINGS}
    found = assert_parity(engine, ECHO, values, tmp_path)
    for row, (name, typed, expected) in enumerate(cases):
        assert (None if found.refused[row] else found.values[f"{name}_read"][row]) == expected, typed


def test_a_truth_value_is_read_before_it_could_become_a_local_word():
    formula = screening_formula(URGENT, "A1", "", Lookup("a", "b"), Lookup("c", "d"))
    assert re.search(r"IF\(ISLOGICAL\(A1\),IF\(A1,1,2\),", formula).start() < formula.index("LOWER")
