"""A forecast's sections, and the blood bank's workbook that holds them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xlcalc.core.files import PathLike
from xlcalc.reports.document import Section
from xlcalc.reports.layout.page import write_pages
from xlcalc.reports.layout.summary import Entries, write_summary
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import INTENDED_USE
from xlcalc.tasks.platelets.forecast.totals import METHOD, backtest_items, table_of

if TYPE_CHECKING:
    from xlcalc.tasks.platelets.forecast.forecasting import Forecast

_TOP_PATIENTS = 10
_HEADER_ROW = 4  # of a section's first table
_OF_PATIENTS = {
    "patient": "Patient",
    "record_number": "Record number",
    "p_transfusion_day3": "Risk on day 3",
    "flag": "Flag",
    "last_count_per_nl": "Last count, 10^9/L",
    "last_count_date": "Counted on",
    "units_last_7_days": "Units in 7 days",
    "why": "What raises the risk",
}
_OF_DAYS = {"units": "Given", "expected": "Expected", "low": "From", "high": "To", "same_weekday": "Usual"}
_LISTED = (
    "Everyone who is in hospital at midnight with a platelet count from the last 7 days is listed. The "
    "reasons are what the model weighs most, against a typical patient. They are not causes."
)


def sections_of(forecast: Forecast) -> list[Section]:
    known = f"From what was known at the end of {forecast.date:%A} {forecast.date}"
    patients = forecast.patients.filter(list(_OF_PATIENTS)).rename(columns=_OF_PATIENTS)
    patients["Flag"] = patients["Flag"].replace("not flagged", "")
    everyone = table_of(f"Risk of a transfusion on {forecast.day3}", patients, _LISTED, "Risk on day 3")
    highest = table_of("The highest risks", patients.head(_TOP_PATIENTS), _LISTED, "Risk on day 3")
    coming = forecast.coming.dropna().set_axis(["Expected units", "90% from", "90% to"], axis="columns")
    parts = (
        f"Of {forecast.day3:%A}'s units, {forecast.listed_units:.1f} are for the {len(patients):,} listed "
        f"patients, and {forecast.other_units:.1f} for others, such as those not yet admitted."
    )
    if pd.notna(usual := forecast.same_weekday_units):
        parts += f" Recent {forecast.day3:%A}s used {usual:.1f}."
    total = table_of("The whole hospital", coming.reset_index(names="Day"), parts)
    tests = {"At the fit, on unseen patients": forecast.at_fit, "Since the fit": forecast.since_fit}
    days = forecast.days.filter(list(_OF_DAYS)).rename(columns=_OF_DAYS).reset_index(names="Day 3")
    days["Fitted on this period"] = np.where(forecast.days["fitted_on"], "yes", "no")
    note = "From and To are the 90% range. Usual is the mean of the same weekday in recent weeks."
    return [
        Section("Forecast", known, [total, *forecast.cautions[1:], highest], landscape=True),
        Section("Patients", known, [everyone], landscape=True),
        Section("Backtest", "How such forecasts have fared", backtest_items(tests, forecast.days)),
        Section("Days", "Earlier forecasts, day by day", [table_of("Units a day", days, note)]),
    ]


def write_forecast(forecast: Forecast, path: PathLike) -> None:
    events, model = forecast.events, forecast.model
    about: dict[str, Entries] = {
        "Method": [("Intended use", INTENDED_USE), ("The total", METHOD)],
        "Data": [
            ("Read", f"{events.read:,} records, with {events.summary}."),
            *((f"Skipped {number:,}", reason) for reason, number in events.skipped.most_common(20)),
        ],
        "Model": [
            ("Model", f"{model.family} ({model.fingerprint})"),
            *model.facts.items(),
            *((label, f"{value:.2f}") for label, value in model.validation.items()),
        ],
        "Limits": list(enumerate(model.limits, start=1)),
    }
    caution = forecast.cautions[0] if forecast.cautions else ""
    with new_book(path, forecast.title + " (simulated)" * forecast.simulated) as book:
        write_pages(book, forecast.sections, caution)
        write_summary(book.sheet("About", landscape=False), "About", forecast.title, caution, about, 38)
        listed = book.raw.get_worksheet_by_name("Patients")
        last = len(forecast.patients.columns.intersection(list(_OF_PATIENTS))) - 1
        listed.autofilter(_HEADER_ROW, 0, _HEADER_ROW + len(forecast.patients), last)
        listed.freeze_panes(_HEADER_ROW + 1, 1)
