"""Sums, counts and means across the rows that share a key."""

from dataclasses import dataclass

from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Call, Operand, Value, where
from xlcalc.core.steps import Step

EveryRow = Step | Input  # what has a column of its own in a sheet


@dataclass(frozen=True)
class Group:
    """The rows whose `key` is `wanted`: by default, those with the same key as the row that asks.

    Keys are whole numbers. A row with a missing key or value is passed over. `wanted` may have another length
    than the rows, as in a table of groups, and the result then has that length.
    """

    key: EveryRow
    wanted: Value | None = None

    @property
    def _wanted(self) -> Value:
        return self.key if self.wanted is None else self.wanted

    def sum(self, value: EveryRow) -> Operand:
        return Call("group_sum", value, self.key, self._wanted)

    def count(self, value: EveryRow) -> Operand:
        return Call("group_count", value, self.key, self._wanted)

    def mean(self, value: EveryRow) -> Operand:
        return where(self.count(value) > 0, self.sum(value) / self.count(value), MISSING)

    def sum_up_to(self, value: EveryRow, order: EveryRow, last: Value | None = None) -> Operand:
        """Over the rows whose `order` is at most `last`: by default, at most that of the row that asks.

        Orders are whole numbers too, as a sheet passes the limit on as text.
        """
        return Call("group_sum_up_to", value, self.key, order, self._wanted, order if last is None else last)
