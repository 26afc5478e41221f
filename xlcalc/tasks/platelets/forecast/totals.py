"""The backtest of the hospital's total, for the fit's report and the forecast's alike."""

from collections.abc import Mapping

import pandas as pd

from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Series
from xlcalc.sheets.styles import RED
from xlcalc.tasks.platelets.fitting.demand import WEEKS, TotalsTest

METHOD = (
    "The total is each listed patient's risk times the usual units on a day of transfusion, plus what other "
    f"patients got on that weekday in the last {WEEKS} weeks. Its range is as wide as past errors were."
)
_CHART_DAYS, _FEWEST_CHART_DAYS = 56, 7
_SEEN = ", including days that the model was fitted on"
_SCORES = ["Days", "Within the 90% range", "Mean error, units", "Same-weekday mean's error"]


def table_of(
    title: str, frame: pd.DataFrame, note: str = "", shares: str = "", decimals: int = 1
) -> ReportTable:
    """Whole numbers stay whole. `shares` is the header of a column to show as percentages."""

    def column(header: str, values: pd.Series) -> ReportColumn:
        if values.dtype.kind not in "if":
            colours = {"flagged": RED} if header == "Flag" else None
            return ReportColumn(header, values.astype(str).tolist(), colours=colours)
        return ReportColumn(header, values.tolist(), decimals * bool((values % 1).any()), header == shares)

    return ReportTable(title, [column(*item) for item in frame.items()], note)


def backtest_items(tests: Mapping[str, TotalsTest | None], days: pd.DataFrame) -> list[Item]:
    made = {name: test for name, test in tests.items() if test}
    scores = pd.DataFrame(list(made.values()), list(made)).reindex(columns=list(TotalsTest._fields))
    scores.columns = [*_SCORES, "Expected a day", "Given a day"]
    lacking = " ".join(f"{name}: too few days to test on." for name in tests if name not in made)
    table = table_of("Backtest", scores.reset_index(names="Period"), lacking, _SCORES[1])
    if len(days) < _FEWEST_CHART_DAYS:
        return [table]
    days = days.tail(_CHART_DAYS)
    x, title = days.index.to_numpy(), "Recent forecasts" + _SEEN * bool(days["fitted_on"].any())
    series = [Series("Given", x, days["units"], "points"), Series("Expected", x, days["expected"])]
    series += [Series("90% range", x, days["low"], "dotted"), Series("", x, days["high"], "dotted")]
    return [table, Plot(title, "Day 3", "Platelet units", series, wide=True)]
