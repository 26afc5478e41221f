"""Each group's result against what its mix of procedures and sexes leads one to expect."""

from functools import cache
from statistics import NormalDist

from xlcalc.auditing.sheet import operations
from xlcalc.auditing.sheet.ledger import Level
from xlcalc.auditing.sheet.operations import COUNTED, GROUP, GROUPS, PROCEDURES, STRATUM
from xlcalc.auditing.sheet.sources import NO_ROOM, CaseGroup
from xlcalc.auditing.sheet.written import in_row, number_in, overall
from xlcalc.core.operands import MISSING, Operand, Value, maximum, minimum, rounded, sqrt, where
from xlcalc.core.steps import Step
from xlcalc.stats.benchmark import FEWEST_CASES
from xlcalc.stats.funnel import GROUPS_TO_WIDEN
from xlcalc.stats.overdispersion import TAIL_998
from xlcalc.stats.proportion import Z_95

Z_998 = NormalDist().inv_cdf(1 - TAIL_998)
FEWEST_GROUPS = 3  # of two, nobody can say which is the odd one
MOST_MORE_MISSING = 0.1  # the share of a group's operations, beyond everyone's
_BORROWED_CASES = 5  # the weight of the overall spread in that of a rare procedure
_MEDIAN_OF_ABSOLUTE_Z = NormalDist().inv_cdf(0.75)

STRATA = Level("Procedures, men and women apart")
STRATUM_NUMBER = number_in(STRATA)
OF_STRATUM = CaseGroup(STRATUM, STRATUM_NUMBER)
STRATUM_CASES = Step("stratum_cases", OF_STRATUM.count(STRATUM), "Operations")
OF_GROUP = CaseGroup(GROUP, GROUPS.number)
GROUP_CASES = Step("group_cases", OF_GROUP.count(GROUP), "Operations")

CURVE = Level("The funnels' limits")
CURVE_POINTS = 30
_LARGEST = maximum(2 * FEWEST_CASES, overall("MAX", GROUP_CASES, "Largest group").or_else(0))
CURVE_CASES = Step(
    "curve_cases",
    FEWEST_CASES * (1.1 * _LARGEST / FEWEST_CASES) ** ((number_in(CURVE) - 1) / (CURVE_POINTS - 1)),
    "Cases",
)


def over(total: Operand, count: Operand, otherwise: Value = MISSING) -> Operand:
    return where(count > 0, total / count, otherwise)


def spread(squares: Operand, total: Operand, count: Operand) -> Operand:
    """The summed squares around the mean. Rounding makes it exactly 0 where all values are the same."""
    return maximum(0, rounded(squares - total * total / count, 5))


def counted_in(rows: CaseGroup, size: Step, value: Step, in_all: Step) -> Operand:
    """How many of the rows have the value. Where all operations or none have it, that takes no search."""
    return where(in_all.equals(operations.OPERATIONS), size, where(size * in_all > 0, rows.count(value), 0))


@cache
def power(value: Step, exponent: int) -> Step:
    return Step(f"{value.name}_{exponent}", value**exponent, f"{value.label}, to the power {exponent}")


class Measure:
    """`value` is missing for an operation that is not counted. With `events`, it is 0 or 1."""

    def __init__(self, value: Step, label: str, events: bool = False) -> None:
        self.value, self._label, self._events = value, label, events
        self.count = self._step("cases in all", COUNTED.count(value))
        self._by_stratum()
        self._by_group()
        self.curves = [
            self._step("limit", self._widening * self._limit(z, CURVE_CASES, *self._typical))
            for z in (-Z_998, -Z_95, Z_95, Z_998)
        ]

    def _step(self, what: str, value: Operand) -> Step:
        return Step(f"{self.value.name}_{what}", value, f"{self._label}: {what}")

    def _by_stratum(self) -> None:
        def summed(what: str, total: Operand) -> Step:
            return self._step(what, where(n > 0, total, 0))

        n = self._step("cases", counted_in(OF_STRATUM, STRATUM_CASES, self.value, self.count))
        total = summed("sum", OF_STRATUM.sum(self.value))
        squares = cubes = total
        if not self._events:
            squares = summed("squares", OF_STRATUM.sum(power(self.value, 2)))
            cubes = summed("cubes", OF_STRATUM.sum(power(self.value, 3)))
        mean = self._step("mean", over(total, n, 0))
        scatter = self._step("squares around the mean", where(n > 0, spread(squares, total, n), 0))
        free = self._step("degrees of freedom", maximum(0, n - 1))
        pooled = self._step(
            "variance in all", over(overall("SUM", scatter, "Squares"), overall("SUM", free, "Freedom"), 0)
        )
        borrowed = (scatter + _BORROWED_CASES * pooled) / (free + _BORROWED_CASES)
        self.variance = self._step("variance", maximum(over(scatter, free, 0), borrowed).or_else(0))
        own_lean = rounded(cubes - 3 * mean * squares + 2 * total * mean * mean, 3)
        lean = self._step("third moment", over(own_lean, n, 0))
        self._of_case = [
            self._step(what, where(self.value.given, in_row(step, STRATUM), MISSING))
            for what, step in (
                ("expected", mean),
                ("own variance", self.variance),
                ("own third moment", lean),
            )
        ]
        self._typical = [
            self._step("typical", over(COUNTED.sum(step), self.count, 0)) for step in self._of_case[1:]
        ]

    def _limit(self, z: float, cases: Operand, variance: Operand, third: Operand) -> Operand:
        """For a mean less its expectation. Skew moves it only outward (Cornish and Fisher)."""
        outward = maximum if z > 0 else minimum
        shift = outward(0, over((z * z - 1) / 6 * third, variance, 0))
        half_event = 0.5 * self._events * (1 if z > 0 else -1)
        return z * sqrt(variance / cases) + (shift + half_event) / cases

    def _by_group(self) -> None:
        self.cases = n = self._step("cases", counted_in(OF_GROUP, GROUP_CASES, self.value, self.count))
        self.mean = self._step("observed", over(OF_GROUP.sum(self.value), n))
        self.expected, variance, third = (
            self._step(what, over(OF_GROUP.sum(step), n))
            for what, step in zip(("expected", "variance", "third moment"), self._of_case, strict=True)
        )
        self.difference = self._step("difference", self.mean - self.expected)
        judged = self._step(
            "difference, if judged", where((n >= FEWEST_CASES) & (variance > 0), self.difference, MISSING)
        )
        size = self._step("size in standard errors", abs(judged) / sqrt(variance / n))
        self.judged = overall("COUNT", judged, f"{self._label}: groups judged").or_else(0)
        typical_size = overall("MEDIAN", size, f"{self._label}: median size") / _MEDIAN_OF_ABSOLUTE_Z
        self._widening = self._step(
            "widening", where(self.judged >= GROUPS_TO_WIDEN, maximum(1, typical_size), 1).or_else(1)
        )
        # Never inside the funnel that is drawn, which is that of a typical mix.
        self.low, self.high = (
            self._step(
                "99.8% limit",
                where(
                    judged.given,
                    self._widening
                    * outward(self._limit(z, n, variance, third), self._limit(z, n, *self._typical)),
                    MISSING,
                ),
            )
            for z, outward in ((-Z_998, minimum), (Z_998, maximum))
        )
        # One true outlier shifts the expectation, and must not push the others out on the far side.
        middle = overall("MEDIAN", judged, f"{self._label}: middle group")
        above, below = judged - maximum(0, middle) > self.high, judged - minimum(0, middle) < self.low
        self.side = self._step("side", where(above, 1, where(below, -1, 0)))
        self.outside = (judged > self.high) | (judged < self.low)
        self.too_many_missing = (
            over(n, GROUP_CASES) < over(self.count, operations.OPERATIONS) - MOST_MORE_MISSING
        )
        may_flag = (self.judged >= FEWEST_GROUPS) & ~self.too_many_missing & (PROCEDURES.found < NO_ROOM)
        self.flag = self._step("flag", where(may_flag, self.side, 0))


LOSS = Measure(operations.LOSS, "Hb balance")
LOSS_WITH_UNTIMED = Measure(operations.LOSS_WITH_UNTIMED, "With untimed units")
RATE = Measure(operations.RATE, "Rate", events=True)
LOSS_FLAG = Step(
    "loss_flag",
    where(operations.HAS_UNTIMED & ~LOSS.flag.equals(LOSS_WITH_UNTIMED.flag), 0, LOSS.flag),
    "Flag for loss",
)
