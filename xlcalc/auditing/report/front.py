"""The first page, which stands alone: what needs action, the headline figures and one chart."""

from collections.abc import Iterator, Sequence

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.report.funnels import LIGHT_BLUE, group_bars
from xlcalc.auditing.report.indicators import COURSE_COLOURS, mark_of, run_chart, verdict
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.text.actions import Action, actions, falls_short, gaps
from xlcalc.auditing.text.cautions import cautions
from xlcalc.auditing.text.phrases import as_blood, name_of, out_of, plain_decimals, plain_value
from xlcalc.core.plurals import counted
from xlcalc.reports.document import Item, Passage, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import WITHHELD
from xlcalc.reports.words import amount, listed

TITLE = "Patient blood management report"
_ACTIONS, _FEWEST_FIGURES, _MOST_FIGURES, _MOST_BARS = 3, 6, 8, 14
_HEADLINES = (
    "anaemia", "iron_treated", "txa", "transfused", "transfused_between_samples", "units_per_100",
    "restrictive", "single_unit", "major_bleeding", "iron_studies", "rechecked", "screened_in_time",
    "crossmatch_ratio", "salvage", "hb_under_130",
)  # fmt: skip


def front_section(audit: Audit) -> Section:
    needed = actions(audit)
    told = {action.summary.scale.key for action in needed if action.summary and not action.by_group}
    shown = [*needed, *(gap for gap in gaps(audit) if gap.summary and gap.summary.scale.key not in told)][
        :_ACTIONS
    ]
    texts = [action.text for action in shown] or ["Nothing stands out in the data that was given."]
    items: list[Item] = [Passage("Check this first", audit.warnings, numbered=True)] if audit.warnings else []
    items.append(Passage("Main findings" if audit.trial else "What most needs action", texts, numbered=True))
    if rest := needed[_ACTIONS:]:
        items.append(f"Also: {listed([action.brief for action in rest])}.")
    items += [*_headlines(audit), *_chart(audit, shown)[:1]]
    notes = cautions(audit)
    if any(action.by_group for action in needed) and not audit.trial:
        notes.append("Standing out is a reason to review the cases and the data. It is no verdict on care.")
    if audit.not_computed:
        notes.append(
            f"The data did not allow {counted(len(audit.not_computed), 'measure')}: see the Indicators sheet."
        )
    items += [Passage("About the data", notes)] if notes else []
    scope = filter(None, (audit.hospital, audit.period, counted(audit.flow.operations, "operation")))
    return Section("Summary", " · ".join(scope), items, title=TITLE)


def _value(audit: Audit, summary: Summary, value: float) -> str:
    blood, own = as_blood(audit, summary.scale, value), plain_value(summary.scale, value)
    return f"{blood} ({own})" if blood else own


def _change(audit: Audit, summary: Summary) -> str:
    """Between the two figures as they are shown, so that the row adds up."""
    if not summary.change.known or not summary.previous:
        return ""
    scale, figures = summary.scale, (summary.overall.figure.value, summary.previous.figure.value)
    times, unit, decimals = 1.0, scale.unit, max(plain_decimals(scale, value) for value in figures)
    if scale.kind == "share":
        times, unit = 100, "points"
    elif audit.loss and as_blood(audit, scale, 0):
        times, unit, decimals = audit.loss.ml_per_g, "mL", -1
    now, before = (round(times * value, decimals) for value in figures)
    size = (
        amount(now - before, unit, max(decimals, 0), True)
        .replace("+1 points", "+1 point")
        .replace("-1 points", "-1 point")
    )
    return f"{verdict(summary)}:\n{size}" if summary.course else f"{size},\nmay be chance"


def _aim(audit: Audit, summary: Summary) -> str:
    if not (mark := mark_of(audit, summary)) or not summary.overall.figure.known:
        return ""
    value = plain_value(summary.scale, mark[0])
    if audit.target(summary):
        return f"target {value}: {'missed' if falls_short(summary, mark[0], clearly=False) else 'met'}"
    return f"{value} ({mark[1].split(', which')[0]})"


def _rows(audit: Audit) -> Iterator[tuple[str, ...]]:
    own = [*([audit.loss.summary] if audit.loss else []), *audit.outcomes]
    own += [audit.summaries[key] for key in _HEADLINES if key in audit.summaries]
    for summary in own:
        now, before = summary.overall.figure, summary.previous.figure if summary.previous else None
        if now.known or len(own) <= _MOST_FIGURES:
            yield (
                name_of(audit, summary) + ", average" * (summary.scale.kind == "mean"),
                _value(audit, summary, now.value) if now.known else WITHHELD,
                out_of(summary.scale, summary.overall),
                _value(audit, summary, before.value) if before and before.known else "",
                _change(audit, summary),
                _aim(audit, summary),
            )
    for one in audit.distributions:
        typical = [
            amount(value, one.unit, 0) if value == value else ""
            for value in (one.percentiles[2], one.previous_median)
        ]
        yield f"{one.label}, typical", typical[0], "", typical[1], "", ""
    if audit.loss and len(own) + len(audit.distributions) < _FEWEST_FIGURES:
        beside = audit.loss.beside
        yield (
            f"{beside.scale.label}, average",
            _value(audit, beside, beside.overall.figure.value),
            "",
            "",
            "",
            "",
        )


def _headlines(audit: Audit) -> list[ReportTable]:
    rows = list(_rows(audit))[:_MOST_FIGURES]
    headers = ("Measure", "This period", "Based on", "Previous period", "Change", "Target or comparator")
    columns = [
        ReportColumn(header, cells, colours=COURSE_COLOURS if header == "Change" else None)
        for header, cells in zip(headers, zip(*rows, strict=True), strict=False)
        if any(cells)
    ]
    notes = (
        ["Blood loss is worked out from the fall in Hb, and is given as mL of blood and g of Hb."]
        if audit.loss
        else []
    )
    if audit.previous_period:
        notes.append(f"The previous period is {audit.previous_period}.")
    elif audit.period:
        notes.append("For the change from the previous period, give --from and --to.")
    return [ReportTable("Headline figures", columns, " ".join(notes), large=True)] if rows else []


def _chart(audit: Audit, shown: Sequence[Action]) -> list[Plot]:
    """The first that can be drawn: of the first finding, of a course over time, or of the shares."""
    for action in shown[:1]:
        if action.summary and action.by_group and len(action.summary.groups) <= _MOST_BARS:
            title = f"{name_of(audit, action.summary)} by {audit.by}"
            if bars := group_bars(action.summary, title, wide=True):
                return bars
    about = [action.summary for action in shown if action.summary and not action.by_group]
    for summary in (*about, *filter(None, [audit.summaries.get("transfused")]), *audit.measures):
        if plots := run_chart(audit, summary, wide=True):
            return plots
    shares = {
        one.scale.label: one.overall.figure.value
        for one in audit.measures
        if one.scale.kind == "share" and one.overall.figure.known
    }
    series = Series("", list(shares), list(shares.values()), "bars", LIGHT_BLUE)
    return (
        [Plot("The indicators", "", "Share of cases", [series], wide=True, y_format="0%")] if shares else []
    )
