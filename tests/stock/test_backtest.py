"""The orders, against the day's rules and a second implementation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

import xlcalc
from benchmarks.baselines import stock_with_pandas
from tests.stock.series import AACHEN, STANFORD, aachen, coverage, rates, stanford
from xlcalc.tasks.stock.backtest import OURS, RECORDED, STANDING
from xlcalc.tasks.stock.example import simulate
from xlcalc.tasks.stock.standing import best_deliveries


def replayed(used, arrived, life):
    """Each day's waste and shortage, unit by unit."""
    shelf, rows = [], []
    for day, (wanted, delivered) in enumerate(zip(used, arrived, strict=True)):
        shelf += [day + life - 1] * int(delivered)
        short, shelf = max(wanted - len(shelf), 0), shelf[int(wanted) :]
        rows.append([shelf.count(day), short])
        shelf = [last for last in shelf if last > day]
    return np.array(rows)


@pytest.mark.parametrize(("lead", "life", "cost"), [(2, 4, 2), (1, 5, 10), (3, 3, 50), (7, 7, 5), (5, 1, 3)])
def test_the_backtest_replays_by_the_days_rules_and_matches_a_plain_loop(command, tmp_path, lead, life, cost):
    daily = simulate(420, seed=lead)
    daily.to_csv(tmp_path / "daily.csv", index=False)
    rules = ("--lead-days", lead, "--shelf-days", life, "--shortage-cost", cost)
    days = ("--delivery-days", "Tue,Wed,Thu,Fri,Sat", "--backtest", tmp_path / "days.csv")
    assert command("stock", tmp_path / "daily.csv", *rules, *days).status == 0
    days = pd.read_csv(tmp_path / "days.csv", parse_dates=["date"])
    assert list(days)[:6] == ["date", "used", "ordered", "arrived", "wasted", "short"]
    assert days["used"].tolist() == daily["used"][55:].tolist()
    assert days["arrived"].tolist() == days["ordered"].shift(lead, fill_value=0).tolist()
    assert not days["arrived"][days["date"].dt.day_name().isin(["Sunday", "Monday"])].any()
    assert (
        days[["wasted", "short"]].to_numpy().tolist()
        == replayed(days["used"], days["arrived"], life).tolist()
    )
    plain = stock_with_pandas.backtest(daily.set_index("date")["used"], lead, life, cost, {6, 0})
    assert days["ordered"].tolist() == plain["ordered"].tolist()


@pytest.mark.parametrize("last", [60, 200, 611])
def test_changing_later_days_changes_no_order(last):
    daily = simulate(900, seed=4, spells=0.5).assign(
        used=lambda days: days["used"].mask(days.index % 41 == 30)
    )
    changed = daily.assign(used=daily["used"].mask(daily.index > last, daily["used"][::-1].to_numpy() * 3))
    whole, other, cut = (
        xlcalc.stock(one, **STANFORD).backtest for one in (daily, changed, daily[: last + 1])
    )
    known = len(cut.days)
    assert whole.days["ordered"][:known].tolist() == other.days["ordered"][:known].tolist()
    assert whole.days["ordered"][:known].tolist() == cut.days["ordered"].tolist()
    assert whole.days["ordered"][known] != other.days["ordered"][known]
    assert len(set(whole.cautions)) > 1, "the tuning must be part of this test"


def test_todays_order_is_the_one_that_the_backtest_would_place():
    daily = simulate(900, seed=4, spells=0.5)
    days = xlcalc.stock(daily, **STANFORD).backtest.days.set_index("date")
    today, day = days.index[-1], pd.Timedelta(days=1)
    left = (days["arrived"] - days["used"] + days["short"] - days["wasted"]).sum()
    fresh = min(left, days["arrived"].iloc[-1])
    on_order = {today + day: days["ordered"].iloc[-3], today + 2 * day: days["ordered"].iloc[-2]}
    plan = xlcalc.stock(
        daily, stock={today + day: left - fresh, today + 2 * day: fresh}, on_order=on_order, **STANFORD
    )
    assert plan.order == days["ordered"].iloc[-1] > 0


@pytest.mark.parametrize("cost", [1, 3, 19])
def test_with_one_usable_day_the_order_is_the_newsvendors(cost):
    daily = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=400)})
    daily["used"] = np.random.default_rng(cost).poisson(30, 400)
    days = xlcalc.stock(daily, lead_days=1, shelf_days=1, shortage_cost=cost).backtest.days
    assert days["ordered"][150:].mean() == pytest.approx(poisson.ppf(cost / (cost + 1), 30), abs=1.2)


@pytest.mark.parametrize("spells", [0, 0.25])
def test_five_units_a_day_beat_the_best_standing_order(spells):
    costs = xlcalc.stock(simulate(1095, 7, mean=5, spells=spells), **AACHEN).backtest.comparison["cost"]
    assert costs[OURS] < costs[STANDING]


def test_the_standing_order_is_the_best_of_all_that_are_possible():
    use = np.random.default_rng(0).poisson(2, 140).astype(float)
    delivers = np.tile([1.0, 0, 0, 1, 0, 0, 0], 20)
    costs = [
        (replayed(use, np.tile([first, 0, 0, second, 0, 0, 0], 20), 4) @ [1, 3]).sum()
        for first in range(14)
        for second in range(14)
    ]
    assert (replayed(use, best_deliveries(use, delivers, 4, 3), 4) @ [1, 3]).sum() == min(costs)


def test_a_missing_day_is_no_zero_and_can_still_be_replayed():
    daily = pd.DataFrame({"date": pd.date_range("2025-01-01", periods=120), "used": 10})
    plan = xlcalc.stock(daily.drop([100, 115, 116, 118]))
    days = plan.backtest.days
    assert plan.forecast["expected"].tolist() == pytest.approx([10] * 7, abs=0.05)
    assert days["used"].isna().sum() == 4 and days["assumed_use"].dropna().tolist() == [10] * 4
    found = replayed(days["used"].fillna(days["assumed_use"]), days["arrived"], 4)
    assert days[["wasted", "short"]].to_numpy().tolist() == found.tolist()
    assert any("missing" in note for note in plan.notes)


def test_aachen(data):
    plan = xlcalc.stock(aachen(data), **AACHEN)
    waste, short = rates(plan.backtest.days, "2010")
    assert waste + 2 * short <= 0.063
    assert all(0.87 <= share <= 0.93 for share in coverage(plan, "2010"))
    # Schilling et al. recorded 10.1% and 6.5%.
    recorded = plan.backtest.comparison.loc[RECORDED]
    assert [recorded["waste"], recorded["shortage"]] == pytest.approx([0.101, 0.065], abs=0.001)
    curve = plan.backtest.curve
    assert curve["waste"].is_monotonic_increasing and curve["shortage"].is_monotonic_decreasing


def test_stanford(data):
    daily = stanford(data)
    plan = xlcalc.stock(daily, **STANFORD)
    waste, short = rates(plan.backtest.days, daily["date"][200])
    assert waste <= 0.021 and short <= 0.0005
    assert all(0.87 <= share <= 0.93 for share in coverage(plan, daily["date"][200]))
