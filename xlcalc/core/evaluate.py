"""Running a calculator over cases."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Floats, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Blank
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.core.screening import cell_notes, refusing
from xlcalc.core.steps import Output, Status

_STATUS_WORDS = np.array([status.word for status in Status], dtype=object)


@dataclass(frozen=True, eq=False)
class Evaluation:
    calculator: Calculator
    cells: Mapping[str, Cells]
    values: Mapping[str, Floats]  # by step name; NaN where refused or missing
    codes: NDArray[np.int8]  # a Status for each row
    raised: Mapping[str, NDArray[np.bool_]]  # by check name; the text is made only when asked for

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def refused(self) -> NDArray[np.bool_]:
        return self.codes == Status.REFUSED

    @property
    def status(self) -> NDArray[np.object_]:
        return _STATUS_WORDS[self.codes]

    @property
    def outputs(self) -> tuple[Output, ...]:
        """Those that apply to the inputs given."""
        return tuple(
            output
            for output in self.calculator.outputs
            if output.only_with is None or output.only_with.name in self.cells
        )

    def shown(self, output: Output) -> NDArray[Any]:
        """An output's numbers, or its words with None where there is none."""
        values = self.values[output.name]
        if not output.choices:
            return values
        return np.array([None, *output.choices], dtype=object)[np.nan_to_num(values).astype(np.intp)]

    def columns(self) -> dict[str, NDArray[Any]]:
        """The outputs, status and notes, as `calc` appends them."""
        shown = {output.name: self.shown(output) for output in self.outputs}
        return {**shown, "status": self.status, "notes": self.notes}

    @cached_property
    def notes(self) -> NDArray[np.object_]:
        notes = self.check_notes()
        for rows, note, _ in reversed(self._cell_notes):
            notes[rows] = f"{note} " + notes[rows]
        for row in {row for rows, _, _ in self._cell_notes for row in rows}:
            notes[row] = notes[row].rstrip()
        return notes

    def check_notes(self) -> NDArray[np.object_]:
        """The notes of the declared checks alone."""
        active = [check for check in self.calculator.checks if self.raised[check.name].any()]
        if not active:
            return np.full(len(self), "", dtype=object)
        # A cohort has few different combinations of notes, so each is joined once.
        masks = np.packbits([self.raised[check.name] for check in active], axis=0).T
        keys = np.ascontiguousarray(masks).view(f"S{masks.shape[1]}").ravel()
        _, first_rows, places = np.unique(keys, return_index=True, return_inverse=True)
        texts = [" ".join(c.note for c in active if self.raised[c.name][row]) for row in first_rows]
        return np.array(texts, dtype=object)[places]

    def refusals(self) -> Counter[str]:
        """How many rows each kind of fault refused. A row may have several."""
        counts: Counter[str] = Counter()
        for rows, _, fault in self._cell_notes:
            counts[fault] += len(rows) if fault else 0
        for check in self.calculator.checks:
            if check.status is Status.REFUSED:
                counts[check.note.rstrip(".")] = int(self.raised[check.name].sum())
        return +counts

    @cached_property
    def _cell_notes(self) -> list[tuple[list[int], str, str]]:
        rows_of: dict[tuple[str, str], list[int]] = {}
        for wanted in self.calculator.inputs:
            if cells := self.cells.get(wanted.name):
                for row, note, fault in cell_notes(wanted, cells):
                    rows = range(len(self)) if len(cells.values) == 1 else [row]
                    rows_of.setdefault((note, fault), []).extend(rows)
        return [(rows, note, fault) for (note, fault), rows in rows_of.items()]


def evaluate(
    calculator: Calculator,
    cells: Mapping[str, Cells],
    *,
    steps: Iterable[str] = (),
    fixed: Mapping[str, Any] | None = None,
    rows: int | None = None,
) -> Evaluation:
    """Compute the outputs, and any further `steps`, from each input's cells by name.

    `fixed` puts given values in the place of named steps, to ask what would have happened otherwise.
    `rows` is the number of cases where every input may be a single value.
    """
    rows = _row_count(cells) if rows is None else rows
    known, unusable = screen(calculator, cells, rows)
    known.update((calculator.steps[name], value) for name, value in (fixed or {}).items())
    wanted = list(dict.fromkeys([*calculator.outputs, *(calculator.steps[name] for name in steps)]))
    results = compute(calculator, [*wanted, *(check.when for check in calculator.checks)], known, rows)
    raised = dict(zip((check.name for check in calculator.checks), results[len(wanted) :], strict=True))
    codes = _statuses(calculator, raised, unusable)
    refused_rows = np.flatnonzero(codes == Status.REFUSED)
    values = {
        step.name: result.astype(float, copy=False) for step, result in zip(wanted, results, strict=False)
    }
    for column in values.values():
        column[refused_rows] = np.nan
    return Evaluation(calculator, cells, values, codes, raised)


def evaluate_values(calculator: Calculator, values: Mapping[str, Any], **options: Any) -> Evaluation:
    """As `evaluate`, from plain values or sequences in each input's own unit."""
    inputs = {name: calculator.input(name) for name in values}
    cells = {wanted.name: read_cells(values[name], wanted) for name, wanted in inputs.items()}
    return evaluate(calculator, cells, **options)


def screen(
    calculator: Calculator, cells: Mapping[str, Cells], rows: int
) -> tuple[dict[Operand, Any], NDArray[np.bool_]]:
    """The inputs' values, and the rows that their cells refuse."""
    known: dict[Operand, Any] = {}
    unusable = np.zeros(rows, bool)
    for wanted in calculator.inputs:
        if given := cells.get(wanted.name):
            known[wanted] = given.values[0] if len(given.values) == 1 else given.values
            unusable |= refusing(wanted, given)
        elif wanted.blank is Blank.REFUSE:
            raise XlcalcError(f"{calculator.name} needs {wanted.column} ({wanted.label}).")
    return known, unusable


def _row_count(cells: Mapping[str, Cells]) -> int:
    lengths = {len(column.values) for column in cells.values()} - {1}
    if len(lengths) > 1:
        listed = ", ".join(
            f"{column.origin or name} has {len(column.values)}" for name, column in cells.items()
        )
        raise XlcalcError(
            f"The inputs differ in length: {listed}. Give each one value, or one for every case."
        )
    return lengths.pop() if lengths else 1


def _statuses(
    calculator: Calculator, raised: Mapping[str, NDArray[np.bool_]], unusable: NDArray[np.bool_]
) -> NDArray[np.int8]:
    """Also clears the checks that a refusal makes pointless."""
    usable = ~unusable
    refused, flagged = unusable.copy(), np.zeros_like(unusable)
    for check in calculator.checks:
        if check.status is Status.REFUSED:
            refused |= np.logical_and(raised[check.name], usable, out=raised[check.name])
    computed = ~refused
    for check in calculator.checks:
        if check.status is not Status.REFUSED:
            np.logical_and(raised[check.name], computed, out=raised[check.name])
        if check.status is Status.CHECK:
            flagged |= raised[check.name]
    return refused.view(np.int8) * np.int8(Status.REFUSED) + flagged.view(np.int8)
