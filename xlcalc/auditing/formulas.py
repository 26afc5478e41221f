"""The formulas on one scale: against each other, and against a measured loss."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.cohort import AuditedLosses
from xlcalc.auditing.design import Count
from xlcalc.core.calculator import Bars, Interval
from xlcalc.core.cells import Floats
from xlcalc.core.quantities import HB_PRE, MALE
from xlcalc.stats.agreement import agreement
from xlcalc.stats.amounts import mean_amount
from xlcalc.stats.benchmark import FEWEST_CASES
from xlcalc.stats.intervals import Figure, Line, fit_line, share_interval
from xlcalc.stats.per_case import PER_CASE
from xlcalc.tasks.hb_loss.calculator import case

VISUAL = "Visual estimate"
_THIRDS = tuple(f"The {third} third of estimates" for third in ("lowest", "middle", "highest"))
_SIZE_EDGES_ML = (500, 1000, 1500)
_SIZES = (
    "Losses under 500 mL",
    "Losses of 500 to 999 mL",
    "Losses of 1,000 to 1,499 mL",
    "Losses of 1,500 mL or more",
)


@dataclass(frozen=True)
class Spread:
    formula: str
    n: Count
    mean: Figure
    sd: float
    quartiles: tuple[float, ...]


@dataclass(frozen=True)
class Pair:
    """The first formula minus the second."""

    first: str
    second: str
    bias: Figure
    lower: float
    upper: float
    mean_absolute: float
    correlation: Figure
    concordance: Figure


@dataclass(frozen=True)
class Accuracy:
    formula: str
    n: Count
    error: Pair  # the formula minus the measured loss
    residuals: Line  # measured minus predicted, on predicted
    points: tuple[Floats, Floats] = field(metadata=PER_CASE)  # predicted, and the residual


@dataclass(frozen=True)
class Coverage:
    split: str
    part: str
    n: Count
    covered: Count
    share: Figure
    bias: float  # estimated minus measured


@dataclass(frozen=True)
class Formulas:
    spreads: tuple[Spread, ...]
    pairs: tuple[Pair, ...]
    accuracy: tuple[Accuracy, ...]
    coverage: tuple[Coverage, ...]
    median_error: float  # the mean absolute error of guessing the median measured loss for everyone


def compare_formulas(cohort: AuditedLosses) -> Formulas:
    calculator = cohort.evaluation.calculator
    assert isinstance(calculator.chart, Bars) and calculator.interval
    bars = calculator.chart.bars
    *grams, visual, measured = cohort.values(
        *bars,
        case.VISIBLE_LOSS * HB_PRE / 1000,
        case.MEASURED_HB_LOSS.or_else(case.MEASURED_LOSS * HB_PRE / 1000),
    )
    formulas = {bar.label: values for bar, values in zip(bars, grams, strict=True)}
    if _shared(visual, visual).sum() >= FEWEST_CASES:
        formulas[VISUAL] = visual
    return Formulas(
        tuple(_spread(name, values) for name, values in formulas.items()),
        tuple(
            _pair(first, second, formulas)
            for first, second in combinations(formulas, 2)
            if _shared(formulas[first], formulas[second]).sum() >= FEWEST_CASES
        ),
        tuple(
            _accuracy(name, values, measured)
            for name, values in formulas.items()
            if _shared(values, measured).sum() >= FEWEST_CASES
        ),
        _coverage(cohort, calculator.interval, grams[0], measured),
        _median_error(measured[np.isfinite(measured)]),
    )


def _median_error(measured: Floats) -> float:
    return float(np.abs(measured - np.median(measured)).mean()) if len(measured) >= FEWEST_CASES else np.nan


def _shared(first: Floats, second: Floats) -> NDArray[np.bool_]:
    return np.isfinite(first + second)


def _spread(name: str, values: Floats) -> Spread:
    values = values[np.isfinite(values)]
    sd = float(values.std(ddof=1)) if len(values) > 1 else np.nan
    return Spread(name, len(values), mean_amount(values), sd, tuple(np.quantile(values, [0.25, 0.5, 0.75])))


def _pair(first: str, second: str, values: Mapping[str, Floats]) -> Pair:
    found = agreement(values[first], values[second])
    return Pair(
        first,
        second,
        found.bias_and_limits[0],
        found.lower,
        found.upper,
        found.mean_absolute,
        found.correlation,
        found.concordance,
    )


def _accuracy(name: str, predicted: Floats, measured: Floats) -> Accuracy:
    both = _shared(predicted, measured)
    points = predicted[both], (measured - predicted)[both]
    error = _pair(name, "Measured", {name: predicted, "Measured": measured})
    return Accuracy(name, int(both.sum()), error, fit_line(*points), points)


def _coverage(
    cohort: AuditedLosses, interval: Interval, estimate: Floats, measured: Floats
) -> tuple[Coverage, ...]:
    both = _shared(estimate, measured)
    if both.sum() < FEWEST_CASES:
        return ()
    low, high, male, hb = (
        values[both] for values in cohort.values(interval.low, interval.high, MALE, HB_PRE)
    )
    estimate, measured = estimate[both], measured[both]
    splits = {
        "all": (("All cases",), np.zeros(len(male))),
        "sex": (("Women", "Men") if 0 < male.sum() < len(male) else (), male),
        "estimate": (_THIRDS, np.searchsorted(np.quantile(estimate, [1 / 3, 2 / 3]), estimate)),
        "measured loss": (_SIZES, np.searchsorted(_SIZE_EDGES_ML, (1000 * measured / hb).round(6), "right")),
    }
    parts = {
        (split, part): places == place
        for split, (names, places) in splits.items()
        for place, part in enumerate(names)
    }
    covered = (low <= measured) & (measured <= high)
    return tuple(
        Coverage(
            split,
            part,
            int(among.sum()),
            int(covered[among].sum()),
            share_interval(covered[among].sum(), among.sum()),
            float((estimate - measured)[among].mean()),
        )
        for (split, part), among in parts.items()
        if among.any()
    )
