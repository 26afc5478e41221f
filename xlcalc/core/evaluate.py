"""Running a calculator over cases."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Floats, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import UNUSABLE, Blank
from xlcalc.core.operands import MISSING, Operand
from xlcalc.core.program import as_column, run
from xlcalc.core.screening import all_sound, cell_notes, impossible, refusing
from xlcalc.core.steps import Output, Status

_STATUS_WORDS = np.array([status.word for status in Status], dtype=object)
_REFUSED, _REQUIRED = np.int8(Status.REFUSED), Blank.REFUSE

# Makes a column of words from the different texts and each row's place among them.
Speller = Callable[[Any, NDArray[Any]], Any]


def _as_objects(texts: Any, places: NDArray[Any]) -> NDArray[np.object_]:
    return np.asarray(texts, dtype=object)[places]


@dataclass(eq=False)
class Evaluation:
    calculator: Calculator
    cells: Mapping[str, Cells]
    values: Mapping[str, Floats]  # by step name; NaN where refused or missing
    codes: NDArray[np.int8]  # a Status for each row
    _raised: list[Any]  # for each check; the text is made only when asked for

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def raised(self) -> dict[str, NDArray[np.bool_]]:
        """By check name."""
        checks = zip(self.calculator.checks, self._raised, strict=True)
        return {check.name: as_column(rows, len(self)) for check, rows in checks}

    @property
    def refused(self) -> NDArray[np.bool_]:
        return self.codes == _REFUSED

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

    def shown(self, output: Output, spell: Speller = _as_objects) -> Any:
        """An output's numbers, or its words with None where there is none."""
        values = self.values[output.name]
        if not output.choices:
            return values
        return spell([None, *output.choices], np.nan_to_num(values).astype(np.intp))

    def columns(self, spell: Speller = _as_objects) -> dict[str, Any]:
        """The outputs, status and notes, as `calc` appends them."""
        shown = {output.name: self.shown(output, spell) for output in self.outputs}
        return {**shown, "status": spell(_STATUS_WORDS, self.codes), "notes": spell(*self._all_notes())}

    @cached_property
    def notes(self) -> NDArray[np.object_]:
        return _as_objects(*self._all_notes())

    def _all_notes(self) -> tuple[list[str], NDArray[np.intp]]:
        texts, places = self._check_notes()
        if not self._cell_notes:
            return texts, places
        noted = np.zeros(len(self), bool)
        notes = _as_objects(texts, places)
        for rows, note, _ in reversed(self._cell_notes):
            notes[rows], noted[rows] = f"{note} " + notes[rows], True
        places[noted] = len(texts) + np.arange(noted.sum())
        return [*texts, *map(str.rstrip, notes[noted])], places

    def _check_notes(self) -> tuple[list[str], NDArray[np.intp]]:
        """A cohort has few different combinations of notes, so each is joined once."""
        combinations: list[tuple[str, ...]] = [()]
        places = np.zeros(len(self), np.intp)
        for check in self.calculator.checks:
            if len(rows := np.flatnonzero(self.raised[check.name])):
                earlier = places[rows]
                extended = np.bincount(earlier) > 0
                places[rows] = (len(combinations) - 1 + extended.cumsum())[earlier]
                combinations += [(*combinations[place], check.note) for place in np.flatnonzero(extended)]
        return list(map(" ".join, combinations)), places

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
    known = screen(calculator, cells)
    if fixed:
        known.update((calculator.steps[name], np.asarray(value)[()]) for name, value in fixed.items())
    names, roots = _graph(calculator, tuple(steps))
    refused, flagged, *results = run(calculator, roots, known, rows)
    columns = _as_columns(results[: len(names)], rows)
    codes = as_column(_REFUSED * refused + flagged, rows)
    if refused.ndim or refused:
        refused_rows = np.flatnonzero(codes == _REFUSED)
        for column in columns if len(refused_rows) else ():
            column[refused_rows] = np.nan
    return Evaluation(calculator, cells, dict(zip(names, columns, strict=True)), codes, results[len(names) :])


@lru_cache(maxsize=32)
def _graph(calculator: Calculator, steps: tuple[str, ...]) -> tuple[list[str], tuple[Operand, ...]]:
    """The steps' names, and the roots: is a case refused, is it flagged, those steps, each check."""
    wanted = dict.fromkeys([*calculator.outputs, *(calculator.steps[name] for name in steps)])

    def conditions(status: Status) -> list[Operand]:
        return [check.when for check in calculator.checks if check.status is status]

    unusable = UNUSABLE.equals(1)
    refused = reduce(or_, conditions(Status.REFUSED), unusable)
    usable, computed = ~unusable, ~refused
    flagged = computed & reduce(or_, conditions(Status.CHECK), MISSING.given)
    # A refusal makes other notes pointless.
    raised = (c.when & (usable if c.status is Status.REFUSED else computed) for c in calculator.checks)
    return [step.name for step in wanted], (refused, flagged, *wanted, *raised)


def _as_columns(results: list[Any], rows: int) -> list[Floats]:
    if rows == 1 and np.ndarray not in map(type, results):
        return list(np.array(results, float)[:, None])
    return [as_column(result, rows).astype(float, copy=False) for result in results]


def evaluate_values(calculator: Calculator, values: Mapping[str, Any], **options: Any) -> Evaluation:
    """As `evaluate`, from plain values or sequences in each input's own unit."""
    inputs = {name: calculator.input(name) for name in values}
    cells = {wanted.name: read_cells(values[name], wanted) for name, wanted in inputs.items()}
    return evaluate(calculator, cells, **options)


def screen(calculator: Calculator, cells: Mapping[str, Cells]) -> dict[Operand, Any]:
    """What is known: the inputs' values, and whether a case's cells refuse it."""
    known: dict[Operand, Any] = {}
    for wanted in calculator.inputs:
        if given := cells.get(wanted.name):
            single = len(given.values) == 1
            known[wanted] = given.values[0] if single else given.values
            if not all_sound(wanted, given):
                refused = refusing(wanted, given)
                known[UNUSABLE] = known.get(UNUSABLE, False) | (refused[0] if single else refused)
                if wanted in calculator.shared:
                    values = np.where(impossible(wanted, given.values), np.nan, given.values)
                    known[wanted] = values[0] if single else values
        elif wanted.blank is _REQUIRED:
            raise XlcalcError(f"{calculator.name} needs {wanted.column} ({wanted.label}).")
    for key in calculator.keys:
        if given := cells.get(key.name):
            known[key] = given.values[0] if len(given.values) == 1 else given.values
    return known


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
