"""Named steps of a calculation. In a workbook each gets its own cell."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum

from xlcalc.core.constants import Table, TableColumn, TableRow
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Call, Operand, Value, as_operand


@dataclass(frozen=True, eq=False)
class Step(Operand):
    name: str
    value: Value = field(repr=False)
    label: str = ""
    unit: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", (as_operand(self.value),))


@dataclass(frozen=True, eq=False)
class Output(Step):
    """A step that users see. With `choices`, its value is the 1-based place of the word to show."""

    _: KW_ONLY
    decimals: int = 0  # for display only
    percent: bool = False  # a probability, displayed as a percentage
    choices: tuple[str, ...] = ()
    alarms: Mapping[str, str] = field(default_factory=dict)  # choices shown in red, each with its headline
    equation: str = ""  # in words and symbols; a workbook prints it beside the result
    source: str = ""  # whose it is, and how far that is confirmed
    unconfirmed: bool = False  # not checked against the original, so results are shown with the equation
    function: str = ""  # it has an Excel function of its own by this name, after the prefix
    only_with: Input | None = None  # left out of results when this input is


class Block(Operand):
    """Steps that sit side by side in a sheet, so that one short formula can use them all.

    A step belongs to one block at most.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self.args = self.steps = tuple(steps)

    def dot(self, weights: TableRow) -> Operand:
        return Call("dot", self, weights)

    def weight_up_to(self, value: Operand, weights: TableRow) -> Operand:
        """The summed weights of the steps that are at most `value`, for a weighted median."""
        return Call("weight_up_to", self, value, weights)

    def total(self) -> Operand:
        return Call("total", self)

    def descend(self, nodes: Table, row: Value) -> Operand:
        """The next row in a tree, missing if the step that `row` tests is.

        The table starts with four columns: the 1-based step, its cut, the row if at most that, and if over.
        """
        return Call("descend", self, row, *(TableColumn(nodes, column) for column in range(4)))

    def ranked(self, rank: Value) -> Operand:
        """The smallest value for rank 1, the next for rank 2, and so on."""
        return Call("ranked", self, rank)


class Status(IntEnum):
    OK = 0
    CHECK = 1
    REFUSED = 2

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, eq=False)
class Check:
    """A note for the patients of whom `when` is true, and the status that it gives them."""

    name: str
    when: Operand
    note: str
    status: Status = Status.CHECK
    _: KW_ONLY
    beyond_fit: bool = False  # outside what the method was fitted on, so the range leads the headline
