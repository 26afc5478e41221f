"""The sheets that compare groups."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

from xlcalc.auditing.audit import Audit, Loss
from xlcalc.auditing.report.columns import tally_columns
from xlcalc.auditing.report.funnels import READING, flag_colour, funnel_plot
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.text.phrases import adjustment, name_of, plain_value, relative
from xlcalc.reports.document import Item, ReportColumn, ReportTable, Section
from xlcalc.reports.figures import WITHHELD, count_column, figure_columns
from xlcalc.reports.words import listed, p_value
from xlcalc.stats.benchmark import WARNING
from xlcalc.stats.overdispersion import TAIL_998

_ROWS_ACROSS = 30
_PREPARATION = (
    "anaemia",
    "hb_under_130",
    "screened_in_time",
    "iron_studies",
    "iron_treated",
    "txa",
    "salvage",
)


def group_sections(audit: Audit) -> Iterator[Section]:
    if audit.by is None:
        return
    before = [one for key, one in audit.summaries.items() if key in _PREPARATION]
    after = [one for key, one in audit.summaries.items() if key not in _PREPARATION]
    first = [*([audit.loss.summary] if audit.loss else []), *audit.outcomes, *before]
    note = "HIGH and LOW mark a group that differs from the others by more than chance and case mix explain."
    if audit.too_small:
        note += f" Left out of every figure, having under 5 cases: {listed(audit.too_small)}."
    parts = (("Blood loss and preparation", first), ("Transfusion", after))
    items: list[Item] = [_overview(audit, f"{title}, at a glance", own, note) for title, own in parts if own]
    yield Section(
        "Groups",
        f"Every measure by {audit.by}. The next sheets have the detail.",
        items,
        landscape=_fits_across(audit),
    )
    if audit.loss:
        yield _loss(audit, audit.loss)
    for name, own in (("Outcomes", audit.outcomes), ("Preparation", before), ("Transfusion", after)):
        if own:
            drawn = (funnel_plot(one, one.scale.label, len(own) == 1 or _has_flag(one)) for one in own)
            # Those with a name to show run across the page, and come first.
            plots = sorted(chain.from_iterable(drawn), key=lambda plot: not plot.wide)
            items = [*plots, READING if plots else "", *(_table(audit, one) for one in own)]
            yield Section(name, f"By {audit.by}, {adjustment(audit)}.", items)


def _has_flag(summary: Summary) -> bool:
    return any(group.flag != "none" for group in summary.compared)


def _fits_across(audit: Audit) -> bool:
    """Otherwise a table would not fit on one page."""
    return len(audit.measures[0].groups) <= _ROWS_ACROSS


def _colours(summary: Summary) -> dict[str, str]:
    return {side.upper(): flag_colour(summary, side) for side in ("high", "low")}


def _overview(audit: Audit, title: str, summaries: Sequence[Summary], note: str) -> ReportTable:
    columns = [ReportColumn(str(audit.by), list(summaries[0].groups))]
    for summary in summaries:
        cells = []
        for group in summary.compared:
            tally = summary.groups[group.group]
            text = plain_value(summary.scale, tally.figure.value) if tally.figure.known else "–"
            flag = "" if group.flag == "none" else f"{group.flag.upper()} "
            cells.append(flag + (WITHHELD if tally.denominator is None else text))
        columns.append(ReportColumn(name_of(audit, summary), cells, 0, colours=_colours(summary)))
    return ReportTable(title, columns, note)


def _verdicts(audit: Audit, summary: Summary) -> tuple[ReportColumn, ReportColumn]:
    flags = [group.flag.upper() if group.flag != "none" else "" for group in summary.compared]
    # Across many indicators, most groups pass the inner limits somewhere. A trial has its own intervals.
    quiet = summary.tail != TAIL_998 or audit.trial
    notes = ["" if g.note == WARNING and quiet else g.note for g in summary.compared]
    return ReportColumn("Outlier", flags, colours=_colours(summary)), ReportColumn("Note", notes)


def _table(audit: Audit, summary: Summary) -> ReportTable:
    scale, times = summary.scale, 100 if summary.scale.kind in ("share", "per 100") else 1
    differences = [times * group.difference.value for group in summary.compared]
    headers = {"ratio": "Excess units a case", "share": "Points from the others"}
    columns = [
        ReportColumn(str(audit.by), list(summary.groups)),
        *tally_columns(scale, list(summary.groups.values())),
        ReportColumn(headers.get(scale.kind, "From the others"), differences, scale.decimals, signed=True),
        *_verdicts(audit, summary),
    ]
    return ReportTable(f"{scale.label} by {audit.by}", columns, _widening(summary))


def _loss(audit: Audit, loss: Loss) -> Section:
    summary, scale = loss.summary, loss.summary.scale
    unit, decimals, groups = scale.unit, scale.decimals, summary.compared
    tallies, names = list(summary.groups.values()), ReportColumn(str(audit.by), list(summary.groups))
    differences = figure_columns(f"Difference, {unit}", [g.difference for g in groups], decimals, signed=True)
    in_ml = [round(group.difference.value * loss.ml_per_g, -1) for group in groups]
    compared = [
        names,
        count_column("Cases", [tally.denominator for tally in tallies]),
        # Two groups have their interval on the Trial sheet, by the method that a trial would use.
        *differences[: 1 if audit.trial and len(audit.trial.sizes) == 2 else 2],
        *([ReportColumn("As blood, mL", in_ml, 0, signed=True)] if unit == "g" else []),
        ReportColumn("In per cent", [relative(group) for group in groups], 0, percent=True, signed=True),
    ]
    own = [
        names,
        count_column("Cases", [tally.denominator for tally in tallies]),
        *figure_columns(f"Mean, {unit}", [group.mean for group in groups], decimals),
        ReportColumn(f"Median, {unit}", [group.median.value for group in groups], decimals),
        count_column("Missing or refused", [tally.missing for tally in tallies]),
    ]
    for other in filter(None, (loss.beside, summary.all_units)):
        label = (
            f"{'With all red cells counted' if other is summary.all_units else other.scale.label}, "
            f"{other.scale.unit}"
        )
        compared.append(
            ReportColumn(
                label, [g.difference.value for g in other.compared], other.scale.decimals, signed=True
            )
        )
        own.append(ReportColumn(label, [group.mean.value for group in other.compared], other.scale.decimals))
    note = (
        f"Differences are {adjustment(audit)}, and outliers are left out of the comparison. The published "
        "formula shrinks toward a typical loss, so it halves true differences; the Hb balance does not. "
        "Blood is at the mean Hb before surgery."
    )
    if summary.all_units:
        note += " The timing of red cells is unknown: all but the last column of figures count none of them."
    plots = funnel_plot(summary, f"{name_of(audit, summary)} by {audit.by}", wide=True)
    items: list[Item] = [
        *plots,
        f"{READING} {_dispersion(summary)}" if plots else "",
        ReportTable(
            f"{scale.label}: each {audit.by} against the others",
            [*compared, *_verdicts(audit, summary)],
            note,
        ),
        ReportTable(
            f"{scale.label} by {audit.by}", own, "These are not adjusted. Losses are as if untransfused."
        ),
    ]
    return Section(
        "Loss", f"{scale.label} by {audit.by}, {adjustment(audit)}.", items, landscape=_fits_across(audit)
    )


def _dispersion(summary: Summary) -> str:
    assert summary.benchmark
    everyone, rest = summary.benchmark.dispersion, summary.benchmark.dispersion_unflagged
    text = ""
    if math.isfinite(everyone.ratio):
        text = f"Overdispersion (1 is chance alone): {everyone.ratio:.1f}, {p_value(everyone.p)}. "
    if math.isfinite(rest.ratio) and rest != everyone:
        text += f"Without the flagged groups: {rest.ratio:.1f}, {p_value(rest.p)}. "
    return text + _widening(summary)


def _widening(summary: Summary) -> str:
    if not (summary.benchmark and summary.benchmark.between_sd):
        return ""
    return "The groups vary more than chance explains, so the limits are widened by their usual variation."
