"""Workings at several levels (a row for each case, group, month and so on), from one graph of steps.

Asking for a step gives it and all that it needs a column, with its formula and its values.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant
from xlcalc.core.formula import Printer
from xlcalc.core.operands import MISSING, Call, Literal, Operand
from xlcalc.core.operations import OPERATIONS
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.settings import constant_reference
from xlcalc.sheets.sheet import Area, Formula, row_above, same_row

# The value of a `Written` step that is a number in every row in use.
ALWAYS = Literal(0)


@dataclass(eq=False)
class Level:
    title: str
    in_use: Step | None = None  # 1 or 0; in the other rows, steps show nothing


WHOLE = Level("The whole audit")


@dataclass(frozen=True, eq=False)
class Written(Step):
    """A step that is no arithmetic, such as a name or a median. `value` only says if it may be missing."""

    _: KW_ONLY
    level: Level
    formula: Callable[[Ledger], str]
    result: Callable[[Ledger], Any]
    number_format: str = ""
    every_row: bool = False  # also in the rows that are not in use


@dataclass(frozen=True)
class Placed:
    """A step's cells, and what they hold."""

    level: Level
    area: Area
    values: Any
    blank: Any = None  # for an entry: true where it is empty, rather than unusable


class Ledger:
    def __init__(
        self,
        calculator: Calculator,
        blocks: Mapping[Level, Area],
        placed: Mapping[Operand, Placed],
        stand_ins: Mapping[Operand, Operand],
    ) -> None:
        """`blocks` has each level's first column, with two free rows above. `placed` is on other sheets."""
        self._calculator, self._blocks, self._stand_ins = calculator, blocks, stand_ins
        self._placed = dict(placed)
        self._next = {level: area.left for level, area in blocks.items()}
        self._levels: dict[Operand, Level] = {}
        self._printing = [WHOLE]
        self._leaves: dict[Operand, Step] = {}
        self._behind: dict[Operand, Operand] = {}

    def rows(self, level: Level) -> int:
        return self._blocks[level].bottom - self._blocks[level].top + 1

    def top(self, level: Level) -> int:
        return self._blocks[level].top

    def values(self, operand: Operand) -> Any:
        """For each row of its level, or one value for the whole audit."""
        match operand := self._stand_ins.get(operand, operand):
            case Literal():
                return np.float64(operand.value)
            case Constant():
                return np.float64(operand.number(self._calculator.value_of(operand)))
            case Call():
                with np.errstate(all="ignore"):
                    return OPERATIONS[operand.operation].compute(*map(self.values, operand.args))
        return self._place(operand).values

    def blank(self, entry: Operand) -> Any:
        return self._placed[entry].blank

    def text(self, operand: Operand) -> str:
        """For a `Written` step's formula."""
        return self._printer().text(self._on_cells(operand))

    def column(self, operand: Operand) -> str:
        return self.area(operand).as_range

    def area(self, operand: Operand) -> Area:
        return self._place(operand).area

    def above(self) -> str:
        """For a `Written` step's formula, after it has named all that it needs: its own cell one row up."""
        return row_above(self._next[self._printing[-1]])

    def shown(self, step: Operand, row: int = 0) -> Formula:
        """For a cell on another sheet."""
        placed = self._place(step)
        cell = placed.area.sheet.area(placed.area.top + row, placed.area.left)
        return Formula(str(cell), np.atleast_1d(placed.values)[row])

    def fit_sheets(self) -> None:
        """Once every step has its column."""
        for sheet in {block.sheet for block in self._blocks.values()}:
            columns = max(self._next[level] for level, block in self._blocks.items() if block.sheet is sheet)
            sheet.set_widths([14] * columns)
            sheet.raw.print_area(0, 0, 25, 9)

    def _printer(self) -> Printer:
        """A new one for each formula, as a printer remembers references, and these differ by level."""
        return Printer(
            lambda leaf: self._reference(self._behind.get(leaf, leaf)),
            lambda leaf: self.column(self._behind[leaf]),
        )

    def _on_cells(self, operand: Operand) -> Operand:
        """With a bare leaf for each cell, so that printing does not look behind it into other levels."""
        match operand := self._stand_ins.get(operand, operand):
            case Literal() | Constant():
                return operand
            case Call():
                return Call(operand.operation, *map(self._on_cells, operand.args))
        self._place(operand)
        return self._leaf(operand, always=operand.args == (ALWAYS,))

    def _leaf(self, step: Operand, always: bool) -> Step:
        if step not in self._leaves:
            self._leaves[step] = Step("cell", ALWAYS if always else MISSING)
            self._behind[self._leaves[step]] = step
        return self._leaves[step]

    def _reference(self, operand: Operand) -> str:
        if isinstance(operand, Constant):
            return constant_reference(operand)
        placed, level = self._place(operand), self._printing[-1]
        if placed.level is not level:
            return str(placed.area) if placed.level is WHOLE else placed.area.as_range
        own = placed.area.sheet is self._blocks[level].sheet
        return ("" if own else placed.area.sheet.prefix) + same_row(placed.area.left)

    def _level(self, operand: Operand) -> Level:
        operand = self._stand_ins.get(operand, operand)
        if operand in self._placed:
            return self._placed[operand].level
        if isinstance(operand, Written):
            return operand.level
        if operand not in self._levels:
            whole_columns = 0
            if isinstance(operand, Call):
                whole_columns = OPERATIONS[operand.operation].columns + (operand.operation == "pick")
            (self._levels[operand],) = set(map(self._level, operand.args[whole_columns:])) - {WHOLE} or {
                WHOLE
            }
        return self._levels[operand]

    def give(self, step: Step, level: Level, formula: str | None, values: Any, guarded: bool = True) -> None:
        """A step that comes from outside the ledger: by a formula, or else as plain values."""
        values, block = np.asarray(values), self._blocks[level]
        words = values.dtype.kind in "OU"
        values = np.broadcast_to(values.astype(object if words else float), self.rows(level))
        if formula and guarded and level.in_use is not None:
            self._printing.append(level)
            formula = f'IF({self._reference(level.in_use)}=1,{formula},"")'
            self._printing.pop()
            values = np.where(self.values(level.in_use) == 1, values, "" if words else np.nan)
        sheet, column = block.sheet, self._next[level]
        self._next[level] += 1
        sheet.put(block.top - 2, column, step.label or step.name, "header", font_size=9, align="center")
        sheet.set_height(block.top - 2, 50)
        look: dict[str, Any] = {"font_size": 10, "shrink": not words, "align": "left" if words else "center"}
        if number_format := getattr(step, "number_format", ""):
            look["num_format"] = number_format
        if formula:
            sheet.fill(block.top, column, formula, values, **look)
        else:
            sheet.put_down(block.top, column, values.tolist(), **look)
        area = sheet.area(block.top, column, block.bottom)
        self._placed[step] = Placed(level, area, values[0] if level is WHOLE else values)

    def _place(self, step: Operand) -> Placed:
        step = self._stand_ins.get(step, step)
        if step not in self._placed:
            assert isinstance(step, Step), f"{step} has no cell"
            level = self._level(step)
            self._printing.append(level)
            if isinstance(step, Written):
                formula, values = step.formula(self), step.result(self)
            else:
                own, printer = self._on_cells(step.args[0]), self._printer()
                formula, values = printer.step(Step(step.name, own)), self.values(step.args[0])
                self._leaf(step, always=printer.text(own.given) == "TRUE")
            self._printing.pop()
            self.give(step, level, formula, values, guarded=not getattr(step, "every_row", False))
        return self._placed[step]
