"""Models as calculators, and `xlcalc.export` as a user meets it."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import xlcalc
from tests.models import checks
from tests.models.families import cohort, fitted
from tests.workbooks import assert_parity
from xlcalc import XlcalcError
from xlcalc.api.choosing import choose_calculator
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.inputs import Input
from xlcalc.models import Affine, Model, Range, formula, ref, save_model

MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}
BALANCE = 159.6  # his Nadler volume × fall in Hb
LOCAL = Model(
    task="hb-loss",
    family="Linear",
    parts=[
        Affine(["male", "nadler_x_fall_g", "hb_post_g_l"], ["estimate"], [[10, 0.5, -0.1]], [52]),
        formula("low", ref("estimate") - 30),
        formula("high", 250 - ref("estimate")),
    ],
    heads=("estimate", "low", "high"),
    ranges=[Range("male", 1, 1, "Sex"), Range("bmi", 18, 35, "BMI", "kg/m²")],
    extras={"studied_range": [30, 240]},
)
LOSS = 52 + 10 + 0.5 * BALANCE - 12


def test_a_fitted_estimate_takes_the_published_one_s_place(tmp_path):
    calculator = choose_calculator(model=LOCAL)
    cases = {name: [value] * 4 for name, value in MAN.items()}
    cases |= {"sex": ["M", "M", "F", "M"], "weight_kg": [80, 80, 80, 125], "rbc_units": [None, 2, None, None]}
    results = assert_parity("ironcalc", calculator, cases, tmp_path).columns()
    assert results["hb_loss_g"][:2] == pytest.approx([LOSS, LOSS + 100], abs=0.05)
    assert results["hb_loss_low_g"][0] == pytest.approx(LOSS - 30, abs=0.05)
    assert results["hb_loss_high_g"][0] == results["hb_loss_g"][0]  # a limit never crosses the estimate
    assert results["status"].tolist() == ["ok", "check", "check", "check"]
    assert "fitted on male patients" in results["notes"][2] and "18 to 35 kg/m²" in results["notes"][3]
    assert not calculator.caution and LOCAL.fingerprint in calculator.model


def test_every_feature_follows_the_fall_that_an_audit_puts_in():
    calculator = choose_calculator(model=LOCAL)
    replaced = evaluate_values(calculator, MAN, fixed={"hb_fall_g_l": 50}).values["hb_loss_g"]
    assert replaced == pytest.approx(
        evaluate_values(calculator, {**MAN, "hb_post_g_l": 100}).values["hb_loss_g"]
    )


def test_a_blank_that_the_model_needs_refuses_the_row():
    model = replace(LOCAL, parts=[formula("estimate", 2 * ref("age")), *LOCAL.parts[1:]])
    results = evaluate_values(choose_calculator(model=model), {**MAN, "age": [50, None]})
    assert results.status.tolist() == ["ok", "refused"] and "gives no result" in results.notes[1]


@pytest.mark.parametrize(
    ("name", "model", "words"),
    [
        ("bypass", LOCAL, "is for hb-loss, not bypass"),
        (None, LinearRegression(), "xlcalc.export makes one"),
        (None, replace(LOCAL, task="os.path"), "unknown here"),
        (None, replace(LOCAL, heads=["estimate"]), "does not give low"),
        (None, replace(LOCAL, extras={}), "studied_range must be 2"),
        (None, replace(LOCAL, parts=[formula("estimate", ref("shoe")), *LOCAL.parts[1:]]), "needs shoe"),
        (
            None,
            replace(LOCAL, inputs=[Input("sex", "Sex", choices={"male": (), "female": ()})]),
            "coded differently",
        ),
    ],
)
def test_a_model_that_does_not_fit_the_call_is_refused(name, model, words):
    with pytest.raises(XlcalcError, match=words):
        choose_calculator(name, model)


def test_the_commands_take_a_model_file(tmp_path, command):
    save_model(replace(LOCAL, simulated=True), path := tmp_path / "ours.xlmodel")
    pd.DataFrame([MAN]).to_csv(cases := tmp_path / "cases.csv", index=False)
    done = command("calc", cases, "--model", path)
    assert pd.read_csv(io.StringIO(done.out)).hb_loss_g[0] == pytest.approx(LOSS, abs=0.05)
    assert "SIMULATED" in done.err
    path.write_text(path.read_text().replace("52.0", "25.0"))
    refused = command("workbook", path, "-o", tmp_path / "ours.xlsx")
    assert refused.status == 2 and "damaged" in refused.err and not (tmp_path / "ours.xlsx").exists()


def test_an_exported_file_reads_the_user_s_own_headers(tmp_path):
    pipeline, table, _ = fitted("linear")
    xlcalc.export(pipeline, table, path := tmp_path / "own.xlmodel", limits={"hb": (3, 25)})
    results = xlcalc.calc(table.assign(hb=[134, *table.hb[1:]]), model=path)
    assert results.status[0] == "refused"
    assert results.estimate[1:].tolist() == pytest.approx(pipeline.predict(table[1:]))


def test_held_out_cases_give_an_interval_that_covers_new_ones():
    pipeline, table, loss = fitted("linear")
    (unseen, unseen_loss), (fresh, fresh_loss) = cohort(600, seed=4), cohort(5000, seed=5)
    model = xlcalc.export(
        pipeline, table.assign(loss=loss), outcome="loss", held_out=unseen.assign(loss=unseen_loss)
    )
    error = np.abs(pipeline.predict(unseen) - unseen_loss).mean()
    assert model.validation["Mean absolute error"] == pytest.approx(error)
    values = evaluate_values(choose_calculator(model=model), checks.typed(model, fresh)).values
    assert 0.87 < np.mean((values["low"] <= fresh_loss) & (fresh_loss <= values["high"])) < 0.94


def test_export_refuses_what_it_cannot_use(tmp_path):
    pipeline, table, loss = fitted("linear")
    training = checks.with_identifiers(table, loss)
    digits = table[["hb"]].astype(str)
    few = checks.with_identifiers(*cohort(20, seed=1), start=500)
    for arguments, options, words in [
        ((make_pipeline(LinearRegression()), table), {}, "not been fitted"),
        (("pipeline.pkl", table), {}, "Cannot export str"),
        ((pipeline, table.to_numpy()), {}, "DataFrame"),
        ((pipeline, table.drop(columns="hb")), {}, "no column called 'hb'"),
        ((pipeline, table.assign(hb="high")), {}, "cannot run on these rows"),
        ((LinearRegression().fit(table[["hb"]], np.c_[loss, loss]), table), {}, "gives 2 outcomes"),
        ((LinearRegression().fit(digits, loss), digits), {}, "hb is text"),
        ((pipeline, table, tmp_path / "model.pkl"), {}, "must end in .xlmodel or .xlsx"),
        ((pipeline, table), {"limits": {"Hb": (3, 25)}}, "no numeric input called 'Hb'"),
        ((pipeline, table), {"limits": {"hb": (25, 3)}}, "model file: the limits of hb end before"),
        ((pipeline, table), {"held_out": few}, "Name the outcome"),
        ((pipeline, training), {"outcome": "loss", "held_out": few}, "40"),
        ((pipeline, training), {"outcome": "loss", "held_out": training[:80]}, "repeats training rows"),
        (
            (pipeline, training),
            {"outcome": "loss", "patient": "patient", "held_out": training[:80]},
            "80 of its",
        ),
    ]:
        with pytest.raises(XlcalcError, match=words):
            xlcalc.export(*arguments, **options)
