"""The declaration from which every surface is made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from xlcalc.core.constants import Constant, Table, TableColumn, TableRow
from xlcalc.core.errors import unknown_name
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Call, Operand, walk
from xlcalc.core.operations import OPERATIONS
from xlcalc.core.steps import Block, Check, Output, Step


@dataclass(frozen=True)
class Interval:
    """The limits around a calculator's first headline output."""

    low: Output
    high: Output
    label: str = "90% interval"


@dataclass(frozen=True)
class Bars:
    """A chart of labelled steps on one scale."""

    title: str
    axis: str
    bars: tuple[Step, ...]
    outputs: tuple[Output, ...] = ()  # if the bars are outputs converted to that scale, each bar's


@dataclass(frozen=True)
class Lines:
    """A chart of named curves, each with one step for each point of `x`."""

    title: str
    axis: str
    x_axis: str
    x: tuple[float, ...]
    lines: Mapping[str, tuple[Step, ...]]


@dataclass(frozen=True)
class KnownAnswer:
    """A worked case from outside this code. Inputs are by name, in their own units."""

    label: str
    inputs: Mapping[str, float | str]
    outputs: Mapping[str, float | str]  # by name, and perhaps "status"
    tolerance: float = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class Calculator:
    name: str  # as in `--calculator`; a fitted model keeps its task's name
    title: str
    purpose: str
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    headline: tuple[Output, ...]  # in large type, and what the main Excel function returns
    interval: Interval | None = None
    checks: tuple[Check, ...] = ()
    chart: Bars | Lines | None = None
    shares: tuple[Step, ...] = ()  # 1 or 0 for each case; a summary gives the share with 1
    totals: tuple[Step, ...] = ()  # summed over the cases
    keys: tuple[
        Input, ...
    ] = ()  # names and times that put rows into groups; missing where a case stands alone
    sources: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()  # where the method is not established
    known_answers: tuple[KnownAnswer, ...] = ()  # for the declared constants; the first is the example
    model: str = "published formulas"  # or the fitted model's name and fingerprint
    facts: Mapping[str, str] = field(default_factory=dict)  # a model's provenance and validation
    symbols: str = ""  # what the letters in the equations stand for
    caution: str = ""  # shown beside every result, as for a model fitted on simulated data
    settings: Mapping[str, Any] = field(default_factory=dict)  # a site's values for constants and tables
    site_name: str = ""  # whose values those are
    takes_settings: bool = True  # false where the task's section of the site file serves its reader

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        """Everything that is computed, each after what it is made of."""
        charted: Iterable[Step] = ()
        if isinstance(self.chart, Bars):
            charted = self.chart.bars
        elif self.chart:
            charted = (step for line in self.chart.lines.values() for step in line)
        conditions = (check.when for check in self.checks)
        return tuple(walk([*self.outputs, *conditions, *charted, *self.shares, *self.totals]))

    @cached_property
    def shared(self) -> frozenset[Operand]:
        """What other rows read. It is worked out in refused rows too, where a bad cell counts as missing."""
        calls = (operand for operand in self.operands if isinstance(operand, Call))
        return frozenset(
            walk(arg for call in calls for arg in call.args[: OPERATIONS[call.operation].columns])
        )

    @cached_property
    def steps(self) -> dict[str, Step]:
        """Every step by name, in the order of their cells: a block's steps are neighbours."""
        blocks = [operand for operand in self.operands if isinstance(operand, Block)]
        in_blocks = [step for block in blocks for step in block.steps]
        members = set(in_blocks)
        if len(members) < len(in_blocks):
            raise ValueError(f"{self.name}: a step stands in two blocks")
        ordered: list[Step] = []
        for operand in self.operands:
            if isinstance(operand, Block):
                ordered.extend(operand.steps)
            elif isinstance(operand, Step) and operand not in members:
                ordered.append(operand)
        return self._by_name(ordered)

    @cached_property
    def constants(self) -> dict[str, Constant]:
        return self._by_name([operand for operand in self.operands if isinstance(operand, Constant)])

    @cached_property
    def tables(self) -> dict[str, Table]:
        parts = (operand for operand in self.operands if isinstance(operand, TableColumn | TableRow))
        return self._by_name(list(dict.fromkeys(part.table for part in parts)))

    def _by_name(self, items: list[Any]) -> dict[str, Any]:
        named = {item.name: item for item in items}
        for item in items:
            if named[item.name] is not item:
                raise ValueError(f"{self.name}: two things are called {item.name}")
        return named

    @property
    def unconfirmed(self) -> str:
        """The line to print wherever results of equations that were not checked at source appear."""
        forms = [f"{output.label} = {output.equation}" for output in self.outputs if output.unconfirmed]
        return f"As commonly quoted, not checked against the originals: {'; '.join(forms)}." if forms else ""

    def value_of(self, constant: Constant | Table) -> Any:
        return self.settings.get(constant.name, constant.value)

    @property
    def leading(self) -> tuple[Output, ...]:
        """The headline outputs, with the interval after the first."""
        limits = (self.interval.low, self.interval.high) if self.interval else ()
        return tuple(dict.fromkeys((self.headline[0], *limits, *self.headline[1:])))

    def input(self, name: str) -> Input:
        """By its name, or by its column's."""
        for candidate in (*self.inputs, *self.keys):
            if name in (candidate.name, candidate.column):
                return candidate
        raise unknown_name(f"{self.name} input", name, (candidate.name for candidate in self.inputs))

    def with_settings(self, values: Mapping[str, Any], site_name: str = "") -> Calculator:
        """With a site's own constants and tables."""
        if not values:
            return self
        everything: dict[str, Constant | Table] = {**self.constants, **self.tables}
        settable = {name: item for name, item in everything.items() if item.site}
        settings = dict(self.settings)
        for name, value in values.items():
            if name not in settable:
                raise unknown_name(f"{self.name} setting", name, settable)
            settings[name] = settable[name].checked(value)
        return replace(self, settings=settings, site_name=site_name)

    def narrowed(self, *outputs: Output) -> Calculator:
        """Only these outputs, the inputs that they need, and the checks on those inputs."""
        needed = inputs_under(*outputs)
        return replace(
            self,
            inputs=tuple(candidate for candidate in self.inputs if candidate in needed),
            outputs=outputs,
            headline=outputs,
            interval=None,
            checks=tuple(check for check in self.checks if inputs_under(check.when) <= needed),
            chart=None,
            shares=(),
            totals=(),
        )


def inputs_under(*roots: Operand) -> set[Input]:
    return {operand for operand in walk(roots) if isinstance(operand, Input)}
