"""The functions of one calculator, made from its declaration."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.addin.functions import cases, units, zeros
from xlcalc.addin.functions.declaration import (
    NOT_AVAILABLE,
    REFUSED,
    Argument,
    Failure,
    Function,
    Given,
    Grid,
    shortened,
)
from xlcalc.core.calculator import Bars, Calculator, inputs_under
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.program import compute
from xlcalc.core.site import Site
from xlcalc.core.steps import Check, Output, Status, Step

UNPREFIXED = "hb-loss"  # its NOTES and COMPARE go without its name


class Kind(Enum):
    VALUES = auto()
    COMPARE = auto()  # values under headers
    ALL = auto()  # values, status and notes under headers
    NOTES = auto()


@dataclass(frozen=True, eq=False)
class FunctionRecipe:
    """Which inputs a function takes, and which steps it gives."""

    name: str
    help: str
    calculator: Calculator
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]
    kind: Kind = Kind.VALUES
    indispensable: tuple[Input, ...] = ()  # optional for the calculator, but not for these steps
    keys: tuple[Input, ...] = ()  # the last arguments, which tie the cases of one call together
    zeros_in_doubt: bool = False  # a blank cell may arrive as 0

    @property
    def stem(self) -> str:
        return _stem(self.calculator)

    @property
    def narrowed(self) -> bool:
        return len(self.inputs) < sum(not wanted.cohort_only for wanted in self.calculator.inputs)

    @cached_property
    def required(self) -> tuple[Input, ...]:
        return tuple(w for w in self.inputs if w.blank is Blank.REFUSE or w in self.indispensable)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """Those on this function's inputs. Without notes to show, only the refusals matter."""
        with_notes = self.kind in (Kind.ALL, Kind.NOTES)
        left_out = {wanted for wanted in self.calculator.inputs if not wanted.cohort_only} - set(self.inputs)
        return tuple(
            check
            for check in self.calculator.checks
            if (with_notes or check.status is Status.REFUSED) and not inputs_under(check.when) & left_out
        )

    @property
    def arguments(self) -> tuple[Argument, ...]:
        arguments = [input_argument(w, w.essential or w in self.required) for w in (*self.inputs, *self.keys)]
        if units.convertible(self.inputs):
            arguments.insert(self._before_units, units.argument(self.inputs))
        return tuple(arguments)

    @property
    def _before_units(self) -> int:
        """Those that a call can hardly do without. A model that imputes is meant to get all its inputs."""
        essential = [w.essential or w in self.required or w.unit_must_be_stated for w in self.inputs]
        if not any(essential) or any(wanted.blank is Blank.IMPUTE for wanted in self.inputs):
            return len(essential)
        return len(essential) - essential[::-1].index(True)

    @property
    def headed(self) -> bool:
        return self.kind in (Kind.COMPARE, Kind.ALL)

    @property
    def headers(self) -> list[str]:
        if self.kind is Kind.COMPARE:
            return [f"{step.label} ({step.unit})" for step in self.steps]
        after = {Kind.ALL: ["status", "notes"], Kind.NOTES: ["notes"]}.get(self.kind, [])
        return [*(step.name for step in self.steps), *after]

    @property
    def function(self) -> Function:
        failure = {Kind.VALUES: Failure.ERROR, Kind.NOTES: Failure.MESSAGE}
        return Function(
            name=self.name,
            help=shortened(self.help),
            arguments=self.arguments,
            run=self.run,
            failure=failure.get(self.kind, Failure.ERROR_AND_MESSAGE),
        )

    def at(self, site: Site) -> "FunctionRecipe":
        """A site's settings may give an input more choices, and so make other operands by the same names."""
        return _on(site.applied_to(self.calculator), self)

    def trimmed(self, site: Site) -> Calculator:
        """With the site's settings, and only what this function computes."""
        return _trimmed(site.applied_to(self.calculator), self)

    @cached_property
    def by_argument(self) -> dict[str, Input]:
        return {cases.argument_name(wanted): wanted for wanted in (*self.inputs, *self.keys)}

    @cached_property
    def _blanks(self) -> Given:
        """One blank cell arrives as an argument left out."""
        return {cases.argument_name(wanted): [[None]] for wanted in self.required}

    def run(self, given: Given, site: Site) -> Grid:
        return self.at(site)._run(given, site)

    def _run(self, given: Given, site: Site) -> Grid:
        given = self._blanks | given
        if self.zeros_in_doubt:
            given = zeros.without_plain_blanks(given, self.by_argument)
        read = cases.read(given, self.by_argument, self.calculator, site)
        cells = read.cells
        if self.zeros_in_doubt:
            # Judged on all that these inputs give, so that NOTES and the other functions refuse alike.
            judge = self.trimmed(site) if self.narrowed else site.applied_to(self.calculator)
            cells = zeros.refusing_doubt(read, self.by_argument, judge)
        result = evaluate(self.trimmed(site), cells, rows=read.lines.length)
        refused = result.refused
        for wanted in self.indispensable:
            refused = refused | np.isnan(read.cells[wanted.name].values)
        columns = [shown(result, step, refused) for step in self.steps]
        if self.kind is Kind.ALL:
            columns += [result.status, fitted_notes(result.notes)]
        elif self.kind is Kind.NOTES:
            notes = np.where(result.notes == "", result.status, result.status + ": " + result.notes)
            # A text on its own, outside an array, may be of any length.
            columns.append(notes if len(notes) == 1 and not read.headed else fitted_notes(notes))
        for column in columns if read.empty else ():
            column[read.empty] = ""
        return read.lines.grid(columns, self.headers if self.headed or read.headed else ())


@lru_cache(maxsize=32)
def _on(calculator: Calculator, recipe: FunctionRecipe) -> FunctionRecipe:
    if calculator.inputs == recipe.calculator.inputs:
        return recipe
    return replace(
        recipe,
        calculator=calculator,
        inputs=tuple(calculator.input(wanted.name) for wanted in recipe.inputs),
        indispensable=tuple(calculator.input(wanted.name) for wanted in recipe.indispensable),
        keys=tuple(calculator.input(key.name) for key in recipe.keys),
        steps=tuple(calculator.steps[step.name] for step in recipe.steps),
    )


@lru_cache(maxsize=32)
def _trimmed(calculator: Calculator, recipe: FunctionRecipe) -> Calculator:
    """The same calculator for each cell that is filled down, so that its plan is made once."""
    outputs: Any = recipe.steps
    return replace(calculator, inputs=recipe.inputs, outputs=outputs, checks=recipe.checks)


def shown(result: Evaluation, step: Step, refused: NDArray[np.bool_]) -> NDArray[Any]:
    """A step's cells. One that lacks an optional input is empty, unless a bad cell may be the reason."""
    values = result.values[step.name]
    column = (result.shown(step) if isinstance(step, Output) else values).astype(object)
    present = np.isfinite(values)
    if np.count_nonzero(present) < len(present):
        missing = ~present
        column[missing] = ""
        for wanted in inputs_under(step):
            if cells := result.cells.get(wanted.name):
                column[missing & np.isnan(cells.values) & ~cells.blank] = NOT_AVAILABLE
    column[refused] = REFUSED
    return column


def fitted_notes(notes: NDArray[Any]) -> NDArray[Any]:
    cut = {note: shortened(note, "… (cut: ask for this row's notes alone)") for note in set(notes)}
    return np.array([cut[note] for note in notes], dtype=object)


def input_argument(wanted: Input, required: bool) -> Argument:
    allowed = f": {wanted.range_text}" if wanted.limits or wanted.choices else ""
    blank = "" if required else f" ({wanted.blank.value})"
    text = shortened(f"{wanted.label}{allowed}{blank}. {wanted.help}".strip())
    listed = all(choice in wanted.range_text for choice in wanted.choices or ())
    choices = "" if listed else "; ".join(wanted.choices or ())
    return Argument(cases.argument_name(wanted), text, required, choices)


def _stem(calculator: Calculator) -> str:
    return calculator.name.replace("-", "_")


def _described(*steps: Step) -> str:
    return "; ".join(f"{step.label} ({step.unit})" if step.unit else step.label for step in steps)


def recipes(calculator: Calculator) -> Iterator[FunctionRecipe]:
    """All but the shortest take the same arguments, so that one name can be typed over another."""
    stem = _stem(calculator).upper()
    own = "" if calculator.name == UNPREFIXED else f"{stem}_"
    inputs = tuple(wanted for wanted in calculator.inputs if not wanted.cohort_only)
    main, first = calculator.leading, calculator.headline[0]

    def recipe(name: str, text: str, steps: tuple[Step, ...], kind: Kind = Kind.VALUES) -> FunctionRecipe:
        return FunctionRecipe(name, text, calculator, inputs, steps, kind, keys=calculator.keys)

    yield recipe(stem, f"Side by side: {_described(*main)}. {calculator.caution}".strip(), main)
    yield recipe(f"{stem}_VALUE", f"{_described(first)} alone, for tables and older Excel.", (first,))
    for step in calculator.steps.values():
        if isinstance(step, Output) and step.function:
            yield _narrowed(recipe(step.function, f"{_described(step)}. {step.equation}".strip(), (step,)))
    if isinstance(chart := calculator.chart, Bars):
        yield recipe(f"{own}COMPARE", f"{chart.title}, with headers. {chart.axis}.", chart.bars, Kind.COMPARE)
    everything = f"{calculator.title}: every result, the status and the notes, with headers."
    yield recipe(f"{stem}_ALL", everything, calculator.outputs, Kind.ALL)
    why = f"{calculator.title}: whether each case is ok, flagged to check or refused, and why."
    yield recipe(f"{own}NOTES", why, (), Kind.NOTES)


def _narrowed(recipe: FunctionRecipe) -> FunctionRecipe:
    """With fewer arguments, where that spares a required one. A refused patient stays refused."""
    # An input whose limits say whom the method is for, as age does, refuses the others.
    used = inputs_under(*recipe.steps) | {wanted for wanted in recipe.required if wanted.limits_note}
    available = used | set(recipe.required)
    refusals = (inputs_under(check.when) for check in recipe.checks)
    needed = used.union(*(inputs for inputs in refusals if inputs <= available))
    if needed >= set(recipe.required):
        return recipe
    inputs = tuple(wanted for wanted in recipe.inputs if wanted in needed)
    # One trial for each input, in which it alone is blank.
    trials = np.where(np.eye(len(inputs)), np.nan, [np.mean(wanted.limits or 1) for wanted in inputs])
    (results,) = compute(
        recipe.calculator, recipe.steps, dict(zip(inputs, trials.T, strict=True)), len(inputs)
    )
    return replace(recipe, inputs=inputs, keys=(), indispensable=tuple(compress(inputs, np.isnan(results))))
