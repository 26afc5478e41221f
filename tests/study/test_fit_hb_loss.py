import io
import json
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import xlcalc
from xlcalc import XlcalcError
from xlcalc.fitting.preparing import Preparation
from xlcalc.models import load_model
from xlcalc.tasks.hb_loss.example import simulate
from xlcalc.tasks.hb_loss.fitting.families import all_families

LOSS = "measured_hb_loss_g"
MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}


def fit(cases, **options):
    return xlcalc.fit("hb-loss", cases, **{"family": "linear", **options})


def result(model, **changes):
    return xlcalc.calc(pd.DataFrame([MAN | changes]), model=model).iloc[0]


@pytest.fixture
def donors():
    return simulate(200, seed=1)


@pytest.fixture
def donors_file(donors, tmp_path):
    donors.to_csv(tmp_path / "donors.csv", index=False)
    return tmp_path / "donors.csv"


def test_the_whole_study(command, donors_file, donors, tmp_path):
    model, report, figures = (tmp_path / name for name in ("ours.xlmodel", "fit.xlsx", "fit.json"))
    done = command("fit", "hb-loss", donors_file, "-o", model, "--report", report, "--json", figures)
    assert (done.status, done.out) == (0, "")
    # The simulation's mean is the published formula, so nothing can beat it.
    assert "does not beat the published formula" in done.err and "simulated" in done.err
    found, fitted = json.loads(figures.read_text()), load_model(model)
    assert len(found["families"]) == 9 and found["has_skill"] and not found["beats_published"]
    assert found["model_fingerprint"] == fitted.fingerprint and fitted.simulated
    assert found["published"]["mean_absolute_error"] == pytest.approx(
        (xlcalc.calc(donors).hb_loss_g - donors[LOSS]).abs().mean()
    )
    assert any("does not beat" in limit for limit in fitted.limits)
    man = result(model)
    assert man.hb_loss_low_g < 134.8 < man.hb_loss_high_g and man.hb_loss_g == pytest.approx(134.8, abs=8)

    book = openpyxl.load_workbook(report)
    texts = {sheet.title: " ".join(str(cell) for row in sheet.values for cell in row) for sheet in book}
    assert all("SIMULATED" in text.upper() and "SIM-0" not in text for text in texts.values())
    for word in (
        "Condition number",
        "Breusch-Pagan",
        "Jarque-Bera",
        "MM regression",
        "Robust SE",
    ):
        assert word in texts["Diagnostics"]
    assert all(book[name]._charts for name in ("Accuracy", "Intervals", "Families", "Diagnostics"))


def test_the_papers_settings_are_among_those_tried():
    grids = {family.name: family.grid for family in all_families(Preparation())}
    assert {"alpha": 5} in grids["ridge"] and {"n_estimators": 100} in grids["adaboost"]
    assert {"max_depth": 4} in grids["forest"] and {"n_neighbors": 20} in grids["knn"]
    assert {"C": 9, "epsilon": 0.9, "gamma": "scale"} in grids["svr"]
    assert all(len(settings["hidden_layer_sizes"]) == 3 for settings in grids["network"])


def test_a_seed_fixes_the_model(donors):
    first, again, other = (
        fit(donors[:100], family="network", seed=seed).model.fingerprint for seed in (7, 7, 8)
    )
    assert first == again != other


def test_a_site_that_differs_beats_the_published_formula(donors):
    fitted = fit(donors.assign(**{LOSS: donors[LOSS] * 1.5}))
    assert "The local model beats the published formula" in fitted.results.findings[1]
    assert result(fitted.model).hb_loss_g == pytest.approx(1.5 * 134.8, abs=12)


@pytest.mark.parametrize("family", ["linear", "median"])
def test_noise_shows_no_skill_even_where_patients_repeat(donors, family):
    noise = donors.assign(**{LOSS: np.random.default_rng(0).lognormal(4.5, 0.7, len(donors))})
    fitted = fit(pd.concat([noise] * 3), family=family, patient="case")
    figures = fitted.results.figures
    assert "no skill" in fitted.results.findings[1] and "no skill" in fitted.model.limits[0]
    assert (figures["patients"], figures["has_skill"], figures["beats_published"]) == (200, False, False)
    assert figures["r_squared"] < 0.01


def test_rows_that_repeat_are_one_patient(donors):
    assert fit(pd.concat([donors] * 2)).results.figures["patients"] == 200


def test_red_cells_given_are_counted_once(donors):
    units = np.arange(len(donors)) % 3
    plain, transfused = fit(donors), fit(donors.assign(rbc_units=units, **{LOSS: donors[LOSS] + 50 * units}))
    assert result(transfused.model, rbc_units=2).hb_loss_g == pytest.approx(
        result(plain.model).hb_loss_g + 100
    )


def test_a_volume_is_converted_and_never_taken_for_grams(donors):
    volumes = donors.drop(columns=LOSS).assign(ebl=1000 * donors[LOSS] / donors.hb_pre_g_l)
    expected = result(fit(donors).model).hb_loss_g
    for header, options in (("measured_loss_ml", {}), ("Loss (mL)", {"outcome": "Loss (mL)"})):
        model = fit(volumes.rename(columns={"ebl": header}), **options).model
        assert result(model).hb_loss_g == pytest.approx(expected)
    assert result(fit(donors.rename(columns={LOSS: "y"}), outcome="y").model).hb_loss_g == pytest.approx(
        expected
    )
    with pytest.raises(XlcalcError, match="unit"):
        fit(volumes.rename(columns={"ebl": "y"}), outcome="y")


def test_reported_errors_are_those_of_the_calculator(donors):
    """The latest period is tested by the model of the earlier cases, which a user can fit too."""
    donors.loc[190:, "hb_post_g_l"] = donors.hb_pre_g_l
    donors["surgery_date"] = np.datetime64("2025-01-01") + np.arange(200)
    figures = fit(donors, family="median", date="surgery_date").results.figures["later_period"]
    later = xlcalc.calc(donors[160:], model=fit(donors[:160], family="median").model)
    assert figures["mean_absolute_error"] == pytest.approx((later.hb_loss_g - later[LOSS]).abs().mean())
    width = later.hb_loss_high_g - later.hb_loss_low_g
    missed = (later.hb_loss_low_g - later[LOSS]).clip(0) + (later[LOSS] - later.hb_loss_high_g).clip(0)
    assert figures["interval_score"] == pytest.approx((width + 20 * missed).mean())


@pytest.mark.parametrize(("patients", "stands"), [(29, False), (30, True)])
def test_the_lower_limit_for_no_fall_is_fitted_only_on_enough_such_patients(donors, patients, stands):
    donors = donors[donors.hb_pre_g_l - donors.hb_post_g_l >= 5].reset_index()
    donors.loc[: patients - 1, "hb_post_g_l"] = donors.hb_pre_g_l
    unchanged = result(fit(donors).model, hb_post_g_l=150)
    assert (unchanged.hb_loss_low_g > 0, unchanged.status) == (stands, "check")


def test_a_cohort_of_one_sex_and_height_flags_others():
    women = simulate(500, seed=2).query("sex == 'F'").assign(height_cm=165, hours_post=24)
    model = fit(women).model
    woman = {"sex": "F", "height_cm": 165, "weight_kg": 65, "hb_pre_g_l": 135, "hb_post_g_l": 105}
    assert result(model, **woman).status == "ok"
    for changes, word in (
        ({"sex": "M"}, "male"),
        ({"height_cm": 175}, "height"),
        ({"hours_post": 120}, "hours"),
    ):
        unlike = result(model, **woman | changes)
        assert unlike.status == "check" and word in unlike.notes.lower()


def test_further_features_enter_only_if_they_help(donors, tmp_path):
    random = np.random.default_rng(0)
    platelets, approach = random.normal(250_000, 50_000, 200).round(), random.choice(["open", "keyhole"], 200)
    cases = donors.assign(plt_pre=platelets, leuco_pre=random.lognormal(9, 0.4, 200), approach=approach)
    cases[LOSS] += 40 * (approach == "open") + 4e-4 * (platelets - 150_000)
    cases.loc[:9, "plt_pre"] = np.nan
    cases.to_csv(tmp_path / "cases.csv", index=False)
    model = fit(tmp_path / "cases.csv", features="plt_pre,leuco_pre,approach").model
    assert [wanted.name for wanted in model.inputs] == ["plt_pre", "approach"]
    low, high = (
        result(model, plt_pre=200_000, approach="keyhole"),
        result(model, plt_pre=300_000, approach="open"),
    )
    assert high.hb_loss_g - low.hb_loss_g == pytest.approx(80, abs=15)


def test_what_few_patients_have_is_not_learnt(donors):
    cases = donors.assign(sex=["M"] + ["F"] * 199, flag=[1] + [0] * 199)
    fitted = fit(cases, family="ridge", features="flag,case")
    assert not {"male", "flag"} & set(fitted.model.features)
    assert any(line.startswith("Not used") and "case, flag" in line for line in fitted.results.findings)


def test_the_named_outcome_wins_over_the_usual_column(donors):
    cases = donors.assign(ebl_ml=1500 * donors[LOSS] / donors.hb_pre_g_l)
    assert result(fit(cases, outcome="ebl_ml").model).hb_loss_g == pytest.approx(1.5 * 134.8, abs=12)


def test_optional_columns_are_candidates_unless_the_list_is_complete(donors):
    random = np.random.default_rng(0)
    excess = random.normal(0, 1.5, 200)
    cases = donors.assign(
        hct_pre_pct=donors.hb_pre_g_l * 0.287 + excess, hct_post_pct=donors.hb_post_g_l * 0.287
    )
    cases[LOSS] += 25 + 8 * excess
    assert any(name.startswith("hct") for name in fit(cases).model.features)
    assert not any(name.startswith("hct") for name in fit(cases, features=list(MAN)).model.features)


def test_a_noiseless_outcome_is_recovered(donors):
    fitted = fit(
        donors.assign(**{LOSS: 20 + 3 * (donors.hb_pre_g_l - donors.hb_post_g_l)}), family="median-bend"
    )
    assert_allclose(result(fitted.model)[["hb_loss_low_g", "hb_loss_g", "hb_loss_high_g"]].astype(float), 110)


def test_rows_left_out_are_accounted_for(donors):
    cases = donors.astype({"hb_pre_g_l": float})
    cases.loc[:2, "hb_pre_g_l"], cases.loc[2:6, LOSS] = 999, np.nan
    flow = fit(cases).results.flow
    assert [count for _, count in flow] == [200, 3, 4, 193] and "hb_pre_g_l" in flow[1][0]


def test_a_small_cohort_recalibrates_and_a_tiny_one_is_refused(donors):
    small = fit(donors[:50].assign(**{LOSS: donors[LOSS] + 40}), family=None)
    assert small.model.features == ("published_loss_g",)
    assert any("only recalibrated" in line and "100" in line for line in small.results.findings)
    assert result(small.model).hb_loss_g == pytest.approx(174.8, abs=12)
    with pytest.raises(XlcalcError, match=r"50 patients .* at least 100"):
        fit(donors[:50], family="forest")
    with pytest.raises(XlcalcError, match=r"12 patients .* at least 30"):
        fit(donors[:12], family=None)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda cases: cases.drop(columns=LOSS), {}, "`outcome`"),
        (lambda cases: cases.assign(**{LOSS: 100}), {}, "same in every case"),
        (lambda cases: cases.assign(copy=cases[LOSS] * 7), {"features": "copy"}, "gives the outcome away"),
        (lambda cases: cases, {"features": LOSS}, "it is the outcome"),
        (lambda cases: cases.assign(rbc_units=0), {"features": "rbc_units"}, "added to every estimate"),
        (lambda cases: cases, {"features": "case", "patient": "case"}, "identifies patients"),
        (lambda cases: cases.assign(lab=["<5", *map(str, range(199))]), {"features": "lab"}, "<5"),
        (lambda cases: cases.assign(nadler_l=np.arange(200)), {"features": "nadler_l"}, "rename"),
        (lambda cases: cases, {"patient": "surgeon"}, "6 patients"),
        (lambda cases: cases, {"date": "surgeon"}, "no dates"),
        (lambda cases: cases.assign(day="2025-01-01"), {"date": "day"}, "latest period"),
    ],
)
def test_unusable_data_are_refused(donors, change, options, message):
    with pytest.raises(XlcalcError, match=message):
        fit(change(donors), **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hb-loss", "-o ours.xlmodel"),
        ("hb -o m.xlmodel", "Choose from: hb-loss"),
        ("hb-loss -o m.xlsx", ".xlmodel"),
        ("hb-loss -o m.xlmodel --report missing/fit.xlsx", "does not exist"),
        ("hb-loss -o m.xlmodel --family best", "median-bend"),
        ("hb-loss -o m.xlmodel --seed -1", "--seed"),
        ("hb-loss -o m.xlmodel --trials 5", "--trials does not apply to hb-loss"),
        ("hb-loss -o m.xlmodel --patient nobody", "nobody"),
    ],
)
def test_bad_options_leave_no_file(command, donors_file, monkeypatch, arguments, message):
    monkeypatch.chdir(donors_file.parent)
    name, *options = arguments.split()
    done = command("fit", name, donors_file, *options)
    assert done.status == 2 and message in done.err
    assert list(donors_file.parent.iterdir()) == [donors_file]


@pytest.mark.parametrize(
    "place", ["xlcalc.fitting.procedure.fit_limits", "xlcalc.fitting.report.write_report"]
)
def test_an_interruption_leaves_earlier_files_whole(command, donors_file, tmp_path, monkeypatch, place):
    def interrupt(*_):
        raise KeyboardInterrupt

    model, report, figures = outputs = [tmp_path / name for name in ("m.xlmodel", "r.xlsx", "f.json")]
    for path in outputs:
        path.write_text("earlier")
    monkeypatch.setattr(place, interrupt)
    options = ("--force", "--family", "linear", "-o", model, "--report", report, "--json", figures)
    assert command("fit", "hb-loss", donors_file, *options).status == 130
    assert [path.read_text() for path in outputs] == ["earlier"] * 3
    assert len(list(tmp_path.iterdir())) == 4


def test_a_terminal_shows_progress(command, donors_file, tmp_path, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    assert (
        command("fit", "hb-loss", donors_file, "--family", "linear", "-o", tmp_path / "m.xlmodel").status == 0
    )
    assert "validating" in terminal.getvalue()


def test_real_births_get_a_better_model_than_the_published_one(data):
    cases = data / "zurich-postpartum" / "cases.csv"
    figures = xlcalc.fit("hb-loss", cases, family="median-bend").results.figures
    assert figures["published"]["mean_absolute_error"] == pytest.approx(24.1, abs=0.05)
    assert figures["beats_published"] and figures["mean_absolute_error"] <= 22
    assert all(0.85 <= share <= 0.95 for share in figures["coverage_by_subgroup"].values())


@pytest.mark.parametrize("role", ["data", "labs"])
def test_the_report_never_replaces_an_input(donors_file, tmp_path, role):
    book = tmp_path / "input.xlsx"
    book.write_text("precious")
    with pytest.raises(XlcalcError, match="also an input"):
        xlcalc.fit("hb-loss", **{"data": donors_file, role: book}, report=book)


def test_the_patient_column_may_be_named_as_any_other_column_is(donors, tmp_path):
    twice = pd.concat([donors.assign(visit=1), donors.assign(visit=2)]).rename(columns={"case": "Kennung"})
    (site := tmp_path / "site.toml").write_text('[columns]\npatient = "Kennung"\n')
    assert fit(twice).results.figures["patients"] == 400
    assert fit(twice, columns={"patient": "Kennung"}).results.figures["patients"] == 200
    assert fit(twice, site=site).results.figures["patients"] == 200
    assert fit(donors, site=site).results.figures["patients"] == 200


def test_pregnancy_and_a_late_sample_get_a_check_unless_the_cohort_had_them(donors):
    def model(pregnancies, **columns):
        pregnant = (donors.sex == "F") & ((donors.sex == "F").cumsum() <= pregnancies)
        return fit(donors.assign(pregnant=np.where(pregnant, "yes", "no"), **columns)).model

    woman = {"sex": "F", "height_cm": 168, "weight_kg": 66, "hb_pre_g_l": 135, "hb_post_g_l": 108}
    plain, obstetric = model(29), model(30, hours_post=72)
    assert result(plain, **woman).status == "ok"
    assert "Pregnant" in result(plain, **woman, pregnant="yes").notes
    assert "12 to 48 hours" in result(plain, **woman, hours_post=72).notes
    assert result(obstetric, **woman, pregnant="yes", hours_post=72).status == "ok"
