"""A small made-up audit, run through the same formulas, whose answers are known from outside this code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xlcalc.auditing.sheet import benchmark, operations, sources, two_groups
from xlcalc.auditing.sheet.choices import AS_ISSUED
from xlcalc.auditing.sheet.layout import lay_out
from xlcalc.auditing.sheet.ledger import WHOLE, Ledger
from xlcalc.auditing.sheet.sources import CASE
from xlcalc.core.calculator import Calculator
from xlcalc.core.operands import MISSING, Operand
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE

_CASES = 37  # the last repeats the first
_ROW = np.arange(_CASES) % (_CASES - 1)
SURGEONS = np.array(["Group A", "Group B", "Group C", "group a.", "Group B", "Group C"], object)[_ROW % 6]
PROCEDURES = np.array(["One", "Two"], object)[(_ROW % 5 == 0).astype(int)]
LOSSES = 100.0 + _ROW * 37 % 41 + 30 * (PROCEDURES == "Two") + 90 * (_ROW % 3 == 2)
EVENTS = ((_ROW % 9 == 0) | (_ROW == 1)).astype(float)

# Worked out with pandas, SciPy and statsmodels.
EXPECTED = {
    "Operations counted": 36,
    "Groups found": 3,
    "Third group's mean, g": 219.1666667,
    "Its expected mean, g": 158.4196429,
    "Its flag (1 is high)": 1,
    "First less second group, g": -0.3333333,
    "Its upper 95% limit, g": 11.0011933,
    "Upper limit for their rates": 0.5344091,
}


def small_ledger(sheet: Sheet, calculator: Calculator, cases: Mapping[Any, Any], names: int) -> Ledger:
    """From plain values for each case: its name, surgeon and procedure, its Hb balance and its rates."""
    rows = len(cases[BALANCE])
    blocks = lay_out(sheet, "A made-up audit for the Self-check sheet, step by step.", names, rows)
    absent = {*operations.INPUTS, sources.SURGERY_TIME} - cases.keys()
    nothing: dict[Operand, Operand] = dict.fromkeys(absent, MISSING)
    ledger = Ledger(calculator, blocks, {}, nothing)
    ledger.give(sources.USED, CASE, None, 1)
    for step, value in AS_ISSUED.items():
        ledger.give(step, WHOLE, None, value)
    for step, values in cases.items():
        ledger.give(step, CASE, None, values)
    return ledger


def known_answers(sheet: Sheet, calculator: Calculator) -> dict[str, list[tuple[str, float, Formula]]]:
    cases = {
        sources.CASE_TEXT: np.array([f"Case {row + 1}" for row in _ROW], object),
        sources.SURGEON_TEXT: SURGEONS,
        sources.PROCEDURE_TEXT: PROCEDURES,
        BALANCE: LOSSES,
        **{rate.count: EVENTS for rate in operations.RATES},
    }
    ledger = small_ledger(sheet, calculator, cases, names=3)
    found = (
        ledger.shown(operations.OPERATIONS),
        ledger.shown(operations.GROUPS.found),
        *(
            ledger.shown(step, 2)
            for step in (benchmark.LOSS.mean, benchmark.LOSS.expected, benchmark.LOSS.flag)
        ),
        *map(ledger.shown, (two_groups.LOSS.difference, two_groups.LOSS.high, two_groups.RATE.high)),
    )
    ledger.fit_sheets()
    return {"A small audit": [(*answer, cell) for answer, cell in zip(EXPECTED.items(), found, strict=True)]}
