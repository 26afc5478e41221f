"""The sheets that compare groups."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from xlcalc.auditing.audit import Audit, Comparison
from xlcalc.auditing.trial import TwoGroups
from xlcalc.core.cells import Floats
from xlcalc.reports.document import Column, Item, Plot, Section, Series, Table
from xlcalc.reports.figures import count_column, figure_columns
from xlcalc.reports.words import amount, listed, p_value
from xlcalc.sheets.styles import AMBER, GREY, NAVY, RED, TEAL
from xlcalc.stats.benchmark import FEWEST_CASES, Benchmark, Group
from xlcalc.stats.two_groups import Difference

_MOST_LABELS = 12
_LOG_AXIS_FROM = 10  # times more cases in the largest group than in a typical one
_READING = (
    "Each point is one group against the others with the same case mix. By chance, 1 group in 20 lies "
    "outside the inner limits and 1 in 500 outside the outer ones. A group stands at the number of typical "
    "cases that would give the same limits, which allows for its case mix and for the size of the "
    "comparison."
)


def group_sections(audit: Audit) -> Iterator[Section]:
    if audit.two_groups:
        yield _two_groups(audit, audit.two_groups)
    if audit.comparison:
        yield _loss(audit, audit.comparison)
        if audit.comparison.transfusion:
            yield _transfusion(audit, audit.comparison.transfusion)


def _adjustment(audit: Audit) -> str:
    return f"adjusted for {listed(list(audit.adjusted_for))}" if audit.adjusted_for else "not adjusted"


def _loss(audit: Audit, comparison: Comparison) -> Section:
    unit, decimals = audit.outcome.unit, audit.outcome.decimals
    small = [Group(name, 0, note="Withheld, and left out of every figure.") for name in comparison.too_small]
    groups, balances = [*comparison.loss.groups, *small], [*comparison.balance.groups, *small]
    columns = [
        Column(str(audit.by), [group.group for group in groups]),
        Column("Cases", [group.n or "<5" for group in groups], 0),
        *figure_columns(f"Mean, {unit}", [group.mean for group in groups], decimals),
        *figure_columns(f"Median, {unit}", [group.median for group in groups], decimals),
        *_differences(audit, f"Difference, {unit}", groups, decimals),
    ]
    if not audit.outcome.is_balance:
        columns += [
            Column("Hb balance: mean, g", [group.mean.value for group in balances], 1),
            Column(
                "Hb balance: difference, g", [group.difference.value for group in balances], 1, signed=True
            ),
        ]
    note = (
        f"Difference: from the other groups, {_adjustment(audit)}; outliers are left out of the comparison. "
        "Losses are as if nothing had been transfused."
    )
    if audit.outcome.follows_estimate:
        note += (
            " The estimate shrinks toward a typical loss, so it compresses differences; the Hb balance "
            "does not."
        )
    items: list[Item] = [
        *_funnel(comparison.loss, f"Mean loss by {audit.by}", f"Difference from the others ({unit})"),
        _dispersion(comparison.loss, amount(comparison.loss.between_sd, unit, decimals)),
        Table(f"{audit.outcome.label} by {audit.by}", [*columns, *_verdicts(groups)], note),
    ]
    return Section(
        "Loss", f"{audit.outcome.label} by {audit.by}, {_adjustment(audit)}.", items, landscape=True
    )


def _transfusion(audit: Audit, rates: Benchmark) -> Section:
    groups = rates.groups
    events = [round(group.n * group.mean.value) if group.mean.known else None for group in groups]
    columns = [
        Column(str(audit.by), [group.group for group in groups]),
        Column("Cases", [group.n for group in groups], 0),
        count_column("Transfused", events),
        *figure_columns("Rate", [group.mean for group in groups], 1, percent=True),
        *_differences(audit, "Difference", groups, 1, percent=True),
        *_verdicts(groups),
    ]
    note = (
        f"Difference: in percentage points from the other groups, {_adjustment(audit)}. "
        "Transfused means donor red cells between the two samples; salvaged blood does not count."
    )
    items: list[Item] = [
        *_funnel(rates, f"Transfusion rate by {audit.by}", "Difference from the others (points)", "0%"),
        _dispersion(rates, amount(100 * rates.between_sd, "points")),
        Table(f"Transfusion by {audit.by}", columns, note),
    ]
    return Section(
        "Transfusion", f"Transfusion rate by {audit.by}, {_adjustment(audit)}.", items, landscape=True
    )


def _differences(
    audit: Audit, header: str, groups: Sequence[Group], decimals: int, percent: bool = False
) -> Sequence[Column]:
    """Two groups have their interval on their own sheet, by the method that a trial would use."""
    figures = [group.difference for group in groups]
    return figure_columns(header, figures, decimals, percent=percent, signed=True)[
        : 1 if audit.two_groups else 2
    ]


def _verdicts(groups: Sequence[Group]) -> tuple[Column, Column]:
    flags = [group.flag.upper() if group.flag != "none" else "" for group in groups]
    return Column("Outlier", flags, colours={"HIGH": RED, "LOW": AMBER}), Column(
        "Note", [g.note for g in groups]
    )


def _dispersion(benchmark: Benchmark, between: str) -> str:
    everyone, rest = benchmark.dispersion, benchmark.dispersion_unflagged
    text = ""
    if math.isfinite(everyone.ratio) and len(benchmark.groups) > 2:
        text = f"Overdispersion (1 is chance alone): {everyone.ratio:.1f}, {p_value(everyone.p)}. "
    if math.isfinite(rest.ratio) and rest != everyone:
        text += f"Without the flagged groups: {rest.ratio:.1f}, {p_value(rest.p)}. "
    return text + (
        f"The limits are widened by an SD of {between} between groups." if benchmark.between_sd else ""
    )


def _funnel(benchmark: Benchmark, title: str, axis: str, number_format: str = "") -> list[Item]:
    drawn = [group for group in benchmark.groups if math.isfinite(group.position + group.difference.value)]
    cases, lowest, low, high, highest = benchmark.curves
    if not drawn or not len(cases):
        return ["No funnel plot is drawn, as no group's difference can be shown."]
    kinds = (
        ("Not flagged", TEAL, [g for g in drawn if g.flag == "none" and g.n >= FEWEST_CASES]),
        (f"Under {FEWEST_CASES} cases", GREY, [g for g in drawn if g.n < FEWEST_CASES]),
        ("Outlier", RED, [g for g in drawn if g.flag != "none"]),
    )
    sized = [group for group in drawn if group.n >= FEWEST_CASES] or drawn
    # The limits of the smallest groups would flatten everything else.
    reach = 1.1 * max(
        *(abs(group.difference.value) for group in drawn), *(max(np.abs(g.limits)) for g in sized)
    )

    def limit(name: str, values: Floats, kind: Literal["dotted", "dashed"]) -> Series:
        return Series(name, cases[np.abs(values) <= reach], values[np.abs(values) <= reach], kind, NAVY)

    series = [
        Series("", cases[[0, -1]], [0, 0], "line", GREY),
        limit("95% limits", low, "dotted"),
        limit("", high, "dotted"),
        limit("99.8% limits", lowest, "dashed"),
        limit("", highest, "dashed"),
    ]
    for name, colour, groups in kinds:
        named = len(groups if colour == RED else drawn) <= _MOST_LABELS
        places, differences = [g.position for g in groups], [g.difference.value for g in groups]
        labels = [group.group[:24] if named else "" for group in groups]
        series += [Series(name, places, differences, "points", colour, labels)] if groups else []
    stretched = cases[-1] > _LOG_AXIS_FROM * np.median([group.position for group in sized])
    x_axis = "Equivalent number of cases" + (" (log scale)" if stretched else "")
    return [Plot(title, x_axis, axis, series, wide=True, x_log=stretched, y_format=number_format), _READING]


def _two_groups(audit: Audit, two: TwoGroups) -> Section:
    outcome, names = audit.outcome, [two.first, two.second]
    rows: dict[str, Difference] = {f"{outcome.label}, {outcome.unit}": two.unadjusted}
    if two.adjusted:
        rows[f"The same, {_adjustment(audit)}"] = two.adjusted
    if not outcome.is_balance:
        rows[f"Hb balance, g, {_adjustment(audit)}"] = two.balance
    if two.transfusion.known:
        rows["Transfusion rate, percentage points, not adjusted"] = Difference(two.transfusion.times(100))
    groups = [
        Column(str(audit.by), names),
        Column("Cases", two.n, 0),
        Column(f"Mean, {outcome.unit}", two.means, outcome.decimals),
        Column("SD", two.sds, outcome.decimals),
    ]
    differences = [
        Column("Measure", list(rows)),
        *figure_columns(
            "Difference", [row.estimate for row in rows.values()], max(outcome.decimals, 1), signed=True
        ),
        Column("p", [p_value(row.p) if math.isfinite(row.p) else "" for row in rows.values()]),
    ]
    items: list[Item] = [
        Table(
            f"{two.first} minus {two.second}",
            differences,
            "The Methods sheet has a paragraph to paste into a paper.",
        ),
        Table(outcome.label, groups, "Losses are as if nothing had been transfused."),
        Plot(
            f"Mean by {audit.by}",
            "",
            f"{outcome.label} ({outcome.unit})",
            [Series("", names, two.means, "bars")],
        ),
    ]
    return Section("Two groups", f"The difference between the two groups by {audit.by}.", items)
