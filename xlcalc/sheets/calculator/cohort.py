"""The Cohort sheet: many cases, with their main results in view at the left.

People sort, insert, delete and move its rows. So it and its workings name only each other's whole columns,
and find a row by its number: whatever was moved, a row's result comes from the entries that stand in it.
"""

from dataclasses import dataclass
from typing import Any

from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Input
from xlcalc.core.steps import Output, Status
from xlcalc.sheets.calculator import workings as worked
from xlcalc.sheets.calculator.entry import (
    CASE,
    UNIT,
    Entries,
    column_name,
    grid_widths,
    with_columns,
    write_grid,
)
from xlcalc.sheets.calculator.notes import BULLET, first_note
from xlcalc.sheets.calculator.results import ALL_SHOWN, UNITS_ROW, look_of, write_banner
from xlcalc.sheets.calculator.stored import Stored
from xlcalc.sheets.calculator.workings import FIRST_ROW, Source, Workings
from xlcalc.sheets.sheet import Area, Formula, Sheet, same_row
from xlcalc.sheets.styles import GREY, RED, STATUS_COLOURS

STATUS, REASON, NOTES = "status", "reason", "notes"
_HEADER_ROW, _UNIT_ROW = FIRST_ROW - 2, FIRST_ROW - 1
_ROW_POINTS = 23  # two small lines of a reason
_WIDEST_FROZEN = 90


@dataclass(frozen=True)
class Cohort:
    """For sheets that read the cohort. Its columns go by input name, output name or plain header."""

    calculator: Calculator
    areas: dict[str, Area]
    values: dict[str, list[Any]]  # None where a cell shows nothing
    workings: Workings
    stored: Stored

    def results(self, name: str) -> Area:
        """With the rows above and below, so that it takes in a row inserted at either end."""
        area = self.areas[name]
        return area.sheet.area(area.top - 1, area.left, area.bottom + 1)


def write_cohort(sheet: Sheet, workings: Workings, entries: Entries, subtitle: str = "") -> Cohort:
    calculator, rows = workings.calculator, workings.rows
    entries = with_columns(entries, calculator.keys)
    leading = calculator.leading
    others = [output for output in calculator.outputs if output not in leading]
    grid = grid_widths(calculator.inputs, entries)
    left, gap = 3 + len(leading), 3 + len(leading) + len(grid)
    sheet.set_widths([9, 30, *map(_width, leading), 1, *grid, 2, *map(_width, others), 150])
    sheet.title(
        f"{calculator.title}: {sheet.raw.name.lower()}",
        subtitle
        or f"Choose the units, then type or paste values for up to {rows:,} cases in the shaded cells. "
        "Bold entries are required. "
        "Notes are in the last column. To sort, unprotect the sheet and use the filter buttons.",
    )
    write_banner(sheet, calculator)
    for heading, first, last in (
        ("Main results", 0, left - 2),
        ("Entries", left, gap - 1),
        ("More results", gap + 1, None),
    ):
        sheet.heading(_HEADER_ROW - 1, heading, first, last)
    areas = write_grid(sheet, _HEADER_ROW, left, calculator.inputs, entries, rows)
    values = {name: entries.column(name, rows) for name in areas}
    cohort = Cohort(calculator, areas, values, workings, Stored(calculator, entries, rows))
    _write_workings(cohort)
    _write_results(cohort, {**dict(enumerate(leading, start=2)), **dict(enumerate(others, start=gap + 1))})
    _write_count(cohort, sheet.area(0, left, _UNIT_ROW, gap - 1))
    end = FIRST_ROW + rows
    sheet.band(end, 0, left - 2, "The sheet ends here. Cases below get no result.", "panel", font_color=GREY)
    sheet.put(1, gap + 1, calculator.unconfirmed, "quiet", font_size=9)
    for row in range(FIRST_ROW, end):
        sheet.set_height(row, _ROW_POINTS)
    # With a filter, a program sorts these rows alone, and leaves the headers and units above them.
    sheet.raw.autofilter(_UNIT_ROW, 0, end - 1, len(sheet.widths) - 1)
    sheet.raw.freeze_panes(FIRST_ROW, left + 1 if sum(sheet.widths[: left + 1]) < _WIDEST_FROZEN else 1)
    sheet.raw.repeat_rows(_HEADER_ROW, _UNIT_ROW)
    sheet.raw.print_area(0, 0, end - 1, min(gap - 1, left + 12))
    sheet.raw.set_selection(FIRST_ROW, left, FIRST_ROW, left)
    return cohort


def _write_results(cohort: Cohort, outputs: dict[int, Output]) -> None:
    sheet, workings, stored = cohort.areas[CASE].sheet, cohort.workings, cohort.stored

    def result(
        column: int, name: str, heading: tuple[str, str], formula: str, shown: list[Any], **look: Any
    ) -> None:
        look = {"align": "center", **look}
        sheet.put(_HEADER_ROW, column, heading[0], "header", align=look["align"])
        sheet.put(_UNIT_ROW, column, heading[1], "cell", align="center", font_color=GREY)
        sheet.fill(FIRST_ROW, column, formula, shown, "cell", **look)
        cohort.areas[name], cohort.values[name] = (
            sheet.area(FIRST_ROW, column, FIRST_ROW + len(shown) - 1),
            shown,
        )
        sheet.book.define(f"cohort_{name}", str(cohort.areas[name]))

    # A row that was pushed past either end of the workings shows nothing.
    within = f"ISNUMBER({workings.cell(worked.FILLED)})"
    status, notes = workings.cell(worked.STATUS), workings.cell(worked.NOTES)
    result(0, STATUS, ("Status", ""), f'IF({within},{status},"")', stored.status)
    sheet.colour_words(cohort.areas[STATUS], STATUS_COLOURS)
    reasons = [
        " ".join(text.split(BULLET)[1].split()) if word == "refused" else None
        for word, text in zip(stored.status, stored.notes, strict=True)
    ]
    reason = f'IF({status}="refused",{first_note(notes)},"")'
    wrapped: dict[str, Any] = {"align": "left", "font_size": 8, "text_wrap": True}
    result(1, REASON, ("Why refused", ""), reason, reasons, font_color=RED, **wrapped)
    for column, output in outputs.items():
        look = {"bold": output in cohort.calculator.headline, **look_of(output)}
        result(
            column,
            output.name,
            (output.label, output.unit),
            workings.shown(output),
            stored.shown(output),
            **look,
        )
        sheet.colour_words(cohort.areas[output.name], dict.fromkeys(output.alarms, RED))
    result(len(sheet.widths) - 1, NOTES, ("Notes", ""), f'IF({within},{notes},"")', stored.notes, **wrapped)


def _width(output: Output) -> float:
    return max(
        12,
        len(output.label) / 2.5,
        len(output.unit) + 1,
        *(len(text) + 2 for text in (*output.label.split(), *output.choices)),
    )


def _write_workings(cohort: Cohort) -> None:
    areas, workings, calculator = cohort.areas, cohort.workings, cohort.calculator
    sheet, number = areas[CASE].sheet, same_row(0)
    entries = sheet.book.define(
        "entries_cohort", sheet.columns(areas[CASE].left, areas[CASE].left + len(areas) - 1)
    )
    for wanted in (*calculator.inputs, *calculator.keys):
        column = areas[column_name(wanted) if wanted.holds else wanted.name].left
        sheet.book.define(f"entered_{wanted.name}", sheet.columns(column))

    def entry(wanted: Input) -> str:
        return f"INDEX(entered_{wanted.name},{number})"

    units = {wanted.name: sheet.area(_UNIT_ROW, areas[wanted.name].left) for wanted in calculator.inputs}
    workings.write_headers(
        f"Each case of the {sheet.raw.name} sheet, step by step, in the same row.", units, cohort.stored
    )
    # Nothing is read from headers that were pushed down, or at all once they were sorted with the cases.
    corner = sheet.area(_UNIT_ROW, areas[CASE].left)
    in_place = Formula(f'IFERROR(IF({corner}="{UNIT}",ROW({corner}),0),0)', FIRST_ROW)
    workings.sheet.put(_HEADER_ROW, 0, in_place, "quiet", num_format='"below row "0', align="center")
    last_header = f"$A${_HEADER_ROW + 1}"
    sheet.book.define(UNITS_ROW, str(workings.sheet.area(_HEADER_ROW, 0)))
    read = f"{number}=ROW(),{last_header}>0,{number}>{last_header}"
    filled = f"IF(AND({read}),COUNTA(INDEX({entries},{number},0)),0)"
    numbers = list(range(FIRST_ROW + 1, FIRST_ROW + workings.rows + 1))
    workings.write_rows(FIRST_ROW, Source(numbers, filled, entry), cohort.stored)


def _write_count(cohort: Cohort, headers: Area) -> None:
    """Was every entry read, and does every case that was read show a status?"""
    sheet, filled = cohort.workings.sheet, cohort.workings.column(worked.FILLED)
    read = f'COUNTIF(entries_cohort,"<>")<=COUNTA({headers})+SUM({filled})'
    statuses = "+".join(f'COUNTIF({cohort.results(STATUS)},"{status.word}")' for status in Status)
    all_shown = Formula(f'IFERROR(AND({read},{statuses}=COUNTIF({filled},">0")),FALSE)', True)
    row = FIRST_ROW + cohort.workings.rows + 1
    sheet.put(row, 1, "Does every case show a status?", "quiet")
    sheet.put(row, 0, all_shown, "quiet", align="center")
    sheet.book.define(ALL_SHOWN, str(sheet.area(row, 0)))
