"""Operands: what equations are written over.

An equation builds a graph of operands once. `evaluate` computes it on arrays and `formula` prints
it for a cell, both from the table in `operations`.

A value may be missing (NaN in arrays, text in a sheet). Arithmetic on it is missing, a comparison
with it is false, and `given` and `or_else` test for it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator


class Operand:
    """A number or truth value for each patient."""

    args: tuple[Operand, ...] = ()
    __array_ufunc__ = None  # makes `numpy_scalar * operand` call `__rmul__`

    def __add__(self, other: Value) -> Operand:
        return Call("add", self, other)

    def __radd__(self, other: Value) -> Operand:
        return Call("add", other, self)

    def __sub__(self, other: Value) -> Operand:
        return Call("subtract", self, other)

    def __rsub__(self, other: Value) -> Operand:
        return Call("subtract", other, self)

    def __mul__(self, other: Value) -> Operand:
        return Call("multiply", self, other)

    def __rmul__(self, other: Value) -> Operand:
        return Call("multiply", other, self)

    def __truediv__(self, other: Value) -> Operand:
        return Call("divide", self, other)

    def __rtruediv__(self, other: Value) -> Operand:
        return Call("divide", other, self)

    def __pow__(self, other: Value) -> Operand:
        return Call("power", self, other)

    def __neg__(self) -> Operand:
        return Call("subtract", 0, self)

    def __abs__(self) -> Operand:
        return Call("abs", self)

    def __lt__(self, other: Value) -> Operand:
        return _compare("less", self, other)

    def __le__(self, other: Value) -> Operand:
        return _compare("at_most", self, other)

    def __gt__(self, other: Value) -> Operand:
        return _compare("greater", self, other)

    def __ge__(self, other: Value) -> Operand:
        return _compare("at_least", self, other)

    def __and__(self, other: Operand) -> Operand:
        return Call("and", self, other)

    def __or__(self, other: Operand) -> Operand:
        return Call("or", self, other)

    def __invert__(self) -> Operand:
        return Call("not", self)

    def __bool__(self) -> bool:
        raise TypeError("An operand has no single truth value: use where(), & and |.")

    def equals(self, other: Value) -> Operand:
        """Exact equality, for codes and counts."""
        return Call("equal", self, other)

    def exactly_at_most(self, other: Value) -> Operand:
        """`<=` without the rounding to 9 decimals, for a tree's cuts."""
        return Call("at_most", self, other)

    def outside(self, low: Value, high: Value) -> Operand:
        settled = _settled(self)
        return Call("less", settled, _settled(low)) | Call("greater", settled, _settled(high))

    @property
    def given(self) -> Operand:
        return Call("given", self)

    def or_else(self, other: Value) -> Operand:
        return Call("or_else", self, other)


Value = Operand | float


class Literal(Operand):
    def __init__(self, value: float) -> None:
        self.value = float(value)


class Call(Operand):
    def __init__(self, operation: str, *args: Value) -> None:
        self.operation = operation
        self.args = tuple(map(as_operand, args))


MISSING = Literal(math.nan)


def as_operand(value: Value) -> Operand:
    return value if isinstance(value, Operand) else Literal(value)


def _settled(value: Value) -> Value:
    # Unrounded, 2.35 / 0.94 > 2.5 is true in NumPy and false in a sheet.
    return Call("settle", value) if isinstance(value, Operand) and not isinstance(value, Literal) else value


def _compare(operation: str, left: Value, right: Value) -> Operand:
    return Call(operation, _settled(left), _settled(right))


def where(condition: Operand, then: Value, otherwise: Value) -> Operand:
    return Call("where", condition, then, otherwise)


def minimum(first: Value, second: Value) -> Operand:
    return Call("min", first, second)


def maximum(first: Value, second: Value) -> Operand:
    return Call("max", first, second)


def ln(value: Value) -> Operand:
    return Call("ln", value)


def exp(value: Value) -> Operand:
    return Call("exp", value)


def sqrt(value: Value) -> Operand:
    return Call("sqrt", value)


def cos(value: Value) -> Operand:
    return Call("cos", value)


def tanh(value: Value) -> Operand:
    return Call("tanh", value)


def logistic(value: Value) -> Operand:
    # A sheet gives #NUM! where EXP overflows.
    return 1 / (1 + exp(minimum(-as_operand(value), 700)))


def normal_cdf(value: Value) -> Operand:
    return Call("normal_cdf", value)


def rounded(value: Value, decimals: int) -> Operand:
    """Decimal rounding, half away from zero."""
    return Call("round", value, decimals)


def floor(value: Value) -> Operand:
    return Call("floor", _settled(value))


def ceiling(value: Value) -> Operand:
    return -floor(-as_operand(value))


def walk(roots: Iterable[Operand]) -> Iterator[Operand]:
    """Every operand under `roots`, once, each after those it is made of."""
    seen: set[Operand] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        operand, ready = pending.pop()
        if ready:
            yield operand
        elif operand not in seen:
            seen.add(operand)
            pending.append((operand, True))
            pending.extend((arg, False) for arg in reversed(operand.args))
