"""What is declared about an indicator."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Literal

from xlcalc.core.constants import Constant
from xlcalc.core.operands import MISSING, Operand, Value, where
from xlcalc.core.steps import Step
from xlcalc.stats.proportion import rate_limits, wilson


class Per(Enum):
    """What one row is. Episodes and units come only from timed lists."""

    OPERATION = "operations"
    EPISODE = "episodes"
    UNIT = "units"


@dataclass(frozen=True)
class Comparator:
    """A figure from elsewhere, on the indicator's own scale. It is no target."""

    value: float
    label: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Indicator:
    """The sum of `count` over the sum of `weight`, among the rows where `count` is not missing."""

    key: str
    label: str  # that of a timed indicator may hold a threshold too
    numerator: str  # in words, with thresholds as {name}, for `AuditSettings.worded`
    denominator: str
    source: str
    better: Literal["higher", "lower"]
    needs: str  # the columns or lists without which it cannot be computed
    amount: Value  # what a row adds to the numerator, missing where that is unknown
    among: Operand | None = None  # true for the rows of the denominator; by default all
    perhaps: Operand | None = None  # true where it is unknown whether a row is among them
    weight: Operand | None = None  # what a row adds to the denominator; by default 1
    kind: Literal["share", "per 100", "ratio"] = "share"
    per: Per = Per.OPERATION
    timed: bool = False  # needs a timed list
    comparator: Comparator | None = None

    @cached_property
    def count(self) -> Step:
        value = self.amount if self.among is None else where(self.among, self.amount, MISSING)
        return Step(f"{self.key}_count", value, self.label)

    @cached_property
    def missing(self) -> Step:
        """1 for a row that is left out for lack of data, else 0."""
        lacking = ~self.count.given if self.among is None else self.among & ~self.count.given
        lacking = lacking if self.perhaps is None else lacking | self.perhaps
        return Step(f"{self.key}_missing", where(lacking, 1, 0), f"{self.label}: data missing")

    @cached_property
    def target(self) -> Constant:
        """Shares are set in per cent. xlcalc sets no target of its own."""
        unit, most = ("%", 100) if self.kind == "share" else ("", 10_000)
        label, source = f"Target: {self.label}", "Your own; 0 means none"
        return Constant(f"target_{self.key}", 0, label, source, unit=unit, limits=(0, most), site=True)

    @property
    def scale(self) -> int:
        """Numerator over denominator is shown times this."""
        return 100 if self.kind == "per 100" else 1

    def limits(self, numerator: Any, denominator: Any, squares: Any) -> tuple[Any, Any]:
        """The 95% interval of numerator over denominator, from numbers or operands.

        `squares` sums the squares of `count` or, for a ratio, of `weight`. A share does not use it.
        """
        if self.kind == "share":
            return wilson(numerator, denominator)
        if self.kind == "per 100":
            return rate_limits(numerator, squares, denominator)
        # Few patients are transfused, so chance acts mostly on the denominator.
        low, high = rate_limits(denominator, squares, numerator)
        return 1 / high, 1 / low
