"""The citrate workbook's Trend sheet: one patient's alerts, their checks, and when the next is due."""

from typing import Any

from xlcalc.core.formula import quoted
from xlcalc.core.inputs import Input
from xlcalc.core.steps import Output
from xlcalc.sheets.calculator.cohort import Cohort
from xlcalc.sheets.calculator.entry import CASE, TIME_FORMAT
from xlcalc.sheets.calculator.results import look_of, write_banner
from xlcalc.sheets.calculator.workings import FIRST_ROW, SHOWN, STATUS
from xlcalc.sheets.sheet import Area, Formula, Sheet
from xlcalc.sheets.styles import GREY, RED, STATUS_COLOURS
from xlcalc.tasks.citrate.calculator import samples
from xlcalc.tasks.citrate.calculator.calcium import LOW_CALCIUM
from xlcalc.tasks.citrate.calculator.history import ACCUMULATION
from xlcalc.tasks.citrate.calculator.schedule import NEXT_CHECK, SCHEDULE
from xlcalc.tasks.citrate.sheet.chosen import CHECKS_SHOWN, NO_TIME, NUMBER, ChosenPatient, padded
from xlcalc.tasks.citrate.sheet.trend_charts import write_charts

_MEASURED = (samples.TOTAL, samples.SYSTEMIC, samples.POST_FILTER)
_RESULTS = (
    "calcium_ratio", "accumulation_alert", "citrate_advice", "citrate_new_ml_h", "calcium_advice",
    "calcium_bolus_ml", "calcium_new_ml_h", "action",
)  # fmt: skip
_CAPTIONS, _FIGURES, _REMARK, _ALERT, _CALL, _CHARTS, _HEADER = 3, 4, 5, 6, 7, 9, 29
_LAST = 1 + len(_MEASURED) + len(_RESULTS)

Case = tuple[Formula, Formula]  # a condition, and what to show if it is the first that holds


def write_trend(sheet: Sheet, cohort: Cohort) -> None:
    workings = sheet.book.sheet("Trend workings", [14] * 14)
    workings.title(
        "Trend workings", "The rows of the patient chosen on the Trend sheet, and the charts' points."
    )
    _Trend(sheet, ChosenPatient(workings, cohort, _HEADER + 1)).write()
    workings.raw.set_tab_color(GREY)
    workings.raw.print_area(0, 0, _HEADER + CHECKS_SHOWN, len(workings.widths) - 1)
    workings.protect()


def _words(text: str) -> Formula:
    return Formula(quoted(text), text or None)


def _first_of(cases: list[Case], otherwise: Formula) -> Formula:
    for holds, shown in reversed(cases):
        text = f"IF({holds.text},{shown.text},{otherwise.text})"
        otherwise = Formula(text, shown.value if holds.value else otherwise.value)
    return otherwise


class _Trend:
    def __init__(self, sheet: Sheet, patient: ChosenPatient) -> None:
        self.sheet, self.patient, self.cohort = sheet, patient, patient.cohort
        self.last = Formula(str(sheet.area(_HEADER + 1, 0)), max(patient.timed.values(), default=None))

    def write(self) -> None:
        sheet, patient = self.sheet, self.patient
        sheet.set_widths([18, *[13] * (_LAST - 2), 24, 9])
        sheet.title(
            "Citrate anticoagulation: one patient's trend",
            "On the Cohort sheet, give each check its patient (under Case) and its date and time. "
            "Then choose the patient here.",
        )
        write_banner(sheet, self.cohort.calculator)
        patient.write(sheet.book.define("trend_patient", str(sheet.area(_FIGURES, 0))))
        columns = self._write_checks()
        self._write_figures()
        self._write_alerts()
        write_charts(sheet.area(_CHARTS, 0, _HEADER - 3, _LAST), patient, columns)
        sheet.raw.print_area(0, 0, _HEADER + CHECKS_SHOWN, _LAST)
        sheet.raw.set_portrait()
        sheet.raw.fit_to_pages(1, 1)
        sheet.raw.set_selection(_FIGURES, 0, _FIGURES, 0)

    def _fill(
        self, column: int, header: str, formula: str, everyone: Any, **look: Any
    ) -> tuple[Area, list[Any]]:
        """A column of the table of checks, empty below the patient's oldest."""
        values = [everyone[row] for row in self.patient.places]
        self.sheet.put(_HEADER, column, header, "header", align="center")
        text = f'IF(ISNUMBER({self.patient.row}),{formula},"")'
        self.sheet.fill(_HEADER + 1, column, text, padded(values), "cell", align="center", **look)
        return self.sheet.area(_HEADER + 1, column, _HEADER + CHECKS_SHOWN), values

    def _write_checks(self) -> dict[str, tuple[Area, list[Any]]]:
        sheet, cohort, patient = self.sheet, self.cohort, self.patient
        sheet.heading(_HEADER - 1, f"The latest {CHECKS_SHOWN} checks, newest first")
        time = f"INDEX({patient.times.as_range},{patient.row}-{FIRST_ROW})"
        columns = {"time": self._fill(0, "Time", time, patient.timed, num_format=TIME_FORMAT)}
        sheet.book.define("trend_checks", str(columns["time"][0]))
        for column, wanted in enumerate(_MEASURED, start=1):
            header = f"{wanted.label} (mmol/L)"
            columns[wanted.name] = self._fill(column, header, *self._measured(wanted), num_format="0.00")
        for column, name in enumerate(_RESULTS, start=1 + len(_MEASURED)):
            output = self._output(name)
            header = f"{output.label} ({output.unit})" if output.unit else output.label
            formula = cohort.workings.shown(output, patient.row)
            columns[name] = self._fill(column, header, formula, cohort.values[name], **look_of(output))
            sheet.colour_words(columns[name][0], dict.fromkeys(output.alarms, RED))
        statuses, _ = self._fill(
            _LAST, "Status", cohort.workings.cell(STATUS, patient.row), cohort.stored.status
        )
        sheet.colour_words(statuses, STATUS_COLOURS)
        return columns

    def _output(self, name: str) -> Output:
        return next(output for output in self.cohort.calculator.outputs if output.name == name)

    def _measured(self, wanted: Input) -> tuple[str, list[Any]]:
        """In mmol/L, and only from rows that are not refused."""
        stored = self.cohort.stored
        value, shown = (self.cohort.workings.cell(item, self.patient.row) for item in (wanted, SHOWN))
        pairs = zip(stored.screened[wanted.name], stored.computed, strict=True)
        values = [v if computed and isinstance(v, int | float) else None for v, computed in pairs]
        return f'IF(AND(ISNUMBER({value}),{shown}),{value},"")', values

    def _of_last_check(self, output: Output) -> Formula:
        row = self.patient.latest_row
        formula = f'IF(ISNUMBER({row}),{self.cohort.workings.shown(output, row)},"")'
        return Formula(formula, self.patient.latest(self.cohort.values[output.name]))

    def _write_alerts(self) -> None:
        action = self._output("action")
        last, call = self._of_last_check(action), action.choices[0]
        alert = (
            "ACCUMULATION ALERT. Do not increase the citrate: review it with the doctor. "
            "The alert stands until a later ratio clears it."
        )
        calcium: list[Case] = [
            (
                Formula(f"{last.text}={quoted(call)}", last.value == call),
                _words("CALL THE DOCTOR about the last systemic ionised calcium."),
            ),
            (
                self.patient.holds(LOW_CALCIUM.after_last_check(NUMBER)),
                _words(
                    "LOW CALCIUM. Do not increase the citrate until a new sample shows that it has risen."
                ),
            ),
        ]
        for row, name, cases in (
            (
                _ALERT,
                "trend_alert",
                [(self.patient.holds(ACCUMULATION.after_last_check(NUMBER)), _words(alert))],
            ),
            (_CALL, "trend_calcium", calcium),
        ):
            self.sheet.put(row, 0, _first_of(cases, _words("")), "warning", font_size=13, indent=1)
            self.sheet.set_height(row, 24)
            self.sheet.highlight(row, f'$A${row + 1}<>""')
            self.sheet.book.define(name, str(self.sheet.area(row, 0)))

    def _write_figures(self) -> None:
        sheet = self.sheet
        for row, height in ((_CAPTIONS, 22), (_FIGURES, 32)):
            sheet.band(row, 0, _LAST, None, "panel")
            sheet.set_height(row, height)
        for column, caption in ((0, "Patient"), (2, "Last check"), (5, "Next check due by")):
            sheet.put(_CAPTIONS, column, caption, "panel", font_color=GREY, valign="bottom")
        sheet.put(
            _FIGURES, 0, self.patient.typed, "entry", num_format="@", font_size=14, bold=True, shrink=True
        )
        rule = {"validate": "list", "source": f"={self.cohort.areas[CASE]}", "show_error": False}
        sheet.raw.data_validation(_FIGURES, 0, _FIGURES, 0, rule)
        due, remark = self._due()
        look = {"num_format": "d mmm hh:mm", "font_size": 14, "shrink": True}
        sheet.put(_FIGURES, 2, self.last, "figure", **look)
        sheet.put(_FIGURES, 5, due, "figure", **look)
        sheet.set_height(_REMARK, 20)
        sheet.put(_REMARK, 0, remark, "quiet", indent=1)
        sheet.book.define("next_check_due", str(sheet.area(_FIGURES, 5)))
        sheet.book.define("next_check_remark", str(sheet.area(_REMARK, 0)))
        sheet.colour_words(sheet.area(_FIGURES, 5), {"Now": RED})

    def _after(self, hours: Formula) -> Formula:
        return Formula(f"{self.last.text}+{hours.text}/24", (self.last.value or 0) + (hours.value or 0) / 24)

    def _due(self) -> tuple[Formula, Formula]:
        """The time of the next check, and what it rests on."""
        patient, hours, unknown = self.patient, self._of_last_check(NEXT_CHECK), _words("Not known")
        times, status = patient.times.as_range, self.sheet.area(_HEADER + 1, _LAST)
        cases = [
            (
                Formula(f'COUNTIF({times},"{NO_TIME}")>0', not patient.all_timed),
                unknown,
                "A row of this patient has no date and time, so it is left out. Enter both in one cell.",
            ),
            (Formula(f"COUNT({times})=0", not patient.timed), _words(""), "This patient has no check yet."),
            (
                Formula(f'{status}="refused"', patient.latest(self.cohort.stored.status) == "refused"),
                unknown,
                "The last check is refused: the Cohort sheet says why.",
            ),
            (
                Formula(f'{hours.text}&""="0"', hours.value == 0),
                _words("Now"),
                "The last sample must be repeated now: see its notes on the Cohort sheet.",
            ),
            (
                Formula(f"ISNUMBER({hours.text})", hours.value is not None),
                self._after(hours),
                "From the schedule, or sooner after a bolus, an alert or a call to the doctor.",
            ),
        ]
        counted = "From the schedule for a stable patient. Hours on citrate are counted from the first check."
        return (
            _first_of([(holds, due) for holds, due, _ in cases], self._after(self._interval())),
            _first_of([(holds, _words(why)) for holds, _, why in cases], _words(counted)),
        )

    def _interval(self) -> Formula:
        """The schedule's interval, with the hours on citrate counted from the first check."""
        starts, keys = f"INDEX({SCHEDULE.name},0,1)", self.patient.times.as_range
        elapsed = f"MAX(MIN({starts}),ROUND(24*(MAX({keys})-MIN({keys})),2))"
        times = self.patient.timed.values()
        hours = round(24 * (max(times, default=0) - min(times, default=0)), 2)
        schedule = self.cohort.calculator.value_of(SCHEDULE)
        reached = [every for start, every in schedule if start <= hours] or [schedule[0][1]]
        return Formula(f"INDEX({SCHEDULE.name},MATCH({elapsed},{starts},1),2)", reached[-1])
