"""Putting the audit workbook together."""

from collections.abc import Mapping
from dataclasses import replace

from xlcalc.auditing.indicators.settings import AuditSettings, audit_settings
from xlcalc.auditing.sheet import about, choices, groups, operations
from xlcalc.auditing.sheet.checks import write_checks
from xlcalc.auditing.sheet.dashboard import Dashboard
from xlcalc.auditing.sheet.entries import COLUMNS, give_entries, placed_by, read_operations
from xlcalc.auditing.sheet.layout import lay_out
from xlcalc.auditing.sheet.ledger import Ledger
from xlcalc.auditing.sheet.self_check import known_answers
from xlcalc.auditing.sheet.sources import CASE
from xlcalc.core.calculator import Bars, Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.core.operands import walk
from xlcalc.core.site import load_site
from xlcalc.core.steps import Step
from xlcalc.intake.files.held_settings import as_held
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.sheets.calculator.cohort import write_cohort
from xlcalc.sheets.calculator.entry import Entries, with_columns
from xlcalc.sheets.calculator.filling import entries_of
from xlcalc.sheets.calculator.lists import write_lists
from xlcalc.sheets.calculator.self_check import write_self_check
from xlcalc.sheets.calculator.settings import write_settings
from xlcalc.sheets.calculator.workbook import heeding_reading_notes, sealed_sheets
from xlcalc.sheets.calculator.workings import FIRST_ROW, Workings
from xlcalc.sheets.cautions import with_cautions
from xlcalc.tasks.hb_loss.calculator import CALCULATOR
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE
from xlcalc.tasks.hb_loss.calculator.formulas.gross import HB_LOWEST, HIDDEN_LOSS

USUAL_ROWS, MOST_ROWS = 2000, 10_000
_FRONT = ("Dashboard", "Cases", "Groups", "Rates", "Compare", "Checks")
_BACK = (
    "Settings", "About", "Self-check",
    "Audit workings", "Case workings", "Loss workings", "Self-check workings", "Workings", "Lists",
)  # fmt: skip
_CASES = (
    "Choose the units, then paste values for up to {:,} operations into the shaded cells. Any column may "
    "stay blank. Bold ones are needed for the Hb loss; a refused row still counts in the rates."
)


def _audit_calculator() -> Calculator:
    """The Hb-loss calculator with the audit's further entries, and only the results that the audit shows."""
    chart = CALCULATOR.chart
    assert isinstance(chart, Bars) and CALCULATOR.interval
    outputs = (*CALCULATOR.headline, CALCULATOR.interval.low, CALCULATOR.interval.high, BALANCE)
    names = {output.name for output in outputs} | {"status"}
    return replace(
        CALCULATOR,
        title="Blood management audit",
        purpose="Gives a transfusion committee's indicators and compares groups, from a list of operations.",
        inputs=operations.INPUTS,
        outputs=outputs,
        headline=(*CALCULATOR.headline, BALANCE),
        checks=tuple(check for check in CALCULATOR.checks if HB_LOWEST not in set(walk([check.when]))),
        shares=(HIDDEN_LOSS, *chart.outputs),
        known_answers=tuple(
            replace(known, outputs={name: value for name, value in known.outputs.items() if name in names})
            for known in CALCULATOR.known_answers
        ),
    )


AUDIT = _audit_calculator()


def write_workbook(path: PathLike, *, cases: Source | None, rows: int | None, reading: Reading) -> None:
    site = load_site(reading.get("site"))
    calculator, entries = (
        replace(AUDIT, settings=site.applied_to(CALCULATOR).settings, site_name=site.name),
        Entries(),
    )
    audit = audit_settings(site)
    if cases is not None:
        read = read_operations(cases, calculator, reading)
        held = as_held(_with_thresholds(calculator, audit.values), read.table, chosen=True)
        of_loss = {name: value for name, value in held.settings.items() if name in calculator.constants}
        calculator = replace(calculator, settings=of_loss, site_name=held.site_name)
        of_indicators = {name: value for name, value in held.settings.items() if name not in of_loss}
        audit = replace(audit, values={**audit.values, **of_indicators})
        entries = entries_of(read, calculator, reading)
        calculator = with_cautions(calculator, read)
    rows = max(USUAL_ROWS, entries.rows) if rows is None else rows
    if rows > MOST_ROWS:
        raise XlcalcError(
            f"The audit workbook holds up to {MOST_ROWS:,} operations, not {rows:,}. Use xlcalc audit."
        )
    if rows < max(2, entries.rows):
        raise XlcalcError(f"--rows is {rows:,}, but must be at least {max(2, entries.rows):,}.")
    write_audit(path, calculator, audit, entries, rows)


def write_audit(
    path: PathLike, calculator: Calculator, audit: AuditSettings, entries: Entries, rows: int
) -> None:
    calculator, entries = heeding_reading_notes(calculator, entries)
    everything = _with_thresholds(calculator, audit.values)
    with sealed_sheets(path, replace(everything, name="audit"), _FRONT, _BACK, f"rows: {rows:,}; ") as sheets:
        write_lists(sheets["Lists"], calculator)
        write_settings(sheets["Settings"], everything)
        entries = with_columns(entries, (), tuple(COLUMNS.values()))
        workings = Workings(sheets["Loss workings"], calculator, {}, rows)
        cohort = write_cohort(sheets["Cases"], workings, entries, subtitle=_CASES.format(rows))
        sheets["Case workings"].title("Case workings", "Each row of the Cases sheet, as the audit counts it.")
        blocks = lay_out(sheets["Audit workings"], "The audit, step by step.")
        blocks[CASE] = sheets["Case workings"].area(FIRST_ROW, 0, FIRST_ROW + rows - 1)
        ledger = Ledger(everything, blocks, placed_by(cohort), operations.stand_ins(audit.txa_procedures))
        give_entries(ledger, cohort)
        choices.give_choices(ledger)
        assert isinstance(calculator.chart, Bars)
        Dashboard(sheets["Dashboard"], ledger, calculator).write(calculator.chart, audit.units_given)
        groups.write_groups(sheets["Groups"], ledger, calculator)
        groups.write_rates(sheets["Rates"], ledger, calculator)
        groups.write_comparison(sheets["Compare"], ledger, calculator)
        write_checks(sheets["Checks"], ledger, calculator)
        ledger.fit_sheets()
        single = Workings(sheets["Workings"], replace(calculator, chart=None, shares=()), {})
        single.write_headers("The made-up patients of the Self-check sheet, step by step.", {}, cohort.stored)
        further = known_answers(sheets["Self-check workings"], everything)
        write_self_check(sheets["Self-check"], single, FIRST_ROW, further)
        about.write_audit_about(sheets["About"], calculator, audit)


def _with_thresholds(calculator: Calculator, values: Mapping[str, float]) -> Calculator:
    """For the Settings sheet: with the thresholds and targets of the indicators that are shown."""
    counts = [indicator.count for indicator in operations.SHOWN]
    targets = [Step(f"{one.key}_target", one.target) for one in operations.SHOWN]
    wider = replace(calculator, shares=(*targets, *counts, *calculator.shares))
    return replace(
        wider, settings={**calculator.settings, **{k: v for k, v in values.items() if k in wider.constants}}
    )
