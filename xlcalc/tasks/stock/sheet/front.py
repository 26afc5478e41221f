"""The sheets that a stock manager uses: Today, Usage and Calendar."""

import datetime
from typing import Any

from xlcalc.core.formula import number_text, quoted
from xlcalc.core.operands import Operand
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.sheets.styles import AMBER, RED, STATUS_COLOURS
from xlcalc.tasks.stock.policy import ordering
from xlcalc.tasks.stock.policy.forecast import COLUMNS, WEEK
from xlcalc.tasks.stock.policy.ordering import CHANGES, CHOICES, ORDER, ORDERS_TODAY
from xlcalc.tasks.stock.policy.rules import (
    IGNORED,
    LEAD_DAYS,
    MINIMUM_STOCK,
    MOST_UNITS,
    SHELF_DAYS,
    SHORTAGE_COST,
)
from xlcalc.tasks.stock.sheet import entries
from xlcalc.tasks.stock.sheet.entries import (
    DATE_COLUMN,
    FORECAST_FAULT,
    ORDER_FAULT,
    TODAY,
    UNITS_COLUMN,
    serial,
)
from xlcalc.tasks.stock.sheet.workings import DATE_FORMAT, CaseColumn
from xlcalc.tasks.stock.supply import dates_in
from xlcalc.tasks.stock.today import Evening

_LEFT, _RIGHT = 4, 10  # the columns of the results
_NOTES_ROW = 37
_CHANCE = '[<0.01]"under 1%";[>0.99]"over 99%";0%'
_YEARS_BACK, _YEARS_AHEAD = 3, 10  # of public holidays
_IS_DATE = {"validate": "date", "criteria": ">", "value": entries.FIRST_DATE, "error_message": "Type a date."}
_IS_UNITS = {
    "validate": "decimal",
    "criteria": "between",
    "minimum": 0,
    "maximum": MOST_UNITS,
    "error_message": f"Type a number of units from 0 to {MOST_UNITS}.",
}


class TodaySheet:
    def __init__(self, sheet: Sheet, evening: Evening, checks: entries.EntryChecks, case: CaseColumn) -> None:
        self._sheet, self._evening, self._checks, self._case = sheet, evening, checks, case
        self._ordering = not checks.order_fault and bool(case.daily.value(ORDERS_TODAY))

    def write(self, caution: str) -> None:
        sheet = self._sheet
        sheet.set_widths([2, 19, 16, 3, 19, 13, 13, 13, 13, 13, 13])
        sheet.title("Today's platelet order", IGNORED)
        sheet.put(2, 0, self._rules(), "quiet", indent=1)
        sheet.put(3, 0, caution, "warning", indent=1)
        self._write_status()
        self._write_entries()
        self._write_order(sheet.heading(6, "The order", _LEFT))
        self._write_choices(
            sheet.heading(15, "With a few units more or fewer, from this delivery until the next", _LEFT)
        )
        self._write_forecast(sheet.heading(25, "Use in the next seven days, with its 90% range", _LEFT))
        sheet.heading(_NOTES_ROW, "Notes")
        for row, note in enumerate(self._checks.notes, start=_NOTES_ROW + 1):
            sheet.put(row, 0, note, font_color=AMBER, indent=1)
        for row in range(entries.USED_ROW, _NOTES_ROW):
            sheet.set_height(row, 19)
        sheet.raw.set_portrait()
        sheet.raw.fit_to_pages(1, 1)
        sheet.raw.set_selection(entries.DATE_ROW, UNITS_COLUMN, entries.DATE_ROW, UNITS_COLUMN)

    def _rules(self) -> Formula:
        parts = {
            "Days to delivery: ": LEAD_DAYS,
            ". Usable days: ": SHELF_DAYS,
            ". Wasted units that are as bad as one short: ": SHORTAGE_COST,
            ". Minimum stock: ": MINIMUM_STOCK,
        }
        end, value = ". Enter your own on the Settings sheet.", self._evening.supply.policy.value_of
        return Formula(
            "&".join([*(f"{quoted(text)}&{rule.name}" for text, rule in parts.items()), quoted(end)]),
            "".join(text + number_text(value(rule)) for text, rule in parts.items()) + end,
        )

    def _write_status(self) -> None:
        fault, note = self._checks.order_fault, self._checks.notes[0]
        first, second = (self._sheet.area(_NOTES_ROW + place, 0) for place in (1, 2))
        more = " More notes are below."
        text = (
            f'IF({ORDER_FAULT}<>"","No order. "&{ORDER_FAULT},IF({first}="","ok","check:'
            f' "&{first}&IF({second}="","","{more}")))'
        )
        checked = f"check: {note.value}{more * bool(self._checks.notes[1].value)}" if note.value else "ok"
        self._sheet.band(
            4,
            0,
            _RIGHT,
            Formula(text, f"No order. {fault}" if fault else checked),
            "panel",
            bold=True,
            indent=1,
        )
        self._sheet.set_height(4, 24)
        self._sheet.colour_words(self._sheet.area(4, 0), {**STATUS_COLOURS, "No order": RED})
        self._sheet.book.define("order_status", str(self._sheet.area(4, 0)))

    def _entry(self, row: int, column: int, value: Any, is_date: bool) -> None:
        self._sheet.put(
            row, column, value, "entry", align="right", num_format=DATE_FORMAT if is_date else "General"
        )
        self._sheet.raw.data_validation(row, column, row, column, dict(_IS_DATE if is_date else _IS_UNITS))

    def _write_entries(self) -> None:
        sheet = self._sheet
        sheet.heading(6, "1. Today", DATE_COLUMN, UNITS_COLUMN)
        for row, label in ((entries.DATE_ROW, "Today's date"), (entries.USED_ROW, "Units used today")):
            sheet.put(row, DATE_COLUMN, label, "cell")
            self._entry(row, UNITS_COLUMN, None, row == entries.DATE_ROW)
        sheet.put(entries.USED_ROW + 1, DATE_COLUMN, "Or add today to the Usage sheet instead.", "quiet")
        for listed, rows in entries.typed_lists(self._evening).items():
            sheet.heading(listed.top - 2, listed.heading, DATE_COLUMN, UNITS_COLUMN)
            for column, header in ((DATE_COLUMN, listed.date_header), (UNITS_COLUMN, "Units")):
                sheet.put(listed.top - 1, column, header, "header", align="right")
            for place in range(len(listed.inputs)):
                day, units = rows[place] if place < len(rows) else (None, None)
                self._entry(listed.top + place, DATE_COLUMN, day, True)
                self._entry(listed.top + place, UNITS_COLUMN, units, False)

    def _shown(self, fault: str, text: str, value: Any) -> Formula:
        stopped = self._checks.forecast_fault if fault == FORECAST_FAULT else self._checks.order_fault
        return Formula(f'IF({fault}="",{text},"")', None if stopped else value)

    def _step(self, fault: str, step: Operand) -> Formula:
        return self._shown(fault, self._case.cell(step), self._case.daily.value(step))

    def _if_ordering(self, text: str, value: Any) -> Formula:
        ordering_today = f'IF({self._case.cell(ORDERS_TODAY)}=1,{text},"")'
        return self._shown(ORDER_FAULT, ordering_today, value if self._ordering else None)

    def _write_order(self, row: int) -> None:
        sheet, cell, value = self._sheet, self._case.cell, self._case.daily.value
        today, closed = serial(self._evening.today), "No order: no delivery on that day"
        order = Formula(
            f'IF({ORDER_FAULT}<>"","No order",IF({cell(ORDERS_TODAY)}=1,{cell(ORDER)},"{closed}"))',
            value(ORDER) if self._ordering else "No order" if self._checks.order_fault else closed,
        )
        sheet.band(row, _LEFT, _RIGHT, order, "figure", num_format='[=1]0" unit";0" units"', indent=1)
        sheet.set_height(row, 40)
        sheet.book.define("units_to_order", str(sheet.area(row, _LEFT)))
        lines = (
            (self._shown(FORECAST_FAULT, TODAY, today), DATE_FORMAT, "is the day of this order."),
            (
                self._shown(FORECAST_FAULT, f"{TODAY}+{LEAD_DAYS.name}", today + self._evening.supply.lead),
                DATE_FORMAT,
                "is the day on which it would arrive.",
            ),
            (
                self._if_ordering(f"{TODAY}+{cell(ordering.COVERS)}", today + value(ordering.COVERS)),
                DATE_FORMAT,
                "is the last day that it must cover.",
            ),
            (
                self._step(ORDER_FAULT, ordering.EARLY_CHANCE),
                _CHANCE,
                "is the chance of running short before it arrives.",
            ),
            (
                self._step(ORDER_FAULT, ordering.HELD_WASTED),
                '0.0" units"',
                "of those on the shelf or on their way are expected to be wasted.",
            ),
        )
        for at, (shown, look, text) in enumerate(lines, start=row + 1):
            sheet.put(at, _LEFT, shown, num_format=look, bold=True, align="right")
            sheet.put(at, _LEFT + 1, self._beside(at, shown, text), indent=1)

    def _beside(self, row: int, shown: Formula, text: str) -> Formula:
        return Formula(
            f'IF({self._sheet.area(row, _LEFT)}="","",{quoted(text)})', "" if shown.value is None else text
        )

    def _headers(self, row: int, *headers: str) -> None:
        for column, header in enumerate(headers, start=_LEFT):
            self._sheet.put(row, column, header, "header", align="right", text_wrap=False)

    def _write_choices(self, top: int) -> None:
        self._headers(
            top, "Order", "", "Chance of running short", "", "Expected shortage", "", "Expected waste"
        )
        for row, (change, choice) in enumerate(zip(CHANGES, CHOICES, strict=True), start=top + 1):
            look = {"bold": True} if change == 0 else {}
            self._sheet.band(row, _LEFT, _RIGHT, None, "cell")
            for place, (step, shown) in enumerate(
                zip(vars(choice).values(), ("0", _CHANCE, "0.0", "0.0"), strict=True)
            ):
                content = self._if_ordering(self._case.cell(step), self._case.daily.value(step))
                self._sheet.put(
                    row, _LEFT + 2 * place, content, "cell", num_format=shown, align="right", **look
                )

    def _write_forecast(self, top: int) -> None:
        self._headers(top, "Day", "Expected", "From", "To", "Running total", "From", "To")
        for day in range(1, WEEK + 1):
            date = self._shown(FORECAST_FAULT, f"{TODAY}+{day}", serial(self._evening.day(day)))
            self._sheet.put(top + day, _LEFT, date, "cell", num_format=DATE_FORMAT)
            for column, (name, steps) in enumerate(COLUMNS.items(), start=_LEFT + 1):
                look = {"num_format": "0.0", "bold": True} if name.endswith("expected") else {}
                self._sheet.put(top + day, column, self._step(FORECAST_FAULT, steps[day - 1]), "cell", **look)


def _write_open_sheet(sheet: Sheet, columns: dict[str, tuple[list[Any], str]], advice: list[str]) -> None:
    """Not protected and not sealed, so that its rows can be sorted, inserted and deleted."""
    sheet.set_widths([18, 18, 11, 72])
    sheet.raw.set_portrait()
    sheet.raw.freeze_panes(1, 0)
    for column, (header, (values, look)) in enumerate(columns.items()):
        sheet.raw.set_column(column, column, 18, sheet.book.format("entry", num_format=look))
        sheet.put(0, column, header, "header", locked=False, align="right")
        for row, value in enumerate(values, start=1):
            sheet.put(row, column, value, "entry", num_format=look)
    sheet.put(0, 3, " ".join(advice), "text", locked=False, font_size=10)
    sheet.raw.print_area(0, 0, max(40, *(len(values) for values, _ in columns.values())), 3)


def write_history(sheet: Sheet, evening: Evening, simulated: bool) -> None:
    used = evening.used.dropna()[::-1]
    _write_open_sheet(
        sheet,
        {"Date": (list(used.index.date), DATE_FORMAT), "Units used": (used.tolist(), "General")},
        [
            "One row a day, in any order: paste your history here, and add each new day.",
            "Type 0 for a day without use. A day that is left out counts as unknown.",
        ],
    )
    if simulated:
        sheet.put_down(0, 2, ["Simulated", *["yes"] * len(used)], "warning", locked=False, align="center")


def write_calendar(sheet: Sheet, evening: Evening) -> None:
    year = (evening.today if evening.used.notna().any() else datetime.date.today()).year
    holidays, closed = (
        (list(dates_in(calendar, year - _YEARS_BACK, year + _YEARS_AHEAD).date), DATE_FORMAT)
        for calendar in (evening.supply.holidays, evening.supply.no_delivery)
    )
    _write_open_sheet(
        sheet,
        {"Holidays": holidays, "No delivery on": closed},
        [
            "Two lists of dates, past and to come. A holiday is forecast like your quietest weekday.",
            "If your supplier does not deliver on it, put it in both lists.",
        ],
    )
