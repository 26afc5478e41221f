"""What every working cell gives for some rows of entries, so that each formula can store its value."""

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells
from xlcalc.core.evaluate import evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.core.steps import Output, Step
from xlcalc.sheets.calculator.entry import Entries
from xlcalc.sheets.calculator.lists import offered_units
from xlcalc.sheets.calculator.screening import NONE, NOT_USED, screened_value

BULLET = "• "


class Stored:
    """Each attribute has one value for each row; None stands for a cell that shows nothing."""

    def __init__(self, calculator: Calculator, entries: Entries, rows: int) -> None:
        self.factors = {wanted.name: _factor(wanted, entries) for wanted in calculator.inputs}
        columns = [entries.column(name, rows) for name in entries.values]
        self.used = np.array(
            [any(column[row] not in (None, "") for column in columns) for row in range(rows)]
        )
        self.screened = {wanted.name: self._screen(wanted, entries, rows) for wanted in calculator.inputs}
        phrases = zip(*self.screened.values(), strict=True)
        self.ready = np.array([all(map(_lets_compute, row)) for row in phrases])
        numbers = {
            name: np.array([value if isinstance(value, int | float) else np.nan for value in values], float)
            for name, values in self.screened.items()
        }
        self._compute(calculator, numbers, rows)

    def _screen(self, wanted: Input, entries: Entries, rows: int) -> list[Any]:
        screen = cache(partial(screened_value, wanted, factor=self.factors[wanted.name]))
        column = entries.column(wanted.name, rows)
        return [screen(entry) if used else None for entry, used in zip(column, self.used, strict=True)]

    def _compute(self, calculator: Calculator, numbers: Mapping[str, Any], rows: int) -> None:
        known: dict[Operand, Any] = {wanted: numbers[wanted.name] for wanted in calculator.inputs}
        roots = [*calculator.steps.values(), *(check.when for check in calculator.checks)]
        results = iter(compute(calculator, roots, known, rows))
        self.steps = {name: _only(self.ready, next(results)) for name in calculator.steps}
        self.checks = {check.name: self.ready & next(results) for check in calculator.checks}
        evaluation = evaluate(
            calculator, {name: Cells(values) for name, values in numbers.items()}, rows=rows
        )
        self.computed = self.ready & ~evaluation.refused
        self.status = _only(self.used, np.where(self.ready, evaluation.status, "refused"))
        self.note_pieces: list[list[str]] = []  # for each input, then each check
        for wanted in calculator.inputs:
            self.note_pieces.append(
                [
                    f"{BULLET}{wanted.label} {value}. " if isinstance(value, str) and value != NONE else ""
                    for value in self.screened[wanted.name]
                ]
            )
        for check in calculator.checks:
            raised = (self.ready & evaluation.raised[check.name]).tolist()
            self.note_pieces.append([f"{BULLET}{check.note} " if on else "" for on in raised])
        self.notes = list(map("".join, zip(*self.note_pieces, strict=True)))

    def shown(self, step: Step) -> list[Any]:
        """As a results sheet shows it."""
        values = _only(self.computed, self.steps[step.name])
        if isinstance(step, Output) and step.choices:
            return [None if value is None else step.choices[int(value) - 1] for value in values]
        return values


def _factor(wanted: Input, entries: Entries) -> float:
    unit = entries.unit(wanted)
    if not (wanted.unit and offered_units(wanted)):
        return 1.0
    return unit.factor_to(wanted.unit) if unit else 0.0


def _lets_compute(value: Any) -> bool:
    return isinstance(value, int | float) or value in (NONE, NOT_USED)


def _only(rows: Any, values: Any) -> list[Any]:
    pairs = zip(rows.tolist(), np.asarray(values, dtype=object).tolist(), strict=True)
    return [value if wanted and value == value else None for wanted, value in pairs]
