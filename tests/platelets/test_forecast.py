import datetime
import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlcalc
from tests.workbooks import assert_parity
from xlcalc import XlcalcError
from xlcalc.models import load_model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.stats.calibration import calibration
from xlcalc.tasks.platelets.calculator import week
from xlcalc.tasks.platelets.example import simulate
from xlcalc.tasks.platelets.fitting.conducting import prepare
from xlcalc.tasks.platelets.forecast.reasons import risk_of
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events

ON = "2025-11-20"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, events = tmp_path_factory.mktemp("platelets"), simulate(260, seed=1)
    model, report, figures = (folder / name for name in ("m.xlmodel", "fit.xlsx", "fit.json"))
    xlcalc.fit(
        "platelets", events, model, report=report, json=figures, family="xgboost", trials=1, sensitivity=0.6
    )
    figures = json.loads(figures.read_text())
    return SimpleNamespace(events=events, path=model, model=load_model(model), report=report, figures=figures)


def text_of(path):
    with zipfile.ZipFile(path) as book:
        return "".join(book.read(name).decode() for name in book.namelist() if name.endswith(".xml"))


def test_the_fit_reports_its_baselines_and_keeps_no_patient(fitted):
    scores = fitted.figures["scores"]
    assert list(scores) == ["The model", "Compact model", "Last-count rule", "Dummy", "Paper: XGBoost"]
    assert scores["The model"]["aucpr"]["value"] > 2 * scores["Dummy"]["aucpr"]["value"]
    assert fitted.model.simulated and "SIMULATED" in text_of(fitted.report)
    assert "SIM-0" not in fitted.path.read_text() + text_of(fitted.report)


def test_the_stated_sensitivity_and_the_risks_hold_for_new_patients(fitted):
    new = prepare(read_events(simulate(600, seed=2), Codes()))
    risk = risk_of(fitted.model.parts, new.features)
    assert (risk[new.units > 0] >= fitted.model.number("threshold")).mean() == pytest.approx(0.6, abs=0.12)
    # Between simulated cohorts this small, the mean risk has an SD of about 11%.
    assert risk.mean() == pytest.approx(new.data.y.mean(), rel=0.33)
    assert calibration(new.data.y, risk).slope == pytest.approx(1, abs=0.25)


def test_everyone_in_hospital_with_a_count_is_listed_by_risk(fitted, command, tmp_path):
    events, end = fitted.events, pd.Timestamp(ON) + pd.Timedelta(days=1)
    events.to_csv(tmp_path / "events.csv", index=False)
    done = command("forecast", tmp_path / "events.csv", "--model", fitted.path, "--on", ON)
    listed = pd.read_csv(io.StringIO(done.out))
    known = events[events["time"] < end]
    counts = known[(known["code"] == "777-3") & (known["time"] >= end - pd.Timedelta(days=7))]
    assert set(listed["patient"]) == set(counts["patient"]) - set(
        known["patient"][known["kind"] == "discharge"]
    )
    assert list(listed)[:3] == ["patient", "date", "p_transfusion_day3"] and set(listed["date"]) == {ON}
    assert listed["p_transfusion_day3"].is_monotonic_decreasing
    assert (
        listed["last_count_per_nl"].tolist()
        == counts.groupby("patient")["value"].last()[listed["patient"]].tolist()
    )
    assert f"count {listed['last_count_per_nl'][0]:.0f}" in listed["why"][0]
    assert "Sunday 2025-11-23" in done.err and "SIMULATED" in done.err


def test_a_past_forecast_is_what_it_would_have_been_on_the_day(fitted):
    then = xlcalc.forecast(fitted.events[fitted.events["time"] < "2025-11-21"], fitted.model)
    now = xlcalc.forecast(fitted.events, fitted.model, on=ON)
    pd.testing.assert_frame_equal(then.patients, now.patients)
    assert (then.date, then.summary) == (datetime.date(2025, 11, 20), now.summary)
    assert now.expected_units == pytest.approx(now.patients["expected_units"].sum() + now.other_units)
    assert now.low <= now.expected_units <= now.high and now.other_units > 0
    given = fitted.events[fitted.events["kind"] == "transfusion"]
    by_day = given.groupby(given["time"].dt.normalize())["value"].sum()
    assert now.days["units"].tolist() == by_day.reindex(now.days.index, fill_value=0).tolist()


def test_days_1_and_2_and_the_sum_feed_the_order(fitted, command, tmp_path):
    now, *before = (xlcalc.forecast(fitted.events, fitted.model, on=f"2025-11-{day}") for day in (20, 18, 19))
    expected = [one.expected_units for one in (*before, now)]
    assert now.coming["expected"].tolist() == pytest.approx([*expected, sum(expected)])
    assert now.coming["low"].iloc[3] < sum(expected) < now.coming["high"].iloc[3] and len(repr(now)) < 700
    daily = pd.DataFrame({"date": pd.date_range(end=ON, periods=70), "used": 30})
    plan = xlcalc.stock(daily, stock={}, forecast=now)
    assert plan.forecast["expected"].tolist() == pytest.approx([*expected, 30, 30, 30, 30], abs=0.01)
    assert plan.order < xlcalc.stock(daily, stock={}).order and plan.simulated
    daily.to_csv(tmp_path / "daily.csv", index=False)
    fitted.events.to_csv(tmp_path / "events.csv", index=False)
    patients = ("--events", tmp_path / "events.csv", "--model", fitted.path)
    done = command("stock", tmp_path / "daily.csv", *patients)
    assert done.status == 2 and "daily totals end on 2025-11-20" in done.err
    done = command("stock", tmp_path / "daily.csv", *patients, "--on", ON, "--stock", 0)
    assert f"Order {plan.order} units" in done.out


def test_a_model_from_the_first_release_still_forecasts():
    result = xlcalc.forecast(simulate(260, seed=1), Path(__file__).with_name("format_1.xlmodel"))
    # As that release forecast it.
    assert (round(result.expected_units, 4), result.low, result.high) == (2.9008, 1, 6)


def test_a_forecast_loads_no_library_of_the_fit(fitted, tmp_path):
    fitted.events.to_csv(tmp_path / "events.csv", index=False)
    code = (
        "import sys, xlcalc; xlcalc.stock; early = set(sys.modules); xlcalc.forecast(*sys.argv[1:]);"
        "print({'optuna', 'imblearn', 'xgboost'} & set(sys.modules) | {'duckdb', 'sklearn'} & early)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "events.csv", fitted.path], capture_output=True
    )
    assert done.stdout.strip() == b"set()"


def test_the_workbook_holds_the_total_and_keeps_identifiers_as_text(fitted, tmp_path):
    events = fitted.events.assign(patient="=1+" + fitted.events["patient"])
    result = xlcalc.forecast(events, fitted.model, tmp_path / "f.xlsx")
    book = openpyxl.load_workbook(tmp_path / "f.xlsx")
    assert book.sheetnames == ["Forecast", "Patients", "Backtest", "Days", "Chart data", "About"]
    assert pytest.approx(result.expected_units) in [cell.value for cell in book["Forecast"]["B"]]
    cells = [cell for cell in book["Patients"]["A"] if str(cell.value).startswith("=1+")]
    assert [cell.value for cell in cells] == result.patients["patient"].tolist()
    assert {cell.data_type for cell in cells} == {"s"}


@pytest.mark.parametrize("kind", ["admission", "discharge"])
def test_one_patient_or_none_still_gives_a_workbook(fitted, tmp_path, kind):
    rows = [("a", "2026-02-01", "admission", "", None), ("a", "2026-02-02", "count", "", 9)]
    table = pd.DataFrame([*rows, ("a", "2026-02-02", kind, "", None)], columns=list(fitted.events)[:5])
    result = xlcalc.forecast(table, fitted.model, tmp_path / "f.xlsx")
    assert len(result.patients) == (kind == "admission") and result.low <= result.high
    assert "cover the whole hospital" in " ".join(result.cautions)


def test_what_cannot_be_forecast_is_refused(fitted):
    events = fitted.events
    with pytest.raises(XlcalcError, match="no forecast on 2026-03-01"):
        xlcalc.forecast(events, fitted.model, on="2026-03-01")
    with pytest.raises(XlcalcError, match="year-month-day"):
        xlcalc.forecast(events, fitted.model, on="1.3.2026")
    with pytest.raises(XlcalcError, match="bypass model"):
        xlcalc.forecast(events, replace(fitted.model, task="bypass"))
    for key, value in (("units_each", -1), ("others", [1, 2]), ("codes", ["[1]"]), ("typical", [0])):
        with pytest.raises(XlcalcError, match="again"):
            xlcalc.forecast(
                events.head(500), replace(fitted.model, extras={**fitted.model.extras, key: value})
            )
    with pytest.raises(XlcalcError, match="list_codes"):
        xlcalc.forecast(events[events["code"] != "777-3"].head(500), fitted.model)
    ended = events["patient"].isin(events["patient"][events["kind"] == "discharge"])
    with pytest.raises(XlcalcError, match="still open"):
        xlcalc.forecast(events[ended | (events["kind"] != "admission")], fitted.model)


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"])
def test_the_wards_workbook_computes_the_compact_model(fitted, tmp_path, engine):
    weeks = [
        (90, None, 60, None, 30, 20, None, 1, 0),
        (None, None, None, None, None, None, 250, None, None),
        (40, 30, None, None, None, None, None, 0, 0),
        (None,) * 9,
        (90, 80, 70, 60, 50, 40, 30_000, 0, 0),
        (9, 9, 9, 9, 9, 9, 0, 1, 2),
    ]
    typed = {
        wanted.name: list(column)
        for wanted, column in zip(week.INPUTS, zip(*weeks, strict=True), strict=True)
    }
    result = assert_parity(engine, calculator_for(fitted.model), typed, tmp_path)
    assert result.status.tolist() == ["ok", "ok", "check", "refused", "refused", "refused"]
    by_hand = dict.fromkeys((step.name for step in week.FEATURES), 0.0) | {
        "log_latest": np.log(20),
        "log_above_10": np.log(2),
        "log_fall_3": np.log(20 / 60),
        "log_fall_6": np.log(20 / 90),
        "log_lowest": np.log(20),
        "log_week_units": np.log(2),
    }
    line = fitted.model.parts[-1]
    score = line.bias[0] + line.weights[0] @ [by_hand[name] for name in line.reads]
    risk = result.values["p_transfusion_day3"]
    assert risk[0] == pytest.approx(1 / (1 + np.exp(-score))) and risk[0] > 5 * risk[1]
