"""The Dashboard sheet: the period's indicators and Hb loss, on one page."""

from dataclasses import replace

from xlcalc.auditing.indicators.indicator import Indicator
from xlcalc.auditing.indicators.inputs import HB_DISCHARGE
from xlcalc.auditing.sheet import choices, operations, wording
from xlcalc.auditing.sheet.ledger import WHOLE, Ledger
from xlcalc.auditing.sheet.months import RunChart
from xlcalc.auditing.sheet.operations import COUNTED, if_counted
from xlcalc.auditing.sheet.showing import FORMATS, ONE_DECIMAL, WHOLE_NUMBER, look, write_headers, write_top
from xlcalc.auditing.sheet.totals import TOTALS, mean_of
from xlcalc.auditing.sheet.written import overall, phrase
from xlcalc.core.calculator import Bars, Calculator
from xlcalc.core.operands import Operand, rounded
from xlcalc.core.quantities import HB_PRE
from xlcalc.core.steps import Step
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import GREEN, GREY, NAVY, RED
from xlcalc.tasks.hb_loss.calculator.formulas.gross import HIDDEN_LOSS

_WIDTHS = [37, 12, 9, 10, 9, 8, 8, 8, 8, 18]
_MONTH_AXIS = {
    "num_format": "mmm yy",
    "date_axis": True,
    "major_unit": 1,
    "major_unit_type": "months",
    "minor_unit": 1,
    "minor_unit_type": "months",
}
_RUN_CHARTS = RunChart(operations.LOSS), RunChart(operations.RATE)
_DATES = [overall(function, operations.DAY_COUNTED, "Day counted") for function in ("MIN", "MAX")]
_MEDIANS = [
    (label, if_counted(f"{label}_counted", value, label))
    for label, value in (
        ("Hb before surgery, g/L", HB_PRE),
        ("Hb at discharge, g/L", HB_DISCHARGE),
        ("Length of stay, days", operations.STAY_DAYS),
        ("Hb balance, g", operations.LOSS),
    )
]


class Dashboard:
    def __init__(self, sheet: Sheet, ledger: Ledger, calculator: Calculator) -> None:
        self._sheet, self._ledger, self._calculator = sheet, ledger, calculator

    def write(self, formulas: Bars, units_given: str) -> None:
        sheet, calculator = self._sheet, self._calculator
        sheet.set_widths(_WIDTHS)
        title = f"{calculator.title}: {calculator.site_name}" if calculator.site_name else calculator.title
        subtitle = "Paste the operations into the Cases sheet. The shaded cells here govern every sheet."
        row = self._write_choices(write_top(sheet, self._ledger, calculator, title, subtitle))
        row = self._write_indicators(sheet.heading(row + 1, "Indicators"))
        if units_given:
            sheet.put(row, 0, f"Red cells count only if given {units_given}.", "quiet", indent=1)
        top = sheet.heading(row + 1, "Haemoglobin lost, on average", right=3)
        sheet.heading(row + 1, "Medians", left=5)
        self._write_medians(top)
        row = self._write_losses(top, formulas)
        sheet.put(
            row, 0, replace(calculator, outputs=formulas.outputs).unconfirmed, "quiet", font_size=7, indent=1
        )
        self._write_run_charts(row + 2)
        sheet.raw.set_portrait()
        sheet.raw.fit_to_pages(1, 1)

    def _show(self, row: int, column: int, step: Operand, number_format: str = "", **changes: object) -> None:
        self._sheet.put(row, column, self._ledger.shown(step), "cell", **look(number_format), **changes)

    def _write_choices(self, top: int) -> int:
        sheet, ledger = self._sheet, self._ledger
        labels = {
            choices.FROM: "From (blank for the first operation)",
            choices.TO: "To (blank for the last)",
            choices.NAMES: "Show groups by their",
        }
        for row, (name, label) in enumerate(labels.items(), start=top):
            sheet.put(row, 0, label, indent=1)
            choices.write_choice(name, sheet.area(row, 1), ledger)
        for row, (day, label) in enumerate(
            zip(_DATES, ("First counted", "Last counted"), strict=True), start=top
        ):
            sheet.put(row, 8, label, "quiet", align="right")
            sheet.put(row, 9, ledger.shown(day), "quiet", num_format="d mmm yyyy", align="left", indent=1)
        sheet.put(top + 3, 0, ledger.shown(wording.ACCOUNT), bold=True, indent=1)
        sheet.put(top + 4, 0, ledger.shown(wording.GAPS), "quiet", indent=1)
        return top + 4

    def _write_indicators(self, top: int) -> int:
        sheet = self._sheet
        headers = (
            "",
            "Count",
            "Out of",
            "Result",
            "95% from",
            "to",
            "No data",
            "Target",
            "",
            "For comparison",
        )
        first = row = write_headers(sheet, top, headers, range(1, 8))
        for indicator, totals in TOTALS.items():
            shown = FORMATS[indicator.kind]
            sheet.put(row, 0, indicator.label, "cell", indent=1)
            for column, step in ((1, totals.numerator), (2, totals.denominator), (6, totals.missing)):
                self._show(row, column, step, WHOLE_NUMBER)
            self._show(row, 3, totals.value, shown, bold=True)
            for column, step in ((4, totals.low), (5, totals.high), (7, totals.target)):
                self._show(row, column, step, shown)
            self._show(row, 8, wording.verdict(indicator), font_size=10)
            sheet.put(row, 9, _compared(indicator), "wrapped", font_size=8, font_color=GREY, valign="vcenter")
            sheet.book.define(f"indicator_{indicator.key}", str(sheet.area(row, 1, row, 8)))
            row += 1
        sheet.colour_words(sheet.area(first, 8, row - 1), {"met": GREEN, "not met": RED, "no data": GREY})
        return row

    def _write_losses(self, top: int, formulas: Bars) -> int:
        row = write_headers(self._sheet, top, ("Formula", "Operations", "As Hb, g", "Own unit"), range(1, 4))
        for own, as_hb in (*zip(formulas.outputs, formulas.bars, strict=True), (HIDDEN_LOSS, None)):
            cases, mean = mean_of(own)
            label = f"{(own if as_hb is None else as_hb).label} ({own.unit})"
            self._sheet.put(row, 0, label, "cell", indent=1)
            self._show(row, 1, cases, WHOLE_NUMBER)
            if as_hb is None:
                self._sheet.put(row, 2, None, "cell")
            else:
                self._show(row, 2, mean_of(as_hb)[1], WHOLE_NUMBER, bold=True)
            self._show(row, 3, mean, WHOLE_NUMBER)
            self._sheet.book.define(f"mean_{own.name}", str(self._sheet.area(row, 3)))
            row += 1
        return row

    def _write_medians(self, top: int) -> None:
        sheet = self._sheet
        row = write_headers(sheet, top, ("", "", "", "Median", "Operations"), range(8, 10), left=5)
        for label, value in _MEDIANS:
            sheet.band(row, 5, 7, label, "cell", indent=1)
            self._show(row, 8, overall("MEDIAN", value, f"{label}: median"), ONE_DECIMAL, bold=True)
            self._show(row, 9, Step("cases", COUNTED.count(value), f"{label}: cases"), WHOLE_NUMBER)
            row += 1
        untimed = mean_of(operations.LOSS_WITH_UNTIMED)[1]
        mean = Step("mean_untimed", rounded(untimed, 0), "Mean with untimed units")
        said = phrase(
            "On untimed units",
            WHOLE,
            (mean.given, "With all units of unknown time, the mean Hb balance is ", mean, " g."),
        )
        sheet.put(row + 1, 5, self._ledger.shown(said), font_size=9, indent=1)

    def _write_run_charts(self, top: int) -> None:
        sheet, ledger = self._sheet, self._ledger
        top = sheet.heading(top, "Month by month")
        choices.write_choice(choices.RATE, sheet.area(top, 0), ledger)
        sheet.put(
            top,
            1,
            "Choose the rate to follow here, and to compare on the Groups and Compare sheets.",
            "quiet",
            indent=1,
        )
        titles = (
            ("Mean Hb balance", "Hb lost (g)", "0"),
            ("The rate chosen above", "Share of operations", "0%"),
        )
        for place, (run, (title, axis, shown)) in enumerate(zip(_RUN_CHARTS, titles, strict=True)):
            months = ledger.area(run.month)
            chart = Chart(
                sheet, "line", title, "Month", axis,
                x_options=_MONTH_AXIS, y_options={"num_format": shown, "min": 0},
            )  # fmt: skip
            marker = {"type": "circle", "size": 5, "fill": {"color": NAVY}, "border": {"none": True}}
            chart.line("Each month", months, ledger.area(run.mean), NAVY, marker=marker)
            chart.line("The whole period", months, ledger.area(run.centre), GREY, "dash")
            chart.place(top + 1, 0, 462, 380, x_offset=472 * (1 - place), y_offset=8)
        sheet.raw.print_area(0, 0, top + 21, len(_WIDTHS) - 1)


def _compared(indicator: Indicator) -> str:
    other = indicator.comparator
    if other is None:
        return ""
    return f"{other.label}: {other.value:.1%}" if indicator.kind == "share" else other.label
