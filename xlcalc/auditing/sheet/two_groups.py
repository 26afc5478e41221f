"""The difference between the two groups that the user chose."""

from dataclasses import dataclass

from xlcalc.auditing.sheet import benchmark, operations
from xlcalc.auditing.sheet.benchmark import STRATUM_NUMBER, over, power, spread
from xlcalc.auditing.sheet.operations import GROUP, GROUPS, STRATUM
from xlcalc.auditing.sheet.sources import FIRST_GROUP, MOST_NAMES, SECOND_GROUP, CaseGroup
from xlcalc.auditing.sheet.written import overall, t_quantile
from xlcalc.core.operands import MISSING, Operand, floor, minimum, sqrt, where
from xlcalc.core.steps import Step
from xlcalc.stats.proportion import wilson

_USABLE = ~FIRST_GROUP.equals(SECOND_GROUP)
CHOSEN = tuple(
    Step(
        f"{number.name}_found",
        where(_USABLE & (number <= minimum(GROUPS.found, MOST_NAMES)), number, MISSING),
        number.label,
    )
    for number in (FIRST_GROUP, SECOND_GROUP)
)


@dataclass(frozen=True)
class Contrast:
    """The first group less the second."""

    cases: list[Step]
    means: list[Step]
    difference: Step
    low: Step
    high: Step
    variances: tuple[Step, ...] = ()  # of the means


def _steps(value: Step, what: str, *operands: Operand) -> list[Step]:
    return [
        Step(f"{value.name}_{what}", operand, f"Two groups, {value.label}: {what}") for operand in operands
    ]


def _totals(value: Step) -> tuple[list[Step], list[Step], list[Step]]:
    cases = _steps(value, "cases", *(CaseGroup(GROUP, number).count(value) for number in CHOSEN))
    sums = _steps(value, "sum", *(CaseGroup(GROUP, number).sum(value) for number in CHOSEN))
    return cases, sums, _steps(value, "mean", *map(over, sums, cases))


def _around(value: Step, difference: Operand, error: Operand, degrees: Operand) -> tuple[Step, Step, Step]:
    (estimate,) = _steps(value, "difference", difference)
    (margin,) = _steps(value, "margin", t_quantile(*_steps(value, "freedom", floor(degrees))) * error)
    low, high = _steps(value, "limit", estimate - margin, estimate + margin)
    return estimate, low, high


def welch(value: Step) -> Contrast:
    cases, sums, means = _totals(value)
    one, other = _steps(
        value,
        "variance of the mean",
        *(
            where(
                n > 1, spread(CaseGroup(GROUP, number).sum(power(value, 2)), total, n) / (n - 1) / n, MISSING
            )
            for number, total, n in zip(CHOSEN, sums, cases, strict=True)
        ),
    )
    degrees = over(
        (one + other) ** 2, where(one + other > 0, one**2 / (cases[0] - 1) + other**2 / (cases[1] - 1), 0)
    )
    return Contrast(
        cases, means, *_around(value, means[0] - means[1], sqrt(one + other), degrees), (one, other)
    )


def as_share(value: Step, contrast: Contrast) -> Contrast:
    """The difference over the second group's mean, with its error by the delta method."""
    (first, second), (one, other) = contrast.means, contrast.variances
    error = over(sqrt(one + (first / second) ** 2 * other), second)
    degrees = minimum(*contrast.cases) - 1
    return Contrast(
        contrast.cases,
        [],
        *_around(value, over(first - second, second), error, where(degrees > 0, degrees, MISSING)),
    )


def newcombe(events: Step) -> Contrast:
    cases, sums, (one, other) = _totals(events)
    (one_low, one_high), (other_low, other_high) = map(wilson, sums, cases)
    (difference,) = _steps(events, "difference", one - other)
    below = sqrt((one - one_low) ** 2 + (other_high - other) ** 2)
    above = sqrt((one_high - one) ** 2 + (other - other_low) ** 2)
    low, high = _steps(
        events, "limit", *(where(difference.given, difference + side, MISSING) for side in (-below, above))
    )
    return Contrast(cases, [one, other], difference, low, high)


def like_for_like(measure: benchmark.Measure) -> Contrast:
    """Within each procedure and sex that both groups have, weighted as a regression would."""
    value = measure.value
    keys = _steps(
        value, "stratum", *(where(value.given & GROUP.equals(number), STRATUM, MISSING) for number in CHOSEN)
    )
    strata = [CaseGroup(key, STRATUM_NUMBER) for key in keys]
    (one,) = _steps(value, "cases", where(benchmark.STRATUM_CASES > 0, strata[0].count(keys[0]), 0))
    (other,) = _steps(value, "cases", where(one > 0, strata[1].count(keys[1]), 0))
    shared = one * other > 0
    (weight,) = _steps(value, "weight", where(shared, one * other / (one + other), 0))
    gap = strata[0].sum(value) / one - strata[1].sum(value) / other
    parts = (
        weight,
        *_steps(value, "weighted", where(shared, weight * gap, 0), weight * measure.variance),
        *_steps(value, "shared cases", where(shared, one, 0), where(shared, other, 0)),
    )
    weights, gaps, variances, first, second = (
        overall("SUM", part, f"{part.label}, summed") for part in parts
    )
    degrees = where(first + second > 2, first + second - 2, MISSING)
    return Contrast(
        [first, second], [], *_around(value, over(gaps, weights), over(sqrt(variances), weights), degrees)
    )


LOSS = welch(operations.LOSS)
LOSS_SHARE = as_share(operations.LOSS, LOSS)
LOSS_ML = welch(operations.LOSS_ML)
LOSS_WITH_UNTIMED = welch(operations.LOSS_WITH_UNTIMED)
PUBLISHED = welch(operations.PUBLISHED)
LIKE_FOR_LIKE = like_for_like(benchmark.LOSS)
RATE = newcombe(operations.RATE)
