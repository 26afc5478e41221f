"""Operands that look along the calendar. There is a row for each day, and none sees a later day's use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Operand, walk
from xlcalc.core.program import compute

USED = Input("used", "Units used", blank=Blank.OPTIONAL)
WEEKDAY = Input("weekday", "Weekday, from 1 for Monday")
HOLIDAY = Input("holiday", "1 on a holiday")
CLOSED = Input("closed", "1 on a date with no delivery")


@dataclass(frozen=True, eq=False, kw_only=True)
class Shifted(Input):
    """A value as it stood `back` days earlier."""

    of: Operand
    back: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", (self.of,))

    def along(self, values: Floats) -> Floats:
        padded = np.pad(values, abs(self.back), constant_values=np.nan)
        return padded[abs(self.back) - self.back :][: len(values)]


def earlier(of: Operand, days: int) -> Operand:
    """Missing before the first day."""
    return Shifted("", "", of=of, back=days, blank=Blank.OPTIONAL) if days else of


def ahead(of: Operand, days: int) -> Operand:
    """Only for what the calendar tells beforehand."""
    if USED in walk([of]):
        raise ValueError("The use of a later day is not known.")
    return Shifted("", "", of=of, back=-days)


class Window(Operand):
    """The sum of a value over the last `days`, this one included, or the `count` of those that have one."""

    def __init__(self, of: Operand, days: int, *, count: bool = False, same_weekday: bool = False) -> None:
        self.of, self.args, self.back = of, (of,), days - 1
        self.count, self.same_weekday = count, same_weekday

    def along(self, values: Floats) -> Floats:
        taken = np.arange(self.back + 1) % (7 if self.same_weekday else 1) == 0
        terms = np.isfinite(values) if self.count else np.nan_to_num(values)
        return np.convolve(terms, taken.astype(float))[: len(values)]


def count(of: Operand, days: int, same_weekday: bool = False) -> Operand:
    return Window(of, days, count=True, same_weekday=same_weekday)


def days_needed(roots: Sequence[Operand]) -> int:
    """Days before these have no bearing on the last day's values."""
    reach: dict[Operand, int] = {}
    for operand in walk(roots):
        own = operand.back if isinstance(operand, Shifted | Window) else 0
        reach[operand] = max(own, 0) + max((reach[arg] for arg in operand.args), default=0)
    return 1 + max(reach[root] for root in roots)


def by_day(
    policy: Calculator, roots: Sequence[Operand], given: Mapping[Operand, Any]
) -> dict[Operand, Floats]:
    """Each root's value on each day, from `given` columns of consecutive days."""
    known, days = dict(given), len(given[USED])
    stage: dict[Operand, int] = {}  # how many looks along the calendar lie under an operand, one in another
    for operand in walk(roots):
        under = max((stage[arg] for arg in operand.args), default=0)
        stage[operand] = under + isinstance(operand, Shifted | Window)
    looks = [operand for operand in stage if isinstance(operand, Shifted | Window)]
    for depth in range(1, max(stage.values()) + 1):
        due = [look for look in looks if stage[look] == depth]
        sources = compute(policy, [look.of for look in due], known, days)
        known |= {look: look.along(values) for look, values in zip(due, sources, strict=True)}
    return dict(zip(roots, compute(policy, roots, known, days), strict=True))
