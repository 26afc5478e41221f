"""The columns of the Cases sheet: filling them from a file, and handing them to the ledger."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np

from xlcalc.auditing.records import none_required
from xlcalc.auditing.sheet import sources
from xlcalc.auditing.sheet.ledger import Ledger, Placed
from xlcalc.auditing.sheet.names import LONGEST_NAME
from xlcalc.auditing.sheet.sources import CASE
from xlcalc.auditing.sheet.written import trimmed
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import day_number
from xlcalc.core.operands import Operand
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.columns.values import read_dates
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings
from xlcalc.sheets.calculator import entry
from xlcalc.sheets.calculator.cohort import Cohort
from xlcalc.sheets.calculator.entry import PlainColumn
from xlcalc.sheets.calculator.keys import time_formula
from xlcalc.sheets.calculator.settings import USABLE
from xlcalc.sheets.calculator.workings import FILLED
from xlcalc.sheets.sheet import same_row

_DATE = "yyyy-mm-dd"
COLUMNS = {
    "surgeon": PlainColumn("Surgeon", 16, leads=True),
    "procedure": PlainColumn("Procedure", 22, leads=True),
    "surgery_date": PlainColumn("Surgery date", 13, _DATE, leads=True),
    "discharge_date": PlainColumn("Discharge date", 13, _DATE),
}


def read_operations(source: Source, calculator: Calculator, reading: Reading) -> Cases:
    """No input is required. The surgeon, procedure and dates get the sheet's own headers."""
    cases, settings = read_cases(source, none_required(calculator.inputs), **reading), Settings(reading)
    found = {
        header: column for role, column in COLUMNS.items() if (header := settings.header(cases.table, role))
    }
    dates = {
        h: read_dates(cases.table[h], **reading)
        for h, column in found.items()
        if column.number_format == _DATE
    }
    in_the_way = {column.header: f"{column.header}_input" for column in COLUMNS.values()}
    table = cases.table.assign(**dates).rename(
        columns=in_the_way | {h: column.header for h, column in found.items()}
    )
    table.attrs = cases.table.attrs
    return replace(cases, table=table)


def placed_by(cohort: Cohort) -> dict[Operand, Placed]:
    """The entries and steps that the cohort's own workings already hold."""
    calculator, stored = cohort.calculator, cohort.stored
    columns: dict[Operand, list[Any]] = {wanted: stored.screened[wanted.name] for wanted in calculator.inputs}
    columns |= {step: stored.steps[name] for name, step in calculator.steps.items()}
    return {
        item: Placed(
            CASE,
            cohort.workings.cells(item),
            np.array([np.nan if cell is None or isinstance(cell, str) else cell for cell in cells], float),
            np.array([cell is None for cell in cells]),
        )
        for item, cells in columns.items()
    }


def give_entries(ledger: Ledger, cohort: Cohort) -> None:
    filled = cohort.workings.cells(FILLED)
    used = f"IF(AND({filled.sheet.prefix}{same_row(filled.left)}>0,{USABLE}),1,0)"
    ledger.give(sources.USED, CASE, used, cohort.stored.used, guarded=False)

    def typed(header: str) -> tuple[str, list[Any]]:
        area = cohort.areas[header]
        name = area.sheet.book.define(
            f"entered_{header.lower().replace(' ', '_')}", area.sheet.columns(area.left)
        )
        return f"INDEX({name},ROW())", cohort.values[header]

    for step, header in (
        (sources.CASE_TEXT, entry.CASE),
        (sources.SURGEON_TEXT, COLUMNS["surgeon"].header),
        (sources.PROCEDURE_TEXT, COLUMNS["procedure"].header),
    ):
        cell, values = typed(header)
        text = f'IFERROR(LEFT(TRIM(SUBSTITUTE({cell}&"","\xa0"," ")),{LONGEST_NAME}),"")'
        ledger.give(step, CASE, text, np.array(list(map(_text, values)), object))
    for step, role in ((sources.SURGERY_TIME, "surgery_date"), (sources.DISCHARGE_TIME, "discharge_date")):
        cell, values = typed(COLUMNS[role].header)
        days = [np.nan if isinstance(value, str) else day_number(value) for value in values]
        ledger.give(step, CASE, time_formula(cell), days)


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.date):
        cell = day_number(cell)
    text = "" if cell is None else cell if isinstance(cell, str) else f"{cell:.15g}"
    return trimmed(text.replace("\xa0", " "))[:LONGEST_NAME]
