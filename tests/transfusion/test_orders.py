"""The order rules, on the starter model."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workbooks import assert_parity
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.tasks.transfusion.calculator import CALCULATOR
from xlcalc.tasks.transfusion.example import simulate

LOW_RISK = {
    "specialty": "General surgery", "procedure_group": "Biliary/Pancreas", "procedure": "Cholecystectomy",
    "approach": "laparoscopic", "anaesthesia": "general", "emergency": "no", "asa": "I",
    "age": 44, "sex": "M", "weight": 75, "hb_pre": 148, "platelets": 250, "albumin": 44, "antibodies": "no",
}  # fmt: skip
HIGH_RISK = LOW_RISK | {
    "procedure_group": "Transplantation", "procedure": "Liver transplantation", "approach": "open",
    "asa": 3, "hb_pre": 90, "platelets": 60, "albumin": 28,
}  # fmt: skip
RULES = [
    ({}, "no sample", "ok", ""),
    ({"procedure": "Splenic artery embolisation"}, "type and screen", "check", "too rarely or never"),
    ({"procedure": None}, "type and screen", "check", "procedure is blank"),
    ({"hb_pre": None}, "type and screen", "check", "Hb is missing"),
    ({"hb_pre": "haemolysed"}, "type and screen", "check", "Hb is missing"),
    ({"hb_pre": 75, "anaesthesia": "spinal"}, "type and screen", "check", "very low"),
    ({"albumin": None}, "no sample", "ok", "Albumin is blank, so it was imputed"),
    ({"antibodies": "yes"}, "crossmatch 2 units", "check", "override"),
    ({"antibodies": "anti-K"}, "crossmatch 2 units", "check", "override"),
    ({"antibodies": None}, "no sample", "ok", ""),
    ({"antibodies": "not done"}, "no sample", "ok", ""),
    ({"antibodies": "#N/A"}, None, "refused", "error value"),
    ({"specialty": "Cardiac surgery"}, None, "refused", "not seen this specialty"),
    ({"procedure_group": "Orthopaedic"}, None, "refused", "not seen this procedure group"),
    ({"specialty": None}, None, "refused", "blank"),
    ({"age": 17}, None, "refused", "adults"),
    ({"hb_pre": 14.8}, None, "refused", "outside"),
    ({"albumin": 4.4}, None, "refused", "outside"),
]


def result(case, **settings):
    columns = evaluate_values(CALCULATOR.with_settings(settings), case).columns()
    return {name: values[0] for name, values in columns.items()}


@pytest.fixture(scope="module")
def cases():
    table = simulate(1500, 1)
    return {w.name: table[w.column].to_numpy(object, na_value=None) for w in CALCULATOR.inputs}


@pytest.mark.parametrize(("change", "order", "status", "note"), RULES)
def test_rules(change, order, status, note):
    found = result(LOW_RISK | change)
    assert (found["order"], found["status"]) == (order, status)
    assert note in found["notes"]
    assert np.isnan(found["p_any"]) == (order is None)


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
    rows = [HIGH_RISK, *(LOW_RISK | change for change, *_ in RULES)]
    assert_parity(engine, CALCULATOR, {name: [row[name] for row in rows] for name in LOW_RISK}, tmp_path)


def test_the_starter_needs_numpy_alone():
    script = "import sys; from xlcalc.tasks.transfusion.calculator import CALCULATOR; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"pandas", "scipy", "sklearn"}.isdisjoint(loaded.split())
