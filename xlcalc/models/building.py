"""Where parts turn into operands, which core then computes on arrays or prints as cell formulas."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from xlcalc.core.constants import Constant, Table
from xlcalc.core.operands import Operand, Value
from xlcalc.core.steps import Block, Step

_SOURCE = "Fitted model"
_LABELLED_NUMBERS = 12


class Identifiers:
    """Gives each text a name of lower-case letters, digits and underscores that no other has."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def make(self, text: str) -> str:
        plain = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall("[a-z0-9]+", plain))[:60].rstrip("_")
        name = stem = stem if stem[:1].isalpha() else f"column_{stem}".rstrip("_")
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._uses[name] = 1
        return name


class Builder:
    """Holds the operand of each named value. A model's own words become labels, never formula text."""

    def __init__(self, features: Mapping[str, Operand]) -> None:
        self.values = dict(features)
        self._identifiers = Identifiers()
        self._constants: dict[tuple[str, float], Constant] = {}
        self._blocks: dict[tuple[str, ...], Block] = {}
        self._loose: dict[str, Step] = {}  # given by a part, and in no block yet

    def give(self, name: str, value: Value) -> None:
        self.values[name] = self._loose[name] = self.step(name, value)

    def step(self, label: str, value: Value) -> Step:
        return Step(self._name(label), value, label)

    def constant(self, label: str, value: float) -> Constant:
        if (label, value) not in self._constants:
            self._constants[label, value] = Constant(self._name(label), float(value), label, _SOURCE)
        return self._constants[label, value]

    def table(self, label: str, rows: Any, headers: Sequence[str], **options: Any) -> Table:
        return Table(self._name(label), rows, label, _SOURCE, headers=tuple(headers), **options)

    def numbers(self, what: str, title: str, names: Sequence[str], values: Any) -> list[Operand]:
        """One for each name: a few as labelled coefficients, many as a table."""
        if len(names) <= _LABELLED_NUMBERS:
            return [
                self.constant(f"{name}: {what}", value) for name, value in zip(names, values, strict=True)
            ]
        table = self.table(f"{title}: {what}", values[:, None], [what], row_labels=names)
        return [table.pick(what, row) for row in range(1, len(names) + 1)]

    def block(self, names: tuple[str, ...]) -> Block:
        """The values side by side: in their own cells where these are free, otherwise copied."""
        if names not in self._blocks:
            steps = [self._loose.pop(name, None) for name in names]
            self._blocks[names] = Block(
                [
                    self.step(name, self.values[name]) if step is None else step
                    for name, step in zip(names, steps, strict=True)
                ]
            )
        return self._blocks[names]

    def _name(self, label: str) -> str:
        return self._identifiers.make(f"model {label}")
