"""What every working cell gives for some rows of entries, so that each formula can store its value."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import day_number
from xlcalc.core.inputs import UNUSABLE, Holds, Input
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.core.steps import Output, Status, Step
from xlcalc.sheets.calculator.bounds import bound_value, takes_bounds
from xlcalc.sheets.calculator.entry import Entries, column_name
from xlcalc.sheets.calculator.keys import name_value
from xlcalc.sheets.calculator.lists import offered_units
from xlcalc.sheets.calculator.notes import BULLET, NoteSource
from xlcalc.sheets.calculator.screening import NONE, NOT_USED, screened_value


class Stored:
    """Each attribute has one value for each row; None stands for a cell that shows nothing."""

    def __init__(self, calculator: Calculator, entries: Entries, rows: int) -> None:
        self.factors = {wanted.name: _factor(wanted, entries) for wanted in calculator.inputs}
        self.filled = np.zeros(rows, int)
        for name in entries.values:
            self.filled += [entry is not None and entry != "" for entry in entries.column(name, rows)]
        self.used = self.filled > 0
        self.ready = self.used.copy()
        self.screened: dict[str, list[Any]] = {}
        self.bounds: dict[str, list[Any]] = {}
        self.names: dict[str, list[str | None]] = {}  # of keys, as they are matched
        self._notes: dict[NoteSource, Any] = {}
        known: dict[Operand, Any] = {}
        for wanted in calculator.inputs:
            typed = entries.column(wanted.name, rows)
            if takes_bounds(wanted):
                typed = self.bounds[wanted.name] = [bound_value(wanted, entry) for entry in typed]
            known[wanted] = self._screen(wanted, typed)
        for key in calculator.keys:
            known[key] = self._read_key(key, entries.column(column_name(key), rows))
            self.screened[key.name] = _only(self.used, known[key])
        self._compute(calculator, known | {UNUSABLE: 1.0 - self.ready})

    def _screen(self, wanted: Input, typed: list[Any]) -> Any:
        """Each different entry is screened once. Returns the numbers."""
        place_of = {entry: place for place, entry in enumerate(dict.fromkeys(typed))}
        places = np.fromiter(map(place_of.__getitem__, typed), np.intp, len(typed))
        found = [screened_value(wanted, entry, self.factors[wanted.name]) for entry in place_of]
        found_or_none = np.array([None if value == NONE else value for value in found], object)
        self.screened[wanted.name] = _only(self.used, found_or_none[places])
        notes = np.array([_note(wanted, value) for value in found], object)[places]
        usable = np.array(list(map(_lets_compute, found)))[places]
        self._notes[wanted, True] = np.where(self.used & ~usable, notes, "")
        self._notes[wanted, False] = np.where(self.used & usable, notes, "")
        self.ready &= usable
        return np.array([np.nan if isinstance(value, str) else value for value in found], float)[places]

    def _read_key(self, key: Input, typed: list[Any]) -> Any:
        if key.holds is Holds.TIME:
            return np.array([np.nan if isinstance(entry, str) else day_number(entry) for entry in typed])
        self.names[key.name] = names = list(map(name_value, typed))
        first: dict[str | None, float] = {None: np.nan}
        return np.array([first.setdefault(name, row) for row, name in enumerate(names, start=1)], float)

    def _compute(self, calculator: Calculator, known: dict[Operand, Any]) -> None:
        """Only in the rows that are used, as empty ones belong to no group."""
        roots, rows = (
            [*calculator.steps.values(), *(check.when for check in calculator.checks)],
            len(self.used),
        )
        results = np.full((len(roots), rows), np.nan)
        if count := int(self.used.sum()):
            cases = {operand: values[self.used] for operand, values in known.items()}
            results[:, self.used] = compute(calculator, roots, cases, count)
        self.steps = {
            name: _only(self.used if step in calculator.shared else self.ready, values)
            for (name, step), values in zip(calculator.steps.items(), results, strict=False)
        }
        holds = dict(zip(calculator.checks, results[len(calculator.steps) :] == 1, strict=True))
        checks = {status: [check for check in holds if check.status is status] for status in Status}
        self.computed = self.ready & ~np.any([holds[check] for check in checks[Status.REFUSED]], axis=0)
        doubted = np.any([holds[check] for check in checks[Status.CHECK]], axis=0)
        self.status = _only(self.used, np.where(self.computed, np.where(doubted, "check", "ok"), "refused"))
        for check, raised in holds.items():
            raised &= self.ready if check.status is Status.REFUSED else self.computed
            self._notes[check] = np.array(["", f"{BULLET}{check.note} "], object)[raised.astype(int)]
        faults, left_out = (
            [(wanted, refusing) for wanted in calculator.inputs] for refusing in (True, False)
        )
        self.notes = self.joined_notes(
            [*faults, *checks[Status.REFUSED], *checks[Status.CHECK], *left_out, *checks[Status.OK]]
        )

    def joined_notes(self, sources: Iterable[NoteSource]) -> list[str]:
        return sum((self._notes[source] for source in sources), np.full(len(self.used), "", object)).tolist()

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
