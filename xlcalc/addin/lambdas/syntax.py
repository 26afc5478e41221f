"""LAMBDA and LET as a file stores them, and the names that hold them."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

from xlcalc.addin.names import name_fault
from xlcalc.core.formula import number_text
from xlcalc.sheets.limits import ExcelLimitError

PREFIX = "XCL_"  # a LAMBDA named like an xlwings Lite function stops all of those
PART_PREFIX = "XCP_"  # for what the functions are made of, so that typing XCL_ lists only them
VALUE_ERROR = "#VALUE!"

_LET_NAMES = 126
_ARRAY_CHARACTERS = 8000
_STAGE_CHARACTERS = 5500  # leaves room for the call of the next stage
_LOCAL = re.compile(r"_xlpm\.\w+")


def local(name: str) -> str:
    if fault := name_fault(name):
        raise ExcelLimitError(f"In a LAMBDA, {name} {fault}.")
    return f"_xlpm.{name}"


def lambda_(parameters: Sequence[str], body: str, required: int | None = None) -> str:
    """Parameters are `local`s. Those after the first `required` may be left out."""
    declared = [
        name if required is None or place < required else name.replace("_xlpm.", "_xlop.")
        for place, name in enumerate(parameters)
    ]
    return call("_xlfn.LAMBDA", *declared, body)


def let(values: dict[str, str], body: str) -> str:
    pairs = [f"{name},{formula}" for name, formula in values.items()]
    for start in reversed(range(0, len(pairs), _LET_NAMES)):
        body = f"_xlfn.LET({','.join(pairs[start : start + _LET_NAMES])},{body})"
    return body


def call(name: str, *arguments: object) -> str:
    return f"{name}({','.join(map(str, arguments))})"


def any_of(conditions: Iterable[str]) -> str:
    return call("OR", *(list(conditions) or ["FALSE"]))


def literal(value: float | str) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return '""' if math.isnan(value) else number_text(value)


def _fitting(values: Sequence[tuple[str, str]], spent: int) -> int:
    """How many fit in one stage: at least one."""
    lengths = accumulate(len(name) + len(formula) + 2 for name, formula in values)
    return max(1, sum(spent + length <= _STAGE_CHARACTERS for length in lengths))


class Names:
    """None refers to a cell, so that a copy in another workbook links to nothing."""

    def __init__(self) -> None:
        self.formulas: dict[str, str] = {}

    def define(self, name: str, formula: str) -> str:
        if fault := name_fault(name):
            raise ExcelLimitError(f"The name {name} {fault}.")
        if self.formulas.setdefault(name, formula) != formula:
            raise ExcelLimitError(f"Two formulas would be named {name}.")
        return name

    def part(self, name: str, formula: str) -> str:
        return self.define(PART_PREFIX + name, formula)

    def staged(self, name: str, parameters: Sequence[str], values: dict[str, str], body: str) -> str:
        """A call of LAMBDA(parameters, LET(values, body)). What one name cannot hold goes on in the next."""
        pending, stages = list(values.items()), []
        known = list(parameters)
        while _fitting(pending, len(body) + len(",".join(known))) < len(pending):
            taken = _fitting(pending, len(",".join(known)))
            stages.append((known, dict(pending[:taken])))
            pending = pending[taken:]
            used = set(_LOCAL.findall(",".join([*(formula for _, formula in pending), body])))
            known = [variable for variable in (*known, *stages[-1][1]) if variable in used]
        stages.append((known, dict(pending)))
        for place, (known, stage) in reversed(list(enumerate(stages))):
            suffix = f"_stage_{place + 1}" if place else ""
            body = call(self.part(name + suffix, lambda_(known, let(stage, body))), *known)
        return body

    def constant(self, name: str, formula: str) -> str:
        """A LAMBDA too, since IronCalc reads no other kind of named formula."""
        return call(self.part(name, lambda_([], formula)))

    def array(self, name: str, values: Iterable[float | str], *, across: bool = False) -> str:
        """In several names where one formula cannot hold it."""
        separator, stack = (",", "_xlfn.HSTACK") if across else (";", "_xlfn.VSTACK")
        pieces = [""]
        for text in map(literal, values):
            if len(pieces[-1]) + len(text) > _ARRAY_CHARACTERS:
                pieces.append("")
            pieces[-1] += separator + text
        arrays = ["{" + piece[1:] + "}" for piece in pieces]
        if len(arrays) == 1:
            return self.constant(name, arrays[0])
        parts = [self.constant(f"{name}_piece_{place}", array) for place, array in enumerate(arrays, start=1)]
        return self.constant(name, call(stack, *parts))
