"""Indicators and outcomes without small counts: overall, by group and over time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from xlcalc.auditing.anonymising.counts import concealed, safe, safe_median
from xlcalc.auditing.summaries import Summary, Tally
from xlcalc.stats.benchmark import Benchmark, ComparedGroup
from xlcalc.stats.funnel import Dispersion
from xlcalc.stats.intervals import Figure

WITHHELD_NOTE = "Withheld to protect small counts."

# One indicator's count lies inside, or around, an earlier one's: the difference is a count of patients too.
# Each key has its own count, the earlier indicator, and that one's count.
_NESTED = {
    "hb_under_130": ("numerator", "anaemia", "numerator"),
    "iron_studies": ("denominator", "anaemia", "numerator"),
    "iron_treated": ("denominator", "iron_studies", "numerator"),
    "units_per_100": ("numerator", "transfused", "numerator"),
    "hb_before_transfusion": ("numerator", "restrictive", "denominator"),
    "major_bleeding": ("numerator", "transfused", "numerator"),
    "crossmatch_ratio": ("denominator", "units_per_100", "numerator"),
    "single_unit": ("denominator", "restrictive", "denominator"),
    "rechecked": ("denominator", "single_unit", "denominator"),
    "overtransfused": ("denominator", "single_unit", "denominator"),
}
# With the denominator, their missing data adds up to a count of another indicator's.
_MISSING_TELLS = ("iron_treated", "restrictive", "overtransfused")


def redacted_indicators(summaries: Mapping[str, Summary]) -> dict[str, Summary]:
    done: dict[str, Summary] = {}
    for key in sorted(summaries, key=lambda key: key == "hb_before_transfusion"):
        own, other, theirs = _NESTED.get(key, ("", "", ""))
        gaps = lost = None
        if other in done:
            pairs = zip(_wholes(summaries[key]), _wholes(summaries[other]), strict=True)
            gaps = [
                [_count(a, own) - _count(b, theirs) for a, b in zip(*pair, strict=True)] for pair in pairs
            ]
            # That count gives the other's numerator away, if that is what it is tied to.
            lost = _withheld(done[other]) if theirs == "numerator" else None
        done[key] = redacted_summary(summaries[key], gaps, lost)
    return {key: done[key] for key in summaries}


def _count(tally: Tally, which: str) -> float:
    return getattr(tally, which) or 0


def _wholes(summary: Summary) -> list[list[Tally]]:
    """Each whole in its parts: now, before, by group, and over time with the undated rest."""
    run, overall = [point.tally for point in summary.run], summary.overall
    top, bottom = (
        _count(overall, own) - sum(_count(one, own) for one in run) for own in ("numerator", "denominator")
    )
    return [
        [overall],
        [summary.previous or Tally(0, 0)],
        list(summary.groups.values()),
        [*run, Tally(top, bottom)],
    ]


def redacted_summary(
    summary: Summary,
    gaps: Sequence[Sequence[float]] | None = None,
    lost: Sequence[Sequence[bool]] | None = None,
) -> Summary:
    """`gaps` and `lost` have an entry for each part of each whole."""
    wholes = _wholes(summary)
    hidden = [
        _hidden(summary.scale.kind, whole, gaps[place] if gaps else (), lost[place] if lost else ())
        for place, whole in enumerate(wholes)
    ]
    if hidden[0][0]:
        hidden[2:] = ([True] * len(whole) for whole in wholes[2:])
    (overall,), (previous,), groups, run = (
        [
            Tally() if hide else replace(one, missing=safe(one.missing))
            for one, hide in zip(whole, own, strict=True)
        ]
        for whole, own in zip(wholes, hidden, strict=True)
    )
    if summary.scale.key in _MISSING_TELLS:
        overall, previous = replace(overall, missing=None), replace(previous, missing=None)
        groups, run = ([replace(one, missing=None) for one in own] for own in (groups, run))
    known = overall.figure.known and previous.figure.known
    return replace(
        summary,
        overall=overall,
        previous=summary.previous and previous,
        change=summary.change if known else Figure(),
        groups=dict(zip(summary.groups, groups, strict=True)),
        run=tuple(replace(point, tally=tally) for point, tally in zip(summary.run, run, strict=False)),
        benchmark=summary.benchmark and _benchmark(summary.benchmark, hidden[2], summary.scale.decimals),
    )


def redacted_outcome(summary: Summary, units: Summary | None) -> Summary:
    """A loss with all red cells counted, less that with none, gives their number. `units` is redacted."""
    every = summary.all_units and redacted_summary(
        summary.all_units, lost=_withheld(units) if units else None
    )
    return replace(redacted_summary(summary), all_units=every)


def _withheld(summary: Summary) -> list[list[bool]]:
    return [[tally.numerator is None for tally in whole] for whole in _wholes(summary)]


def _hidden(kind: str, parts: Sequence[Tally], gaps: Sequence[float], lost: Sequence[bool]) -> list[bool]:
    """A part with no case at all has nothing to hide."""
    counts = np.array([(_count(one, "numerator"), _count(one, "denominator")) for one in parts]).reshape(
        -1, 2
    )
    used = counts.sum(axis=1) > 0 if kind == "ratio" else counts[:, 1] > 0
    top, bottom = counts[used].T
    vectors = {"mean": [bottom], "share": [top, bottom - top]}.get(kind, [top, bottom])
    hidden = np.zeros(len(parts), bool)
    if used.any():
        own_gaps, also = list(compress(gaps, used)), list(compress(lost, used))
        hidden[used] = concealed(*(vector.tolist() for vector in vectors), gaps=own_gaps, also=also)
    return hidden.tolist()


def _benchmark(benchmark: Benchmark, hidden: Sequence[bool], decimals: int) -> Benchmark:
    groups = tuple(
        ComparedGroup(group.group, 0, flag=group.flag, note=WITHHELD_NOTE)
        if hide
        else replace(group, median=safe_median(group.median, group.n, max(decimals - 1, 0)))
        for group, hide in zip(benchmark.groups, hidden, strict=True)
    )
    benchmark = replace(benchmark, groups=groups, residuals=np.empty(0))
    if not any(hidden):
        return benchmark
    # With the rest known, these would give the withheld figures back.
    curves = benchmark.curves[:, : 0 if all(hidden) else None]
    return replace(benchmark, dispersion=Dispersion(), dispersion_unflagged=Dispersion(), curves=curves)
