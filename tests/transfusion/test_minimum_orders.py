"""A hospital's own schedule, as minimum orders."""

import openpyxl
import pandas as pd
import pytest

import xlcalc
from tests.engines import defined_names, recalculate
from tests.transfusion.theatre import HIGH_RISK, LOW_RISK
from xlcalc.addin import udfs
from xlcalc.core.site import user_site_path
from xlcalc.tasks.transfusion.calculator import CALCULATOR

SITE = """[transfusion.minimum_orders]
"lap chole" = "Group and save"
"Hemicolectomy" = "crossmatch 2 units"
"Liver transplant" = 1
"Hernia repair" = "no sample"
"Total pelvic exenteration" = "crossmatch 4 units"
"""
NAMES = ("Cholecystectomy", "Right hemicolectomy", "Hernia repair", "total pelvic exenteration", "Unheard of")
CASES = [*(LOW_RISK | {"procedure": name} for name in NAMES), HIGH_RISK]
TABLE = pd.DataFrame(CASES).rename(columns=lambda name: CALCULATOR.input(name).column)


@pytest.fixture(scope="module")
def orders():
    transplant = xlcalc.calc(TABLE, calculator="transfusion")["order"].iloc[-1]
    assert transplant != "crossmatch 1 unit"
    return [
        "type and screen",
        "crossmatch 2 units",
        "no sample",
        "crossmatch 4 units",
        "type and screen",
        transplant,
    ]


@pytest.fixture
def site(tmp_path):
    (path := tmp_path / "site.toml").write_text(SITE)
    return path


def cohort_orders(read, path):
    sheet, top, column = defined_names(path)["cohort_order"]
    return [read(sheet, top + row, column) for row in range(len(CASES))]


def test_the_site_file_raises_orders_and_lowers_none(site, orders):
    found = xlcalc.calc(TABLE, calculator="transfusion", site=site)
    assert found["order"].tolist() == orders
    assert found["notes"].str.contains("hospital's minimum").tolist() == [
        True,
        True,
        False,
        True,
        False,
        False,
    ]
    assert found["p_any"].tolist() == xlcalc.calc(TABLE, calculator="transfusion")["p_any"].tolist()


def test_the_excel_function_follows_it(orders, tmp_path, monkeypatch):
    for variable in ("APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    user_site_path().parent.mkdir()
    user_site_path().write_text(SITE)
    rows = udfs.XC_TRANSFUSION(*([[case[name]] for case in CASES] for name in LOW_RISK))
    assert [row[3] for row in rows] == orders


def test_a_workbook_made_with_it_holds_it(site, orders, tmp_path):
    path = xlcalc.workbook("transfusion", tmp_path / "ours.xlsx", cases=TABLE, rows=len(CASES), site=site)
    assert cohort_orders(recalculate("ironcalc", path), path) == orders
    assert xlcalc.calc(path, calculator="transfusion", site=site)["order"].tolist() == orders
    with pytest.raises(xlcalc.XlcalcError, match="Total pelvic exenteration"):
        xlcalc.calc(path, calculator="transfusion")


def test_it_can_be_typed_into_the_workbook(tmp_path):
    path = xlcalc.workbook("transfusion", tmp_path / "ours.xlsx", cases=TABLE, rows=len(CASES))
    sheet, top, left = defined_names(path)["minimum_orders"]
    row = {name: top + place for place, name in enumerate(CALCULATOR.input("procedure").choices)}
    typed = {(sheet, row["Cholecystectomy"], left): 1, (sheet, row["Hemicolectomy"], left + 1): 2}
    expected = ["type and screen", "crossmatch 2 units", "no sample"]
    assert cohort_orders(recalculate("ironcalc", path, typed), path)[:3] == expected
    book = openpyxl.load_workbook(path, data_only=True)
    for (_, *place), value in typed.items():
        book[sheet].cell(*place, value)
    book.save(path)
    assert xlcalc.calc(path, calculator="transfusion")["order"][:3].tolist() == expected


@pytest.mark.parametrize("orders", [{"Biopsy": "crossmatch"}, {"Biopsy": 21}, {"Biopsy": True}, ["Biopsy"]])
def test_an_order_that_is_not_understood_stops_the_run(orders):
    with pytest.raises(xlcalc.XlcalcError, match="type and screen"):
        CALCULATOR.with_settings({"minimum_orders": orders})
