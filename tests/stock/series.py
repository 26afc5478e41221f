"""The two real series with their rules, and how a backtest is scored."""

import numpy as np
import pandas as pd

from xlcalc.tasks.stock.policy.forecast import COMING

AACHEN = {"lead_days": 2, "shelf_days": 4, "delivery_days": "Tue,Wed,Thu,Fri,Sat", "shortage_cost": 2}
STANFORD = {"lead_days": 3, "shelf_days": 3, "shortage_cost": 50}


def aachen(folder):
    return folder / "aachen-platelets" / "daily.csv"


def stanford(folder):
    """It has no dates. Its first day is a Wednesday."""
    used = pd.read_csv(folder / "stanford-platelets" / "day3_data.csv")["plt.used"]
    return pd.DataFrame({"date": pd.date_range("2013-01-02", periods=len(used)), "used": used})


def rates(days, since):
    """Waste and shortage, per unit used."""
    totals = days.set_index("date")[since:][["used", "wasted", "short"]].sum()
    return totals["wasted"] / totals["used"], totals["short"] / totals["used"]


def coverage(plan, since):
    """For each of the seven days and each running total, the share of days within its range."""
    used, shares = plan.history.days["used"], []
    ranges = [one for day in COMING[:7] for one in (day.use, day.total)]
    ends = plan.evening.each_day([end for one in ranges for end in (one.low, one.high)])
    for ahead, day in enumerate(COMING[:7], start=1):
        for one, happened in (
            (day.use, used.shift(-ahead)),
            (day.total, used.rolling(ahead).sum().shift(-ahead)),
        ):
            shares.append(np.mean(happened.between(ends[one.low], ends[one.high])[happened.notna()][since:]))
    return shares
