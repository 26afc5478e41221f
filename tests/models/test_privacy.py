"""Nothing in a model rests on fewer than five patients."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import xlcalc
from tests.models import checks
from tests.models.families import cohort, prepared
from xlcalc import XlcalcError
from xlcalc.fitting.export.declaring import declare_inputs
from xlcalc.fitting.export.privacy import cohort_range
from xlcalc.models import Trees, dumps

TABLE, LOSS = cohort()
FEW = {"n_estimators": 5, "random_state": 0}


def leaf_values(model):
    (trees,) = (part for part in model.parts if isinstance(part, Trees))
    return trees.value[trees.feature < 0, 0]


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeRegressor(min_samples_leaf=5),
        RandomForestRegressor(**FEW),
        GradientBoostingRegressor(max_depth=6, **FEW),
        AdaBoostRegressor(**FEW),
        XGBRegressor(**FEW),
    ],
)
def test_leaves_count_patients_not_rows(estimator):
    visits = np.repeat(np.arange(60), 4)
    training = TABLE.iloc[visits].assign(loss=LOSS[visits], patient=visits).reset_index(drop=True)
    pipeline = prepared(estimator).fit(training[TABLE.columns], training.loss)
    model = xlcalc.export(pipeline, training, outcome="loss", patient="patient")
    counts = [
        len(set(visits[rows]))
        for trees, node, rows in checks.splits(model, training)
        if trees.feature[node] < 0
    ]
    assert min(counts) >= 5 and len(counts) > 5
    assert "merged" in model.limits[0]
    assert model.validation["Root mean square difference from the pipeline"] < 0.6 * LOSS.std()


def test_a_merged_leaf_is_the_mean_of_its_patients():
    table, loss = (
        pd.DataFrame({"x": np.arange(12.0)}),
        np.array([0, 0, 0, 0, 0, 6, 100, 100, 100, 100, 100, 160.0]),
    )
    model = xlcalc.export(DecisionTreeRegressor().fit(table, loss), table)
    assert leaf_values(model).tolist() == [1, 110]


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_no_adaboost_leaf_is_one_patient_drawn_many_times(loss):
    outcome = np.where(np.arange(len(LOSS)) % 50 == 0, 5 * LOSS, LOSS)
    boosted = AdaBoostRegressor(
        DecisionTreeRegressor(max_depth=4, min_samples_leaf=5), loss=loss, n_estimators=12, random_state=3
    )
    pipeline = prepared(boosted).fit(TABLE, outcome)

    def disclosed(values):
        return np.isclose(values[:, None], outcome, rtol=1e-12).any()

    assert disclosed(np.concatenate([tree.tree_.value.ravel() for tree in boosted.estimators_]))
    assert not disclosed(leaf_values(xlcalc.export(pipeline, TABLE.assign(loss=outcome), outcome="loss")))


def test_no_forest_leaf_is_one_patient_among_others_out_of_bag():
    pipeline = prepared(RandomForestRegressor(max_samples=0.15, **FEW)).fit(TABLE, LOSS)
    assert not np.isclose(5 * leaf_values(xlcalc.export(pipeline, TABLE))[:, None], LOSS, rtol=1e-12).any()


def test_rare_levels_and_identifiers_leave_neither_name_nor_coefficient():
    table = TABLE[["hb", "procedure"]].assign(name=[f"Person {n}" for n in range(len(TABLE))], rare=0.0)
    table.loc[:7, "procedure"], table.loc[9:11, "rare"] = "hemicorporectomy", 1.0
    levels = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["procedure", "name"]), remainder="passthrough"
    )
    pipeline = make_pipeline(levels, Ridge()).fit(table, LOSS)
    patients = np.r_[np.arange(8) // 2, np.arange(8, len(table))]
    model = xlcalc.export(pipeline, table.assign(patient=patients), patient="patient")
    text, weights = dumps(model), dict(zip(levels.get_feature_names_out(), pipeline[-1].coef_, strict=True))
    assert "hemicorp" not in text and "Person" not in text
    assert repr(float(weights["onehotencoder__procedure_hip"]))[:9] in text
    for name in (
        "onehotencoder__procedure_hemicorporectomy",
        "onehotencoder__name_Person 3",
        "remainder__rare",
    ):
        assert repr(float(weights[name]))[:9] not in text
    assert xlcalc.calc(table[7:10], model=model).status.tolist() == ["check", "ok", "check"]


def test_a_scaler_does_not_give_away_the_lightest_patient():
    table = TABLE[["Weight (kg)"]]
    pipeline = make_pipeline(MinMaxScaler(), DecisionTreeRegressor(min_samples_leaf=20)).fit(table, LOSS)
    (trees,) = xlcalc.export(pipeline, table).parts
    assert trees.reads == ("weight_kg",) and trees.cut[0] > 50


@given(st.lists(st.floats(1, 1e6), min_size=12, max_size=40, unique=True), st.floats(2, 1e3))
def test_the_four_most_extreme_patients_do_not_stretch_a_range(values, factor):
    values = np.sort(values)
    far, further = (np.r_[values[:4] - by, values[4:-4], values[-4:] + by] for by in (1e9, 1e9 * factor))
    span, widest = cohort_range("x", values), cohort_range("x", further)
    assert widest == cohort_range("x", far)
    assert widest.low <= span.low <= values[4] and values[-5] <= span.high <= widest.high


@pytest.mark.parametrize("patients", [30, 400])
def test_few_patients_like_the_cohort_fall_outside_its_range(patients):
    cohorts = np.random.default_rng(0).normal(80, 12, (60, 2, patients))
    spans = [cohort_range("x", fitted_on) for fitted_on, _ in cohorts]
    outside = [(new < span.low) | (new > span.high) for span, (_, new) in zip(spans, cohorts, strict=True)]
    # Two new patients in n + 1 lie beyond the n who were fitted on.
    assert (
        np.mean(outside) < 2 / (patients + 1) + 0.015
        and np.median([span.high for span in spans]) < 80 + 3.5 * 12
    )


def test_ranges():
    visits = np.r_[np.linspace(50, 100, 101), [400] * 9], np.r_[np.arange(101), [101] * 9]
    assert 100 < cohort_range("x", *visits).high < 125
    assert (span := cohort_range("male", [1] * 30 + [0] * 4)).low == span.high == 1
    assert ((span := cohort_range("male", [1] * 30 + [0] * 5)).low, span.high) == (0, 1)
    assert cohort_range("x", [1, 2, 3, 4, np.nan]) is None
    span = cohort_range("x", [61.3, 72.9, 83.7, 94.1, 99.2])
    assert span.low < 83.7 < span.high and span.low + span.high != 2 * 83.7


def test_declared_levels_pool_the_rare_and_join_spellings():
    frame = pd.DataFrame(
        {"Art der OP": ["Hip"] * 4 + ["hip "] + ["Knee"] * 5 + ["Toe", None], "ID": list("abcdefghijkl")}
    )
    declared = declare_inputs(frame)
    (wanted,) = declared.inputs
    assert (wanted.name, list(wanted.choices), wanted.accepts_other) == ("art_der_op", ["Hip", "Knee"], True)
    np.testing.assert_array_equal(declared.values["art_der_op"], [1] * 5 + [2] * 5 + [0, np.nan])


def test_fewer_than_five_patients_are_refused():
    table = TABLE[["hb"]]
    with pytest.raises(XlcalcError, match="fewer than 5 patients"):
        xlcalc.export(
            LinearRegression().fit(table, LOSS), table.assign(patient=table.index % 4), patient="patient"
        )


@pytest.mark.parametrize("count", [30, 80, 2000])
def test_a_range_stops_just_past_the_cohort(count):
    span = cohort_range("hb", np.linspace(60, 200, count))
    assert 45 < span.low < 60 and 200 < span.high < 215
