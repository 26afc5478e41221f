"""The daily workbook: empty, or with a site's history, tuning and backtest."""

import pandas as pd

from xlcalc.core.constants import Constant
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.core.site import load_site
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.reports.document import Section
from xlcalc.reports.layout.page import write_section
from xlcalc.reports.layout.plots import ChartData
from xlcalc.sheets.calculator.settings import constant_reference, write_settings
from xlcalc.sheets.calculator.workbook import sealed_sheets
from xlcalc.tasks.stock.plan import SIMULATED, StockPlan
from xlcalc.tasks.stock.reader.history import read_history
from xlcalc.tasks.stock.report import backtest_section
from xlcalc.tasks.stock.sheet.about import write_about
from xlcalc.tasks.stock.sheet.entries import FIRST_DATE, TODAY, EntryChecks, serial
from xlcalc.tasks.stock.sheet.front import TodaySheet, write_calendar, write_history
from xlcalc.tasks.stock.sheet.self_check import CASES, write_self_check
from xlcalc.tasks.stock.sheet.workings import CaseColumn, DailySheet, label_steps
from xlcalc.tasks.stock.supply import supply_of
from xlcalc.tasks.stock.today import Evening

_OPEN = ("Usage", "Calendar")  # Excel reserves the name History
_BACK = ("About", "Self-check", "Entry checks", "Order workings", "Daily workings", "Self-check workings")


def write_workbook(path: PathLike, *, cases: Source | None, rows: int | None, reading: Reading) -> None:
    if rows is not None:
        raise XlcalcError("--rows does not apply: the stock workbook takes any number of days.")
    supply = supply_of(load_site(reading.get("site")))
    if cases is None:
        _write(path, Evening(supply, pd.Series(float("nan"), pd.DatetimeIndex([FIRST_DATE]))), "", None)
    else:
        history = read_history(cases, reading)
        write_plan(StockPlan(history, Evening(supply, history.days["used"])), path)


def write_plan(plan: StockPlan, path: PathLike) -> None:
    _write(path, plan.evening, SIMULATED * plan.simulated, backtest_section(plan))


def _write(path: PathLike, evening: Evening, caution: str, backtest: Section | None) -> None:
    policy = evening.supply.policy
    front = ("Today", *_OPEN, "Settings", *(["Backtest"] if backtest else []))
    with sealed_sheets(path, policy, front, _BACK, unlocked=_OPEN) as sheets:
        write_settings(sheets["Settings"], policy)
        write_history(sheets["Usage"], evening, bool(caution))
        write_calendar(sheets["Calendar"], evening)
        checks = EntryChecks(sheets["Entry checks"], evening)
        daily = DailySheet(sheets["Daily workings"], policy, evening.given(), serial(evening.today))
        daily.write(TODAY, checks.looked_up, constant_reference)
        label_steps(sheets["Order workings"], 1 + len(CASES))
        case = CaseColumn(sheets["Order workings"], 1, daily)
        case.write("Today", lambda one: one.name if isinstance(one, Constant) else checks.entry(one))
        checks.write_verdicts(case)
        TodaySheet(sheets["Today"], evening, checks, case).write(caution)
        write_self_check(sheets["Self-check"], sheets["Order workings"], sheets["Self-check workings"], 2)
        write_about(sheets["About"], policy.site_name, caution)
        if backtest:
            write_section(sheets["Backtest"], backtest, caution, ChartData(sheets["Backtest"].book, caution))
