"""What every working cell gives for some rows of entries, so that each formula can store its value."""

from collections.abc import Mapping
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
        self.used = np.zeros(rows, bool)
        for column in columns:
            self.used |= [entry is not None and entry != "" for entry in column]
        self.typed = {wanted.name: entries.column(wanted.name, rows) for wanted in calculator.inputs}
        self.screened: dict[str, list[Any]] = {}
        self.note_pieces: list[list[str]] = []  # for each input, then each check
        self.ready, to_note, numbers = self.used.copy(), np.zeros(rows, int), {}
        for wanted in calculator.inputs:
            # Each different entry is screened once.
            place_of = {entry: place for place, entry in enumerate(dict.fromkeys(self.typed[wanted.name]))}
            places = np.fromiter(map(place_of.__getitem__, self.typed[wanted.name]), np.intp, rows)
            found = [screened_value(wanted, entry, self.factors[wanted.name]) for entry in place_of]
            notes = np.array([_note(wanted, value) for value in found], object)[places]
            self.screened[wanted.name] = _only(self.used, np.array(found, object)[places])
            self.note_pieces.append(np.where(self.used, notes, "").tolist())
            self.ready &= np.array(list(map(_lets_compute, found)))[places]
            to_note += notes != ""
            numbers[wanted.name] = np.array([np.nan if isinstance(v, str) else v for v in found], float)[
                places
            ]
        self.to_note = _only(self.used, to_note)
        self._compute(calculator, numbers, rows)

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
        for check in calculator.checks:
            raised, note = (self.ready & evaluation.raised[check.name]).tolist(), f"{BULLET}{check.note} "
            self.note_pieces.append([note if on else "" for on in raised])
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


def _note(wanted: Input, value: float | str) -> str:
    return f"{BULLET}{wanted.label} {value}. " if isinstance(value, str) and value != NONE else ""


def _only(rows: Any, values: Any) -> list[Any]:
    values = np.asarray(values)
    shown = values.astype(object)
    shown[~rows | (values != values)] = None
    return shown.tolist()
