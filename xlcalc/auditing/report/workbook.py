"""The audit as a workbook: its sections, then the findings in full, the methods and the cases."""

import re
from collections.abc import Mapping

import pandas as pd

from xlcalc.auditing.design import Count
from xlcalc.auditing.flow import CaseFlow
from xlcalc.auditing.indicators.settings import THRESHOLDS
from xlcalc.auditing.measures import BY_KEY
from xlcalc.auditing.report.front import TITLE
from xlcalc.auditing.report.patient_plan import PlanningSheet
from xlcalc.auditing.result import AuditResult
from xlcalc.auditing.worklists import WORKLISTS
from xlcalc.core.files import PathLike
from xlcalc.reports.figures import WITHHELD
from xlcalc.reports.layout.page import write_section
from xlcalc.reports.layout.plots import ChartData
from xlcalc.reports.layout.summary import SIMULATED, Entries, write_summary
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import INTENDED_USE
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.xlsx_output import add_table

COMPARED = "loss_compared"  # the Cases sheet's column with the outcome
_TABLE_TOP = 3
_SENTENCES = r"\S.{0,1500}\.(?= |$)"  # as many as one row can show
_ANONYMISED = (
    "Groups have random codes. Counts under 5 are withheld, and so are others from which they could be "
    "worked out. Groups of under 5 cases are left out of every figure."
)
_TERMS = (
    ("95% CI", "The confidence interval, or likely range: where the true value lies, allowing for chance."),
    ("Case mix", "Such things as procedure and sex. Adjusting for it compares like with like."),
    ("Outlier", "A group that differs from the others by more than chance and case mix explain."),
    ("Funnel plot", "Each group against the limits of chance, which narrow as its cases grow in number."),
    ("Overdispersion", "More variation between groups than chance explains."),
    ("CUSUM", "A running sum that climbs while results are worse than expected."),
    ("Episode", "A run of red-cell units with no Hb between them, other than in theatre or in a bleed."),
    ("Hb balance", "The fall in Hb times the blood volume, plus the Hb given between the samples."),
)  # fmt: skip


def write_report(
    audit: AuditResult, cases: pd.DataFrame | None, path: PathLike, about: Mapping[str, str]
) -> None:
    """`cases` is every case with its results, or None for an anonymised report."""
    caution = SIMULATED if audit.simulated else audit.calculator.caution
    plannable = [one for one in audit.loss.procedures if one.volumes] if audit.loss else []
    contents = {section.name: section.subtitle for section in audit.sections[1:]}
    if plannable:
        contents["Planning"] = "The next-day Hb to expect for one patient and procedure."
    contents |= {
        WORKLISTS[name][0]: f"{name}: the cases to review. It holds patient data." for name in audit.worklists
    }
    contents["Methods"] = "A paragraph for a paper, and the terms, definitions, equations and limits."
    if cases is not None:
        contents["Cases"] = "Every case with its results and notes. It holds patient data."
    with new_book(path, f"{TITLE} (simulated data)" if audit.simulated else TITLE) as book:
        names = (audit.sections[0].name, "Findings", *contents)
        sheets = {name: book.sheet(name, landscape=name == "Cases") for name in names}
        _write_findings(sheets["Findings"], audit, caution, {**about, **contents})
        chart_data = ChartData(book, caution)
        for section in audit.sections:
            write_section(sheets[section.name], section, caution, chart_data)
        if plannable:
            PlanningSheet(sheets["Planning"], audit.calculator, plannable).write(caution)
        for name, rows in audit.worklists.items():
            _write_worklist(sheets[WORKLISTS[name][0]], name, rows, caution)
        _write_methods(sheets["Methods"], audit, caution)
        if cases is not None:
            _write_cases(sheets["Cases"], audit, cases, caution)


def _write_findings(sheet: Sheet, audit: AuditResult, caution: str, about: Mapping[str, str]) -> None:
    blocks: dict[str, Entries] = {
        "What needs action": list(enumerate(audit.actions, start=1)),
        "Findings": list(enumerate(audit.findings, start=1)),
        "Flow of cases": _flow(audit.flow, audit.loss.outcome.name if audit.loss else ""),
        "This report": [*([("Anonymised", _ANONYMISED)] if audit.anonymised else []), *about.items()],
    }
    write_summary(sheet, "Findings", "In full, with the account of every row.", caution, blocks, key_width=21)


def _flow(flow: CaseFlow, outcome: str) -> Entries:
    def reasons(counts: Mapping[str, Count]) -> list[tuple[Count, str]]:
        return [(count, f"    – {reason}") for reason, count in counts.items()]

    steps = [(flow.read, "Rows read"), *reasons(flow.left_out), (flow.operations, "Operations audited")]
    if outcome:
        steps += [
            (
                flow.refused,
                "Refused for blood loss" + " (a case may have several reasons)" * (len(flow.refusals) > 1),
            ),
            *reasons(flow.refusals),
            *([(flow.no_outcome, f"Without what {outcome} needs")] if flow.no_outcome != 0 else []),
            (flow.analysed, "With a blood loss"),
            (flow.flagged, "With a blood loss, but marked “check”: the formula may not hold for them"),
            *reasons(flow.checks),
        ]
    return [(WITHHELD if count is None else count, text) for count, text in steps]


def _write_methods(sheet: Sheet, audit: AuditResult, caution: str) -> None:
    calculator, worded = audit.calculator, audit.settings.worded
    # A model's own texts may say which hospital it is.
    own = [] if audit.anonymised else list(calculator.facts.items())
    values = {one: audit.settings[one] for one in THRESHOLDS} | {
        one: calculator.value_of(one) for one in calculator.constants.values() if one.site and audit.loss
    }
    settings = [
        (one.label, f"{value if isinstance(value, str) else format(value, 'g')} {one.unit}".strip())
        for one, value in values.items()
    ]
    definitions = [
        (
            summary.scale.label,
            f"Counts: {worded(one.numerator)}. Out of: {worded(one.denominator)}. Source: {one.source}.",
        )
        for one, summary in ((BY_KEY[key], summary) for key, summary in audit.summaries.items())
    ]
    equations = [
        (f"{output.label} ({output.unit})", ". ".join(filter(None, (output.equation, output.source))))
        for output in calculator.outputs
    ]
    kinds = {"amount": "As an amount: a line that may bend at the thirds.", "categories": "As categories."}
    blocks: dict[str, Entries] = {
        "To paste into a paper": [("", part) for part in re.findall(_SENTENCES, audit.methods)],
        "Terms": _TERMS,
        "Indicators": definitions,
        "Adjusted for": [(name, kinds[kind]) for name, kind in audit.adjusted_for.items()],
        "Limits": [("", limit) for limit in (*(calculator.limits if audit.loss else ()), INTENDED_USE)],
        "Equations": [*equations, ("Symbols", calculator.symbols)] if audit.loss else [],
        "Settings": [*settings, ("Model", audit.model), *own],
    }
    write_summary(sheet, "Methods", "How the figures were made.", caution, blocks, key_width=38)


def _write_rows(
    sheet: Sheet, rows: pd.DataFrame, decimals: Mapping[str, int], titles: tuple[str, str], caution: str
) -> None:
    sheet.book.reserved.append(add_table(sheet, _TABLE_TOP, rows, decimals))
    sheet.title(*titles)
    sheet.put(2, 0, caution, "warning", indent=1)


def _write_worklist(sheet: Sheet, name: str, rows: pd.DataFrame, caution: str) -> None:
    rows = rows.dropna(axis=1, how="all") if len(rows) else rows
    subtitle = f"{len(rows):,} to review. {WORKLISTS[name][1]}"
    _write_rows(sheet, rows, dict.fromkeys(rows.columns, 0), (f"Worklist: {name.lower()}", subtitle), caution)
    sheet.raw.fit_to_pages(1, 0)


def _write_cases(sheet: Sheet, audit: AuditResult, cases: pd.DataFrame, caution: str) -> None:
    decimals = {output.name: output.decimals for output in audit.calculator.outputs}
    subtitle = "Every row of the file."
    if loss := audit.loss:
        decimals[COMPARED] = loss.outcome.decimals
        subtitle = (
            f"{COMPARED} is {loss.outcome.name} as if nothing had been transfused. "
            f"{audit.calculator.unconfirmed}"
        )
    _write_rows(sheet, cases, decimals, ("Cases", subtitle), caution)
    sheet.raw.fit_to_pages(2, 0)
