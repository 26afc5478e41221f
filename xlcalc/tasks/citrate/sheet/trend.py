"""The citrate workbook's Trend sheet: one patient's checks over time, and when the next is due."""

import datetime
from typing import Any

from xlcalc.core.formula import quoted
from xlcalc.core.inputs import Input
from xlcalc.core.steps import Output
from xlcalc.intake.options import Reading
from xlcalc.sheets.calculator.cohort import STATUS, Cohort
from xlcalc.sheets.calculator.entry import CASE, PlainColumn
from xlcalc.sheets.calculator.extras import Extras
from xlcalc.sheets.calculator.results import look_of, warning
from xlcalc.sheets.sheet import ROW, Area, Formula, Sheet, same_row
from xlcalc.sheets.styles import GREY, STATUS_COLOURS
from xlcalc.tasks.citrate.calculator import advice, features, samples
from xlcalc.tasks.citrate.calculator.schedule import NEXT_CHECK, SCHEDULE
from xlcalc.tasks.citrate.sheet.trend_charts import write_charts

TIME = "time"
CHECKS_SHOWN = 36

_TIME_FORMAT = "yyyy-mm-dd hh:mm"
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_EARLIEST_DAY = 10_000  # a smaller number is a time of day or an hour count, with no date
_TIE_BREAK = 1e-9  # days for each row, so that checks at the same time keep their order
_SHOWN: tuple[Input | Output, ...] = (
    samples.TOTAL, samples.SYSTEMIC, samples.POST_FILTER, samples.RATIO, samples.ALERT,
    advice.CITRATE_ADVICE, advice.CALCIUM_ADVICE,
)  # fmt: skip
_CAPTIONS, _FIGURES, _REMARK, _CHARTS, _HEADER = 3, 4, 5, 7, 23
_STATUS = len(_SHOWN) + 1
_KEY, _PLACE, _HOURS, _CHART_DATA = (_STATUS + offset for offset in (2, 3, 4, 5))
_OWN_ROW = f"ROWS($J$1:$J{ROW})"  # as a reference, so that the formula is the same down its column


class _Trend:
    def __init__(self, sheet: Sheet, cohort: Cohort) -> None:
        self.sheet, self.cohort = sheet, cohort
        names = [_name(case) for case in cohort.values[CASE]]
        self.patient = names[0]
        own = [row for row, name in enumerate(names) if name and name.lower() == self.patient.lower()]
        self.keys = {row: _key(cohort.values[TIME][row], row + cohort.areas[CASE].top + 1) for row in own}
        self.timed = {row: key for row, key in self.keys.items() if isinstance(key, float)}
        self.places = sorted(self.timed, key=self.timed.__getitem__, reverse=True)[:CHECKS_SHOWN]

    def write(self) -> None:
        sheet = self.sheet
        sheet.set_widths([24, *[17] * len(_SHOWN), 20])
        sheet.title(
            "Citrate anticoagulation: one patient's trend",
            "On the Cohort sheet, give each check its patient (under Case) and its date and time. "
            "Then choose the patient here.",
        )
        sheet.put(2, 0, warning(self.cohort.calculator), "warning", indent=1)
        sheet.raw.set_column(_KEY, _CHART_DATA + 12, 13)
        sheet.put(_CAPTIONS, _KEY, "Workings", "heading")
        keys = self._write_keys()
        columns = self._write_checks(keys)
        self._write_figures(keys)
        hours = [24 * (self.timed[row] - self.timed[self.places[0]]) for row in self.places]
        hours_area = self._fill(_HOURS, "Hours", f"24*({same_row(0)}-{self._latest(0)})", hours, "quiet")
        write_charts(
            sheet.area(_CHARTS, 0, _HEADER - 3, _STATUS),
            _CHART_DATA,
            self.cohort,
            (hours_area, hours),
            columns,
        )
        sheet.raw.print_area(0, 0, _HEADER + CHECKS_SHOWN, _STATUS)
        sheet.raw.set_portrait()
        sheet.raw.fit_to_pages(1, 1)
        sheet.raw.set_selection(_FIGURES, 0, _FIGURES, 0)

    def _entry(self, header: str, row: str) -> str:
        column = self.cohort.areas[header].left - self.cohort.areas[CASE].left + 1
        return f"INDEX(entries_cohort,{row},{column})"

    def _write_keys(self) -> Area:
        """Beside each row of the cohort: its time if it is this patient's, or that it has none."""
        sheet, cases = self.sheet, self.cohort.areas[CASE]
        chosen = sheet.book.define("trend_patient", str(sheet.area(_FIGURES, 0)))
        sheet.put(_FIGURES, _KEY, Formula(f'IFERROR(TRIM({chosen}&""),"")', self.patient), "quiet")
        name, time = sheet.area(_FIGURES, _KEY), self._entry(TIME, _OWN_ROW)
        own = f'IFERROR(AND({name}<>"",TRIM({self._entry(CASE, _OWN_ROW)}&"")={name}),FALSE)'
        dated = f"IF(ISNUMBER({time}),{time}>={_EARLIEST_DAY},FALSE)"
        key = f'IF({dated},{time}+{_OWN_ROW}*{_TIE_BREAK:G},"no time")'
        rows = range(len(self.cohort.values[CASE]))
        sheet.fill(cases.top, _KEY, f'IF({own},{key},"")', map(self.keys.get, rows), "quiet")
        return sheet.area(cases.top, _KEY, cases.bottom)

    def _fill(
        self, column: int, header: str, formula: str, values: list[Any], style: str, **look: Any
    ) -> Area:
        """A column of the table of checks, empty below the patient's oldest."""
        self.sheet.put(_HEADER, column, header, "header" if style == "cell" else style, align="center")
        text = formula if column == _PLACE else f'IF(ISNUMBER({same_row(_PLACE)}),{formula},"")'
        padded = values + [None] * (CHECKS_SHOWN - len(values))
        self.sheet.fill(_HEADER + 1, column, text, padded, style, align="center", **look)
        return self.sheet.area(_HEADER + 1, column, _HEADER + CHECKS_SHOWN)

    def _write_checks(self, keys: Area) -> dict[str, tuple[Area, list[Any]]]:
        sheet, cohort, place = self.sheet, self.cohort, same_row(_PLACE)
        sheet.heading(_HEADER - 1, f"The latest {CHECKS_SHOWN} checks, newest first", 0, _STATUS)
        rank = f"{_OWN_ROW}-{_HEADER + 1}"
        found = f'IF(COUNT({keys})>={rank},MATCH(LARGE({keys},{rank}),{keys},0),"")'
        self._fill(_PLACE, "Cohort row", found, [row + 1 for row in self.places], "quiet")
        times = [self.timed[row] for row in self.places]
        checks = self._fill(0, "Time", f"INDEX({keys},{place})", times, "cell", num_format=_TIME_FORMAT)
        sheet.book.define("trend_checks", str(checks))
        columns = {}
        for column, item in enumerate(_SHOWN, start=1):
            if isinstance(item, Output):
                header, look = item.label, look_of(item)
                formula, everyone = f"INDEX({cohort.areas[item.name]},{place})", cohort.values[item.name]
            else:
                header, look = f"{item.label} (mmol/L)", {"num_format": "0.00"}
                formula, everyone = self._measured(item)
            values = [everyone[row] for row in self.places]
            columns[item.name] = self._fill(column, header, formula, values, "cell", **look), values
        statuses = [cohort.values[STATUS][row] for row in self.places]
        area = self._fill(_STATUS, "Status", f"INDEX({cohort.areas[STATUS]},{place})", statuses, "cell")
        sheet.colour_words(area, STATUS_COLOURS)
        return columns

    def _measured(self, wanted: Input) -> tuple[str, list[Any]]:
        """In mmol/L, and only from rows that are not refused."""
        stored = self.cohort.stored
        value = f"INDEX({self.cohort.workings.cells(wanted)},{same_row(_PLACE)})"
        formula = f'IF(AND(ISNUMBER({value}),{same_row(_STATUS)}<>"refused"),{value},"")'
        pairs = zip(stored.screened[wanted.name], stored.computed, strict=True)
        return formula, [v if computed and isinstance(v, int | float) else None for v, computed in pairs]

    def _latest(self, column: int) -> Area:
        return self.sheet.area(_HEADER + 1, column)

    def _write_figures(self, keys: Area) -> None:
        sheet, last = self.sheet, self.timed[self.places[0]] if self.places else None
        for row, height in ((_CAPTIONS, 22), (_FIGURES, 32)):
            sheet.band(row, 0, _STATUS, None, "panel")
            sheet.set_height(row, height)
        for column, caption in ((0, "Patient"), (2, "Last check"), (4, "Next check due by")):
            sheet.put(_CAPTIONS, column, caption, "panel", font_color=GREY, valign="bottom")
        sheet.put(_FIGURES, 0, self.patient, "entry", num_format="@", font_size=14, bold=True, shrink=True)
        rule = {"validate": "list", "source": f"={self.cohort.areas[CASE]}", "show_error": False}
        sheet.raw.data_validation(_FIGURES, 0, _FIGURES, 0, rule)
        due, remark = self._due(keys)
        look = {"num_format": _TIME_FORMAT, "font_size": 14, "shrink": True}
        sheet.put(_FIGURES, 2, Formula(str(self._latest(0)), last), "figure", **look)
        sheet.put(_FIGURES, 4, due, "figure", **look)
        sheet.put(_REMARK, 0, remark, "quiet", indent=1)
        sheet.book.define("next_check_due", str(sheet.area(_FIGURES, 4)))
        sheet.book.define("next_check_remark", str(sheet.area(_REMARK, 0)))
        sheet.colour_words(sheet.area(_FIGURES, 4), {"Now": STATUS_COLOURS["refused"]})

    def _due(self, keys: Area) -> tuple[Formula, Formula]:
        """The time of the next check, and what it rests on. The first of the cases that holds gives both."""
        cohort, last = self.cohort, self._latest(0)
        entered = f"INDEX({cohort.areas[NEXT_CHECK.name]},{self._latest(_PLACE)})"
        row = self.places[0] if self.places else 0
        hours, since = cohort.values[NEXT_CHECK.name][row], self.timed.get(row, 0)
        counted = self._interval(keys)
        cases: list[tuple[str, bool, str, Any, str]] = [
            (f'COUNTIF({keys},"no time")>0', len(self.timed) < len(self.keys), '"Not known"', "Not known",
             "A row of this patient has no date and time, so it is left out. Enter both in one cell."),
            (f"COUNT({keys})=0", not self.timed, '""', None, "This patient has no check yet."),
            (f'{self._latest(_STATUS)}="refused"', cohort.values[STATUS][row] == "refused", '"Not known"',
             "Not known", "The last check is refused: see its notes on the Cohort sheet."),
            (f"IF(ISNUMBER({entered}),{entered}=0,FALSE)", hours == 0, '"Now"', "Now",
             "The last sample must be repeated now: see its notes on the Cohort sheet."),
            (f"ISNUMBER({entered})", hours is not None, f"{last}+{entered}/24", since + (hours or 0) / 24,
             "From the schedule on the Tables sheet, which is for a stable patient."),
        ]  # fmt: skip
        due = Formula(f"{last}+{counted.text}/24", since + counted.value / 24)
        words = (
            f"{cases[-1][-1]} Hours on citrate are blank, so they are counted from the patient's first check."
        )
        remark = Formula(quoted(words), words)
        for test, holds, text, value, words in reversed(cases):
            due = Formula(f"IF({test},{text},{due.text})", value if holds else due.value)
            remark = Formula(f"IF({test},{quoted(words)},{remark.text})", words if holds else remark.value)
        return due, remark

    def _interval(self, keys: Area) -> Formula:
        """The schedule's interval, with the hours on citrate counted from the first check."""
        starts = f"INDEX({SCHEDULE.name},0,1)"
        elapsed = f"MAX(MIN({starts}),ROUND(24*(MAX({keys})-MIN({keys})),2))"
        times = self.timed.values()
        hours = round(24 * (max(times, default=0) - min(times, default=0)), 2)
        schedule = self.cohort.calculator.value_of(SCHEDULE)
        reached = [every for start, every in schedule if start <= hours] or [schedule[0][1]]
        return Formula(f"INDEX({SCHEDULE.name},MATCH({elapsed},{starts},1),2)", reached[-1])


def _name(case: Any) -> str:
    return " ".join(
        (f"{case:.15g}" if isinstance(case, float) else "" if case is None else str(case)).split()
    )


def _key(time: Any, row: int) -> float | str:
    if isinstance(time, datetime.datetime):
        time = (time - _DAY_ZERO) / datetime.timedelta(days=1)
    return time + row * _TIE_BREAK if isinstance(time, int | float) and time >= _EARLIEST_DAY else "no time"


def _arrange(columns: Any, reading: Reading) -> Any:
    """The patient first, then the time as a date. Without a patient column, the rows have no name."""
    import pandas as pd

    from xlcalc.tasks.citrate.reader.charts import patient_and_time

    when = patient_and_time(columns, reading, {}).set_axis(columns.index)
    rest = columns.drop(columns=list(when.attrs.values()))
    first = when.reindex(columns=["patient", TIME]).rename(columns={"patient": CASE})
    return pd.concat([first, rest], axis=1)


def _write(sheet: Sheet, cohort: Cohort) -> None:
    _Trend(sheet, cohort).write()


EXTRAS = Extras(
    (PlainColumn(TIME, 18, _TIME_FORMAT, leads=True),), "Trend", _write, _arrange, features.FEATURES
)
