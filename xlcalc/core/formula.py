"""Printing operands as cell formulas."""

import math
from collections.abc import Callable

from xlcalc.core.constants import TableColumn
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Call, Literal, Operand, where
from xlcalc.core.operations import ATOM, COMPARISON, OPERATIONS, TESTED_STEP
from xlcalc.core.steps import Block, Step

Conditions = tuple[str, ...]  # all must hold; none means always


def number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0").upper()


def quoted(text: str) -> str:
    """A string literal, in pieces where it passes Excel's 255 characters."""
    pieces = [text[start : start + 120] for start in range(0, len(text), 120)] or [""]
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)


def all_of(conditions: Conditions) -> str:
    if len(conditions) > 1:
        return f"AND({','.join(conditions)})"
    return conditions[0] if conditions else "TRUE"


def guarded(conditions: Conditions, text: str, otherwise: str) -> str:
    return f"IF({all_of(conditions)},{text},{otherwise})" if conditions else text


class Printer:
    """Prints formulas for a row whose inputs have passed screening.

    `reference` gives the text for an input, constant, step, block, or a table's row or column.
    A missing value is any text in its cell; a step that is missing gives `""`.
    `column` gives the range of an input or step in every row. Without it, each row is a group of its own.
    With `unscreened`, even a required input may be missing.
    """

    def __init__(
        self,
        reference: Callable[[Operand], str],
        column: Callable[[Operand], str] | None = None,
        *,
        unscreened: bool = False,
    ) -> None:
        self._reference, self._column, self._unscreened = reference, column, unscreened
        self._conditions: dict[Operand, Conditions] = {}

    def step(self, step: Step) -> str:
        return self._or_blank(step.args[0])

    def _or_blank(self, operand: Operand) -> str:
        if isinstance(operand, Literal) and math.isnan(operand.value):
            return '""'
        if isinstance(operand, Call) and operand.operation == "where":
            condition, then, otherwise = operand.args
            return f"IF({self.text(condition)},{self._or_blank(then)},{self._or_blank(otherwise)})"
        return guarded(self._present(operand), self.text(operand), '""')

    def text(self, operand: Operand, binding: int = COMPARISON) -> str:
        """The operand's formula, in brackets if it binds less tightly than `binding`."""
        if isinstance(operand, Literal):
            if math.isnan(operand.value):
                return '""'
            text = number_text(operand.value)
            return f"({text})" if operand.value < 0 and binding > COMPARISON else text
        if not isinstance(operand, Call):
            return self._reference(operand)
        operation = OPERATIONS[operand.operation]
        first = operand.args[0]
        if operand.operation == "given":
            return all_of(self._present(first))
        if operand.operation == "or_else":
            return f"IF({all_of(self._present(first))},{self.text(first)},{self.text(operand.args[1])})"
        if operation.columns and not self._column:
            return self.text(where(first.given, 1 if operand.operation == "group_count" else first, 0))
        if operation.columns and self._column:
            ranges, others = operand.args[: operation.columns], operand.args[operation.columns :]
            return operation.text.format(*map(self._column, ranges), *map(self.text, others))
        if operation.binding == ATOM:
            return operation.text.format(*map(self.text, operand.args))
        # The right side is bracketed even at equal binding, so that both sides add in the same order.
        left, right = self.text(first, operation.binding), self.text(operand.args[1], operation.binding + 1)
        text = left + operation.text + right
        if operation.logical and (conditions := self._all_present(operand.args)):
            return guarded(conditions, text, "FALSE")
        return f"({text})" if operation.binding < binding else text

    def _all_present(self, operands: tuple[Operand, ...]) -> Conditions:
        return tuple(dict.fromkeys(condition for arg in operands for condition in self._present(arg)))

    def _present(self, operand: Operand) -> Conditions:
        if operand not in self._conditions:
            self._conditions[operand] = self._find_conditions(operand)
        return self._conditions[operand]

    def _find_conditions(self, operand: Operand) -> Conditions:
        match operand:
            case Literal() if math.isnan(operand.value):
                return ("FALSE",)
            case Input() if self._unscreened or operand.blank is not Blank.REFUSE:
                return (f"ISNUMBER({self._reference(operand)})",)
            case Step() if self._present(operand.args[0]):
                return (f"ISNUMBER({self._reference(operand)})",)
            case Block() if self._all_present(operand.args):
                return (f"COUNT({self._reference(operand)})={len(operand.args)}",)
            case Call() if not OPERATIONS[operand.operation].logical:
                return self._call_conditions(operand)
        return ()

    def _call_conditions(self, call: Call) -> Conditions:
        first = call.args[0]
        if call.operation == "where":
            then, otherwise = map(self._present, call.args[1:])
            return (
                then if then == otherwise else (f"IF({self.text(first)},{all_of(then)},{all_of(otherwise)})",)
            )
        if call.operation == "or_else":
            value, other = map(self._present, call.args)
            return (f"OR({all_of(value)},{all_of(other)})",) if value and other else ()
        if isinstance(first, TableColumn) and first.table.headers[first.index] in first.table.may_be_blank:
            return self._found(call.args[1], self.text(call))
        if call.operation == "descend" and self._present(first):
            return self._found(call.args[1], TESTED_STEP.format(*map(self.text, call.args)))
        return self._all_present(call.args[OPERATIONS[call.operation].columns :])

    def _found(self, row: Operand, lookup: str) -> Conditions:
        return (guarded(self._present(row), f"ISNUMBER({lookup})", "FALSE"),)
