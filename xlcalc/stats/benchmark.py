"""A table of groups: each one's own figures, its difference from the others, and whether it is an outlier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.screening import LARGEST_NUMBER
from xlcalc.stats.amounts import mean_amount
from xlcalc.stats.case_mix import Codes, Term, coded
from xlcalc.stats.funnel import Dispersion, Funnel, funnel
from xlcalc.stats.intervals import Figure, median_interval, share_interval
from xlcalc.stats.overdispersion import TAIL_998
from xlcalc.stats.per_case import PER_CASE

FEWEST_CASES = 10
MOST_GROUPS = 1000
NOT_RECORDED = "(not recorded)"

TOO_SMALL = f"Under {FEWEST_CASES} cases: never flagged."
UNNAMED = "Not a group: never flagged."
ALONE = "No other group to compare with."
INSEPARABLE = "Cannot be separated from its case mix."
NO_VARIATION = "The cases do not vary enough to set limits."
RESTS_ON_ONE = "Not flagged: rests on one other group."
WARNING = "Outside the 95% limits only."


@dataclass(frozen=True)
class ComparedGroup:
    group: str
    n: int
    mean: Figure = field(default_factory=Figure)  # or the rate of events
    median: Figure = field(default_factory=Figure)
    difference: Figure = field(default_factory=Figure)  # from the other groups, at the same case mix
    limits: tuple[float, float] = (math.nan, math.nan)  # for the difference; the outer ones
    flag: str = "none"
    note: str = ""
    position: float = math.nan  # along the funnel


@dataclass(frozen=True)
class Benchmark:
    groups: tuple[ComparedGroup, ...]
    dispersion: Dispersion
    dispersion_unflagged: Dispersion
    between_sd: float  # by which the limits are widened; 0 if they are not
    # Rows: cases, then the four limits from the lowest. Not of single cases, but they could undo withholding.
    curves: Floats = field(metadata=PER_CASE)
    residuals: Floats = field(metadata=PER_CASE)  # one a case, in SDs


def benchmark(
    values: Floats,
    labels: Sequence[str] | NDArray[Any],
    terms: Sequence[Term] = (),
    *,
    events: bool = False,
    tail: float = TAIL_998,
    patients: Codes | None = None,
) -> Benchmark:
    """One value and label a case; an empty label is not recorded. With `events`, values are 0 or 1."""
    if not len(values) or len(values) != len(labels) or not (np.abs(values) <= LARGEST_NUMBER).all():
        raise XlcalcError("Give one number and one group for each case.")
    names, codes = coded(labels)
    check_group_count(len(names))
    eligible = (np.bincount(codes) >= FEWEST_CASES) & np.array([name != "" for name in names])
    found = funnel(
        values, codes, terms, eligible, [names.index("")] if "" in names else [], events, tail, patients
    )
    alone = len(set(names) - {""}) < 2
    groups = tuple(
        _group(
            name, own, found, place, events, ALONE if alone and name else _note(name, len(own), found, place)
        )
        for place, (name, own) in enumerate(zip(names, split(values, codes), strict=True))
    )
    return Benchmark(
        groups,
        found.dispersion,
        found.dispersion_unflagged,
        found.between_sd,
        np.vstack([found.curve_cases, found.curves]),
        found.residuals,
    )


def check_group_count(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise XlcalcError(
            f"There are {groups:,} groups, and the limit is {MOST_GROUPS:,}. "
            "Group by a column such as surgeon or hospital, not by an identifier or a measurement."
        )


def split(values: NDArray[Any], codes: Codes) -> list[NDArray[Any]]:
    """Each level's values, in their order."""
    return np.split(values[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])


def _group(name: str, values: Floats, found: Funnel, place: int, events: bool, note: str) -> ComparedGroup:
    mean = share_interval(values.sum(), len(values)) if events else mean_amount(values)
    median = Figure() if events else median_interval(values)
    if not found.separable[place]:
        return ComparedGroup(name or NOT_RECORDED, len(values), mean, median, note=note)
    difference = float(found.differences[place])
    _, low, high, _ = (difference - found.chance_limits[::-1, place]).tolist()
    return ComparedGroup(
        name or NOT_RECORDED,
        len(values),
        mean,
        median,
        Figure(difference, low, high),
        (float(found.limits[0, place]), float(found.limits[3, place])),
        ("high" if difference > 0 else "low") if found.flagged[place] else "none",
        note,
        float(found.positions[place]),
    )


def _note(name: str, cases: int, found: Funnel, place: int) -> str:
    difference, (_, low, high, _) = found.differences[place], found.limits[:, place]
    reasons = (
        (found.flagged[place], ""),
        (not name, UNNAMED),
        (cases < FEWEST_CASES, TOO_SMALL),
        (not found.separable[place], INSEPARABLE),
        (math.isnan(high), NO_VARIATION),
        (found.outside[place], RESTS_ON_ONE),
        (not low <= difference <= high, WARNING),
    )
    return next((note for applies, note in reasons if applies), "")
