"""Today's order, its options and its refusals."""

import datetime

import pandas as pd
import pytest

import xlcalc
from xlcalc import XlcalcError
from xlcalc.tasks.stock.example import simulate

DAILY = simulate(200)  # it ends on Monday 2026-12-14
STEADY = DAILY.assign(used=10)
HELD = {"stock": {"2026-12-15": 4, "2026-12-16": 9}, "on_order": {"2026-12-15": 12}}


@pytest.fixture
def daily(tmp_path):
    DAILY[["date", "used"]].rename(columns={"used": "units"}).to_csv(tmp_path / "daily.csv", index=False)
    return tmp_path / "daily.csv"


def test_the_command_leads_from_a_file_of_totals_to_an_order(command, daily):
    first = command("stock", daily)
    assert first.status == 0 and "Order " not in first.out and "Mon 2026-12-21" in first.out
    assert "--stock 2026-12-15=4,2026-12-16=9" in first.out and "--on-order 2026-12-15=12" in first.out
    assert "assumed" in first.out and "Blood groups" in first.out
    then = command("stock", daily, "--stock", "2026-12-15=4,2026-12-16=9", "--on-order", "2026-12-15=12")
    order = xlcalc.stock(DAILY, **HELD).order
    assert f"Order {order} units on Monday 2026-12-14, to arrive on Wednesday 2026-12-16." in then.out


def test_steady_use_is_ordered_as_by_hand():
    # Tuesday takes 10 of the 14 that expire then. Wednesday finds 6, and needs 4 more.
    plan = xlcalc.stock(STEADY, stock={"2026-12-15": 14, "2026-12-17": 6}, shortage_cost=0.1, shelf_days=1)
    assert plan.choices.set_index("order")["expected_short"][2] == pytest.approx(2, abs=0.3)
    assert "of which 4.0 are expected to be wasted" in str(plan)
    kept = xlcalc.stock(STEADY, stock={"2026-12-15": 14, "2026-12-17": 6}, minimum_stock=20)
    assert kept.order in (24, 25)


def test_more_units_lower_the_chance_of_a_shortage_and_raise_the_waste():
    plan = xlcalc.stock(DAILY, **HELD)
    choices = plan.choices.set_index("order")
    assert list(choices.index - plan.order) == [-4, -2, -1, 0, 1, 2, 4]
    assert (
        choices["chance_short"].is_monotonic_decreasing and choices["expected_waste"].is_monotonic_increasing
    )
    assert (plan.chance_short, plan.expected_waste) == tuple(
        choices.loc[plan.order, ["chance_short", "expected_waste"]]
    )
    assert xlcalc.stock(DAILY, shortage_cost=50, **HELD).order > plan.order
    assert xlcalc.stock(DAILY, stock={"2026-12-19": 200}).choices["order"].tolist() == [0, 1, 2, 4]
    assert len(repr(plan)) < 200 and "SIMULATED" in repr(plan)


def test_the_cushion_is_smaller_before_a_quiet_weekend():
    daily = simulate(730).assign(used=lambda days: days["used"].where(days["date"].dt.day_of_week < 5, 1))
    chances = [
        xlcalc.stock(daily[:-back], stock={}, lead_days=1, shelf_days=3).chance_short for back in (4, 7)
    ]  # for a Friday, and for a Tuesday
    assert chances[0] > 3 * chances[1]


def test_holidays_and_days_without_a_delivery(tmp_path):
    daily = pd.DataFrame({"date": pd.date_range(end="2026-12-23", periods=300)})
    daily["used"] = daily["date"].dt.day_name().map({"Sunday": 4}).fillna(12)
    site = tmp_path / "site.toml"
    site.write_text('[stock]\nlead_days = 1\nholidays = ["DE-NW", 2026-12-29]\nno_delivery = [2026-12-25]\n')
    plan = xlcalc.stock(daily, stock={}, site=site)
    assert plan.forecast["expected"].tolist() == pytest.approx([12, 4, 4, 4, 12, 4, 12], abs=0.9)
    assert "to the end of Friday 2026-12-25" in str(plan)
    closed = xlcalc.stock(daily, stock={}, site=site, lead_days=2)
    assert closed.order == 0 and closed.choices.empty and "nothing is delivered on Friday" in str(closed)
    assert "holiday" in " ".join(xlcalc.stock(daily, stock={}, site=site, lead_days=3).notes)


@pytest.mark.parametrize(
    ("daily", "options", "note"),
    [
        (DAILY, {"stock": {}}, "urgent delivery"),
        (DAILY, {"stock": {"2026-12-17": 40}}, "No units are entered"),
        (DAILY, {**HELD, "delivery_days": "Wed"}, "expire before the next delivery"),
        (DAILY.assign(used=DAILY["used"].mask(DAILY.index == 198, 120)), HELD, "typing error"),
        (DAILY.assign(used=DAILY["used"].mask(DAILY.index > 192, 0)), HELD, "Hardly any use"),
    ],
)
def test_notes(daily, options, note):
    assert [note in one for one in xlcalc.stock(daily, **options).notes].count(True) == 1
    assert not xlcalc.stock(DAILY, **HELD).notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--stock", "2026-12-14=3"), "Leave out units that have expired"),
        (("--stock", "2027-01-05=3"), "history ends on 2026-12-14"),
        (("--stock", "12"), "DATE=UNITS"),
        (("--stock", "2026-12-15=-1"), "DATE=UNITS"),
        (("--stock", "15.12.2026=3"), "year-month-day"),
        (("--on-order", "2026-12-15=3"), "--stock 0"),
        (("--stock", "0", "--on-order", "2026-12-17=3"), "from 2026-12-15 to 2026-12-16"),
        (("--lead-days", "0"), "whole number from 1 to 7"),
        (("--shortage-cost", "nan"), "number from 0.1 to 1000"),
        (("--delivery-days", "Tue,Wen"), "“Wen”"),
        (("--holidays", "XX-YY"), "No holidays are known"),
        (("--model", "m.xlmodel"), "go together"),
    ],
)
def test_a_wrong_option_is_named(command, daily, tmp_path, options, message):
    done = command("stock", daily, *options, "-o", tmp_path / "plan.xlsx")
    assert (done.status, done.out) == (2, "") and message in done.err
    assert not (tmp_path / "plan.xlsx").exists()


@pytest.mark.parametrize(
    "line", ["lead_days = 1.5", "lead_days = true", "lead = 2", "delivery_days = []", "holidays = 3"]
)
def test_a_wrong_site_setting_is_named(tmp_path, line):
    (tmp_path / "site.toml").write_text(f"[stock]\n{line}\n")
    with pytest.raises(XlcalcError, match=r"site\.toml"):
        xlcalc.stock(DAILY, site=tmp_path / "site.toml")


def test_an_old_file_is_not_taken_for_todays(caplog):
    daily = DAILY[["date", "used"]].assign(date=pd.date_range(end=datetime.date.today(), periods=len(DAILY)))
    xlcalc.stock(daily)
    assert "not for today" not in caplog.text
    xlcalc.stock(daily[:-3])
    assert "not for today" in caplog.text


def test_a_hospital_that_uses_none_orders_none():
    plan = xlcalc.stock(DAILY.assign(used=0), stock={})
    assert plan.order == 0 and "nan" not in str(plan)
