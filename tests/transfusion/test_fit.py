"""`xlcalc fit transfusion`, from a table to a model, a report and a workbook."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import xlcalc
from scripts import fit_starter
from tests.workbooks import assert_parity
from xlcalc.fitting.task import Request
from xlcalc.models import dumps, load_model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.transfusion.calculator import STARTER
from xlcalc.tasks.transfusion.example import simulate
from xlcalc.tasks.transfusion.fitting.cohort import read_cohort
from xlcalc.tasks.transfusion.fitting.developing import develop
from xlcalc.tasks.transfusion.study import plan_for

TABLE = simulate(1500, 3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transfusion")
    table = TABLE.copy()
    table.loc[:9, ["patient", "procedure"]] = ["SIM-P00001", "One patient's own operation"]
    table.to_csv(folder / "cases.csv", index=False)
    outputs = {"report": folder / "report.xlsx", "json": folder / "figures.json"}
    xlcalc.fit("transfusion", folder / "cases.csv", folder / "ours.xlmodel", **outputs)
    return folder


def developed(table, **options):
    request = Request(source=table, **options)
    return develop(read_cohort(request)[0], plan_for(request))


def test_the_report_has_every_method_and_the_later_period(folder):
    figures = json.loads((folder / "figures.json").read_text())
    assert figures["simulated"]
    for trial in (figures, figures["later_period"]):
        assert list(trial["comparison"]["p_any"]) == [
            "Gaussian-process hybrid", "Random forest", "XGBoost", "Neural network", "Decision tree",
            "Penalised logistic regression", "Procedure alone",
        ]  # fmt: skip
        assert set(trial["orders"]) == {"personalised", "with_safety_rules", "schedule"}
    assert figures["later_period"]["cases"] == pytest.approx(300, abs=10)
    assert figures["orders"]["schedule"]["transfused"] == (TABLE["rbc_units"] > 0).sum()
    assert {"case", "patient", "theatre_loss_ml", "crossmatched_units"} <= set(figures["left_out"])
    sheets = openpyxl.load_workbook(folder / "report.xlsx", read_only=True).sheetnames
    assert {"Orders", "Schedule", "Performance", "Later period", "Features", "Left out"} <= set(sheets)


def test_a_model_alone_needs_no_rival_and_no_later_period(monkeypatch):
    for name in ("fitting.scoring.rivals", "study._later_trial"):
        monkeypatch.setattr(f"xlcalc.tasks.transfusion.{name}", pytest.fail)
    fitted = xlcalc.fit("transfusion", TABLE[["procedure", "hb_pre_g_l", "rbc_units"]], family="logistic")
    assert sum("Most cases have no" in finding for finding in fitted.summary.findings) == 2
    urgent = TABLE[:200].assign(emergency="yes")
    assert "no sample" not in set(xlcalc.calc(urgent, model=fitted.model)["order"])


def test_the_model_keeps_its_promises_on_new_cases(folder):
    found = xlcalc.calc(simulate(20_000, 4), model=folder / "ours.xlmodel")
    units = found["rbc_units"]
    assert roc_auc_score(units > 0, found["p_any"]) > 0.88
    assert found["p_any"].mean() == pytest.approx((units > 0).mean(), rel=0.2)
    assert found["expected_units"].mean() == pytest.approx(units.mean(), rel=0.25)
    assert (found["order"][units > 0] != "no sample").mean() > 0.92
    assert (found["order"] == "no sample").mean() > 0.3
    below = found[units < 4]
    standardised = (below["rbc_units"] - below["units_below_4"]) / below["units_below_4_sd"]
    assert standardised.std() == pytest.approx(1, abs=0.25)


def test_the_model_file_names_no_patient_and_no_level_of_one(folder):
    text = (folder / "ours.xlmodel").read_text()
    assert "Cholecystectomy" in text
    assert "SIM-" not in text
    assert "own operation" not in text


def test_the_hybrid_exports_to_a_workbook(folder, tmp_path):
    calculator = calculator_for(load_model(folder / "ours.xlmodel"))
    rows = pd.concat([TABLE[:6], TABLE[TABLE["hb_pre_g_l"].isna()][:1], TABLE[:1].assign(procedure="New")])
    values = {w.name: rows[w.column].to_numpy(object, na_value=None).tolist() for w in calculator.inputs}
    assert not assert_parity("ironcalc", calculator, values, tmp_path).refused.any()


def test_a_wide_table_of_noise_shows_no_skill():
    """Selecting features outside the folds gives an AUROC near 0.7 here."""
    random = np.random.default_rng(5)
    table = pd.DataFrame(random.normal(size=(400, 300))).add_prefix("x")
    table["rbc_units"] = random.choice([0, 0, 0, 2], len(table))
    held_out = developed(table).held_out
    assert roc_auc_score(table["rbc_units"] > 0, held_out["p_any"]) < 0.58
    assert (held_out["order_by_model"] > 1).mean() > 0.9
    assert held_out["p_4plus"].max() < 0.02


@pytest.mark.parametrize("mark", [1, "x"])
def test_a_blank_beside_a_mark_means_not_present(mark):
    random = np.random.default_rng(6)
    marked = random.random(600) < 0.3
    units = 2 * (random.random(600) < np.where(marked, 0.6, 0.1))
    table = pd.DataFrame({"redo": pd.Series([mark] * 600).where(marked), "rbc_units": units})
    found = xlcalc.calc(table, model=developed(table, family="logistic").model)
    assert found["p_any"].groupby(marked).mean().tolist() == pytest.approx([0.1, 0.6], abs=0.07)
    assert not found["notes"].str.contains("blank").any()


def test_the_same_seed_gives_the_same_model():
    options = {"features": ("procedure", "hb_pre_g_l"), "family": "logistic", "sensitivity": 0.9}
    first, second = (developed(TABLE, **options).model for _ in range(2))
    assert dumps(first) == dumps(second)
    assert calculator_for(first).constants["sensitivity"].value == 0.9


def test_the_shipped_starter_is_what_its_script_makes(data):
    cohort, shipped = fit_starter.read(data / "vitaldb" / "clinical_data.csv"), load_model(STARTER)
    refitted = develop(cohort, fit_starter.PLAN).model
    expected = refitted.predict(cohort.values)
    for head, values in shipped.predict(cohort.values).items():
        assert values == pytest.approx(expected[head], abs=1e-6)
    assert [wanted.choices for wanted in shipped.inputs] == [wanted.choices for wanted in refitted.inputs]
    for key in ("procedure_cases", "procedure_bleeds_pct", "rises_when_blank"):
        assert shipped.extras[key] == pytest.approx(refitted.extras[key], abs=0.002)
    cases = pd.read_csv(data / "vitaldb" / "clinical_data.csv").replace(fit_starter.RENAMED)
    patients = cases.groupby(cases["opname"].str.lower().str.split().str.join(" "))["subjectid"].nunique()
    assert min(patients[name.lower()] for name in shipped.inputs[2].choices) >= 5
    assert "CC BY 4.0" in shipped.facts["Data"]


def test_repeated_rows_do_not_count_as_more_patients():
    unnamed = TABLE.drop(columns=["case", "patient"])
    twice = read_cohort(Request(source=pd.concat([unnamed, unnamed], ignore_index=True)))[0]
    assert twice.data.patient_count == len(unnamed)
    # Strangers often share a procedure, a sex and an outcome.
    assert read_cohort(Request(source=TABLE[["procedure", "sex", "rbc_units"]]))[0].data.patient_count == 1500
