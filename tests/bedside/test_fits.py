import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import xlcalc
from tests.workbooks import assert_parity
from validation import bedside
from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.procedure import develop
from xlcalc.fitting.task import Request
from xlcalc.fitting.tuning import log_loss, squared_error
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.bypass import example as bypass
from xlcalc.tasks.bypass.fitting.cohort import read_cohort
from xlcalc.tasks.bypass.fitting.families import families
from xlcalc.tasks.citrate import example as citrate
from xlcalc.tasks.citrate.fitting.conducting import all_families
from xlcalc.tasks.citrate.fitting.records import read_records

BANDS = ["p_under_025", "p_025_035", "p_035_05", "p_over_05"]


@pytest.fixture(scope="module")
def bypass_fit(tmp_path_factory):
    cases = bypass.simulate(200, seed=1).assign(prime_ml=1200, withdrawn_ml=0, rbc_units=0)
    cases["hb_cpb_g_l"] = bypass.true_mean(cases) + np.random.default_rng(0).normal(0, 7, len(cases))
    cases.loc[0, "age"], cases.loc[1, "hb_cpb_g_l"] = 12, np.nan
    report = tmp_path_factory.mktemp("bypass") / "report.xlsx"
    return xlcalc.fit("bypass", cases, report=report, family="correction", features="dialysis,weight_kg")


@pytest.fixture(scope="module")
def sheet():
    return citrate.simulate(1000, seed=2)


@pytest.fixture(scope="module")
def citrate_fit(sheet):
    return xlcalc.fit("citrate", bedside.long_chart(sheet), family="logistic", lab_codes=bedside.CODES)


def entries(calculator, table):
    return {
        wanted.name: table[wanted.column].tolist() for wanted in calculator.inputs if wanted.column in table
    }


def test_the_bypass_report(bypass_fit):
    results = bypass_fit.results
    assert [count for _, count in results.flow] == [200, 1, 1, 198]
    assert results.simulated and bypass_fit.model.simulated
    figures = results.figures
    assert figures["agreement"]["80 mL/kg formula"]["bias"] < figures["agreement"]["Age formula"]["bias"] < -3
    assert figures["mean_squared_error"] < 1.4 * 7**2


def test_a_correction_fitted_on_one_prime_still_follows_the_prime(bypass_fit):
    fresh = bypass.simulate(50, seed=3).assign(hb_pre_g_l=100)
    found = xlcalc.calc(fresh, model=bypass_fit.model)
    at_largest = xlcalc.calc(fresh.assign(prime_ml=found["max_prime_ml"]), model=bypass_fit.model)
    expected = at_largest["hb_cpb_expected_g_l"].dropna()
    assert len(expected) > 40 and expected.to_numpy() == pytest.approx(70)


def test_the_chance_below_target_agrees_with_the_interval(bypass_fit, tmp_path):
    case = bypass.simulate(1, seed=4).assign(hb_pre_g_l=130)
    found = xlcalc.calc(case, model=bypass_fit.model).iloc[0]
    low, expected, high = (found[f"hb_cpb_{name}_g_l"] for name in ("low", "expected", "high"))
    halfway = norm.cdf(norm.ppf(0.05) / 2)
    for target, chance in ((low, 0.05), ((low + expected) / 2, halfway), (expected, 0.5), (high, 0.95)):
        (tmp_path / "site.toml").write_text(f"[bypass]\ntarget_hb_g_l = {target}")
        with_target = xlcalc.calc(case, model=bypass_fit.model, site=tmp_path / "site.toml")
        assert with_target["p_below_target"][0] == pytest.approx(chance)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda cases: cases.head(39), {}, "at least 40"),
        (lambda cases: cases.drop(columns="hb_cpb_g_l"), {}, "`outcome`"),
        (lambda cases: cases.assign(hb_cpb_g_l=80), {}, "same in every case"),
        (lambda cases: cases, {"features": "hb_cpb_g_l"}, "it is the outcome"),
        (
            lambda cases: cases.assign(later=0.3 * cases["hb_cpb_g_l"]),
            {"features": "later"},
            "gives the outcome",
        ),
        (lambda cases: cases, {"family": "forest"}, "svr-pca"),
    ],
)
def test_unusable_bypass_data(change, options, words):
    with pytest.raises(XlcalcError, match=words):
        xlcalc.fit("bypass", change(bypass.simulate(60)), **options)


@pytest.mark.parametrize("name", ["glm", "svr-pca", "mlp"])
def test_a_bypass_family_runs_in_a_workbook(name, tmp_path):
    cohort = read_cohort(Request(source=bypass.simulate(120), features=("procedure",)))
    family = next(family for family in families(cohort.data) if family.name == name)
    found = develop([family.fixed(family.grid[0])], cohort.data, squared_error)
    calculator = calculator_for(bedside.model_of("bypass", found, ("estimate", "low", "high"), cohort.inputs))
    fresh = bypass.simulate(3, seed=5).astype(object)
    fresh.loc[0, ["height_cm", "sex"]] = None
    evaluation = assert_parity("ironcalc", calculator, entries(calculator, fresh), tmp_path)
    assert "Height is blank" in evaluation.notes[0] and not evaluation.refused.any()


def test_records_follow_the_papers_windows(sheet):
    long = bedside.long_chart(sheet)
    items = [
        ("citrate", -301, 111), ("citrate", -250, 222), ("citrate", -200, 333), ("citrate", 0, 444),
        ("temperature", -220, 38), ("bicarbonate", -219, 55), ("replacement_ph", -280, 7.3),
        ("post_filter_ica", 0, 0.35), ("systemic_ica", 60, 1), ("total_ca", -480, 2.6),
        ("post_filter_ica", 900, 0.3),
    ]  # fmt: skip
    moment = pd.Timestamp("2030-01-01 12:00")
    own = pd.DataFrame(
        {
            "patient": "X",
            "time": moment + pd.Timedelta(minutes=minutes),
            "code": bedside.CODES[name],
            "value": value,
            "unit": bedside.ITEMS[name][1],
            "age": 70,
            "sex": "F",
        }
        for name, minutes, value in items
    )
    records = read_records(Request(source=pd.concat([long, own]), reading={"lab_codes": bedside.CODES}))
    assert len(records.data) == len(sheet) - sheet["patient"].nunique() + 1
    np.testing.assert_array_equal(records.data.x[-1], [222, 70, 1, np.nan, np.nan, 38, 7.3])
    assert (records.data.y[-1], records.overdose[-1]) == (1, 1)
    from_sheet = read_records(Request(source=sheet)).data
    np.testing.assert_array_equal(records.data.x[:-1], from_sheet.x)


def test_the_citrate_report(citrate_fit, sheet):
    figures = citrate_fit.results.as_json()
    for test in ("by_patient", "later_period"):
        assert figures[test]["mean_auc"] > 0.7
        assert {"precision", "recall", "f1", "accuracy", "auroc"} <= set(figures[test]["bands"]["0.25-0.35"])
    assert next(iter(figures["lasso_importance"])).startswith("Citrate rate")
    later = sheet[sheet["hours_on_citrate"] > 0].query("post_filter_ica_mmol_l < 0.25")
    alerts = (later["total_ca_mmol_l"] / later["systemic_ica_mmol_l"]).round(9) > 2.5
    assert figures["overdose_rate"]["under 0.25"]["value"] == pytest.approx(alerts.mean())


def test_the_validation_scores_the_model_that_fit_gives(citrate_fit, sheet, monkeypatch):
    monkeypatch.setattr(bedside, "all_families", lambda: all_families()[:1])
    models = (citrate_fit.model, bedside.citrate_model(bedside.long_chart(sheet), 0))
    np.testing.assert_allclose(*(xlcalc.calc(sheet.head(5), model=model)[BANDS] for model in models))


def test_the_other_rates_give_what_entering_them_gives(citrate_fit):
    fresh = citrate.simulate(30, seed=6)
    found = xlcalc.calc(fresh, model=citrate_fit.model)
    assert found[BANDS].sum(axis=1).to_numpy() == pytest.approx(1)
    assert found["notes"].str.contains("association, not effect").all()
    words = np.array(["under 0.25", "0.25-0.35", "0.35-0.5", "over 0.5"])
    assert found["likeliest_band"].tolist() == words[found[BANDS].to_numpy().argmax(1)].tolist()
    for tag, factor in (("lower", 0.8), ("higher", 1.2)):
        entered = xlcalc.calc(
            fresh.assign(citrate_ml_h=factor * fresh["citrate_ml_h"]), model=citrate_fit.model
        )
        np.testing.assert_allclose(found[[f"{band}_{tag}" for band in BANDS]], entered[BANDS])


@pytest.mark.parametrize("name", ["adaboost", "xgboost", "svm", "network"])
def test_a_citrate_family_runs_in_a_workbook(name, sheet, tmp_path, recwarn):
    family = next(family for family in all_families() if family.name == name)
    data = read_records(Request(source=sheet)).data
    small = {key: 8 if key == "n_estimators" else value for key, value in family.grid[0].items()}
    found = develop([family.fixed(small)], data, log_loss, count=2)
    calculator = calculator_for(bedside.model_of("citrate", found, found.form.heads))
    fresh = citrate.simulate(3, seed=7).astype(object)
    fresh.loc[0, "citrate_ml_h"], fresh.loc[1, ["temperature_c", "sex"]] = None, None
    values = assert_parity("ironcalc", calculator, entries(calculator, fresh), tmp_path).values
    assert np.isnan(values["p_over_05"]).tolist() == [True, False, False]
    assert values["p_over_05_higher"][2] <= values["p_over_05_lower"][2]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda sheet: sheet.drop(columns="citrate_ml_h"), 'lab_codes=."citrate'),
        (lambda sheet: sheet.drop(columns="time"), "`date`"),
        (lambda sheet: sheet.head(100), "at least 50"),
        (lambda sheet: sheet.query("post_filter_ica_mmol_l >= 0.25"), "under 0.25"),
    ],
)
def test_unusable_citrate_data(sheet, change, words):
    with pytest.raises(XlcalcError, match=words):
        xlcalc.fit("citrate", change(sheet))


def test_a_workbook_opens_on_a_typical_patient(bypass_fit, citrate_fit, sheet):
    on_bypass, on_citrate = (
        calculator_for(fit.model).known_answers[0].inputs for fit in (bypass_fit, citrate_fit)
    )
    assert on_bypass["prime"] == 1200
    assert on_citrate["citrate"] == pytest.approx(sheet["citrate_ml_h"].median(), rel=0.1)
