"""The Patient sheet: one case on one screen and one printed page."""

import textwrap
from dataclasses import replace
from functools import reduce
from operator import or_

from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.calculator import Bars, Calculator, Interval
from xlcalc.core.formula import quoted
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import MISSING, where
from xlcalc.core.operations import OPERATIONS
from xlcalc.core.steps import Output, Step
from xlcalc.sheets.calculator.entry import Entries, validate, write_units
from xlcalc.sheets.calculator.notes import BULLET
from xlcalc.sheets.calculator.patient_chart import ROW_POINTS, write_chart
from xlcalc.sheets.calculator.results import look_of, warning
from xlcalc.sheets.calculator.stored import Stored
from xlcalc.sheets.calculator.workings import FIRST_ROW, NOTES, STATUS, Source, Workings
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.sheets.styles import GREY, RED, STATUS_COLOURS, number_format

_LABEL, _ENTRY, _UNIT, _RESULT, _VALUE, _RESULT_UNIT, _SCALED, _CHART = 0, 1, 2, 4, 5, 6, 7, 9
_CAPTIONS, _FIGURES, _BODY = 3, 4, 6
_NOTE_LINES = 6
_SMALL_LETTERS = 1.15  # of a subtitle, to one character of a column's width
_CHART_ROWS = 16
_BEYOND_FIT = "beyond_fit"


def for_one_patient(calculator: Calculator) -> Calculator:
    """With a step that says whether the patient is outside what the method was fitted on."""
    beyond = reduce(or_, (check.when for check in calculator.checks if check.beyond_fit), MISSING.given)
    step = Step(_BEYOND_FIT, where(beyond, 1, 0), "Outside what was fitted")
    return replace(calculator, shares=(*calculator.shares, step))


class PatientSheet:
    def __init__(self, sheet: Sheet, workings: Workings, spare_row: int) -> None:
        """`spare_row` is where the workings sheet is free for the chart's data and the lines of notes."""
        calculator = workings.calculator
        self.sheet, self.calculator, self.workings, self._spare_row = sheet, calculator, workings, spare_row
        self.inputs = [wanted for wanted in calculator.inputs if not wanted.cohort_only]
        self.outputs = [o for o in calculator.outputs if o.only_with is None or o.only_with in self.inputs]
        chart = calculator.chart
        self._compared = list(zip(chart.bars, chart.outputs, strict=False)) if isinstance(chart, Bars) else []
        self.example = _example(calculator)
        self.stored = Stored(calculator, self.example, 1)
        self._beyond = self._shown(calculator.steps[_BEYOND_FIT])

    def write(self) -> None:
        sheet, outputs = self.sheet, self.outputs
        labels = max(24, *(len(wanted.label) + 1 for wanted in self.inputs))
        entries = max([11, *(len(choice) for wanted in self.inputs for choice in wanted.choices or ())])
        results = max(22, *(len(output.label) + 1 for output in outputs))
        words = max([10, *(len(word) + 1 for output in outputs for word in output.choices)])
        units = max(8, *(len(output.unit) + 2 for output in outputs))
        scaled = 10 if self._compared else 1
        sheet.set_widths([min(labels, 44), min(entries, 34), 9, 2, results, words, units, scaled, 2, 58])
        room = int(sum(sheet.widths) * _SMALL_LETTERS)
        purpose = textwrap.shorten(self.calculator.purpose, room, placeholder=" … (see About)")
        sheet.title(self.calculator.title, purpose)
        sheet.put(2, 0, warning(self.calculator), "warning", indent=1)
        self._write_figures()
        bottom = max(
            self._write_inputs(), self._write_results(), _BODY + _CHART_ROWS * bool(self.calculator.chart)
        )
        for row in range(_BODY, bottom):
            sheet.raw.set_row(row, ROW_POINTS)
        write_chart(sheet.area(_BODY, _CHART, bottom - 1), self.workings, self.stored, self._spare_row + 3)
        bottom = self._write_notes(bottom)
        sheet.put(bottom, _LABEL, self.calculator.unconfirmed, "quiet", font_size=9)
        sheet.raw.print_area(0, 0, bottom, _CHART)
        sheet.raw.fit_to_pages(1, 1)
        sheet.raw.set_selection(_BODY + 1, _ENTRY, _BODY + 1, _ENTRY)

    def _shown(self, step: Step) -> Formula:
        return Formula(self.workings.shown(step, FIRST_ROW), self.stored.shown(step)[0])

    def _write_inputs(self) -> int:
        sheet, rows, row = self.sheet, {}, _BODY
        some_required = any(wanted.essential for wanted in self.inputs)
        optional = [w for w in self.inputs if some_required and not (w.essential or w.blank is Blank.IMPUTE)]
        expected = [wanted for wanted in self.inputs if wanted not in optional]
        for heading, group in (("Patient", expected), ("Optional", optional)):
            row = sheet.heading(row, heading, _LABEL, _UNIT) if group else row
            for wanted in group:
                rows[wanted.name], row = row, row + 1
        units = {name: sheet.area(at, _UNIT) for name, at in rows.items()}
        for wanted in self.inputs:
            at = rows[wanted.name]
            sheet.put(at, _LABEL, wanted.label, "cell", shrink=True)
            sheet.put(
                at, _ENTRY, self.example.column(wanted.name, 1)[0], "entry", align="center", shrink=True
            )
            sheet.book.define(f"patient_{wanted.name}", str(sheet.area(at, _ENTRY)))
            validate(wanted, sheet.area(at, _ENTRY), units[wanted.name])
        write_units(self.inputs, units, self.example, indent=1)
        column = sheet.book.define("entries_patient", str(sheet.area(_BODY, _ENTRY, row)))
        copies = self._write_copies(rows)

        def entry(wanted: Input) -> str:
            return copies.get(wanted.name, '""')

        self.workings.write_headers(
            "The Patient sheet's case and the self-check's, step by step.", units, self.stored
        )
        self.workings.write_rows(FIRST_ROW, Source(["Patient"], f"COUNTA({column})", entry), self.stored)
        self._write_status(
            [
                f"{entry(self.calculator.input(name))}={_literal(values[0])}"
                for name, values in self.example.values.items()
            ]
        )
        return row

    def _write_copies(self, rows: dict[str, int]) -> dict[str, str]:
        """Each entry, found beside its label: a direct reference would follow a value that is moved."""
        sheet, row, copies = self.workings.sheet, self._spare_row + 1, {}
        sheet.put(row, 0, "As typed", "quiet")
        for column, (name, at) in enumerate(rows.items(), start=1):
            cell = f"INDEX({self.sheet.columns(_ENTRY)},ROW({self.sheet.area(at, _LABEL)}))"
            typed = Formula(f'IF(ISBLANK({cell}),"",{cell})', self.example.column(name, 1)[0])
            sheet.put(row, column, typed, font_size=10, shrink=True)
            copies[name] = str(sheet.area(row, column))
        return copies

    def _unless_beyond(self, usual: Formula, beyond: Formula) -> Formula:
        value = beyond.value if self._beyond.value else usual.value
        return Formula(f"IF({self._beyond.text}=1,{beyond.text},{usual.text})", value)

    def _write_figures(self) -> None:
        first, interval = self.calculator.headline[0], self.calculator.interval
        self.sheet.band(_CAPTIONS, 0, _CHART, None, "panel")
        self.sheet.band(_FIGURES, 0, _CHART, None, "panel")
        self.sheet.set_height(_CAPTIONS, 22)
        self.sheet.set_height(_FIGURES, 40)
        self.sheet.set_height(_FIGURES + 1, 6)
        if interval:
            self._write_with_range(first, interval)
            return
        self._write_figure(_LABEL, first.label, self._shown(first), first)
        if len(self.calculator.headline) > 1:
            # A verdict in words says more than a second number.
            second = max(self.calculator.headline[1:], key=lambda output: bool(output.choices))
            self._write_figure(_RESULT, second.label, self._shown(second), second)

    def _write_with_range(self, first: Output, interval: Interval) -> None:
        """The estimate leads, unless the patient is outside what it was fitted on."""
        low, high, middle = map(self._as_text, (interval.low, interval.high, first))
        unit = f" {first.unit}".rstrip()
        known = f"ISNUMBER({self._shown(interval.low).text})"
        span = Formula(
            f'IF({known},{low.text}&" to "&{high.text}&{quoted(unit)},"")',
            low.value and f"{low.value} to {high.value}{unit}",
        )
        estimate = Formula(f'IF({known},{middle.text}&{quoted(unit)},"")', f"{middle.value}{unit}")
        for column, captions, figures in (
            (_LABEL, (first.label, f"{first.label}: go by this range"), (self._shown(first), span)),
            (_RESULT, (interval.label, "Single estimate, unreliable here"), (span, estimate)),
        ):
            caption = self._unless_beyond(*(Formula(quoted(text), text) for text in captions))
            self._write_figure(
                column, caption, self._unless_beyond(*figures), first if column == _LABEL else None
            )

    def _as_text(self, output: Output) -> Formula:
        # TEXT's format codes differ by language; joining a rounded number does not.
        value = self.stored.shown(output)[0]
        text = value is not None and f"{OPERATIONS['round'].compute(value, output.decimals):.12g}"
        return Formula(f"ROUND({self.workings.cell(output, FIRST_ROW)},{output.decimals})", text or None)

    def _write_figure(
        self, column: int, caption: str | Formula, figure: Formula, output: Output | None
    ) -> None:
        look = {}
        if output is not None and not output.choices:
            unit = output.unit.replace('"', "")
            look = {
                "num_format": look_of(output)["num_format"] + (f'" {unit}"' if unit else ""),
                "shrink": True,
            }
        self.sheet.put(
            _CAPTIONS, column, caption, "panel", font_color=GREY, indent=1, align="left", valign="bottom"
        )
        self.sheet.put(_FIGURES, column, figure, "figure", indent=1, **look)

    def _write_status(self, unchanged: list[str]) -> None:
        words = {"ok": "OK", "check": "Check: read the notes", "refused": "Refused: see the notes"}
        empty, status = "Enter the patient's values", self.workings.cell(STATUS, FIRST_ROW)
        text = quoted(empty)
        for word, shown in words.items():
            text = f'IF({status}="{word}",{quoted(shown)},{text})'
        beyond = "Check: outside what the method was fitted on"
        figure = self._unless_beyond(
            Formula(text, words.get(self.stored.status[0], empty)), Formula(quoted(beyond), beyond)
        )
        alarms = {}
        for output in self.calculator.headline:
            for word, headline in output.alarms.items():
                result, alarms[headline] = self._shown(output), RED
                text = f"IF({result.text}={quoted(word)},{quoted(headline)},{figure.text})"
                figure = Formula(text, headline if result.value == word else figure.value)
        example = "Status (a made-up example: type over it)"
        caption = f'IF(IFERROR(AND({",".join(unchanged[:30]) or "FALSE"}),FALSE),"{example}","Status")'
        caption_value = example if unchanged else "Status"
        self.sheet.put(
            _CAPTIONS, _CHART, Formula(caption, caption_value), "panel", font_color=GREY, valign="bottom"
        )
        self.sheet.put(_FIGURES, _CHART, figure, "figure", font_size=18, shrink=True)
        self.sheet.colour_words(self.sheet.area(_FIGURES, _CHART), alarms | STATUS_COLOURS)
        self.sheet.book.define("result_status", status)

    def _write_results(self) -> int:
        sheet, charted = self.sheet, {output for _, output in self._compared} - set(self.calculator.headline)
        row = sheet.heading(_BODY, "Results", _RESULT, _SCALED)
        for output in self.outputs:
            if output not in charted:
                self._write_result(row, output.label, output)
                sheet.book.define(f"result_{output.name}", str(sheet.area(row, _VALUE)))
                row += 1
        if not self._compared:
            return row
        row = sheet.heading(row, "Compared", _RESULT, _SCALED)
        sheet.put(row - 1, _SCALED, f"in {self._compared[0][0].unit}", "heading", align="right")
        for bar, output in self._compared:
            self._write_result(row, bar.label, output)
            if output in charted:
                sheet.book.define(f"result_{output.name}", str(sheet.area(row, _VALUE)))
            sheet.put(row, _SCALED, self._shown(bar), "cell", num_format=number_format())
            row += 1
        return row

    def _write_result(self, row: int, label: str, output: Output) -> None:
        bold = output in self.calculator.headline
        self.sheet.put(row, _RESULT, label, "cell", bold=bold)
        self.sheet.put(row, _VALUE, self._shown(output), "cell", align="right", bold=bold, **look_of(output))
        self.sheet.colour_words(self.sheet.area(row, _VALUE), dict.fromkeys(output.alarms, RED))
        self.sheet.put(row, _RESULT_UNIT, output.unit, "cell", indent=1, font_color=GREY)
        self.sheet.put(row, _SCALED, None, "cell")

    def _write_notes(self, row: int) -> int:
        """One note to a line, as only merged cells wrap across a page. The last line takes the rest."""
        row = self.sheet.heading(row, "Notes")
        workings, rest = (
            self.workings.sheet,
            Formula(self.workings.cell(NOTES, FIRST_ROW), self.stored.notes[0]),
        )
        self.sheet.book.define("result_notes", rest.text)
        workings.put(self._spare_row, 0, "Notes left", "quiet")
        for line in range(1, _NOTE_LINES + 1):
            workings.put(self._spare_row, line, rest, font_size=10, shrink=True)
            cell = workings.prefix + xl_rowcol_to_cell(self._spare_row, line, True, True)
            end = f'FIND("{BULLET}",{cell}&" {BULLET}",2)'
            cut = f"{rest.value} {BULLET}".find(BULLET, 1)
            shown = (
                Formula(f"LEFT({cell},{end}-1)", rest.value[:cut])
                if line < _NOTE_LINES
                else Formula(cell, rest.value)
            )
            self.sheet.put(row, _LABEL, shown, font_size=10)
            rest, row = Formula(f"MID({cell},{end},32000)", rest.value[cut:]), row + 1
        return row


def _example(calculator: Calculator) -> Entries:
    """Only required inputs: an optional value could stay behind unnoticed."""
    given = calculator.known_answers[0].inputs if calculator.known_answers else {}
    inputs = {calculator.input(name): value for name, value in given.items()}
    if any(wanted.unit_must_be_stated or wanted.blank is Blank.IMPUTE for wanted in calculator.inputs):
        return Entries()
    return Entries({wanted.name: [value] for wanted, value in inputs.items() if wanted.essential})


def _literal(value: float | str) -> str:
    return quoted(value) if isinstance(value, str) else f"{value:.15g}"
