"""The primitives that a model is made of, besides trees and formulas."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from xlcalc.core.operands import MISSING, Operand, cos, exp, logistic, maximum, minimum, tanh, where
from xlcalc.core.steps import Block
from xlcalc.models import validity
from xlcalc.models.building import Builder
from xlcalc.models.validity import numbers, require, settle

LABELLED_COEFFICIENTS = 40  # an affine map with more is shown as a table
WIDEST_PART = 16_000  # a row of a table must fit across a sheet

ACTIVATIONS: dict[str, Callable[[Operand], Operand]] = {
    "identity": lambda value: value,
    "relu": lambda value: maximum(0, value),
    "tanh": tanh,
    "logistic": logistic,
    "cos": cos,
    "exp": lambda value: exp(minimum(value, 700)),  # a sheet gives #NUM! where EXP overflows
}


@dataclass(frozen=True, eq=False)
class Part:
    """Reads named values and gives new ones. A blank in what it reads leaves them blank."""

    reads: Sequence[str]
    gives: Sequence[str]

    def __post_init__(self) -> None:
        settle(self, reads=validity.names(self.reads, "reads"), gives=validity.names(self.gives, "gives"))
        require(
            self.gives and max(len(self.reads), len(self.gives)) <= WIDEST_PART,
            f"a part must give a value, and read and give at most {WIDEST_PART:,}",
        )

    @property
    def cells(self) -> int:
        """At most how many cells it takes for one patient."""
        return len(self.gives)

    def build(self, builder: Builder) -> Iterable[Operand]:
        """An operand for each name that it gives."""
        raise NotImplementedError

    @property
    def _title(self) -> str:
        return self.gives[0] if len(self.gives) == 1 else f"{self.gives[0]} to {self.gives[-1]}"


@dataclass(frozen=True, eq=False)
class Affine(Part):
    """activation(weights × reads + bias), with a row of weights for each value given."""

    weights: Any
    bias: Any
    activation: str = "identity"

    def __post_init__(self) -> None:
        super().__post_init__()
        validity.one_of(self.activation, "activation", (*ACTIVATIONS, "softmax"))
        settle(
            self,
            weights=numbers(self.weights, "weights", len(self.gives), len(self.reads)),
            bias=numbers(self.bias, "bias", len(self.gives)),
        )

    @property
    def cells(self) -> int:
        return len(self.reads) + len(self.gives) * (3 if self.activation == "softmax" else 1)

    def build(self, builder: Builder) -> Iterable[Operand]:
        if np.array_equal(self.weights, np.eye(len(self.gives))) and not self.bias.any():
            sums: Iterable[Operand] = [builder.values[name] for name in self.reads]
        elif self.weights.size <= LABELLED_COEFFICIENTS:
            sums = self._labelled(builder)
        else:
            sums = self._tabled(builder)
        if self.activation == "softmax":
            return self._softmax(builder, sums)
        return map(ACTIVATIONS[self.activation], sums)

    def _labelled(self, builder: Builder) -> Iterable[Operand]:
        for name, weights, bias in zip(self.gives, self.weights, self.bias, strict=True):
            terms: list[Operand] = [builder.constant(f"{name}: intercept", bias)]
            for read, weight in zip(self.reads, weights, strict=True):
                label = f"{name}: {read.removeprefix(f'{name}: ')}"
                terms.append(builder.constant(label, weight) * builder.values[read])
            yield reduce(add, terms)

    def _tabled(self, builder: Builder) -> Iterable[Operand]:
        block = builder.block(tuple(self.reads))
        weights = builder.table(f"Weights of {self._title}", self.weights, self.reads, row_labels=self.gives)
        for row, bias in enumerate(builder.numbers("intercept", self._title, self.gives, self.bias)):
            yield block.dot(weights.row(row)) + bias

    def _softmax(self, builder: Builder, sums: Iterable[Operand]) -> Iterable[Operand]:
        scores = Block([builder.step(f"{name}: score", s) for name, s in zip(self.gives, sums, strict=True)])
        largest = builder.step(f"{self._title}: largest score", scores.ranked(len(self.gives)))
        odds = Block(
            [builder.step(f"{score.label}, as odds", exp(score - largest)) for score in scores.steps]
        )
        total = odds.total()
        return (step / total for step in odds.steps)


@dataclass(frozen=True, eq=False)
class Scale(Part):
    """Each value × its factor + its offset."""

    factor: Any
    offset: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        require(len(self.reads) == len(self.gives), "scale must give one value for each that it reads")
        size = len(self.reads)
        settle(self, factor=numbers(self.factor, "factor", size), offset=numbers(self.offset, "offset", size))

    def build(self, builder: Builder) -> Iterable[Operand]:
        factors = builder.numbers("factor", self._title, self.gives, self.factor)
        offsets = builder.numbers("offset", self._title, self.gives, self.offset)
        for name, factor, offset in zip(self.reads, factors, offsets, strict=True):
            yield builder.values[name] * factor + offset


@dataclass(frozen=True, eq=False)
class Impute(Part):
    """Each value, or its `fill` where it is blank."""

    fill: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        require(len(self.reads) == len(self.gives), "impute must give one value for each that it reads")
        settle(self, fill=numbers(self.fill, "fill", len(self.reads)))

    def build(self, builder: Builder) -> Iterable[Operand]:
        fills = builder.numbers("when blank", self._title, self.reads, self.fill)
        for name, fill in zip(self.reads, fills, strict=True):
            yield builder.values[name].or_else(fill)


@dataclass(frozen=True, eq=False)
class LookupPart(Part):
    """The row whose key is the value read, and `other` for any value that is no key."""

    keys: Any
    rows: Any
    other: Any
    labels: Sequence[str] = ()  # what each key stands for

    def __post_init__(self) -> None:
        super().__post_init__()
        keys = numbers(self.keys, "keys", None)
        require(len(self.reads) == 1, "a lookup must read one value")
        require(len(keys) and _rises(keys), "a lookup needs keys that rise")
        labels = validity.texts(self.labels, "labels", validity.NAME_CHARACTERS)
        require(len(labels) in (0, len(keys)), "a lookup needs a label for each key, or none")
        rows = numbers(self.rows, "rows", len(keys), len(self.gives))
        settle(self, keys=keys, rows=rows, other=numbers(self.other, "other", len(self.gives)), labels=labels)

    @property
    def cells(self) -> int:
        return len(self.gives) + 2

    def build(self, builder: Builder) -> Iterable[Operand]:
        (name,) = self.reads
        value, labels = builder.values[name], self.labels or [f"{key:g}" for key in self.keys]
        keys = builder.table(
            f"Levels of {name}", self.keys.round(9)[:, None], ["key"], row_labels=labels, ascending="key"
        )
        rows = np.vstack([self.rows, self.other])
        table = builder.table(f"Values by {name}", rows, self.gives, row_labels=[*labels, "Any other"])
        nearest = builder.step(f"{name}: nearest level", keys.band(maximum(value, keys.pick("key", 1))))
        place = where(abs(value - keys.pick("key", nearest)) <= 0, nearest, len(rows))
        row = builder.step(f"{name}: row", where(value.given, place, MISSING))
        return (table.pick(header, row) for header in self.gives)


@dataclass(frozen=True, eq=False)
class Curve(Part):
    """Straight lines between points, and flat beyond the first and the last."""

    x: Any
    y: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        require(len(self.reads) == len(self.gives) == 1, "a curve must read one value and give one")
        x = numbers(self.x, "x", None)
        require(len(x) and (np.diff(x) > 0).all(), "a curve needs x that rises")
        settle(self, x=x, y=numbers(self.y, "y", len(x)))

    @property
    def cells(self) -> int:
        return 3

    def build(self, builder: Builder) -> Iterable[Operand]:
        # A sheet finds the row at 9 decimals, so closer points count as one.
        x, first = np.unique(self.x.round(9), return_index=True)
        y = self.y[first]
        rows = np.column_stack([x, y, np.append(np.diff(y) / np.diff(x), 0)])
        table = builder.table(f"Curve of {self._title}", rows, ["x", "y", "slope"], ascending="x")
        value = maximum(builder.values[self.reads[0]], table.pick("x", 1))
        within = builder.step(f"{self._title}: x", value)
        row = builder.step(f"{self._title}: row", table.band(within))
        yield table.pick("y", row) + table.pick("slope", row) * maximum(0, within - table.pick("x", row))


def _rises(keys: Any) -> bool:
    return bool((np.diff(keys.round(9)) > 0).all())
