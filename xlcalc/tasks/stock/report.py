"""The backtest, as a sheet of the plan."""

import math

from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.sheets.styles import AMBER, GREY, NAVY, RED
from xlcalc.tasks.stock.backtest import FEWEST_TESTED_DAYS, OURS, RECORDED, STANDING
from xlcalc.tasks.stock.plan import StockPlan
from xlcalc.tasks.stock.policy.rules import SHORTAGE_COST

_COLOURS = {OURS: RED, STANDING: GREY, RECORDED: AMBER}


def backtest_section(plan: StockPlan) -> Section:
    backtest, supply = plan.backtest, plan.evening.supply
    subtitle = "How such orders would have fared. This sheet does not follow later entries or settings."
    if not backtest.long_enough:
        return Section(
            "Backtest",
            subtitle,
            [f"A backtest needs {FEWEST_TESTED_DAYS} days more than an order does.", *plan.history.notes],
        )
    dates, curve, compared = backtest.recorded.index[backtest.counted], backtest.curve, backtest.comparison
    headers = {
        "waste": "Wasted",
        "shortage": "Short",
        "cost": f"Wasted + {supply.policy.value_of(SHORTAGE_COST):g} × short",
    }
    tables = [
        [ReportColumn(header, table[name].to_numpy(), 2, percent=True) for name, header in headers.items()]
        for table in (compared, curve)
    ]
    series = [
        Series(
            "More or less cautious orders",
            100 * curve["shortage"].to_numpy(),
            100 * curve["waste"].to_numpy(),
            colour=NAVY,
        )
    ]
    for name, row in compared.iterrows():
        if math.isnan(row["shortage"]):
            across = [0, 100 * max(curve["shortage"].max(), compared["shortage"].max())]
            series.append(Series("Your recorded waste", across, [100 * row["waste"]] * 2, "dashed", AMBER))
        else:
            series.append(
                Series(name, [100 * row["shortage"]], [100 * row["waste"]], "points", _COLOURS[name], [name])
            )
    items: list[Item] = [
        (
            f"The {len(dates):,} days from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d} were replayed, with"
            f" each order made from earlier days only. The rules: {supply}."
        ),
        ReportTable(
            "As a share of the units used",
            [ReportColumn("Ordering", list(compared.index)), *tables[0]],
            "The standing order is the same on each weekday, and was chosen afresh for each year with"
            " hindsight, which flatters it."
            + " Real waste also has causes that the replay lacks, such as blood groups and returns."
            * (RECORDED in compared.index),
        ),
        Plot(
            "Waste against shortage",
            "Short, % of the units used",
            "Wasted, % of the units used",
            series,
            wide=True,
        ),
        ReportTable(
            "The curve: orders made for other costs of a shortage",
            [
                ReportColumn("One unit short is as bad as", [f"{cost:g} wasted" for cost in curve.index]),
                *tables[1],
            ],
            "Each day's order follows the row that had clearly done best until then, or else your own cost. "
            f"Today that multiplies your cost by {plan.caution:g}.",
        ),
        *plan.history.notes,
    ]
    return Section("Backtest", subtitle, items)
