"""The Cohort sheet: many cases, with their main results in view at the left."""

from dataclasses import dataclass
from typing import Any

from xlcalc.core.calculator import Calculator
from xlcalc.core.steps import Output
from xlcalc.sheets.calculator.entry import CASE, Entries, grid_widths, write_grid
from xlcalc.sheets.calculator.results import leading_outputs, look_of, warning
from xlcalc.sheets.calculator.stored import Stored
from xlcalc.sheets.calculator.workings import FIRST_ROW, Source, Workings
from xlcalc.sheets.sheet import Area, Sheet, same_row
from xlcalc.sheets.styles import GREY, STATUS_COLOURS

STATUS, NOTES = "status", "notes"
_HEADER_ROW = FIRST_ROW - 2


@dataclass(frozen=True)
class Cohort:
    """For sheets that read the cohort. Its columns go by input name, output name or plain header."""

    calculator: Calculator
    areas: dict[str, Area]
    values: dict[str, list[Any]]  # None where a cell shows nothing
    workings: Workings
    stored: Stored


def write_cohort(sheet: Sheet, workings: Workings, entries: Entries, rows: int) -> Cohort:
    calculator, stored = workings.calculator, Stored(workings.calculator, entries, rows)
    leading = leading_outputs(calculator)
    others = [output for output in calculator.outputs if output not in leading]
    grid = grid_widths(calculator.inputs, entries)
    left, gap = 2 + len(leading), 2 + len(leading) + len(grid)
    sheet.set_widths([9, *map(_width, leading), 1, *grid, 2, *map(_width, others), 120])
    sheet.title(
        f"{calculator.title}: cohort",
        f"Choose the units, then type or paste values for up to {rows:,} cases in the shaded cells. "
        "Bold entries are required. The last column says why a case is checked or refused.",
    )
    sheet.put(2, 0, warning(calculator), "warning", indent=1)
    for heading, first, last in (
        ("Main results", 0, left - 2),
        ("Entries", left, gap - 1),
        ("More results", gap + 1, None),
    ):
        sheet.heading(_HEADER_ROW - 1, heading, first, last)
    sheet.put(2, gap + 1, calculator.unconfirmed, "quiet", font_size=9)
    areas = write_grid(sheet, _HEADER_ROW, left, calculator.inputs, entries, rows)
    _write_workings(workings, areas, stored, rows)
    values = {name: entries.column(name, rows) for name in areas}

    def result(
        column: int, name: str, heading: tuple[str, str], formula: str, shown: list[Any], **look: Any
    ) -> None:
        look = {"align": "center", **look}
        sheet.put(_HEADER_ROW, column, heading[0], "header", align=look["align"])
        sheet.put(_HEADER_ROW + 1, column, heading[1], "cell", align="center", font_color=GREY)
        sheet.fill(FIRST_ROW, column, formula, shown, "cell", **look)
        areas[name], values[name] = sheet.area(FIRST_ROW, column, FIRST_ROW + rows - 1), shown

    result(0, STATUS, ("Status", ""), workings.cell("Status"), stored.status)
    for column, output in (*enumerate(leading, start=1), *enumerate(others, start=gap + 1)):
        label, bold = (output.label, output.unit), output in calculator.headline
        result(
            column,
            output.name,
            label,
            workings.shown(output),
            stored.shown(output),
            bold=bold,
            **look_of(output),
        )
    result(
        len(sheet.widths) - 1,
        NOTES,
        ("Notes", ""),
        workings.cell("Notes"),
        stored.notes,
        align="left",
        font_size=10,
    )
    for name in (STATUS, NOTES, *(output.name for output in calculator.outputs)):
        sheet.book.define(f"cohort_{name}", str(areas[name]))
    sheet.colour_words(areas[STATUS], STATUS_COLOURS)
    sheet.raw.freeze_panes(FIRST_ROW, left + 1 if sum(sheet.widths[: left + 1]) < 80 else 1)
    sheet.raw.repeat_rows(_HEADER_ROW, _HEADER_ROW + 1)
    sheet.raw.print_area(0, 0, FIRST_ROW + rows - 1, min(gap - 1, left + 12))
    sheet.raw.set_selection(FIRST_ROW, left, FIRST_ROW, left)
    return Cohort(calculator, areas, values, workings, stored)


def _width(output: Output) -> float:
    return max(
        11, len(output.unit) + 1, *(len(text) + 2 for text in (*output.label.split(), *output.choices))
    )


def _write_workings(workings: Workings, areas: dict[str, Area], stored: Stored, rows: int) -> None:
    sheet, below, inputs = areas[CASE].sheet, FIRST_ROW + rows, workings.calculator.inputs
    for wanted in inputs:
        sheet.book.define(f"entered_{wanted.name}", str(sheet.area(0, areas[wanted.name].left, below)))
    first, last = areas[CASE].left, max(area.left for area in areas.values())
    sheet.book.define("entries_cohort", str(sheet.area(0, first, below, last)))
    # By position between the locked, empty columns on both sides: a direct reference would follow a value
    # that is cut and pasted into another case's row.
    entries = f"{sheet.prefix}{same_row(first - 1)}:{same_row(last + 1)}"
    units = {wanted.name: sheet.area(FIRST_ROW - 1, areas[wanted.name].left) for wanted in inputs}
    workings.write_headers("Each case of the Cohort sheet, step by step, in the same row.", units, stored)
    source = Source(
        list(range(FIRST_ROW + 1, below + 1)),
        f"COUNTA({entries})>0",
        lambda wanted: f"INDEX({entries},1,{areas[wanted.name].left - first + 2})",
    )
    workings.write_rows(FIRST_ROW, source, stored)
