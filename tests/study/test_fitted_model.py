"""What any fit gives a Python user, and says on its workbook."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlcalc
from xlcalc import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.core.quantities import HB_PRE, HEIGHT, SEX, WEIGHT
from xlcalc.fitting.typical import typical_patient
from xlcalc.models import dumps, loads
from xlcalc.models.as_calculator import calculator_for

HEADERS = {"hb_pre_g_l": "Erster Wert", "measured_hb_loss_g": "Gemessen"}
WHOM = "women on our gynaecology ward"


@pytest.fixture(scope="module")
def women():
    cases = xlcalc.example("hb-loss", rows=500, seed=2).query("sex == 'F'").assign(height_cm=165)
    return cases.assign(hb_pre_g_l=cases.hb_pre_g_l / 10).rename(columns=HEADERS)


@pytest.fixture(scope="module")
def fitted(women):
    reading = {
        "columns": {"hb_pre": "Erster Wert", "measured_hb_loss": "Gemessen"},
        "units": {"hb_pre": "g/dL"},
    }
    return xlcalc.fit("hb-loss", women, family="linear", title="=Ward 7", population=WHOM, **reading)


def test_predict_does_not_ask_for_a_column_that_the_fit_ignored(women):
    cases = women.rename(columns={new: old for old, new in HEADERS.items()}).assign(transfused=2)
    cases["hb_pre_g_l"] *= 10
    model = xlcalc.fit("hb-loss", cases, family="recalibrated", ignore="transfused").model
    with_it, without = (model.predict(new) for new in (cases, cases.drop(columns="transfused")))
    pd.testing.assert_frame_equal(without, with_it)


def test_predict_takes_the_columns_fitted_on_and_keeps_the_index(fitted, women):
    new = women.drop(columns="Gemessen").sample(20, random_state=0).set_index("case")
    found = fitted.model.predict(new)
    usual = new.rename(columns={"Erster Wert": "hb_pre_g_dl"}).reset_index()
    expected = xlcalc.calc(usual, model=loads(dumps(fitted.model)))
    assert found.index.equals(new.index) and not set(found) & set(new)
    assert found.hb_loss_g.to_numpy() == pytest.approx(expected.hb_loss_g.to_numpy())
    assert list(found.status) == list(expected.status)
    twice = fitted.model.predict(pd.concat([new, new]))
    assert twice.hb_loss_g.tolist() == 2 * found.hb_loss_g.tolist()
    raw = fitted.model.predict(dict.fromkeys(fitted.model.features, np.ones(1)))
    assert set(raw) == {"estimate", "low", "high"}


def test_results_and_models_are_short_and_have_tables(fitted, women):
    for shown in (fitted, fitted.results, fitted.model):
        assert len(repr(shown)) < 800 and "SIMULATED" in repr(shown) and "<table" in shown._repr_html_()
        assert all(isinstance(table, pd.DataFrame) for table in shown.tables.values())
    errors = fitted.tables["Every case, when its part was the test set"].set_index("Model")
    assert (
        errors.loc["Local model", "Mean absolute error, g"] == fitted.results.figures["mean_absolute_error"]
    )

    def longest(value):
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return max([len(inner), *map(longest, inner)])

    assert longest(json.loads(json.dumps(fitted.results.as_json()))) < len(women) / 4


def test_the_workbook_names_the_model_and_opens_on_one_of_its_population(fitted, women, tmp_path):
    book = openpyxl.load_workbook(
        xlcalc.workbook(fitted.model, tmp_path / "ours.xlsx", rows=1), data_only=True
    )
    patient, about = ([cell for row in book[name].values for cell in row] for name in ("Patient", "About"))
    assert "=Ward 7" in patient and any(WHOM in str(cell) for cell in patient) and WHOM in about
    assert "female" in patient and fitted.results.about["Population"] == WHOM
    example = calculator_for(fitted.model).known_answers[0]
    assert example.outputs["status"] == "ok" and example.inputs["height"] == 165
    assert example.inputs["weight"] == pytest.approx(women.weight_kg.median(), abs=2)


@pytest.mark.parametrize("words", [{"title": "x" * 81}, {"population": "two\nlines"}, {"title": 7}])
def test_a_title_or_population_that_would_not_fit_is_refused(women, words):
    with pytest.raises(XlcalcError, match="one line of text"):
        xlcalc.fit("hb-loss", women, **words)


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"sex": "M"}, "The model was fitted on female patients, and this patient is male."),
        ({"height_cm": 175}, "Height was 165 cm in all or nearly all of the model's patients"),
        ({"weight_kg": 160}, "Weight: outside the range that the model was fitted on ("),
    ],
)
def test_a_patient_unlike_the_cohort_is_never_ok(fitted, women, change, note):
    found = fitted.model.predict(women[:30].assign(**change))
    assert all(note in notes for notes in found.notes)
    assert set(found.status) == {"check"}
    assert all(c.beyond_fit for c in calculator_for(fitted.model).checks if c.name.startswith("model_range"))


@given(st.integers(0, 10_000), st.integers(30, 200))
def test_the_example_is_typical_and_no_real_patient(seed, count):
    random = np.random.default_rng(seed)
    man = random.random(count) < 0.1
    numbers = {
        HEIGHT: np.where(man, 180, 165.0),
        WEIGHT: random.integers(60, 63, count).astype(float),
        HB_PRE: random.normal(125, 9, count).round(),
    }
    ward = Input("ward", "Ward", choices={"urology": (), "gynaecology": (), "other": ()})
    example = typical_patient({SEX: man + 1.0, ward: 2.0 - man, **numbers}, np.arange(count))
    assert (example["sex"], example["ward"], example["height"]) == ("female", "gynaecology", 165)
    assert abs(example["hb_pre"] - np.median(numbers[HB_PRE][~man])) <= 12
    assert not np.all([values == example[wanted.name] for wanted, values in numbers.items()], axis=0).any()


def test_a_fit_ends_where_resampled_risks_are_all_but_separated():
    """Its calibration line for 4 or more units rests on so few events that it may not exist."""
    figures = xlcalc.fit("transfusion", xlcalc.example("transfusion", rows=1000)).results.figures
    assert figures["p_any"]["auroc"].low > 0.5
