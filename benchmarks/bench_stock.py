"""Platelet stock: a backtest of eleven years, and the daily order."""

import xlcalc
from benchmarks.baselines import stock_with_pandas
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from xlcalc.tasks.stock.example import simulate

TITLE = "Platelet stock"
DAYS, BASELINE = 4018, "a pandas loop of the same policy"
RULES = ("--lead-days", 2, "--shelf-days", 4, "--shortage-cost", 2, "--delivery-days", "Tue-Sat")


def run(folder):
    daily = simulate(DAYS, SEED)
    ours = time_call(lambda: xlcalc.stock(daily, delivery_days="Tue-Sat").backtest.days)
    theirs = time_call(lambda: stock_with_pandas.backtest(daily.set_index("date")["used"], 2, 4, 2, {6, 0}))
    yield Row("backtest of eleven years", "Python", ours, BASELINE, theirs, 2)
    yield command(folder, daily, "today's order, with a backtest of eleven years")


def more(folder):
    yield command(folder, simulate(365, SEED), "today's order, with a backtest of one year")


def command(folder, daily, job):
    source = folder / "daily.csv"
    daily.to_csv(source, index=False)
    ours = time_process(*XLCALC, "stock", source, *RULES, "--backtest", folder / "ours.csv", repeats=3)
    theirs = time_process(
        *script("stock_with_pandas"), source, folder / "theirs.csv", 2, 4, 2, 6, 0, repeats=3
    )
    return Row(job, "command", ours, BASELINE, theirs)
