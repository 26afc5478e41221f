"""A measure's figures: overall, against the previous period, over time and by group."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.design import Count
from xlcalc.auditing.indicators.indicator import Per
from xlcalc.auditing.measures import BY_KEY, AuditMeasure, MeasureScale
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.auditing.period import months_a_step, step_label, step_middle, step_starts
from xlcalc.stats.amounts import mean_amount
from xlcalc.stats.benchmark import NOT_RECORDED, Benchmark, ComparedGroup, benchmark, check_group_count
from xlcalc.stats.case_mix import coded
from xlcalc.stats.intervals import Figure, share_interval
from xlcalc.stats.proportion import Z_95
from xlcalc.stats.two_groups import adjusted, between

NO_DATA = "No case has the data."
INCOMPLETE = "Not judged: its share of missing data is unlike the others'."
UNKNOWN_TIMING = "Not flagged: depends on when red cells were given."

CLEAR_Z = 3.0  # about 5% across all the indicators together
_MISSING_GAP = 0.1
_MOST_STEPS = 36


@dataclass(frozen=True)
class Tally:
    numerator: float | None = None  # None where withheld
    denominator: float | None = None
    missing: Count = None
    figure: Figure = field(default_factory=Figure)


@dataclass(frozen=True)
class RunPoint:
    label: str
    middle: np.datetime64
    tally: Tally


@dataclass(frozen=True)
class Summary:
    scale: MeasureScale
    overall: Tally
    previous: Tally | None
    change: Figure  # from the previous period
    course: str  # "rose" or "fell" where the change is clear, also at the same case mix
    run: tuple[RunPoint, ...]
    groups: Mapping[str, Tally]
    benchmark: Benchmark | None  # with the same groups, in the same order
    tail: float  # the chance of lying beyond each of the benchmark's outer limits
    all_units: "Summary | None" = None  # with red cells of unknown timing counted

    @property
    def compared(self) -> tuple[ComparedGroup, ...]:
        return self.benchmark.groups if self.benchmark else ()

    def is_worse(self, side: str) -> bool:
        """For a flag or a course."""
        return side in {"lower": ("high", "rose"), "higher": ("low", "fell")}.get(self.scale.better, ())


class Summariser:
    def __init__(self, operations: AuditedOperations) -> None:
        self._operations, self._current = operations, operations.current
        self._names: list[str] = []
        self._group_of, self._step_of = np.full((2, len(self._current)), -1)
        self._steps: list[tuple[str, np.datetime64]] = []
        if operations.groups is not None:
            self._names, codes = coded(operations.groups[self._current])
            check_group_count(len(self._names))
            self._group_of[self._current] = codes
        if operations.dates is not None and operations.history.any():
            days = operations.dates[operations.history]
            months = months_a_step(days)
            starts, codes = np.unique(step_starts(days, months), return_inverse=True)
            dropped = max(len(starts) - _MOST_STEPS, 0)
            self._steps = [(step_label(one, months), step_middle(one, months)) for one in starts[dropped:]]
            self._step_of[operations.history] = codes - dropped

    def summarise(self, measure: AuditMeasure, tail: float) -> Summary:
        overall, previous = _tally(measure, self._current), None
        if self._operations.previous[measure.operations].any():
            previous = _tally(measure, self._operations.previous)
        change = between(overall.figure, previous.figure) if previous else Figure()
        groups = dict(
            zip(
                (name or NOT_RECORDED for name in self._names),
                _tallies(measure, self._group_of, len(self._names)),
                strict=True,
            )
        )
        steps = zip(self._steps, _tallies(measure, self._step_of, len(self._steps)), strict=True)
        summary = Summary(
            measure.scale,
            overall,
            previous,
            change,
            self._course(measure, change),
            tuple(RunPoint(*step, tally) for step, tally in steps),
            groups,
            self._benchmark(measure, groups, tail) if groups else None,
            tail,
        )
        if measure.with_all_units is None:
            return summary
        upper = replace(measure, values=measure.with_all_units, with_all_units=None)
        return _where_both_agree(summary, self.summarise(upper, tail))

    def _course(self, measure: AuditMeasure, change: Figure) -> str:
        nearer = change.low if change.value > 0 else change.high
        if not abs(change.value) > CLEAR_Z / Z_95 * abs(change.value - nearer) > 0:
            return ""
        among = (self._current | self._operations.previous)[measure.operations]
        rows = measure.operations[among]
        like = adjusted(
            _linear(measure, among), self._current[rows], self._operations.terms_of(rows)
        ).estimate
        return "rose" if change.value > 0 < like.low else "fell" if change.value < 0 > like.high else ""

    def _benchmark(self, measure: AuditMeasure, tallies: Mapping[str, Tally], tail: float) -> Benchmark:
        assert self._operations.groups is not None
        among = self._current[measure.operations]
        rows, per_operation = (
            measure.operations[among],
            measure.scale.kind != "share" or measure.scale.counts == Per.OPERATION.value,
        )
        found = benchmark(
            _linear(measure, among),
            self._operations.groups[rows],
            self._operations.terms_of(rows),
            events=measure.scale.kind == "share",
            tail=tail,
            patients=None if per_operation else rows,
        )
        own = {group.group: group for group in found.groups}
        # An episode with no Hb, or anaemia with no ferritin, is what another indicator measures.
        doubted = (
            _incomplete(tallies, own) if per_operation and measure.scale.key != "iron_treated" else set()
        )
        groups = (own.get(name, ComparedGroup(name, 0, note=NO_DATA)) for name in tallies)
        held = (replace(g, flag="none", note=INCOMPLETE) if g.group in doubted else g for g in groups)
        return replace(found, groups=tuple(held))


def _linear(measure: AuditMeasure, among: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A value for each row. For a ratio, the excess over what the ratio of all these rows gives."""
    values = measure.values[among]
    if measure.weights is None or not measure.weights[among].sum():
        return values
    return values - values.sum() / measure.weights[among].sum() * measure.weights[among]


def _tally(measure: AuditMeasure, among: NDArray[np.bool_]) -> Tally:
    return _tallies(measure, among.astype(np.intp) - 1, 1)[0]


def _tallies(measure: AuditMeasure, part_of: NDArray[np.intp], parts: int) -> list[Tally]:
    """`part_of` gives each operation's part, or a negative number for none."""
    own, lacking = part_of[measure.operations], part_of[measure.missing]
    order = np.argsort(own, kind="stable")
    bounds = np.searchsorted(own[order], np.arange(parts + 1))
    missing = np.bincount(lacking[lacking >= 0], minlength=parts).tolist()
    return [_figures(measure, order[bounds[part] : bounds[part + 1]], missing[part]) for part in range(parts)]


def _figures(measure: AuditMeasure, places: NDArray[np.intp], missing: int) -> Tally:
    values, kind = measure.values[places], measure.scale.kind
    varying = values if measure.weights is None else measure.weights[places]
    total, n = float(values.sum()), len(values) if measure.weights is None else float(varying.sum())
    if kind == "mean" or not n:
        return Tally(_whole(total), _whole(n), missing, mean_amount(values) if n else Figure())
    if kind == "share":
        return Tally(_whole(total), n, missing, share_interval(total, n))
    indicator = BY_KEY[measure.scale.key]
    limits = (
        indicator.limits(total, n, float(varying @ varying)) if total or kind != "ratio" else (math.nan,) * 2
    )
    figure = Figure(total / n, max(limits[0], 0), limits[1]).times(indicator.scale)
    return Tally(_whole(total), _whole(n), missing, figure)


def _whole(count: float) -> float:
    return int(count) if count == int(count) else count


def _incomplete(tallies: Mapping[str, Tally], groups: Mapping[str, ComparedGroup]) -> set[str]:
    """The groups whose recorded cases may be a different selection from the other groups'."""
    shares = {
        name: share_interval(missing := tallies[name].missing or 0, missing + group.n)
        for name, group in groups.items()
        if name != NOT_RECORDED
    }
    if len(shares) < 3:
        return set()
    usual = float(np.median([share.value for share in shares.values()]))
    return {
        name
        for name, share in shares.items()
        if abs(share.value - usual) > _MISSING_GAP and not share.low <= usual <= share.high
    }


def _where_both_agree(none: Summary, every: Summary) -> Summary:
    """The truth lies between counting none and all of the red cells whose timing is unknown."""
    groups = tuple(
        own if own.flag == other.flag else replace(own, flag="none", note=UNKNOWN_TIMING)
        for own, other in zip(none.compared, every.compared, strict=True)
    )

    def agreed(summary: Summary) -> Benchmark | None:
        if summary.benchmark is None:
            return None
        pairs = zip(summary.compared, groups, strict=True)
        return replace(
            summary.benchmark, groups=tuple(replace(own, flag=g.flag, note=g.note) for own, g in pairs)
        )

    course = none.course if none.course == every.course else ""
    upper = replace(every, benchmark=agreed(every), course=course)
    return replace(none, benchmark=agreed(none), course=course, all_units=upper)
