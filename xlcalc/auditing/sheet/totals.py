"""The indicators and losses of all the operations that count, and of each group."""

from dataclasses import dataclass

from xlcalc.auditing.indicators.indicator import Indicator
from xlcalc.auditing.sheet.benchmark import GROUP_CASES, OF_GROUP, counted_in, over, power
from xlcalc.auditing.sheet.operations import COUNTED, SHOWN
from xlcalc.core.operands import MISSING, Operand, maximum, where
from xlcalc.core.steps import Step


@dataclass(frozen=True)
class IndicatorTotals:
    numerator: Step
    denominator: Step
    value: Step
    low: Step
    high: Step
    missing: Step
    target: Step  # on the value's scale
    by_group: Step


def _totals(indicator: Indicator) -> IndicatorTotals:
    def step(what: str, value: Operand) -> Step:
        return Step(f"{indicator.key}_{what}", value, f"{indicator.label}: {what}")

    count = indicator.count
    weight = (
        None if indicator.weight is None else step("weight", where(count.given, indicator.weight, MISSING))
    )

    numerator = step("numerator", COUNTED.sum(count))
    if weight is None:
        denominator = step("denominator", COUNTED.count(count))
        own = step("denominator", counted_in(OF_GROUP, GROUP_CASES, count, denominator))
    else:
        denominator, own = (step("denominator", rows.sum(weight)) for rows in (COUNTED, OF_GROUP))
    value = step("result", indicator.scale * over(numerator, denominator))
    by_group = step("result", indicator.scale * over(OF_GROUP.sum(count), own))
    squares = (
        None
        if indicator.kind == "share"
        else step("squares", COUNTED.sum(power(count if weight is None else weight, 2)))
    )
    known = value > 0 if indicator.kind == "ratio" else value.given
    low, high = (
        step("95% limit", where(known, indicator.scale * maximum(0, limit), MISSING))
        for limit in indicator.limits(numerator, denominator, squares)
    )
    target = where(
        indicator.target > 0, indicator.target / (100 if indicator.kind == "share" else 1), MISSING
    )
    missing = step("missing", COUNTED.sum(indicator.missing))
    return IndicatorTotals(
        numerator, denominator, value, low, high, missing, step("target", target), by_group
    )


TOTALS = {indicator: _totals(indicator) for indicator in SHOWN}


def mean_of(value: Step) -> tuple[Step, Step]:
    """How many operations have the value, and its mean."""
    count = Step(f"{value.name}_count", COUNTED.count(value), f"{value.label}: cases")
    return count, Step(f"{value.name}_mean", over(COUNTED.sum(value), count), f"{value.label}: mean")
