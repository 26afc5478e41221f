"""A sheet of workings: a row for each case, and a cell for each input, step and check."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant, TableColumn, TableRow
from xlcalc.core.formula import Printer, quoted
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.core.steps import Block, Check, Output, Status, Step
from xlcalc.sheets.calculator.lists import NO_VALUE, choice_lookup, offered_units, unit_lookup
from xlcalc.sheets.calculator.screening import NONE, NOT_USED, screening_formula
from xlcalc.sheets.calculator.settings import USABLE, constant_reference
from xlcalc.sheets.calculator.stored import BULLET, Stored
from xlcalc.sheets.sheet import ROW, Area, Formula, Sheet, same_row

FIRST_ROW = 6  # the cohort's first case is in this row on both its sheets
_SECTION_ROW, _HEADER_ROW, _UNIT_ROW, _FACTOR_ROW = 2, 3, 4, 5
_LABEL, _USED = 0, 1
_NOTES_PER_CELL = 40  # keeps the formula that joins them within Excel's length
_UNUSABLE_SETTINGS = f"{BULLET}A value on the Settings or Tables sheet is blank or impossible. "


@dataclass(frozen=True)
class Source:
    """Where some rows of workings find their entries."""

    labels: list[Any]
    used: str  # a formula: is anything entered?
    entry: Callable[[Input], str]
    converts: bool = True  # entries are in the units that the drop-downs name


@dataclass(frozen=True)
class _Typed:
    """A copy of an entry. The long formula that checks it then names no other sheet, and is stored once."""

    wanted: Input


def sections_of(calculator: Calculator) -> dict[str, list[Any]]:
    """What each column holds, by heading."""
    note_cells = -(-(len(calculator.inputs) + len(calculator.checks)) // _NOTES_PER_CELL)
    return {
        "Case": ["Row", "Anything entered"],
        "Entries as typed": [_Typed(wanted) for wanted in calculator.inputs],
        "Entries, checked and converted": [*calculator.inputs, "Entries to note", "All usable"],
        "Steps": list(calculator.steps.values()),
        "Checks": list(calculator.checks),
        "Outcome": [
            "Status",
            "Results shown",
            *(f"Notes {n}" for n in range(note_cells - 1, 0, -1)),
            "Notes",
        ],
    }


class Workings:
    def __init__(self, sheet: Sheet, calculator: Calculator, tables: Mapping[str, Area]) -> None:
        self.sheet, self.calculator, self._tables = sheet, calculator, tables
        self._sections = sections_of(calculator)
        items = [item for section in self._sections.values() for item in section]
        self._column = {item: place for place, item in enumerate(items)}
        self._printer = Printer(self._reference)

    @property
    def cells_per_row(self) -> int:
        return len(self._column)

    def cell(self, item: Any, row: int | None = None) -> str:
        """For another sheet: a step's or heading's cell in `row`, or in the formula's own row."""
        return self.sheet.prefix + self._here(item).replace(ROW, ROW if row is None else f"${row + 1}")

    def cells(self, item: Any, rows: int) -> Area:
        return self.sheet.area(FIRST_ROW, self._column[item], FIRST_ROW + rows - 1)

    def shown(self, step: Step, row: int | None = None) -> str:
        """The formula for a result: nothing where the case is refused."""
        value = self.cell(step, row)
        if isinstance(step, Output) and step.choices:
            value = f'IF(ISNUMBER({value}),INDEX({step.name}_words,{value}),"")'
        return f'IF({self.cell("Results shown", row)},{value},"")'

    def _here(self, item: Any) -> str:
        return same_row(self._column[item])

    def _reference(self, operand: Operand) -> str:
        match operand:
            case Constant():
                return constant_reference(operand)
            case Block():
                return f"{self._here(operand.steps[0])}:{self._here(operand.steps[-1])}"
            case TableColumn():
                area = self._tables[operand.table.name]
                return area.sheet.area(area.top, area.left + operand.index, area.bottom).as_range
            case TableRow():
                area = self._tables[operand.table.name]
                return area.sheet.area(area.top + operand.index, area.left, right=area.right).as_range
        return self._here(operand)

    def write_headers(self, subtitle: str, units: Mapping[str, Area], stored: Stored) -> None:
        sheet = self.sheet
        sheet.set_widths([14] * self.cells_per_row)
        sheet.title(sheet.raw.name, subtitle)
        for heading, items in self._sections.items():
            if items:
                sheet.heading(_SECTION_ROW, heading, self._column[items[0]], self._column[items[-1]])
        for item, column in self._column.items():
            label, unit = _heading(item)
            sheet.put(_HEADER_ROW, column, label, "header", font_size=10, align="center")
            sheet.put(_UNIT_ROW, column, unit, "quiet", align="center")
        sheet.put(_FACTOR_ROW, _LABEL, "Unit factor", "quiet", align="center")
        for wanted in filter(offered_units, (item for item in self.calculator.inputs if item.name in units)):
            factor = Formula(
                f"IFERROR({unit_lookup(wanted).of(str(units[wanted.name]))},0)", stored.factors[wanted.name]
            )
            sheet.put(_FACTOR_ROW, self._column[wanted], factor, "quiet", align="center")
        sheet.raw.freeze_panes(FIRST_ROW, 1)
        sheet.raw.print_area(0, 0, FIRST_ROW + 19, min(self.cells_per_row, 11) - 1)

    def write_rows(self, top: int, source: Source, stored: Stored) -> None:
        def fill(item: Any, formula: str, values: Any) -> None:
            self.sheet.fill(
                top, self._column[item], formula, values, font_size=10, shrink=True, align="center"
            )

        for row, label in enumerate(source.labels, start=top):
            self.sheet.put(row, _LABEL, label, font_size=10, shrink=True, align="center")
        inputs, used, ready = self.calculator.inputs, same_row(_USED), self._here("All usable")
        fill("Anything entered", source.used, stored.used)
        for wanted in inputs:
            converts = source.converts and offered_units(wanted)
            factor = xl_rowcol_to_cell(_FACTOR_ROW, self._column[wanted], True, True) if converts else ""
            entry, typed = source.entry(wanted), _Typed(wanted)
            fill(typed, f'IF({used},IF(ISBLANK({entry}),"",{entry}),"")', stored.typed[wanted.name])
            screened = screening_formula(wanted, self._here(typed), factor, NO_VALUE, choice_lookup(wanted))
            fill(wanted, f'IF({used},{screened},"")', stored.screened[wanted.name])
        entries = f"{self._here(inputs[0])}:{self._here(inputs[-1])}"
        to_note = f"{len(inputs)}-COUNT({entries})-SUMPRODUCT(--({entries}={quoted(NONE)}))"
        fill("Entries to note", f'IF({used},{to_note},"")', stored.to_note)
        noted = self._here("Entries to note")
        usable = f"IF({noted}=0,TRUE,{noted}=SUMPRODUCT(--({entries}={quoted(NOT_USED)})))"
        fill("All usable", f"IF({used},AND({USABLE},{usable}),FALSE)", stored.ready)
        for name, step in self.calculator.steps.items():
            fill(step, f'IF({ready},{self._printer.step(step)},"")', stored.steps[name])
        for check in self.calculator.checks:
            fill(check, f"IF({ready},{self._printer.text(check.when)},FALSE)", stored.checks[check.name])
        fill("Results shown", f"AND({ready},NOT({self._any(Status.REFUSED)}))", stored.computed)
        status = f'IF({self._here("Results shown")},IF({self._any(Status.CHECK)},"check","ok"),"refused")'
        fill("Status", f'IF({used},{status},"")', stored.status)
        self._write_notes(top, stored)

    def _any(self, status: Status) -> str:
        cells = [self._here(check) for check in self.calculator.checks if check.status is status]
        if not cells:
            return "FALSE"
        return f"OR({','.join(cells)})" if len(cells) < 200 else f"{'+'.join(cells)}>0"

    def _write_notes(self, top: int, stored: Stored) -> None:
        pieces = [
            f'IF(OR(ISNUMBER({cell}),{cell}="{NONE}"),"",{quoted(f"{BULLET}{wanted.label} ")}&{cell}&". ")'
            for wanted in self.calculator.inputs
            for cell in [self._here(wanted)]
        ]
        for place, check in enumerate(self.calculator.checks, start=1):
            note = f'"{BULLET}"&INDEX(check_notes,{place})&" "'
            if check.status is not Status.REFUSED:
                note = f'IF({self._here("Results shown")},{note},"")'
            pieces.append(f'IF({self._here(check)},{note},"")')
        so_far = f'IF({USABLE},"",{quoted(_UNUSABLE_SETTINGS)})'
        for number, heading in enumerate(self._sections["Outcome"][2:]):
            start, stop = number * _NOTES_PER_CELL, (number + 1) * _NOTES_PER_CELL
            first_check = min(max(len(self.calculator.inputs), start), stop)
            parts = [so_far, *pieces[first_check:stop]]
            if on_entries := "&".join(pieces[start:first_check]):
                parts.insert(1, f'IF({self._here("Entries to note")}=0,"",{on_entries})')
            formula = f'IF({same_row(_USED)},{"&".join(parts)},"")'
            values = map("".join, zip(*stored.note_pieces[:stop], strict=True))
            self.sheet.fill(top, self._column[heading], formula, values, font_size=10)
            so_far = self._here(heading)


def _heading(item: Any) -> tuple[str, str]:
    match item:
        case _Typed():
            return item.wanted.label, ""
        case Input():
            return item.label, item.unit.symbol if item.unit else ""
        case Step():
            return item.label or item.name, item.unit
        case Check():
            return item.name.replace("_", " "), ""
    return item, ""
