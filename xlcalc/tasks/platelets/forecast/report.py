"""The blood bank's workbook: the total for day 3, the patients by risk, and the backtest."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from xlcalc.core.files import PathLike
from xlcalc.sheets.book import Book, new_book
from xlcalc.sheets.calculator.about import INTENDED_USE, write_sections
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Area, Column, Sheet
from xlcalc.sheets.styles import GREY, NAVY, RED, number_format
from xlcalc.tasks.platelets.fitting.demand import WEEKS
from xlcalc.tasks.platelets.forecast.forecasting import Forecast

_TOP_PATIENTS = 10
_CHART_DAYS = 56
_FEWEST_CHART_DAYS = 7
_DATE = "yyyy-mm-dd"
_TENTHS = number_format(1)


def write_forecast(forecast: Forecast, path: PathLike) -> None:
    simulated = forecast.events.simulated or forecast.model.simulated
    with new_book(path, f"Platelet forecast for {forecast.day3}{' (simulated)' * simulated}") as book:
        _write_summary(book, forecast)
        _write_patients(book, forecast)
        _write_backtest(book, forecast)
        _write_about(book, forecast)


def _start(book: Book, name: str, widths: list[float], title: str, forecast: Forecast) -> tuple[Sheet, int]:
    """A sheet with its title and cautions, and its first free row."""
    sheet = book.sheet(name, widths)
    sheet.title(title, f"From what was known at the end of {forecast.date:%A} {forecast.date}")
    lines = [line for caution in forecast.cautions for line in textwrap.wrap(caution, int(sum(widths)))]
    for row, line in enumerate(lines, start=2):
        sheet.put(row, 0, line, "warning", indent=1)
    return sheet, 3 + len(lines)


def _patient_columns(patients: pd.DataFrame) -> tuple[list[Column], list[float]]:
    def fitting(name: str) -> float:
        return min(max([14, *patients[name].str.len()]) + 4, 44)

    numbered = "record_number" in patients
    columns = [
        (Column("Patient", patients["patient"].tolist()), max(fitting("patient"), 22)),
        *(
            [(Column("Record number", patients["record_number"].tolist()), fitting("record_number"))]
            if numbered
            else []
        ),
        (
            Column("Risk on day 3", patients["p_transfusion_day3"].tolist(), number_format(1, percent=True)),
            14,
        ),
        (Column("Flag", patients["flag"].replace("not flagged", "").tolist()), 11),
        (Column("Last count, 10^9/L", patients["last_count_per_nl"].tolist(), number_format()), 12),
        (Column("Counted on", patients["last_count_date"].tolist(), _DATE), 13),
        (Column("Units in 7 days", patients["units_last_7_days"].tolist(), "General"), 9),
        (Column("What raises the risk", patients["why"].tolist(), wrap=True), 84),
    ]
    return [column for column, _ in columns], [width for _, width in columns]


def _write_list(sheet: Sheet, top: int, columns: list[Column]) -> None:
    areas = dict(zip((column.header for column in columns), sheet.table(top, 0, columns), strict=True))
    if len(columns[0].values):
        sheet.colour_words(areas["Flag"], {"flagged": RED})
    else:
        sheet.put(top + 1, 0, "No patient in hospital has a platelet count from the last 7 days.", "quiet")


def _write_summary(book: Book, forecast: Forecast) -> None:
    columns, widths = _patient_columns(forecast.patients.head(_TOP_PATIENTS))
    sheet, row = _start(
        book, "Forecast", widths, f"Platelets for {forecast.day3:%A} {forecast.day3}", forecast
    )
    right = len(widths) - 1
    sheet.band(row, 0, right, "Expected in the whole hospital", "panel", indent=1)
    sheet.band(row + 1, 0, right, forecast.expected_units, "figure", num_format='0.0" units"', indent=1)
    sheet.set_height(row + 1, 40)
    sheet.band(
        row + 2, 0, right, f"90% range: {forecast.low} to {forecast.high} units", "panel", bold=True, indent=1
    )
    row = sheet.heading(row + 4, "Where it comes from")
    flagged = int((forecast.patients["flag"] == "flagged").sum())
    lines = [
        (
            forecast.listed_units,
            f"for the {len(forecast.patients):,} listed patients, of whom {flagged:,} are flagged",
        ),
        (
            forecast.other_units,
            "for patients not yet admitted, outpatients, and those with no count in 7 days",
        ),
        (
            forecast.same_weekday_units,
            f"for comparison: the mean of up to {WEEKS} recent {forecast.day3:%A}s",
        ),
    ]
    for units, text in lines:
        if pd.notna(units):
            sheet.put(row, 0, units, bold=True, num_format='0.0" units"', align="right", indent=1)
            sheet.put(row, 1, text)
            row += 1
    _write_list(sheet, sheet.heading(row + 1, "The highest risks (all are on the Patients sheet)"), columns)
    sheet.raw.fit_to_pages(1, 1)


def _write_patients(book: Book, forecast: Forecast) -> None:
    columns, widths = _patient_columns(forecast.patients)
    sheet, top = _start(
        book, "Patients", widths, f"Risk of a platelet transfusion on {forecast.day3}", forecast
    )
    _write_list(sheet, top, columns)
    sheet.raw.autofilter(top, 0, top + len(forecast.patients), len(columns) - 1)
    sheet.raw.freeze_panes(top + 1, 1)
    sheet.raw.repeat_rows(top)


def _write_backtest(book: Book, forecast: Forecast) -> None:
    sheet, row = _start(
        book, "Backtest", [34, 13, 15, 15, 17, 15, 15], "How such forecasts have fared", forecast
    )
    named = {
        "At the fit, on unseen patients": forecast.at_fit,
        "On the days since the fit": forecast.since_fit,
    }
    tests = {name: test for name, test in named.items() if test}
    columns = [
        Column("Backtest", list(tests)),
        *(
            Column(header, [getattr(test, name) for test in tests.values()], shown)
            for header, name, shown in (
                ("Days", "days", number_format()),
                ("Within the 90% range", "coverage", number_format(percent=True)),
                ("Mean error, units", "error", _TENTHS),
                ("Same-weekday mean's error", "same_weekday_error", _TENTHS),
                ("Expected a day", "mean_expected", _TENTHS),
                ("Given a day", "mean_units", _TENTHS),
            )
        ),
    ]
    sheet.table(row, 0, columns)
    row += len(tests) + 1
    if not forecast.since_fit:
        sheet.put(row, 0, "These data hold too few days since the fit to test on.", "quiet")
    if len(forecast.days) >= _FEWEST_CHART_DAYS:
        _draw(
            sheet,
            row + 2,
            _write_days(book, forecast),
            bool(forecast.days["fitted_on"].tail(_CHART_DAYS).any()),
        )
    sheet.raw.fit_to_pages(1, 1)


def _write_days(book: Book, forecast: Forecast) -> list[Area]:
    days = forecast.days
    columns = [
        Column("Day 3", list(days.index.date), _DATE),
        Column("Units given", days["units"].tolist(), "General"),
        Column("Expected", days["expected"].tolist(), _TENTHS),
        Column("Range from", days["low"].tolist(), "0"),
        Column("Range to", days["high"].tolist(), "0"),
        Column("Same-weekday mean", days["same_weekday"].tolist(), _TENTHS),
        Column(
            "The model was fitted on this period", ["yes" if seen else "no" for seen in days["fitted_on"]]
        ),
    ]
    sheet, top = _start(book, "Days", [14, 12, 12, 12, 12, 16, 24], "Earlier forecasts, day by day", forecast)
    sheet.raw.set_portrait()
    sheet.raw.freeze_panes(top + 1, 0)
    sheet.raw.repeat_rows(top)
    areas = sheet.table(top, 0, columns)
    return [
        sheet.area(max(area.top, area.bottom - _CHART_DAYS + 1), area.left, area.bottom) for area in areas
    ]


def _draw(sheet: Sheet, row: int, areas: list[Area], fitted_on: bool) -> None:
    day, given, expected, low, high, *_ = areas
    title = f"Recent forecasts{', including days that the model was fitted on' * fitted_on}"
    dates = {"date_axis": True, "num_format": _DATE, "major_unit": 7, "major_unit_type": "days"}
    chart = Chart(
        sheet,
        "line",
        title,
        "Day 3",
        "Platelet units",
        x_options=dates,
        y_options={"min": 0, "num_format": "0"},
    )
    chart.line("Expected", day, expected, NAVY)
    chart.line("90% range", day, low, GREY, "round_dot")
    chart.line("", day, high, GREY, "round_dot")
    chart.points("Given", day, given, RED, 6)
    chart.place(row, 0, 890, 360)


def _write_about(book: Book, forecast: Forecast) -> None:
    sheet, row = _start(book, "About", [38, 92], "About this forecast", forecast)
    events, model = forecast.events, forecast.model
    blocks: dict[str, Iterable[tuple[str, str]]] = {
        "Method": [
            ("Intended use", INTENDED_USE),
            ("Listed patients", "Those in hospital at midnight with a platelet count from the last 7 days."),
            (
                "The total",
                "Each risk times the usual units on a day of transfusion, plus what other patients got on "
                "that weekday in recent weeks. The range is negative binomial, as wide as past errors were.",
            ),
            (
                "What raises the risk",
                "What the model weighs most, against a typical patient. It is not the cause.",
            ),
        ],
        "Data": [
            ("Read", f"{events.read:,} records, with {events.summary}."),
            *((f"Skipped {number:,}", reason) for reason, number in events.skipped.most_common(20)),
        ],
        "Model": [
            ("Model", f"{model.family} ({model.fingerprint})"),
            *model.facts.items(),
            *((label, f"{value:.2f}") for label, value in model.validation.items()),
        ],
        "Limits": [(str(number), limit) for number, limit in enumerate(model.limits, start=1)],
    }
    write_sections(sheet, blocks, row)
    sheet.raw.set_portrait()
