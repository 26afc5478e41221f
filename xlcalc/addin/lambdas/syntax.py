"""LAMBDA and LET as a file stores them, and the names that hold them."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from xlcalc.addin.names import name_fault
from xlcalc.core.formula import number_text
from xlcalc.sheets.limits import ExcelLimitError

PREFIX = "XCL_"  # a LAMBDA named like an xlwings Lite function stops all of those
PART_PREFIX = "XCP_"  # for what the functions are made of, so that typing XCL_ lists only them
VALUE_ERROR = "#VALUE!"

_LET_NAMES = 126
_MOST_CHARACTERS = 7500  # of Excel's 8,192, which it counts in the user's language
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
    return call("_xlfn.LET", *chain.from_iterable(values.items()), body) if values else body


def call(name: str, *arguments: object) -> str:
    return f"{name}({','.join(map(str, arguments))})"


def literal(value: float | str) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return '""' if math.isnan(value) else number_text(value)


def _without_unused(values: dict[str, str], body: str) -> dict[str, str]:
    used = set(_LOCAL.findall(body))
    for name, formula in reversed(values.items()):
        if name in used:
            used.update(_LOCAL.findall(formula))
    return {name: formula for name, formula in values.items() if name in used}


def _stage(known: Sequence[str], values: dict[str, str], body: str) -> tuple[list[str], str]:
    """Those of the `known` names that it needs, and a LAMBDA of them."""
    text = let(values, body)
    used = set(_LOCAL.findall(text))
    needed = [name for name in known if name in used]
    return needed, lambda_(needed, text)


class LambdaNames:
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
        pending = _without_unused(values, body)
        # From the last value backwards, since each stage ends in the call of the next.
        while True:
            stage: dict[str, str] = {}
            known, text = _stage([*parameters, *pending], stage, body)
            for last in reversed(list(pending)):
                longer = {last: pending[last], **stage}
                tried = _stage([*parameters, *list(pending)[:-1]], longer, body)
                if stage and (len(tried[1]) > _MOST_CHARACTERS or len(longer) > _LET_NAMES):
                    break
                stage, (known, text) = longer, tried
                del pending[last]
            body = call(self.part(f"{name}_from_{len(pending) + 1}" if pending else name, text), *known)
            if not pending:
                return body

    def constant(self, name: str, formula: str) -> str:
        """A LAMBDA too, since IronCalc reads no other kind of named formula."""
        return call(self.part(name, lambda_([], formula)))

    def array(self, name: str, values: Iterable[float | str], *, across: bool = False) -> str:
        """In several names where one formula cannot hold it."""
        separator, stack = (",", "_xlfn.HSTACK") if across else (";", "_xlfn.VSTACK")
        pieces = [""]
        for text in map(literal, values):
            if len(pieces[-1]) + len(text) > _MOST_CHARACTERS:
                pieces.append("")
            pieces[-1] += separator + text
        arrays = ["{" + piece[1:] + "}" for piece in pieces]
        if len(arrays) == 1:
            return self.constant(name, arrays[0])
        parts = [self.constant(f"{name}_piece_{place}", array) for place, array in enumerate(arrays, start=1)]
        return self.constant(name, call(stack, *parts))
