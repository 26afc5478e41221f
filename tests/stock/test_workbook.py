"""The daily workbook, recalculated by two spreadsheet programs."""

import datetime

import openpyxl
import pandas as pd
import pytest

import xlcalc
from tests.engines import ENGINES, defined_names, recalculate
from tests.manipulating import manipulate
from tests.workbooks import assert_stored_values
from xlcalc.tasks.stock.example import simulate

TODAY = 46370  # Monday 2026-12-14, on which the simulated days end
DAILY = simulate(100)
HELD = {"stock": {"2026-12-15": 4, "2026-12-16": 9}, "on_order": {"2026-12-15": 12}}
DATE, USED, SHELF, ON_ORDER, OWN = ("Today", 8, 3), ("Today", 9, 3), 14, 24, 34


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return xlcalc.workbook("stock", tmp_path_factory.mktemp("stock") / "stock.xlsx")


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    path = tmp_path_factory.mktemp("stock") / "plan.xlsx"
    return path, xlcalc.stock(DAILY, path, holidays="DE-NW", **HELD)


def typed(sheet, top, left, rows):
    return {
        (sheet, row, column): cell
        for row, cells in enumerate(rows, top)
        for column, cell in enumerate(cells, left)
    }


def pasted(daily):
    days = (daily["date"] - pd.Timestamp("1899-12-30")).dt.days
    return typed("Usage", 2, 1, zip(days.tolist(), daily["used"].tolist(), strict=True))


def assert_shows(read, plan):
    assert read("units_to_order") == plan.order
    assert read("order_status").startswith(f"check: {plan.notes[0]}" if plan.notes else "ok")
    choices = [[read("Today", row, column) for column in (5, 7, 9, 11)] for row in range(18, 25)]
    assert [row for row in choices if row[0] is not None] == [
        pytest.approx(row) for row in plan.choices.to_numpy().tolist()
    ]
    days = [[read("Today", row, column) for column in range(6, 12)] for row in range(28, 35)]
    assert days == [pytest.approx(row) for row in plan.forecast.drop(columns="date").to_numpy().tolist()]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pasted_history_and_typed_settings_give_pythons_order(empty, engine):
    daily = simulate(900, seed=4, spells=0.5).drop([*range(300, 312), 700, 701, 890])
    rules = {"lead_days": 3, "shelf_days": 5, "shortage_cost": 30, "minimum_stock": 6}
    plan = xlcalc.stock(
        daily,
        stock={"2026-12-15": 30, "2026-12-18": 2},
        on_order={"2026-12-16": 11, "2026-12-17": 3},
        delivery_days="Sat-Thu",
        holidays="2026-11-02,2026-12-18",
        no_delivery="2026-12-19",
        **rules,
    )
    changes = {
        **pasted(daily[:-1].sample(frac=1, random_state=0)),
        DATE: TODAY,
        USED: int(daily["used"].iloc[-1]),
        **typed("Today", SHELF, 2, [(TODAY + 4, 2), (None, None), (TODAY + 1, 20), (TODAY + 1, 10)]),
        **typed("Today", ON_ORDER, 2, [(TODAY + 3, 3), (TODAY + 2, 11)]),
        **typed("Calendar", 2, 1, [(TODAY - 42, TODAY + 5), (TODAY + 4, None)]),
        **rules,
        "delivery_on_friday": "no",
        "caution": plan.caution,
    }
    assert plan.order > 0
    assert_shows(recalculate(engine, empty, changes), plan)


def test_a_sites_workbook_has_its_settings_and_tuning(tmp_path):
    site, daily = tmp_path / "site.toml", simulate(900, seed=4, spells=0.5)
    site.write_text("[stock]\nlead_days = 3\nshelf_days = 3\nshortage_cost = 50\n")
    plan = xlcalc.stock(daily, stock={}, site=site)
    read = recalculate(
        "ironcalc",
        xlcalc.workbook("stock", tmp_path / "w.xlsx", cases=daily, site=site),
        {("Today", SHELF, 3): 0},
    )
    assert read("caution") == plan.caution != 1
    assert_shows(read, plan)


def test_every_cell_stores_its_value_and_the_seal_holds(empty, filled, tmp_path):
    assert_stored_values("ironcalc", filled[0])
    assert (
        "Paste at least eight weeks"
        in openpyxl.load_workbook(empty, data_only=True, read_only=True)["Today"]["A5"].value
    )
    assert xlcalc.verify(filled[0]).intact
    book = openpyxl.load_workbook(filled[0])
    assert "Blood groups" in book["Today"]["A2"].value and "SIMULATED" in book["Today"]["A4"].value
    assert "Best standing order" in [cell.value for cell in book["Backtest"]["A"]]
    book["Usage"]["B5"], book["Today"]["C14"], book["Daily workings"]["K30"] = 3, 3, 3
    book.save(tmp_path / "altered.xlsx")
    assert [one.place for one in xlcalc.verify(tmp_path / "altered.xlsx").alterations] == [
        "Daily workings!K30"
    ]


def test_an_own_forecast_takes_the_place_of_a_days(filled):
    read = recalculate("ironcalc", filled[0], typed("Today", OWN, 2, [(TODAY + 2, 40)]))
    assert read("Today", 29, 6) == 40 and read("units_to_order") > filled[1].order + 20


def test_a_planted_error_fails_the_self_check(filled):
    read = recalculate("ironcalc", filled[0], {("Self-check workings", 19, 5): 99})
    assert read("units_to_order") == "No order" and "Self-check" in read("order_status")


def test_no_handling_of_rows_or_cells_shows_a_wrong_order(filled):
    day = datetime.date(2026, 12, 14).isoformat()
    on_today = ("go_to", "Today")
    harmless = {
        "untouched": [],
        "sort by date": [("sort", "A2:B101", "A")],
        "sort by units": [("sort", "A2:B101", "B", False)],
        "insert rows": [("insert", "1:3", "ROWS"), ("delete", "4:4", "ROWS"), ("insert", "20:25", "ROWS")],
        "cut rows": [("cut", "A2:B30", "A500")],
        "delete the header": [("delete", "1:1", "ROWS")],
        "a second header": [("insert", "2:2", "ROWS"), ("type", "A2", "date"), ("type", "B2", "units")],
        "insert a column": [("insert", "B:B", "COLUMNS")],
        "cut the stock": [on_today, ("cut", "B14:C14", "B19")],
        "sort the stock": [on_today, ("sort", "B14:C20", "C", False)],
        "today typed too": [on_today, ("type", "C8", day), ("type", "C9", int(DAILY["used"].iloc[-1]))],
    }
    refused = {
        "more than once": [("copy", "A9:B9", "A200")],
        "text that is no date": [("type", "A9", "'7 Dec")],
        "holds text. Type a number": [("type", "B9", "'12")],
        "Column B of the Usage sheet holds text": [("type", "B9", "=1/0")],
        "not from 0 to 500": [("type", "B9", -2)],
        "units but no date": [("delete", "A9", "UP")],
        "no gap of over 7 days": [("delete", "20:27", "ROWS")],
        "needs 56 days": [("delete", "57:101", "ROWS")],
        "One weekday is missing": [("type", f"B{row}", "") for row in range(3, 38, 7)],
        "Column A of the Usage": [("delete", "A:A", "COLUMNS")],
        "Calendar sheet is text": [("go_to", "Calendar"), ("type", "A5", "Easter")],
        "whole numbers": [("go_to", "Settings"), ("type", "B6", "")],
        "Clear expired rows": [on_today, ("type", "C8", TODAY + 1), ("type", "C9", 9)],
        "On the shelf, each row": [on_today, ("type", "C15", "")],
        "On its way, each row": [on_today, ("type", "B24", TODAY + 3)],
        "If the shelf is empty": [on_today, ("cut", "B14:C15", "M14")],
        "and the units used today": [on_today, ("type", "C8", TODAY + 1)],
        "days after today's date": [on_today, ("type", "C8", TODAY - 1)],
        "differs from what the Usage": [on_today, ("type", "C8", TODAY), ("type", "C9", 77)],
        "clear both": [on_today, ("type", "C9", 9)],
        "Today's use must be": [on_today, ("type", "C8", TODAY + 1), ("type", "C9", "many")],
    }
    shown = manipulate(filled[0], harmless | refused, "Usage", ["Today"])
    for name, sheets in shown.items():
        status, order = sheets["Today"][4][0], sheets["Today"][7][4]
        assert (order, name in status) == (
            ("No order", True) if name in refused else (filled[1].order, False)
        ), (name, status)
        assert not any("#error" in row for row in sheets["Today"][4:]), name


def test_the_next_evening_typed_into_an_open_full_workbook(tmp_path):
    """A live edit is recalculated in another way than a file that is opened."""
    daily, path, saved = simulate(900), tmp_path / "plan.xlsx", tmp_path / "saved.xlsx"
    before = xlcalc.stock(daily[:-1], path, stock={})
    plan = xlcalc.stock(daily, lead_days=4, shelf_days=7, **HELD)
    cells = {"B14": TODAY + 1, "C14": 4, "B15": TODAY + 2, "C15": 9, "B24": TODAY + 1, "C24": 12}
    names = defined_names(path)
    rules = {"lead_days": 4, "shelf_days": 7, "caution": plan.caution}
    actions = [
        ("type", "A901", TODAY),
        ("type", "B901", int(daily["used"].iloc[-1])),
        ("go_to", "Today"),
        *(("type", *entry) for entry in cells.items()),
        ("go_to", "Settings"),
        *(("type", f"B{names[name][1]}", value) for name, value in rules.items()),
        ("save", str(saved)),
    ]
    rows = manipulate(path, {"next": actions}, "Usage", ["Today"])["next"]["Today"]
    places = {"units_to_order": (8, 5), "order_status": (5, 1)}

    def read(*place):
        row, column = places[place[0]] if len(place) == 1 else place[1:]
        return None if rows[row - 1][column - 1] == "" else rows[row - 1][column - 1]

    assert_shows(read, plan)
    assert plan.order != before.order
    assert all(one.place.startswith("Settings") for one in xlcalc.verify(saved).alterations)
    again = xlcalc.stock(saved, lead_days=4, shelf_days=7, **HELD)
    assert (again.order, again.simulated) == (plan.order, True)
