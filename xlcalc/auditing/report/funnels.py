"""A measure's funnel plot, and its bars by group."""

import math
from typing import Literal

import numpy as np

from xlcalc.auditing.measures import MeasureScale
from xlcalc.auditing.summaries import Summary
from xlcalc.core.cells import Floats
from xlcalc.reports.document import Plot, Series
from xlcalc.sheets.styles import AMBER, GREEN, GREY, NAVY, RED, TEAL
from xlcalc.stats.benchmark import FEWEST_CASES, ComparedGroup
from xlcalc.stats.overdispersion import TAIL_998

LIGHT_BLUE = "#9DB8D6"  # error bars show against it
READING = (
    "Each point is one group against the others with the same case mix. By chance, 1 group in 20 lies "
    "outside the dotted limits; only the dashed ones flag it. Along the chart, a group stands at the "
    "number of typical cases that would give the same limits. That is fewer than it has where its cases "
    "vary more, or where few other cases are like them. A name with no room is left off."
)
_MOST_LABELS = 12
_LOG_AXIS_FROM = 10  # times more cases in the largest group than in a typical one


def axis_of(scale: MeasureScale) -> tuple[str, str]:
    """The title and number format of an axis with the measure's values."""
    if scale.kind == "share":
        return f"Share of {scale.counts}", "0%"
    return {"per 100": "Units per 100 operations", "ratio": "Ratio"}.get(
        scale.kind, f"Mean{f', {scale.unit}' * bool(scale.unit)}"
    ), ""


def flag_colour(summary: Summary, flag: str) -> str:
    return RED if summary.is_worse(flag) else GREEN if summary.scale.better else AMBER


def funnel_plot(summary: Summary, title: str, wide: bool) -> list[Plot]:
    """None if no group's difference can be shown."""
    drawn = [group for group in summary.compared if math.isfinite(group.position + group.difference.value)]
    if len(drawn) < 3 or not summary.benchmark or not summary.benchmark.curves.size:
        return []
    scale, times = summary.scale, 100 if summary.scale.kind == "per 100" else 1
    cases, lowest, low, high, highest = summary.benchmark.curves
    sized = [group for group in drawn if group.n >= FEWEST_CASES] or drawn
    # The limits of the smallest groups would flatten everything else.
    reach = 1.4 * max(*(abs(g.difference.value) for g in drawn), *(max(np.abs(g.limits)) for g in sized))

    def limit(name: str, values: Floats, kind: Literal["dotted", "dashed"]) -> Series:
        shown = (np.abs(values) <= reach) & (cases >= min(group.position for group in drawn) / 2)
        return Series(name, cases[shown], times * values[shown], kind, NAVY)

    series = [
        limit("95% limits", low, "dotted"),
        limit("", high, "dotted"),
        limit("99.8% limits" if summary.tail == TAIL_998 else "Limits for a flag", lowest, "dashed"),
        limit("", highest, "dashed"),
    ]
    plain = [group for group in drawn if group.flag == "none"]
    kinds = [
        *(
            (side.capitalize(), flag_colour(summary, side), [g for g in drawn if g.flag == side])
            for side in ("high", "low")
        ),
        ("Not flagged", TEAL, [group for group in plain if group.n >= FEWEST_CASES]),
        (f"Under {FEWEST_CASES} cases", GREY, [group for group in plain if group.n < FEWEST_CASES]),
    ]
    named = _named(drawn, wide)
    for name, colour, groups in kinds:
        labels = [f"{group.group[:24]} ({group.n:,})" * (group in named) for group in groups]
        places, differences = [g.position for g in groups], [times * g.difference.value for g in groups]
        series += (
            [
                Series(
                    name,
                    places,
                    differences,
                    "points",
                    colour,
                    labels,
                    labels_needed=groups[0].flag != "none",
                )
            ]
            if groups
            else []
        )
    stretched = cases[-1] > _LOG_AXIS_FROM * np.median([group.position for group in sized])
    x_axis = (
        f"Evidence, as a number of typical cases{', log scale' * bool(stretched)} (real number in brackets)"
    )
    unit = {"share": "points", "per 100": "units per 100", "ratio": "excess units a case"}.get(
        scale.kind, scale.unit
    )
    y_axis = f"{'Difference from' if wide else 'Against'} the others{f' ({unit})' * bool(unit)}"
    shown = [one for one in series if len(one.x)]
    return [Plot(title, x_axis, y_axis, shown, wide=wide, x_log=stretched, y_format=axis_of(scale)[1])]


def _named(drawn: list[ComparedGroup], wide: bool) -> list[ComparedGroup]:
    if wide and len(drawn) <= _MOST_LABELS:
        return drawn
    flagged = sorted((g for g in drawn if g.flag != "none"), key=lambda group: -abs(group.difference.value))
    return flagged[:_MOST_LABELS]


def group_bars(summary: Summary, title: str, wide: bool = False) -> list[Plot]:
    shown = {name: tally.figure for name, tally in summary.groups.items() if tally.figure.known}
    if len(shown) < 2:
        return []
    values, low, high = np.array([(one.value, one.low, one.high) for one in shown.values()]).T
    series = Series("", [name[:30] for name in shown], values, "bars", LIGHT_BLUE, errors=(low, high))
    axis, number_format = axis_of(summary.scale)
    return [
        Plot(
            title, "", f"{axis}; the lines show the likely range", [series], wide=wide, y_format=number_format
        )
    ]
