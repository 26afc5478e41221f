"""The policy's steps as cells: a row a day for what looks back, and one column for the rest."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.constants import Constant
from xlcalc.core.formula import Printer
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, walk
from xlcalc.core.steps import Step
from xlcalc.sheets.sheet import Formula, Sheet, row_below, same_row
from xlcalc.tasks.stock.policy import POLICY
from xlcalc.tasks.stock.policy.days import CLOSED, HOLIDAY, USED, WEEKDAY, Shifted, Window, by_day
from xlcalc.tasks.stock.policy.rules import LONGEST_GAP
from xlcalc.tasks.stock.today import AHEAD

_LOOKS = [operand for operand in POLICY.operands if isinstance(operand, Shifted | Window)]
_LOOKED_AT = set(walk(look.of for look in _LOOKS))
_ENTERED = (USED, WEEKDAY, HOLIDAY, CLOSED)
DAILY: tuple[Input | Step, ...] = (*_ENTERED, *(step for step in POLICY.steps.values() if step in _LOOKED_AT))
_NAMED = (
    one
    for one in POLICY.operands
    if isinstance(one, Constant | Input | Step) and not isinstance(one, Shifted)
)
SINGLE = tuple(one for one in _NAMED if one not in _LOOKED_AT and one not in DAILY)
_PLACE, _DATE, _ROWS, _GAP, _FIRST_STEP = range(5)
_COLUMNS: dict[Operand, int] = {operand: place for place, operand in enumerate(DAILY)}
_TOP = 4
DATE_FORMAT = "ddd yyyy-mm-dd"


class DailySheet:
    """The days ahead and then the past, latest first. Each day is looked up by its date."""

    def __init__(self, sheet: Sheet, policy: Calculator, given: Mapping[Operand, Any], today: int) -> None:
        """`today` is the day's number in a spreadsheet."""
        self.sheet, self._today, self._days = sheet, today, len(given[USED])
        roots = [*DAILY, *SINGLE, *(check.when for check in policy.checks)]
        self._values = {root: values[::-1] for root, values in by_day(policy, roots, given).items()}

    def value(self, operand: Operand) -> Any:
        return self._values[operand][AHEAD].item()

    def reference(self, operand: Operand) -> str:
        """For a formula about today."""

        def cells(of: Operand, first: int, last: int) -> str:
            return str(self.sheet.area(_TOP + AHEAD + first, _column(of), _TOP + AHEAD + last))

        return _reference(operand, cells)

    @property
    def rows_found(self) -> str:
        """For each day from today back, how many rows of the history it has."""
        return str(self.sheet.area(_TOP + AHEAD, _ROWS, _TOP + self._days - 1))

    @property
    def days_held(self) -> Formula:
        """Since the last long gap."""
        gaps, past = self.sheet.area(_TOP + AHEAD, _GAP, _TOP + self._days - 1), self._days - AHEAD
        found = np.append(self._gaps(), 1).argmax()
        return Formula(f"IFERROR(MATCH(1,{gaps},0)-1,{past})", int(found))

    def _gaps(self) -> Floats:
        known = np.isfinite(self._values[USED][AHEAD:])
        return 1 * (np.convolve(known, np.ones(LONGEST_GAP + 1))[LONGEST_GAP:] == 0)

    def write(
        self, today: str, looked_up: Callable[[str], Mapping[Any, str]], constant: Callable[[Constant], str]
    ) -> None:
        """`looked_up` gives, from a date's cell, the formulas for its "rows", use, holiday and closure."""
        sheet, place, date = self.sheet, same_row(_PLACE), same_row(_DATE)
        headers = [
            "Place",
            "Calendar day",
            "Rows of the history",
            "1 if a long gap ends here",
            *(one.label for one in DAILY),
        ]
        sheet.set_widths([7, 16, *[15] * (len(headers) - 2)])
        sheet.title(sheet.raw.name, "A row for each day, the latest first. Nothing is typed here.")
        for column, header in enumerate(headers):
            sheet.put(_TOP - 1, column, header, "header", align="right", font_size=10)
        sheet.raw.freeze_panes(_TOP, 2)
        sheet.raw.print_area(0, 0, _TOP + 3 * AHEAD, len(headers) - 1)
        places = np.arange(1, self._days + 1)
        sheet.put_down(_TOP, _PLACE, places.tolist())
        sheet.fill(
            _TOP,
            _DATE,
            f"{today}+{AHEAD + 1}-{place}",
            self._today + AHEAD + 1 - places,
            num_format=DATE_FORMAT,
        )
        entered = dict(looked_up(date))
        sheet.fill(_TOP + AHEAD, _ROWS, entered["rows"], 1 * np.isfinite(self._values[USED][AHEAD:]))
        sheet.fill(_TOP + AHEAD, _GAP, f"IF(SUM({_span(_ROWS, 0, LONGEST_GAP)})=0,1,0)", self._gaps())
        held = sheet.area(2, _GAP)
        sheet.put(2, _DATE, "Days since the last long gap", "quiet")
        sheet.put(2, _GAP, self.days_held)
        within = f"AND({same_row(_ROWS)}=1,{place}-{AHEAD}<={str(held).removeprefix(sheet.prefix)})"
        entered |= {USED: f'IF({within},{entered[USED]},"")', WEEKDAY: f"WEEKDAY({date},2)"}

        def reference(operand: Operand) -> str:
            if isinstance(operand, Constant):
                return constant(operand)
            return _reference(operand, lambda of, first, last: _span(_column(of), first, last))

        printer = Printer(reference)
        for operand in DAILY:
            first = AHEAD if USED in walk([operand]) else 0
            formula = printer.step(operand) if isinstance(operand, Step) else entered[operand]
            look = {"num_format": "0.00"} if isinstance(operand, Step) else {}
            sheet.fill(_TOP + first, _column(operand), formula, self._values[operand][first:], **look)


def _span(column: int, first: int, last: int) -> str:
    return ":".join(row_below(column, back) for back in dict.fromkeys((first, last)))


def _column(operand: Operand) -> int:
    return _FIRST_STEP + _COLUMNS[operand]


def _reference(operand: Operand, cells: Callable[[Operand, int, int], str]) -> str:
    """`cells` gives a column's cells from one number of days back to another."""
    if isinstance(operand, Shifted):
        return cells(operand.of, operand.back, operand.back)
    if not isinstance(operand, Window):
        return cells(operand, 0, 0)
    values = cells(operand.of, 0, operand.back)
    if not operand.same_weekday:
        return f"{'COUNT' if operand.count else 'SUM'}({values})"
    alike = f"{cells(WEEKDAY, 0, operand.back)},{cells(WEEKDAY, 0, 0)}"
    return f'COUNTIFS({alike},{values},">=0")' if operand.count else f"SUMIFS({values},{alike})"


class CaseColumn:
    """One evening's steps, down a column of the Order workings."""

    def __init__(self, sheet: Sheet, column: int, daily: DailySheet) -> None:
        self._sheet, self._column, self.daily = sheet, column, daily
        self._rows: dict[Operand, int] = {operand: row for row, operand in enumerate(SINGLE, start=_TOP)}

    def cell(self, operand: Operand) -> str:
        if operand not in self._rows:
            return self.daily.reference(operand)
        return str(self._sheet.area(self._rows[operand], self._column))

    def write(self, header: str, given: Callable[[Operand], str | float | None]) -> None:
        """`given` has a formula or number for each entry and setting, and any step that a check fixes."""
        self._sheet.put(_TOP - 1, self._column, header, "header", align="right")
        printer = Printer(lambda operand: self.cell(operand).removeprefix(self._sheet.prefix))
        for operand, row in self._rows.items():
            content = given(operand)
            if content is None and isinstance(operand, Step):
                content = printer.step(operand)
            stored = Formula(content, self.daily.value(operand)) if isinstance(content, str) else content
            self._sheet.put(row, self._column, stored, "cell", num_format="0.000")


def label_steps(sheet: Sheet, cases: int) -> None:
    sheet.set_widths([78, *[14] * cases])
    sheet.title(
        sheet.raw.name, "Each step from the forecast to the order. Day 1 is tomorrow. Nothing is typed here."
    )
    sheet.raw.set_portrait()
    sheet.raw.freeze_panes(_TOP, 1)
    sheet.put(_TOP - 1, 0, "Step", "header")
    sheet.put_down(_TOP, 0, [operand.label for operand in SINGLE], "cell")
