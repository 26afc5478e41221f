"""What is typed, and the checks on it.

Formulas read typed cells only through whole columns, by date or by a fixed row. So sorting, inserting,
deleting or moving cells can never leave one pointing at the wrong place.
"""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from xlcalc.core.formula import Printer, quoted
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.sheets.calculator.results import FAILED_CHECKS
from xlcalc.sheets.calculator.settings import USABLE
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.tasks.stock.policy.checks import CHECKS, ON_STOCK, TOO_SPARSE
from xlcalc.tasks.stock.policy.days import CLOSED, HOLIDAY, USED
from xlcalc.tasks.stock.policy.forecast import OWN
from xlcalc.tasks.stock.policy.ordering import ARRIVING, EXPIRING
from xlcalc.tasks.stock.policy.rules import FEWEST_DAYS, LEAD_DAYS, LONGEST_GAP, MOST_UNITS, SHELF_DAYS
from xlcalc.tasks.stock.sheet.workings import DATE_FORMAT, CaseColumn
from xlcalc.tasks.stock.today import Dated, Evening

TODAY, FORECAST_FAULT, ORDER_FAULT = "today_date", "forecast_fault", "order_fault"
DATE_COLUMN, UNITS_COLUMN = 1, 2  # on the Today sheet
DATE_ROW, USED_ROW = 7, 8  # both in the column of units
FIRST_DATE, LAST_DATE = datetime.date(1970, 1, 1), datetime.date(2299, 12, 31)
NOTES = [check for check in CHECKS if check is not TOO_SPARSE]
_DATES, _UNITS = "Usage!$A:$A", "Usage!$B:$B"
_CALENDAR = {HOLIDAY: "Calendar!$A:$A", CLOSED: "Calendar!$B:$B"}
_NO_HISTORY = "Paste at least eight weeks of dates and units used into the Usage sheet."
_NO_STOCK = "Type the units on the shelf by their last usable day. If the shelf is empty, type 0."


def serial(day: datetime.date) -> int:
    return (day - datetime.date(1899, 12, 30)).days


@dataclass(frozen=True)
class DatedList:
    """Rows of a date and its units, on the Today sheet."""

    heading: str
    date_header: str
    top: int
    inputs: Sequence[Input]  # for tomorrow, the day after, and so on
    last_day: str  # the formula for the last of those that may be entered
    fault: str


SHELF = DatedList(
    "2. On the shelf tonight",
    "Last usable day",
    13,
    EXPIRING,
    str(len(EXPIRING)),
    f"On the shelf, each row needs a date from tomorrow to {len(EXPIRING)} days ahead, and its units. Clear"
    " expired rows.",
)
ON_ORDER = DatedList(
    "3. Ordered, and on its way",
    "Arrives on",
    23,
    ARRIVING,
    LEAD_DAYS.name,
    "On its way, each row needs a date from tomorrow to the day of this order's delivery, and its units."
    " Clear old rows.",
)
OWN_FORECAST = DatedList(
    "If you expect another use",
    "Day",
    33,
    OWN,
    str(len(OWN)),
    f"Under “If you expect another use”, each row needs one of the next {len(OWN)} dates, and its units."
    " Clear old rows.",
)


def typed_lists(evening: Evening) -> dict[DatedList, list[tuple[datetime.date | None, float]]]:
    def rows(units: Dated | None) -> list[tuple[datetime.date | None, float]]:
        return sorted((units or {}).items())

    empty: list[tuple[datetime.date | None, float]] = [(None, 0)] * (evening.shelf is not None)
    return {
        SHELF: rows(evening.shelf) or empty,
        ON_ORDER: rows(evening.on_order),
        OWN_FORECAST: rows(evening.own),
    }


def on_day(dates: str, date: str) -> str:
    """The criteria for a date, whatever its time of day."""
    return f'{dates},">="&{date},{dates},"<"&({date}+1)'


class EntryChecks:
    """The sheet that reads the entries, and says what is wrong with them."""

    def __init__(self, sheet: Sheet, evening: Evening) -> None:
        self._sheet, self._evening, self._row = sheet, evening, 3
        sheet.set_widths([112, 16, 12, 12])
        sheet.title(sheet.raw.name, "What was typed, and whether it can be used. Nothing is typed here.")
        self._heading("Today")
        self._date = self._line(
            "Today's date, as typed", _copy(DATE_ROW, UNITS_COLUMN), None, num_format=DATE_FORMAT
        )
        self._used = self._line("Units used today, as typed", _copy(USED_ROW, UNITS_COLUMN), None)
        latest = f"IF(ISNUMBER({self._date}),{self._date},MAX({_DATES}))"
        today = (
            f"IFERROR(MIN(MAX(INT({latest}),{serial(FIRST_DATE)}),{serial(LAST_DATE)}),{serial(FIRST_DATE)})"
        )
        sheet.book.define(
            TODAY, self._line("The day of the order", today, serial(evening.today), num_format=DATE_FORMAT)
        )
        self._lists = {listed: self._copy_list(listed, rows) for listed, rows in typed_lists(evening).items()}
        self.forecast_fault = "" if evening.used.notna().any() else _NO_HISTORY
        self.order_fault = self.forecast_fault or _NO_STOCK * (evening.shelf is None)
        self.notes: list[Formula] = []

    def _heading(self, text: str) -> None:
        self._row = self._sheet.heading(self._row + (self._row > 3), text)

    def _line(self, label: str, formula: str, value: Any, **look: Any) -> str:
        self._sheet.put(self._row, 0, label, "cell", shrink=True)
        self._sheet.put(self._row, 1, Formula(formula, value), "cell", **look)
        self._row += 1
        return str(self._sheet.area(self._row - 1, 1))

    def _copy_list(self, listed: DatedList, rows: Sequence[tuple[datetime.date | None, float]]) -> list[str]:
        """Returns the ranges of its dates, its units, and its faults."""
        self._heading(f"{listed.heading}: date, units, and 1 for a row that cannot be used")
        top = self._row
        for place in range(len(listed.inputs)):
            day, units = rows[place] if place < len(rows) else (None, None)
            row = self._row
            self._line(
                f"Row {place + 1}",
                _copy(listed.top + place, DATE_COLUMN),
                day and serial(day),
                num_format=DATE_FORMAT,
            )
            self._sheet.put(row, 2, Formula(_copy(listed.top + place, UNITS_COLUMN), units), "cell")
            date, amount = f"B{row + 1}", f"C{row + 1}"
            undated = f'{amount}=""' if listed is OWN_FORECAST else f'OR({amount}="",{amount}=0)'
            in_time = f"ISNUMBER({date}),{date}>={TODAY}+1,{date}<{TODAY}+1+{listed.last_day}"
            dated = f"AND({in_time},{_is_units(amount)})"
            self._sheet.put(row, 3, Formula(f'IFERROR(IF(IF({date}="",{undated},{dated}),0,1),1)', 0), "cell")
        return [str(self._sheet.area(top, column, self._row - 1)) for column in (1, 2, 3)]

    def entry(self, wanted: Operand) -> str | None:
        for listed, (dates, units, _) in self._lists.items():
            if wanted in listed.inputs:
                criteria = on_day(dates, f"({TODAY}+{listed.inputs.index(wanted) + 1})")
                total = f"SUMIFS({units},{criteria})"
                return f'IF(COUNTIFS({criteria})>0,{total},"")' if listed is OWN_FORECAST else total
        return None

    def looked_up(self, date: str) -> Mapping[Any, str]:
        criteria = f'{on_day(_DATES, date)},{_UNITS},">=0"'
        typed = f"AND({date}={TODAY},ISNUMBER({self._used}))"
        return {
            "rows": f"MAX(COUNTIFS({criteria}),IF({typed},1,0))",
            USED: f"IF({typed},{self._used},SUMIFS({_UNITS},{criteria}))",
            **{wanted: f"MIN(COUNTIFS({on_day(dates, date)}),1)" for wanted, dates in _CALENDAR.items()},
        }

    def _forecast_faults(self, case: CaseColumn) -> dict[str, str]:
        """By message, the first to be mended first."""
        date, used, rows = self._date, self._used, case.daily.rows_found
        headers = "".join(
            f"-IF(AND(ISTEXT(INDEX({_DATES},{row})),ISTEXT(INDEX({_UNITS},{row}))),1,0)" for row in (1, 2)
        )
        first, last = serial(FIRST_DATE), serial(LAST_DATE)
        known = f'{_UNITS},">=0"'
        todays = f"{on_day(_DATES, TODAY)},{known}"
        return {
            "The Self-check sheet fails in this program. Do not use this copy.": f"{FAILED_CHECKS}>0",
            "A value on the Settings sheet is blank or impossible. Days must be whole numbers.": (
                f"OR(NOT({USABLE}),MOD({LEAD_DAYS.name},1)>0,MOD({SHELF_DAYS.name},1)>0)"
            ),
            "Column A of the Usage sheet holds text that is no date. Type it again as a date.": (
                f"{_filled(_DATES)}-COUNT({_DATES}){headers}>0"
            ),
            "Column B of the Usage sheet holds text. Type a number, or clear the cell if it is unknown.": (
                f"{_filled(_UNITS)}-COUNT({_UNITS}){headers}>0"
            ),
            _NO_HISTORY: f"COUNT({_UNITS})=0",
            f"Column B of the Usage sheet holds a number that is not from 0 to {MOST_UNITS} units.": (
                f'COUNTIFS({known},{_UNITS},"<={MOST_UNITS}")<COUNT({_UNITS})'
            ),
            "A row of the Usage sheet has units but no date.": (
                f'COUNTIFS({_DATES},">={first}",{_DATES},"<={last}",{known})<COUNT({_UNITS})'
            ),
            "A date on the Calendar sheet is text. Type it again as a date.": (
                "+".join(
                    f"{_filled(one)}-COUNT({one})-IF(ISTEXT(INDEX({one},1)),1,0)"
                    for one in _CALENDAR.values()
                )
                + ">0"
            ),
            "Type today's date as a date, or clear both of today's cells.": (
                f'IF(ISNUMBER({date}),INT({date})<>{TODAY},{date}&{used}<>"")'
            ),
            f"Today's use must be a number from 0 to {MOST_UNITS}.": (
                f'AND({used}<>"",NOT({_is_units(used)}))'
            ),
            "The Usage sheet has days after today's date. Correct the date.": (
                f'COUNTIFS({_DATES},">="&({TODAY}+1),{known})>0'
            ),
            "A date is on the Usage sheet more than once. The Daily workings sheet shows which.": (
                f"MAX({rows})>1"
            ),
            "Today's use differs from what the Usage sheet has for that date. Correct one of them.": (
                f"AND(ISNUMBER({used}),COUNTIFS({todays})>0,{used}<>SUMIFS({_UNITS},{todays}))"
            ),
            "Type today's date, and the units used today.": f"INDEX({rows},1)=0",
            f"An order needs {FEWEST_DAYS} days of history, with no gap of over {LONGEST_GAP} days.": (
                f"{case.daily.days_held.text}<{FEWEST_DAYS}"
            ),
            TOO_SPARSE.note: Printer(case.cell).text(TOO_SPARSE.when),
            OWN_FORECAST.fault: f"SUM({self._lists[OWN_FORECAST][2]})>0",
        }

    def write_verdicts(self, case: CaseColumn) -> None:
        """Each fault is tested only if none above it holds."""
        forecast_faults = self._forecast_faults(case)
        stock_faults = {
            **{listed.fault: f"SUM({self._lists[listed][2]})>0" for listed in (SHELF, ON_ORDER)},
            _NO_STOCK: f"COUNT({self._lists[SHELF][1]})=0",
        }
        self._heading("Faults: the place of the first that holds, so far")
        top, before, found = self._row, "0", 0
        places = []
        for place, (message, test) in enumerate((forecast_faults | stock_faults).items(), start=1):
            found = found or place * (message == self.order_fault)
            before = self._line(message, f"IF({before}>0,{before},IF(IFERROR({test},TRUE),{place},0))", found)
            places.append(before)
        messages = self._sheet.area(top, 0, self._row - 1)
        self._heading("Verdicts")
        for name, label, cell, stored in (
            (
                FORECAST_FAULT,
                "Why there is no forecast",
                places[len(forecast_faults) - 1],
                self.forecast_fault,
            ),
            (ORDER_FAULT, "Why there is no order", places[-1], self.order_fault),
        ):
            self._sheet.book.define(
                name, self._line(label, f'IF({cell}>0,INDEX({messages},{cell}),"")', stored)
            )
        self._write_notes(case)

    def _write_notes(self, case: CaseColumn) -> None:
        self._heading("Notes: how many hold, so far")
        top, before, held = self._row, "0", []
        for check in NOTES:
            name, fault = (
                (ORDER_FAULT, self.order_fault)
                if check in ON_STOCK
                else (FORECAST_FAULT, self.forecast_fault)
            )
            held += [check.note] * bool(not fault and case.daily.value(check.when))
            test = Printer(case.cell).text(check.when)
            before = self._line(check.note, f'{before}+IF({name}="",IF({test},1,0),0)', len(held))
        messages, counts = (self._sheet.area(top, column, self._row - 1) for column in (0, 1))
        self.notes = [
            Formula(f"IFERROR(INDEX({messages},MATCH({place + 1},{counts},0)),{quoted('')})", note)
            for place, note in enumerate(held + [""] * (len(NOTES) - len(held)))
        ]


def _copy(row: int, column: int) -> str:
    cell = f"INDEX(Today!${xl_col_to_name(column)}:${xl_col_to_name(column)},{row + 1})"
    return f'IF(ISBLANK({cell}),"",{cell})'


def _is_units(cell: str) -> str:
    return f"AND(ISNUMBER({cell}),{cell}>=0,{cell}<={MOST_UNITS})"


def _filled(column: str) -> str:
    return f'COUNTIF({column},"<>")'
