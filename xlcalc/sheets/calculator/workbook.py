"""Putting a calculator's workbook together."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.core.steps import Check
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import write_about
from xlcalc.sheets.calculator.cohort import write_cohort
from xlcalc.sheets.calculator.entry import READING_NOTES, Entries, with_columns
from xlcalc.sheets.calculator.extras import extras_for
from xlcalc.sheets.calculator.lists import write_lists
from xlcalc.sheets.calculator.patient import PatientSheet, for_one_patient
from xlcalc.sheets.calculator.self_check import write_self_check
from xlcalc.sheets.calculator.settings import write_settings
from xlcalc.sheets.calculator.summary import write_summary
from xlcalc.sheets.calculator.tables import write_tables
from xlcalc.sheets.calculator.workings import FIRST_ROW, Workings
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import GREY, NAVY

USUAL_ROWS = 1000
USUAL_CELLS = 150_000  # a large model gets fewer rows, so that its workbook still opens promptly
MOST_CELLS = 3_000_000


def cohort_rows(calculator: Calculator, asked: int | None, cases: int) -> int:
    per_row = sum(map(len, (calculator.inputs, calculator.steps, calculator.checks, calculator.outputs)))
    rows = max(cases, max(1, min(USUAL_ROWS, USUAL_CELLS // per_row))) if asked is None else asked
    if rows < max(1, cases):
        raise XlcalcError(f"--rows is {rows:,}, but must be at least {max(1, cases):,} to hold the cases.")
    if rows * per_row > MOST_CELLS:
        raise XlcalcError(
            f"This workbook can hold {MOST_CELLS // per_row:,} cases, not {rows:,}. Use xlcalc calc."
        )
    return rows


def heeding_reading_notes(calculator: Calculator, entries: Entries) -> tuple[Calculator, Entries]:
    """A case with a note on how it was read is not `ok`, here as in `calc`."""
    header = READING_NOTES.label
    if header not in entries.values:
        return calculator, entries
    noted = Check("reading", READING_NOTES.equals(0), f"See this case's “{header}”.")
    values = {READING_NOTES.name if name == header else name: cells for name, cells in entries.values.items()}
    return (
        replace(calculator, inputs=(*calculator.inputs, READING_NOTES), checks=(*calculator.checks, noted)),
        replace(entries, values=values, plain=tuple(c for c in entries.plain if c.header != header)),
    )


@contextmanager
def sealed_sheets(
    path: PathLike,
    calculator: Calculator,
    front: Sequence[str],
    back: Sequence[str],
    size: str = "",
    unlocked: Sequence[str] = (),
) -> Iterator[dict[str, Sheet]]:
    """The named sheets of a workbook that `verify` knows. `size` opens the remark in the log."""
    identity = {"workbook": calculator.title, "calculator": calculator.name, "model": calculator.model}
    if calculator.settings:
        identity["site settings"] = (
            f"{', '.join(calculator.settings)} ({calculator.site_name or 'unnamed site'})"
        )
    with new_book(path, calculator.title, identity) as book:
        sheets = {name: book.sheet(name) for name in (*front, *back) if name}
        yield sheets
        for name, sheet in sheets.items():
            sheet.raw.set_tab_color(NAVY if name in front else GREY)
            if name not in unlocked:
                sheet.protect()
    logging.getLogger("xlcalc").info("Wrote %s (%sfingerprint %s).", path, size, book.fingerprint)


def write_workbook(
    calculator: Calculator, path: PathLike, entries: Entries | None = None, rows: int | None = None
) -> None:
    extras = extras_for(calculator.name)
    entries = with_columns(entries or Entries(), calculator.keys)
    calculator, entries = heeding_reading_notes(calculator, entries)
    rows = cohort_rows(calculator, rows, entries.rows)
    front = ["Patient", "Cohort", "Summary", extras.sheet_name]
    back = [
        "Settings",
        "Tables" if calculator.tables else "",
        "About",
        "Self-check",
        "Workings",
        "Cohort workings",
        "Lists",
    ]
    with sealed_sheets(path, calculator, front, back, f"cohort rows: {rows:,}; ") as sheets:
        write_lists(sheets["Lists"], calculator)
        tables = write_tables(sheets["Tables"], calculator) if calculator.tables else {}
        write_settings(sheets["Settings"], calculator)
        workings = Workings(sheets["Workings"], for_one_patient(calculator), tables)
        PatientSheet(sheets["Patient"], workings, FIRST_ROW + len(calculator.known_answers) + 2).write()
        write_self_check(sheets["Self-check"], workings, FIRST_ROW + 1)
        # Only the Patient sheet has a chart, so the cohort goes without the steps that draw it.
        cohort_workings = Workings(sheets["Cohort workings"], replace(calculator, chart=None), tables, rows)
        cohort = write_cohort(sheets["Cohort"], cohort_workings, entries)
        write_summary(sheets["Summary"], cohort)
        if extras.write_sheet:
            extras.write_sheet(sheets[extras.sheet_name], cohort)
        write_about(sheets["About"], calculator)
