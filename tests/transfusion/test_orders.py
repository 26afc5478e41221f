"""The order rules, on the starter model."""

import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlcalc
from tests.transfusion.theatre import HIGH_RISK, LIST, LOW_RISK, assert_orders
from tests.workbooks import assert_parity
from xlcalc.addin import udfs
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.tasks.transfusion.calculator import CALCULATOR
from xlcalc.tasks.transfusion.example import simulate


def result(case, **settings):
    columns = evaluate_values(CALCULATOR.with_settings(settings), case).columns()
    return {name: values[0] for name, values in columns.items()}


@pytest.fixture(scope="module")
def cases():
    table = simulate(1500, 1)
    return {w.name: table[w.column].to_numpy(object, na_value=None) for w in CALCULATOR.inputs}


def test_rules():
    found = [result(case) for case in LIST]
    assert_orders((row["order"], row["status"], row["notes"]) for row in found)
    assert all(np.isnan(row["p_any"]) == (row["order"] is None) for row in found)


def test_rules_through_python_and_the_command(command, tmp_path):
    table = pd.DataFrame(LIST).rename(columns=lambda name: CALCULATOR.input(name).column)
    assert_orders(xlcalc.calc(table, calculator="transfusion")[["order", "status", "notes"]].to_numpy())
    table.to_csv(source := tmp_path / "list.csv", index=False)
    assert command("calc", source, "--calculator", "transfusion", "-o", tmp_path / "out.csv").status == 0
    assert_orders(pd.read_csv(tmp_path / "out.csv")[["order", "status", "notes"]].to_numpy())


def test_rules_through_the_excel_function():
    headers, *rows = udfs.XC_TRANSFUSION_ALL(*([[case[name]] for case in LIST] for name in LOW_RISK))
    assert_orders(pd.DataFrame(rows, columns=headers)[["order", "status", "notes"]].to_numpy())


def test_tomorrows_list_shows_the_order_first_with_per_cent_and_totals(command, tmp_path):
    cases = [
        LOW_RISK,
        LOW_RISK | {"emergency": "yes"},
        LOW_RISK | {"antibodies": "anti-K"},
        LOW_RISK | {"age": 9},
    ]
    table = pd.DataFrame(cases).rename(columns=lambda name: CALCULATOR.input(name).column)
    table.rename_axis("case").to_csv(source := tmp_path / "list.csv")
    done = command("calc", source, "--calculator", "transfusion", "-o", tmp_path / "orders.xlsx")
    assert all(
        f"{total}\n" in done.err
        for total in ("take: 2", "Patients to crossmatch: 1", "Units to crossmatch: 2")
    )
    headers, first, *_ = openpyxl.load_workbook(tmp_path / "orders.xlsx")["Results"].rows
    formats = {header.value: cell.number_format for header, cell in zip(headers, first, strict=True)}
    assert list(formats)[:2] == ["case", "order"]
    assert formats["p_any"].endswith("%")


def test_the_papers_answer_is_four_plus_or_whole_units():
    assert [result(case)["predicted_units"] for case in (LOW_RISK, HIGH_RISK)] == ["0", "4+"]
    below = result(HIGH_RISK, four_plus_from_pct=100)
    assert below["predicted_units"] == str(round(below["units_below_4"])) != "0"


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        ({"emergency": None}, {"screen_emergencies": "no"}),
        ({"platelets": None}, {"screen_platelets_up_to_per_nl": 0}),
        ({"procedure": "Lung wedge resection"}, {"screen_major_surgery": "no"}),
        ({"procedure": "Myomectomy"}, {"screen_below_cases": 5}),
        ({"procedure": "Distal gastrectomy"}, {"screen_above_major_bleeds_pct": 1}),
    ],
)
def test_each_floor_is_a_site_setting(change, settings):
    assert result(LOW_RISK | change, sensitivity=0.8)["order"] == "type and screen"
    assert result(LOW_RISK | change, sensitivity=0.8, **settings)["order"] == "no sample"


def test_blank_results_do_not_take_a_transplants_crossmatch_away():
    found = result(HIGH_RISK | dict.fromkeys(["hb_pre", "platelets", "albumin"]))
    assert (found["order"].split()[0], found["status"]) == ("crossmatch", "check")


def test_a_high_risk_gets_its_expected_units_crossmatched_up_to_the_sites_most():
    found = result(HIGH_RISK)
    assert found["p_any"] > 0.5
    assert found["order"] == f"crossmatch {int(np.ceil(found['expected_units']))} units"
    assert result(HIGH_RISK | {"antibodies": "yes"})["order"] == found["order"]
    assert result(HIGH_RISK, most_units=3)["order"] == "crossmatch 3 units"
    assert result(HIGH_RISK, crossmatch_from_pct=100)["order"] == "type and screen"


@given(
    hb=st.floats(30, 240),
    platelets=st.floats(1, 3000),
    procedure=st.sampled_from([None, "unheard of", *CALCULATOR.input("procedure").choices]),
)
def test_outputs_agree_with_each_other_and_risk_falls_with_hb(hb, platelets, procedure):
    case = LOW_RISK | {"hb_pre": [hb, hb + 10], "platelets": platelets, "procedure": procedure}
    found = evaluate_values(CALCULATOR, case).values
    assert 0 < found["p_4plus"][0] < found["p_any"][0] < 1
    assert found["expected_units"][0] >= found["p_any"][0] + 3 * found["p_4plus"][0]
    assert 0 < found["units_below_4"][0] <= 3
    assert found["p_any"][1] <= found["p_any"][0]


def sampled(cases, **settings):
    return evaluate_values(CALCULATOR.with_settings(settings), cases).values["order"] > 1


def test_a_higher_sensitivity_only_adds_samples(cases):
    masks = [sampled(cases, sensitivity=value) for value in (0.5, 0.9, 0.96, 0.99, 1)]
    assert (np.diff(np.array(masks, int), axis=0) >= 0).all()
    assert (np.diff(np.sum(masks, axis=1)) > 0).all()
    assert masks[-1].all()
    assert (masks[2] == sampled(cases)).all()
    with pytest.raises(XlcalcError, match=r"from 0\.5 to 1"):
        sampled(cases, sensitivity=96)


def test_recalibration_never_takes_a_sample_away(cases):
    assert (sampled(cases, local_rate_pct=1) == sampled(cases)).all()
    assert sampled(cases, local_rate_pct=15).sum() > sampled(cases).sum()


def test_a_rate_that_case_mix_explains_changes_nothing():
    assert result(HIGH_RISK, local_rate_pct=12, predicted_rate_pct=12) == result(HIGH_RISK)
    assert "Recalibrated" in result(HIGH_RISK, local_rate_pct=12)["notes"]


@pytest.mark.parametrize("rate", [2, 12])
def test_the_starter_reads_vitaldb_and_recalibrates(command, data, tmp_path, rate):
    site = tmp_path / "site.toml"
    site.write_text(f"[transfusion]\nlocal_rate_pct = {rate}\n")
    source, out = data / "vitaldb" / "clinical_data.csv", tmp_path / "orders.csv"
    assert command("calc", source, "--calculator", "transfusion", "--site", site, "-o", out).status == 0
    orders = pd.read_csv(out)
    assert orders["order"].count() == 4749  # all but 46 children, and two adults under 25 kg
    assert 100 * orders["p_any"].mean() == pytest.approx(rate, rel=0.05)


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"])
def test_the_workbook_follows_every_rule(engine, tmp_path):
    rows = [HIGH_RISK, *LIST]
    assert_parity(engine, CALCULATOR, {name: [row[name] for row in rows] for name in LOW_RISK}, tmp_path)


def test_the_starter_needs_numpy_alone():
    script = "import sys; from xlcalc.tasks.transfusion.calculator import CALCULATOR; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"pandas", "scipy", "sklearn"}.isdisjoint(loaded.split())
