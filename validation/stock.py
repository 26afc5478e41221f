"""The stock policy on two real series and on simulated ones. Run: python -m validation.stock"""

import logging

import numpy as np
import pandas as pd

import xlcalc
from tests.real_data import DATA
from tests.stock.series import AACHEN, STANFORD, aachen, coverage, rates, stanford
from xlcalc.tasks.stock.backtest import OURS, STANDING
from xlcalc.tasks.stock.example import simulate
from xlcalc.tasks.stock.policy.days import by_day
from xlcalc.tasks.stock.policy.ordering import ARRIVING, CHOSEN, COVERS, EARLY_CHANCE, EXPIRING, ORDERS_TODAY
from xlcalc.tasks.stock.policy.rules import CAUTION
from xlcalc.tasks.stock.today import AHEAD


def promises(plan, since):
    """The mean of what was foretold for the backtest's orders, beside what came of them."""
    days, supply = plan.backtest.days.set_index("date"), plan.evening.supply
    given = plan.evening.given(len(plan.history.days))
    # Units leave in the order of their arrival, so those left on any evening are the latest to have arrived.
    arrived = days["arrived"].cumsum()
    gone = (days["used"] - days["short"] + days["wasted"]).cumsum()
    state = {CAUTION: plan.backtest.cautions}
    for day in range(1, supply.life):
        batch = supply.life - 1 - day
        state[EXPIRING[day - 1]] = (
            (arrived.shift(batch) - gone).clip(0, days["arrived"].shift(batch)).fillna(0)
        )
    for day in range(1, supply.lead):
        state[ARRIVING[day - 1]] = days["ordered"].shift(supply.lead - day, fill_value=0)
    given |= {key: np.pad(values, (55, AHEAD), "edge").astype(float) for key, values in state.items()}
    roots = [CHOSEN.chance_short, CHOSEN.wasted, EARLY_CHANCE, COVERS, ORDERS_TODAY]
    told = pd.DataFrame(
        {root.name: values[55:-AHEAD] for root, values in by_day(supply.policy, roots, given).items()}
    )
    short, rows = days["short"].to_numpy() > 0, []
    for at in np.flatnonzero((told["orders_today"] == 1) & (days.index >= since))[:-AHEAD]:
        day = told.iloc[at]
        rows.append(
            {
                "short, told": day[CHOSEN.chance_short.name],
                "short": short[at + supply.lead : at + int(day["covers"]) + 1].any(),
                "short before delivery, told": day[EARLY_CHANCE.name],
                "short before delivery": short[at + 1 : at + supply.lead].any(),
                "waste, told": day[CHOSEN.wasted.name],
                "waste": days["wasted"].iloc[at + supply.lead + supply.life - 1],
            }
        )
    return pd.DataFrame(rows).mean().round(3).to_dict()


def real(name, daily, since, **rules):
    plan = xlcalc.stock(daily, **rules)
    waste, short = rates(plan.backtest.days, since)
    held = coverage(plan, since)
    print(f"{name}: waste {waste:.2%}, short {short:.3%}, waste + 2 x short {waste + 2 * short:.2%}")
    print(f"  the 14 ranges held on {min(held):.1%} to {max(held):.1%} of days\n  {promises(plan, since)}")


def main():
    logging.disable()
    real("Aachen, 2010 to 2018", aachen(DATA), "2010", **AACHEN)
    real("Aachen, with its state's holidays", aachen(DATA), "2010", holidays="DE-NW", **AACHEN)
    daily = stanford(DATA)
    for cost in (10, 20, 50, 100):
        rules = STANFORD | {"shortage_cost": cost}
        real(f"Stanford after 200 days, shortage cost {cost}", daily, daily["date"][200], **rules)
    for name, spells in (("no memory", 0), ("busy spells", 0.25)):
        for rules in (AACHEN, {}, STANFORD):
            plans = [xlcalc.stock(simulate(1095, seed, 5, spells), **rules) for seed in range(10)]
            costs = pd.DataFrame([plan.backtest.comparison["cost"] for plan in plans])
            print(
                f"Simulated, 5 a day, {name}, {rules or 'default rules'}: cost {costs[OURS].mean():.1%}"
                f" against {costs[STANDING].mean():.1%} for the best standing order; lower in"
                f" {(costs[OURS] < costs[STANDING]).sum()} of 10"
            )


if __name__ == "__main__":
    main()
