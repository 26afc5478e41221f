"""The audit's sheets, in order: findings, groups, formulas, planning, methods, cases."""

from collections.abc import Mapping

import pandas as pd

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.cohort import Count, Flow
from xlcalc.auditing.report.formulas import formula_sections
from xlcalc.auditing.report.groups import group_sections
from xlcalc.auditing.report.patient_plan import PlanningSheet
from xlcalc.auditing.report.procedures import procedures_section
from xlcalc.auditing.report.trend import trend_section
from xlcalc.core.calculator import Calculator
from xlcalc.core.files import PathLike
from xlcalc.core.plurals import counted
from xlcalc.reports.figures import WITHHELD
from xlcalc.reports.layout.page import write_section
from xlcalc.reports.layout.plots import ChartData
from xlcalc.reports.layout.summary import SIMULATED, Entries, write_summary
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import INTENDED_USE
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.xlsx_output import add_table

TITLE = "Blood loss audit"
COMPARED = "loss_compared"  # the Cases sheet's column with the outcome
_CASES_TOP = 3
_ANONYMISED = (
    "Groups have random codes. Counts under 5 are withheld, and so are others from which they could be "
    "worked out. Groups of under 5 cases are left out of every figure."
)


def write_report(
    audit: Audit, calculator: Calculator, cases: pd.DataFrame | None, path: PathLike, about: Mapping[str, str]
) -> None:
    """`cases` is every case with its results, or None for an anonymised report."""
    caution = SIMULATED if audit.simulated else calculator.caution
    sections = list(group_sections(audit))
    if audit.trend and audit.trend.periods:
        sections.append(trend_section(audit, audit.trend))
    sections += [*formula_sections(audit, calculator), procedures_section(audit)]
    plannable = [procedure for procedure in audit.procedures if procedure.volumes]
    contents = {section.name: section.subtitle for section in sections}
    if plannable:
        contents["Planning"] = "The next-day Hb to expect for one patient and procedure."
    contents["Methods"] = "A paragraph for a paper, the equations and their limits."
    if cases is not None:
        contents["Cases"] = "Every case with its results and notes. It holds patient data."
    with new_book(path, f"{TITLE} (simulated data)" if audit.simulated else TITLE) as book:
        sheets = {name: book.sheet(name, landscape=name == "Cases") for name in ("Findings", *contents)}
        _write_findings(sheets["Findings"], audit, caution, {**about, **contents})
        chart_data = ChartData(book, caution)
        for section in sections:
            write_section(sheets[section.name], section, caution, chart_data)
        if plannable:
            PlanningSheet(sheets["Planning"], calculator, plannable).write(caution)
        _write_methods(sheets["Methods"], audit, calculator, caution)
        if cases is not None:
            _write_cases(sheets["Cases"], audit, calculator, cases, caution)


def _write_findings(sheet: Sheet, audit: Audit, caution: str, about: Mapping[str, str]) -> None:
    subtitle = counted(audit.flow.analysed, "case") + (f" by {audit.by}" if audit.by else "")
    blocks: dict[str, Entries] = {
        "Findings": list(enumerate(audit.findings, start=1)),
        "Flow of cases": _flow(audit.flow, audit.outcome.name),
        "This report": [*([("Anonymised", _ANONYMISED)] if audit.anonymised else []), *about.items()],
    }
    write_summary(sheet, TITLE, subtitle, caution, blocks, key_width=15)


def _flow(flow: Flow, outcome: str) -> Entries:
    def reasons(counts: Mapping[str, Count]) -> list[tuple[Count, str]]:
        return [(count, f"    – {reason}") for reason, count in counts.items()]

    left_out = [
        (flow.no_outcome, f"Without what {outcome} needs"),
        (flow.in_small_groups, "In groups of under 5"),
    ]
    steps = [
        (flow.read, "Read"),
        (flow.refused, "Refused" + (" (a case may have several reasons)" if len(flow.refusals) > 1 else "")),
        *reasons(flow.refusals),
        *(step for step in left_out if step[0] != 0),
        (flow.analysed, "Analysed"),
        (flow.flagged, "Analysed, but flagged “check”: the formula may not hold for them"),
        *reasons(flow.checks),
    ]
    return [(WITHHELD if count is None else count, text) for count, text in steps]


def _write_methods(sheet: Sheet, audit: Audit, calculator: Calculator, caution: str) -> None:
    # A model's own texts, and a site's name, may say which hospital it is.
    site = [] if audit.anonymised else [("Site", calculator.site_name)] * bool(calculator.site_name)
    own = [] if audit.anonymised else list(calculator.facts.items())
    settings = [
        (constant.label, f"{calculator.value_of(constant)} {constant.unit}".strip())
        for constant in calculator.constants.values()
        if constant.site
    ]
    equations = [
        (f"{output.label} ({output.unit})", ". ".join(filter(None, (output.equation, output.source))))
        for output in calculator.outputs
    ]
    kinds = {"amount": "As an amount: a line that may bend at the thirds.", "categories": "As categories."}
    blocks: dict[str, Entries] = {
        "To paste into a paper": [("Methods", audit.methods)],
        "Adjusted for": [(name, kinds[kind]) for name, kind in audit.adjusted_for.items()],
        "Limits": [("", limit) for limit in (*calculator.limits, INTENDED_USE)],
        "Equations": [*equations, ("Symbols", calculator.symbols)],
        "Settings": [*site, *settings, ("Model", audit.model), *own],
    }
    write_summary(sheet, "Methods", "How the figures were made.", caution, blocks, key_width=32)


def _write_cases(
    sheet: Sheet, audit: Audit, calculator: Calculator, cases: pd.DataFrame, caution: str
) -> None:
    decimals = {output.name: output.decimals for output in calculator.outputs}
    sheet.book.reserved.append(
        add_table(sheet, _CASES_TOP, cases, decimals | {COMPARED: audit.outcome.decimals})
    )
    sheet.raw.fit_to_pages(2, 0)
    sheet.raw.repeat_columns(0)
    outcome = audit.outcome
    sheet.title(
        "Cases", f"{COMPARED} is {outcome.name} as if nothing had been transfused. {calculator.unconfirmed}"
    )
    sheet.put(2, 0, caution, "warning", indent=1)
