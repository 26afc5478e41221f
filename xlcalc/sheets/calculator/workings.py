"""A sheet of workings: a row for each case, and a cell for each input and step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant, TableColumn, TableRow
from xlcalc.core.formula import Printer, quoted
from xlcalc.core.inputs import UNUSABLE, Holds, Input
from xlcalc.core.operands import Operand
from xlcalc.core.screening import tolerates_missing
from xlcalc.core.steps import Block, Output, Status, Step
from xlcalc.core.units import YEARS
from xlcalc.sheets.calculator.bounds import BoundOf, bound_formula, takes_bounds
from xlcalc.sheets.calculator.keys import name_formula, time_formula
from xlcalc.sheets.calculator.lists import NO_VALUE, choice_lookup, offered_units, unit_lookup
from xlcalc.sheets.calculator.notes import BULLET, NoteText, join, joined
from xlcalc.sheets.calculator.screening import NOT_USED, screening_formula
from xlcalc.sheets.calculator.settings import USABLE, constant_reference
from xlcalc.sheets.calculator.stored import Stored
from xlcalc.sheets.limits import COLUMNS, ExcelLimitError
from xlcalc.sheets.sheet import Area, Formula, Sheet, same_row

FIRST_ROW = 6  # the cohort's first case is in this row on both its sheets
LABEL, FILLED, READY, SHOWN, STATUS, NOTES = (
    "Row",
    "Cells filled",
    "All usable",
    "Results shown",
    "Status",
    "Notes",
)
_SECTION_ROW, _HEADER_ROW, _UNIT_ROW, _FACTOR_ROW = 2, 3, 4, 5
_UNUSABLE_SETTINGS = f"{BULLET}A value on the Settings or Tables sheet is blank or impossible. "


@dataclass(frozen=True)
class Source:
    """Where some rows of workings find their entries."""

    labels: list[Any]
    filled: str  # a formula: how many cells hold an entry?
    entry: Callable[[Input], str]
    converts: bool = True  # entries are in the units that the drop-downs name


@dataclass(frozen=True)
class NameOf:
    """The column in which a key's text is matched with that of other rows."""

    key: Input

    @property
    def name(self) -> str:
        return f"{self.key.name}_as_matched"


class Workings:
    def __init__(
        self, sheet: Sheet, calculator: Calculator, tables: Mapping[str, Area], rows: int = 0
    ) -> None:
        """With `rows`, it serves a cohort of that size. Otherwise each of its cases stands alone."""
        self.sheet, self.calculator, self.rows, self._tables = sheet, calculator, rows, tables
        self._column: dict[Any, int] = {}
        self._sections: dict[int, str] = {}  # by first column
        self._notes: dict[str, NoteText] = {}  # by heading
        self._by_row: dict[Any, str] = {}
        every_row = self._every_row if rows else None
        self._printer = Printer(self._reference, every_row)
        self._unscreened = Printer(self._reference, every_row, unscreened=True)
        self._lay_out()

    def _lay_out(self) -> None:
        calculator = self.calculator
        names = [NameOf(key) for key in calculator.keys if self.rows and key.holds is not Holds.TIME]
        self._add([LABEL, FILLED, *names, *calculator.keys], "Case")
        self._add([BoundOf(wanted) for wanted in calculator.inputs if takes_bounds(wanted)], "Bounds")
        self._add(calculator.inputs, "Entries, checked and converted")
        settings = NoteText(f'IF({USABLE},"",{quoted(_UNUSABLE_SETTINGS)})')
        faults = self._add_notes("Faults", FILLED, [settings, *self._entry_notes(refusing=True)])
        self._faults = faults[0].formula
        self._add([READY])
        self._add(list(calculator.steps.values()), "Steps")
        self._sections[self.cells_per_row] = "Outcome"
        self._refusals = self._add_notes("Refusals", READY, self._check_notes(Status.REFUSED))
        self._add([SHOWN] if self._refusals else [])
        self._doubts = self._add_notes("Checks", SHOWN, self._check_notes(Status.CHECK))
        self._add([STATUS])
        remarks = joined(self._check_notes(Status.OK), f'IF({self._here(SHOWN)},{{}},"")')
        left_out = self._entry_notes(refusing=False)
        self._add_notes(NOTES, FILLED, [*faults, *self._refusals, *self._doubts, *left_out, *remarks])

    def _add(self, items: Sequence[Any], heading: str = "") -> None:
        if heading and items:
            self._sections[self.cells_per_row] = heading
        self._column |= {item: place for place, item in enumerate(items, start=self.cells_per_row)}
        if self.cells_per_row > COLUMNS:
            raise ExcelLimitError(
                f"This model needs more than a sheet's {COLUMNS:,} columns for a case. "
                "Run it with `xlcalc calc CASES --model MODEL`, or fit a smaller one."
            )

    def _add_notes(self, heading: str, guard: str, texts: Sequence[NoteText]) -> list[NoteText]:
        """Each cell repeats the one before it and adds more. Returns the last one, if any is needed."""
        bundles, so_far = joined(texts), list[NoteText]()
        for left, bundle in zip(range(len(bundles), 0, -1), bundles, strict=True):
            name = heading if left == 1 else f"{heading} ({left - 1} more to come)"
            self._add([name])
            self._notes[name] = join([*so_far, bundle], f'IF({self._here(guard)},{{}},"")')
            so_far = [NoteText(self._here(name), self._notes[name].of)]
        return so_far

    def _entry_notes(self, refusing: bool) -> list[NoteText]:
        inputs, texts = self.calculator.inputs, []
        for wanted in inputs:
            cell = self._here(wanted)
            note, left_out = f'{quoted(f"{BULLET}{wanted.label} ")}&{cell}&". "', f"{cell}={quoted(NOT_USED)}"
            if refusing:
                texts.append(
                    NoteText(f'IF(OR(ISNUMBER({cell}),{cell}="",{left_out}),"",{note})', ((wanted, True),))
                )
            elif tolerates_missing(wanted):
                texts.append(NoteText(f'IF({left_out},{note},"")', ((wanted, False),)))
        entries = f"{self._here(inputs[0])}:{self._here(inputs[-1])}"
        return joined(texts, f'IF(COUNT({entries})+COUNTBLANK({entries})={len(inputs)},"",{{}})')

    def _check_notes(self, status: Status) -> list[NoteText]:
        return [
            NoteText(f'IF({self._printer.text(check.when)},INDEX(check_notes,{place}),"")', (check,))
            for place, check in enumerate(self.calculator.checks, start=1)
            if check.status is status
        ]

    @property
    def cells_per_row(self) -> int:
        return len(self._column)

    def _place(self, item: Any) -> int:
        return self._column[READY if item == SHOWN and SHOWN not in self._column else item]

    def cell(self, item: Any, row: int | str = "ROW()") -> str:
        """For another sheet: a step's or heading's cell in `row`, by default the formula's own.

        A row given as a formula is found by position, which no sorting of the other sheet can upset.
        """
        place = self._place(item)
        if isinstance(row, int):
            return str(self.sheet.area(row, place))
        if place not in self._by_row:
            name = item.lower().replace(" ", "_") if isinstance(item, str) else item.name
            self._by_row[place] = self.sheet.book.define(f"worked_{name}", self.sheet.columns(place))
        return f"INDEX({self._by_row[place]},{row})"

    def cells(self, item: Any) -> Area:
        """In every row of a cohort."""
        return self.sheet.area(FIRST_ROW, self._place(item), FIRST_ROW + self.rows - 1)

    def column(self, item: Any) -> str:
        """The same, as a `Printer` on another sheet takes it."""
        return self.cells(item).as_range

    def _every_row(self, item: Any) -> str:
        return self.column(item).removeprefix(self.sheet.prefix)

    def shown(self, step: Step, row: int | str = "ROW()") -> str:
        """The formula for a result: nothing where the case is refused."""
        value = self.cell(step, row)
        if isinstance(step, Output) and step.choices:
            value = f'IF(ISNUMBER({value}),INDEX({step.name}_words,{value}),"")'
        return f'IF({self.cell(SHOWN, row)}=TRUE,{value},"")'

    def _here(self, item: Any) -> str:
        return same_row(self._place(item))

    def _reference(self, operand: Operand) -> str:
        match operand:
            case Input() if operand is UNUSABLE:
                return f"IF({self._here(READY)},0,1)"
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
        ends = [*list(self._sections)[1:], self.cells_per_row]
        for (first, heading), end in zip(self._sections.items(), ends, strict=True):
            sheet.heading(_SECTION_ROW, heading, first, end - 1)
        for item, column in self._column.items():
            label, unit = _heading(item)
            sheet.put(_HEADER_ROW, column, label, "header", font_size=10, align="center")
            sheet.put(_UNIT_ROW, column, unit, "quiet", align="center")
        sheet.put(_FACTOR_ROW, 0, "Unit factor", "quiet", align="center")
        for wanted in filter(offered_units, (item for item in self.calculator.inputs if item.name in units)):
            factor = Formula(
                f"IFERROR({unit_lookup(wanted).of(str(units[wanted.name]))},0)", stored.factors[wanted.name]
            )
            sheet.put(_FACTOR_ROW, self._column[wanted], factor, "quiet", align="center")
        sheet.raw.freeze_panes(FIRST_ROW, 1)
        sheet.raw.print_area(0, 0, FIRST_ROW + 19, min(self.cells_per_row, 11) - 1)

    def write_rows(self, top: int, source: Source, stored: Stored) -> None:
        look: dict[str, Any] = {"font_size": 10, "shrink": True, "align": "center"}
        filled, ready = self._here(FILLED), self._here(READY)

        def fill(item: Any, formula: str, values: Any, guard: str = filled, otherwise: str = '""') -> None:
            self.sheet.fill(top, self._column[item], f"IF({guard},{formula},{otherwise})", values, **look)

        self.sheet.put_down(top, self._column[LABEL], source.labels, **look)
        self.sheet.fill(top, self._column[FILLED], source.filled, stored.filled, **look)
        for key in self.calculator.keys if self.rows else ():
            formula = time_formula(source.entry(key))
            if key.holds is not Holds.TIME:
                name = self._here(NameOf(key))
                fill(NameOf(key), name_formula(source.entry(key)), stored.names[key.name])
                formula = f'IF({name}="","",MATCH({name},{self._every_row(NameOf(key))},0))'
            fill(key, formula, stored.screened[key.name])
        for wanted in self.calculator.inputs:
            converts = source.converts and offered_units(wanted)
            factor = xl_rowcol_to_cell(_FACTOR_ROW, self._column[wanted], True, True) if converts else ""
            entry = source.entry(wanted)
            if takes_bounds(wanted):
                fill(BoundOf(wanted), bound_formula(wanted, entry), stored.bounds[wanted.name])
                entry = self._here(BoundOf(wanted))
            screened = screening_formula(wanted, entry, factor, NO_VALUE, choice_lookup(wanted), "")
            fill(wanted, screened, stored.screened[wanted.name])
        fill(READY, f'{self._faults}=""', stored.ready, otherwise="FALSE")
        for name, step in self.calculator.steps.items():
            if step in self.calculator.shared:
                fill(step, self._unscreened.step(step), stored.steps[name], f"AND({filled},{USABLE})")
            else:
                fill(step, self._printer.step(step), stored.steps[name], ready)
        for refusals in self._refusals:
            fill(SHOWN, f'{refusals.formula}=""', stored.computed, ready, "FALSE")
        status = f'IF({self._doubts[0].formula}="","ok","check")' if self._doubts else '"ok"'
        fill(STATUS, f'IF({self._here(SHOWN)},{status},"refused")', stored.status)
        for heading, text in self._notes.items():
            self.sheet.fill(
                top, self._column[heading], text.formula, stored.joined_notes(text.of), font_size=10
            )


def _heading(item: Any) -> tuple[str, str]:
    match item:
        case BoundOf():
            return item.wanted.label, "“>89” as a number" if item.wanted.unit == YEARS else "“<5” as a number"
        case NameOf():
            return f"{item.key.label}, as matched", ""
        case Input() if item.holds:
            return item.label, "day number" if item.holds is Holds.TIME else "first row with it"
        case Input():
            return item.label, item.unit.symbol if item.unit else ""
        case Step():
            return item.label or item.name, item.unit
    return item, ""
