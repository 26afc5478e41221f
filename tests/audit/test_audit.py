import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import xlcalc
from tests.engines import ENGINES, recalculate
from tests.workbooks import assert_stored_values

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}
LITRES = 0.3669 * 1.8**3 + 0.03219 * 80 + 0.6041
OUTCOMES = (
    "hb_loss_g", "blood_loss_ml", "unit_equivalents", "hb_balance_g", "meunier_ml", "mercuriali_rbc_ml",
    "gross_ml", "bourke_ml", "ward_ml", "hidden_loss_ml",
)  # fmt: skip


def texts(sheet):
    return " ".join(str(value) for row in sheet.iter_rows(values_only=True) for value in row if value)


def test_command(command, cases, tmp_path):
    cases = cases.assign(surgeon=cases["surgeon"].replace("Surgeon 1", "=Dr!A1"))
    cases.loc[100, "hb_pre_g_l"] = 14
    cases.to_csv(tmp_path / "cases.csv", index=False)
    options = "--by", "Surgeon", "--adjust", "procedure,weight", "--date", "surgery_date"
    done = command(
        "audit", tmp_path / "cases.csv", *options, "-o", tmp_path / "r.xlsx", "--json", tmp_path / "r.json"
    )
    assert done.status == 0 and "SIMULATED" in done.out and "309 read, 1 refused, 308 analysed" in done.out
    assert "=Dr!A1 (80 cases) is a high outlier" in done.out
    groups = json.loads((tmp_path / "r.json").read_text())["groups"]
    assert [(group["n"], group["flag"]) for group in groups[:2]] == [(80, "high"), (89, "none")]
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    assert book.sheetnames == [
        "Summary", "Findings", "Indicators", "Run charts", "Groups", "Loss", "Preparation", "Transfusion",
        "Trend", "Formulas", "Measured loss", "Procedures", "Planning", "Worklist bleeds", "Methods", "Cases",
        "Chart data",
    ]  # fmt: skip
    for sheet in book:
        assert "SIMULATED" in texts(sheet)
        formulas = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
        assert bool(formulas) == (sheet.title == "Planning")
    assert "hb_pre_g_l is outside" in texts(book["Findings"]) and "Visual estimate" in texts(
        book["Measured loss"]
    )
    listing = pd.read_excel(tmp_path / "r.xlsx", "Cases", header=3, engine="openpyxl")
    assert len(listing) == 309 and listing["status"][100] == "refused"
    assert listing["loss_compared"][:80].mean() == approx(groups[0]["mean"])


@pytest.mark.parametrize("with_haematocrit", [False, True])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_transfusion_does_not_count_as_bleeding(outcome, with_haematocrit):
    given = {**MAN, "hb_post_g_l": 120 + 100 / LITRES, "rbc_units": 2, "group": "early"}
    table = pd.DataFrame([given, {**MAN, "group": "late"}]).assign(visible_loss_ml=300)
    if with_haematocrit:
        table = table.assign(hct_pre_pct=45, hct_post_pct=[36 + 28.7 / LITRES, 36])
    early, late = xlcalc.audit(table, by="group", outcome=outcome).groups
    assert early["mean"] == approx(late["mean"]) == xlcalc.calc(table)[outcome][1]


def test_an_unused_procedure_column_is_pointed_out(cases):
    assert "--adjust procedure" in " ".join(xlcalc.audit(cases, by="surgeon").findings)
    assert "--adjust" not in " ".join(xlcalc.audit(cases, by="surgeon", adjust=["procedure"]).findings)


def test_massive_transfusion():
    table = pd.DataFrame([{**MAN, "rbc_units": 20}])
    slope = 0.165 * 1.8**3 + 0.015 * 80 + 0.272
    assert xlcalc.audit(table).loss.beside.overall.figure.value == approx(
        61.767 + slope * (30 + 1000 / LITRES)
    )
    assert xlcalc.audit(table).loss.summary.overall.figure.value == approx(30 * LITRES + 1000)
    assert xlcalc.audit(table, outcome="ward_ml").loss.summary.overall.figure.value > 1000 * LITRES * np.log(
        150 / 30
    )


def test_zurich(data):
    result = xlcalc.audit(data / "zurich-postpartum" / "cases.csv", by="delivery")
    errors = {row.formula: row.error.mean_absolute for row in result.loss.formulas.accuracy}
    expected = {"Hahn-Klimroth": 24.1, "Hb balance": 33.1, "Gross": 36.9, "Meunier": 43.9}
    assert {name: errors[name] for name in expected} == approx(expected, abs=0.05)
    assert result.loss.formulas.accuracy[0].error.bias.value == approx(6.2, abs=0.05)
    coverage = {row.part: row for row in result.loss.formulas.coverage}
    assert coverage["All cases"].share.value == approx(0.923, abs=0.005)
    assert coverage["The highest third of estimates"].share.value > 0.85
    assert "Guessing the median loss for everyone scores 24.8 g" in " ".join(result.findings)
    assert coverage["Losses of 1,500 mL or more"].n == 22


def test_a_trial_on_hidden_loss(tmp_path):
    table = pd.DataFrame([MAN] * 7).assign(
        arm=["TXA", "txa ", "TXA", "control", "control", "control", "control"],
        visible_loss_ml=[500, 600, 700, 100, 200, 300, None],
    )
    result = xlcalc.audit(table, tmp_path / "r.xlsx", by="arm", outcome="hidden_loss_ml")
    hidden = result.trial.outcomes[0]
    arms = hidden.arms["TXA"], hidden.arms["control"]
    assert (result.trial.reference, [arm.n for arm in arms], result.flow.no_outcome) == ("control", [3, 3], 1)
    assert [arm.figure.value for arm in arms] == approx((1182.0 - 600, 1182.0 - 200), abs=0.05)
    assert hidden.effects["TXA"].unadjusted.estimate.high == approx(
        -400 + 2.7764 * 100 * (2 / 3) ** 0.5, abs=0.01
    )
    assert "Hidden loss" in result.methods and "Welch" in result.methods
    assert result.methods in texts(openpyxl.load_workbook(tmp_path / "r.xlsx")["Methods"])


def test_a_rise_in_loss_signals_but_a_change_of_case_mix_does_not():
    random = np.random.default_rng(0)
    late = np.arange(400) >= 300
    major = random.random(400) < np.where(late, 0.8, 0.2)
    table = pd.DataFrame([MAN] * 400).assign(
        day=np.datetime64("2025-01-01") + np.arange(400),
        procedure=np.where(major, "major", "minor"),
        hb_post_g_l=random.normal(125, 6, 400) - 20 * major,
    )
    steady = xlcalc.audit(table, adjust="procedure", date="day").loss.trend
    assert not steady.cusums[0].signal and not steady.per_year.excludes_zero
    assert xlcalc.audit(table, date="day").loss.trend.cusums[0].signal
    table.loc[0, "day"] = np.datetime64("1925-01-01")
    worse = xlcalc.audit(
        table.assign(hb_post_g_l=table["hb_post_g_l"] - 9 * late), adjust="procedure", date="day"
    )
    assert worse.loss.trend.cusums[0].signal in ("2025-11", "2025-12") and worse.loss.trend.per_year.low > 0
    assert worse.loss.trend.undated == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_planning_is_live(engine, tmp_path):
    # Falls of 0 to 40 g/L, evenly, for one procedure, and half as much for the other.
    falls = np.r_[np.linspace(0, 40, 101), np.linspace(0, 20, 102)]
    table = pd.DataFrame([MAN] * 203).assign(hb_post_g_l=150 - falls, procedure=["H*p"] * 101 + ["Hip"] * 102)
    xlcalc.audit(table, tmp_path / "r.xlsx")
    man = {
        "plan_procedure": "H*p",
        "plan_sex": "M",
        "plan_height": 180,
        "plan_weight": 80,
        "plan_hb_pre": 150,
    }
    read = recalculate(engine, tmp_path / "r.xlsx", {**man, "plan_threshold": 120})
    assert (read("plan_expected_hb"), read("plan_low_hb")) == approx((130, 114), abs=0.15)
    assert read("plan_chance_below") == approx(0.25, abs=0.005) and read("plan_fault") is None
    if engine == "ironcalc":
        assert_stored_values(engine, tmp_path / "r.xlsx")
        for name, value in (("plan_hb_pre", 12.5), ("plan_weight", None), ("plan_procedure", "Knee")):
            read = recalculate(engine, tmp_path / "r.xlsx", {name: value})
            assert (
                read("plan_expected_hb") is None and read("plan_chance_below") is None and read("plan_fault")
            )


def test_a_fitted_model(cases):
    model = xlcalc.fit("hb-loss", cases, family="linear").model
    untransfused = cases[cases["rbc_units"] == 0]
    result = xlcalc.audit(untransfused, by="surgeon", model=model, outcome="hb_loss_g")
    assert result.loss.summary.overall.figure.value == approx(
        xlcalc.calc(untransfused, model=model)["hb_loss_g"].mean()
    )
    assert result.loss.formulas.accuracy[0].formula == "Fitted model"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "surgon"}, "Did you mean"),
        ({"by": "surgeon", "adjust": "surgeon"}, "both `by` and `adjust`"),
        ({"adjust": "rbc_units"}, "result of the operation"),
        ({"date": "procedure"}, "date"),
        ({"outcome": "hb_loss_low_g"}, "Choose from"),
        ({"outcome": "hidden_loss_ml"}, "visible_loss_ml"),
    ],
)
def test_refusals_leave_no_file(cases, tmp_path, options, message):
    with pytest.raises(xlcalc.XlcalcError, match=message):
        xlcalc.audit(
            cases.drop(columns="visible_loss_ml"), tmp_path / "r.xlsx", json=tmp_path / "r.json", **options
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("anonymise", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda table: table[:5],
        lambda table: table[:30].assign(surgeon=None, procedure=None, rbc_units=0),
        lambda table: table[:30].assign(surgery_date=table["surgery_date"][0], rbc_units=1),
        lambda table: table[60:110].assign(**MAN, rbc_units=0, measured_hb_loss_g=90),
        lambda table: table[60:110].assign(procedure=table["surgeon"]),
    ],
)
def test_thin_cohorts_still_give_a_report(cases, tmp_path, change, anonymise):
    options = {"by": "surgeon", "adjust": "procedure", "date": "surgery_date", "anonymise": anonymise}
    result = xlcalc.audit(change(cases), tmp_path / "r.xlsx", **options)
    assert {group["flag"] for group in result.groups} == {"none"}
    assert "nan" not in " ".join(result.findings).split()


def test_two_cases_give_no_negative_limit(tmp_path):
    result = xlcalc.audit(pd.DataFrame([MAN, {**MAN, "hb_post_g_l": 140}]), tmp_path / "r.xlsx")
    assert "95% CI 0.0 to" in result.findings[0]
    assert result.tables["The formulas on one scale"]["Mean, g low"].min() == 0


def test_the_result_in_python(cases):
    result = xlcalc.audit(cases.assign(surgeon=cases["surgeon"] + "<b>"), by="surgeon", adjust="procedure")
    assert len(repr(result)) < 900 and "SIMULATED" in repr(result)
    table = result.tables["Hb balance by surgeon"]
    assert table["Mean, g"].tolist() == [group["mean"] for group in result.groups]
    assert (table["Mean, g low"] < table["Mean, g"]).all()
    assert "<table" in result._repr_html_() and "<b>" not in result._repr_html_()


def test_swapped_samples_are_the_first_finding(cases):
    swapped = cases.rename(columns={"hb_pre_g_l": "hb_post_g_l", "hb_post_g_l": "hb_pre_g_l"})
    assert "ROSE in" in xlcalc.audit(swapped).findings[0]
    shared = xlcalc.audit(swapped, anonymise=True)
    assert "swapped" in shared.findings[0] and "ROSE in" not in repr(shared)
    assert not any("swapped" in finding for finding in xlcalc.audit(cases).findings)
