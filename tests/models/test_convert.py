"""Conversion against the libraries' own predictions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as sampling_pipeline
from sklearn import compose, decomposition, ensemble, feature_selection, linear_model, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

import xlcalc
from tests.models import checks
from tests.models.families import FAMILIES, ROW_FREE, cohort, fitted, outcome_for, prepared, with_blanks
from xlcalc import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.fitting.export.converting import convert
from xlcalc.fitting.export.pruning import float32_boundary
from xlcalc.models import predict
from xlcalc.models.as_calculator import calculator_for

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
TABLE, LOSS = cohort()
PLAIN = TABLE[["Weight (kg)", "hb"]]


def both(pipeline, model, table):
    """The model's results, then the pipeline's."""
    calculator = calculator_for(model)
    values = evaluate_values(calculator, checks.typed(model, table)).values
    ours = np.column_stack([values[output.name] for output in calculator.outputs])
    if hasattr(pipeline, "classes_"):
        return ours, pipeline.predict_proba(table)[:, -ours.shape[1] :]
    return ours, pipeline.predict(table)[:, None]


@pytest.mark.parametrize("name", [name for name in FAMILIES if name not in (*ROW_FREE, "AdaBoost")])
def test_a_model_equals_its_pipeline_on_new_rows_and_exact_cuts(name):
    pipeline, table, _ = fitted(name)
    model = xlcalc.export(pipeline, table)
    assert not model.limits
    cuts = checks.on_the_cuts(model, table, 60)
    # The fourth of each four lies between the rounded cut and the library's.
    rows = pd.concat([table, cohort(100, seed=2)[0], cuts[cuts.index % 4 < 3]]).infer_objects()
    ours, theirs = both(pipeline, model, rows)
    assert ours == pytest.approx(theirs, abs=2e-4 if "XGBoost" in name else 1e-7)


def test_cuts_near_a_scaler_s_mean_keep_their_side():
    """There single precision is nearly as fine as a cut's 12 digits."""
    for shift in np.linspace(0.0001, 0.004, 20):
        table = pd.DataFrame({"x": [91.2] * 5 + [91.4] * 5})
        scaler = preprocessing.StandardScaler().fit(pd.DataFrame({"x": [90.3 + shift, 92.3 + shift]}))
        tree = DecisionTreeRegressor().fit(scaler.transform(table), table.x)
        pipeline = make_pipeline(scaler, tree)
        cut = scaler.inverse_transform([[tree.tree_.threshold[0]]]).item()
        near = pd.DataFrame({"x": (cut + np.arange(-9, 10) * 1e-10).round(10)})
        ours, theirs = both(pipeline, xlcalc.export(pipeline, table), near)
        assert ours == pytest.approx(theirs) and np.ptp(theirs) > 0


def test_naive_cuts_would_fail_that_test():
    pipeline, table, _ = fitted("XGBoost")
    cuts = pipeline[-1].get_booster().trees_to_dataframe().query("Feature == 'f4'").Split.astype(np.float32)
    assert any(((table.hb < float(cut)) != (table.hb.astype(np.float32) < cut)).any() for cut in cuts)


@given(st.floats(-1e30, 1e30), st.booleans())
def test_the_boundary_is_the_last_double_that_goes_left(cut, inclusive):
    boundary = float32_boundary([cut], inclusive)[0]
    seen = np.array([boundary, np.nextafter(boundary, np.inf)]).astype(np.float32).astype(float)
    assert (seen <= cut if inclusive else seen < cut).tolist() == [True, False]


@pytest.mark.parametrize("name", ROW_FREE)
def test_a_row_free_form_is_near_its_estimator_and_says_so(name):
    pipeline, table, _ = fitted(name)
    model = xlcalc.export(pipeline, table)
    ours, theirs = both(pipeline, model, cohort(300, seed=2)[0])
    # Neighbours answer in steps, which no smooth form can follow.
    assert np.sqrt(np.mean((ours - theirs) ** 2)) < (0.3 if "kNN" in name else 0.2) * theirs.std()
    assert "row-free" in model.limits[0]
    assert xlcalc.export(pipeline, table).fingerprint == model.fingerprint


def encoded(encoder, estimator=None):
    columns = compose.make_column_transformer((encoder, ["procedure"]), ("passthrough", [0, 1]))
    return make_pipeline(columns, estimator or linear_model.Ridge())


LINE, LOGISTIC = linear_model.LinearRegression, linear_model.LogisticRegression
SMALL = {"n_estimators": 4, "max_depth": 2, "min_samples_leaf": 10, "random_state": 0}
OTHER_STEPS = {
    "first level dropped": (0, encoded(preprocessing.OneHotEncoder(drop="first"))),
    "ordinal": (0, encoded(preprocessing.OrdinalEncoder())),
    "target": (0, encoded(preprocessing.TargetEncoder())),
    "indicator": (
        0,
        make_pipeline(
            compose.make_column_transformer((SimpleImputer(add_indicator=True), slice(0, 3))), LINE()
        ),
    ),
    "scalers": (
        0,
        prepared(
            preprocessing.RobustScaler(),
            preprocessing.MaxAbsScaler(),
            preprocessing.MinMaxScaler(clip=True),
            LINE(),
        ),
    ),
    "log and squares": (
        0,
        make_pipeline(
            compose.make_column_transformer(
                (preprocessing.FunctionTransformer(np.log), ["hb", "Weight (kg)"])
            ),
            preprocessing.PolynomialFeatures(),
            linear_model.Ridge(),
        ),
    ),
    "selection": (
        0,
        prepared(feature_selection.SelectKBest(feature_selection.f_regression, k=3), linear_model.Lasso()),
    ),
    "union": (
        0,
        prepared(
            make_union(decomposition.PCA(2, whiten=True), RBFSampler(n_components=20, random_state=0)),
            linear_model.HuberRegressor(),
        ),
    ),
    "log target": (
        0,
        compose.TransformedTargetRegressor(prepared(LINE()), func=np.log1p, inverse_func=np.expm1),
    ),
    "search": (0, GridSearchCV(prepared(linear_model.Ridge()), {"ridge__alpha": [1, 9]}, cv=2)),
    "gamma": (0, prepared(linear_model.GammaRegressor())),
    "tweedie": (0, prepared(linear_model.TweedieRegressor())),
    "linear SVR": (0, prepared(svm.SVR(kernel="linear"))),
    "tanh": (0, prepared(MLPRegressor(hidden_layer_sizes=(5,), activation="tanh", max_iter=5))),
    "extra trees": (0, prepared(ensemble.ExtraTreesRegressor(**SMALL))),
    "no split": (
        0,
        prepared(
            make_union(preprocessing.FunctionTransformer(), decomposition.TruncatedSVD()),
            DecisionTreeRegressor(max_depth=1),
        ),
    ),
    "poisson XGBoost": (0, prepared(XGBRegressor(objective="count:poisson", n_estimators=4, max_depth=1))),
    "binary XGBoost": (2, prepared(XGBClassifier(n_estimators=4, max_depth=1))),
    "binary AdaBoost": (2, prepared(ensemble.AdaBoostClassifier(n_estimators=4))),
    "exponential loss": (2, prepared(ensemble.GradientBoostingClassifier(loss="exponential", **SMALL))),
    "histogram classes": (3, with_blanks(ensemble.HistGradientBoostingClassifier(max_iter=2))),
    "calibrated folds": (3, prepared(CalibratedClassifierCV(svm.LinearSVC(), cv=2))),
    "calibrated forest": (
        2,
        prepared(CalibratedClassifierCV(ensemble.RandomForestClassifier(**SMALL), cv=2)),
    ),
    "temperature": (2, prepared(CalibratedClassifierCV(LOGISTIC(), method="temperature", cv=2))),
    "upsampled": (2, sampling_pipeline(prepared()[0], RandomOverSampler(random_state=0), LOGISTIC())),
}


@pytest.mark.parametrize("name", OTHER_STEPS)
def test_other_steps(name):
    classes, pipeline = OTHER_STEPS[name]
    pipeline.fit(TABLE, outcome_for(classes, LOSS))
    ours, theirs = both(pipeline, xlcalc.export(pipeline, TABLE), cohort(60, seed=3)[0])
    assert ours == pytest.approx(theirs, rel=1e-5 if "XGBoost" in name else 1e-9)


def test_blank_and_numeric_levels_and_true_or_false():
    table = pd.DataFrame(
        {
            "Ward": pd.Categorical(np.resize(["A", None, "B"], 90)),
            "Side": np.resize(np.array(["left", "right", np.nan, "left"], object), 90),
            "ASA": np.resize([1, 2, 3, 3, 4], 90),
            "Urgent": np.arange(90) % 7 == 0,
        }
    )
    filled = make_pipeline(
        SimpleImputer(strategy="constant", fill_value="none"), preprocessing.OneHotEncoder()
    )
    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["Ward", "ASA"]), (filled, ["Side"]), remainder="passthrough"
    )
    pipeline = make_pipeline(columns, linear_model.Ridge()).fit(table, LOSS[:90])
    ours, theirs = both(pipeline, xlcalc.export(pipeline, table), table)
    assert ours == pytest.approx(theirs, rel=1e-9)


def test_arrays_transformers_and_scores():
    x = PLAIN.to_numpy()
    values = {"a": x[:, 0], "b": x[:, 1]}
    steps = make_pipeline(preprocessing.StandardScaler(), decomposition.PCA(1), linear_model.Ridge()).fit(
        x, LOSS
    )
    reduced = convert(steps, x, ["a", "b"], ["loss"])
    assert predict(reduced.parts, values, ["loss"])["loss"] == pytest.approx(steps.predict(x))
    machine = svm.LinearSVC().fit(x, LOSS > 110)
    scores = convert(machine, x, ["a", "b"], ["score"], score=True)
    assert not scores.notes and predict(scores.parts, values, ["score"])["score"] == pytest.approx(
        machine.decision_function(x)
    )


class Shifted(linear_model.Ridge):
    def predict(self, x):
        return super().predict(x) + 1


class ShiftedTree(DecisionTreeRegressor):
    def predict(self, x):
        return super().predict(x) + 1


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (make_pipeline(KNNImputer(), LINE()), "KNNImputer: xlcalc has no formulas"),
        (make_pipeline(preprocessing.QuantileTransformer(n_quantiles=9), LINE()), "QuantileTransformer"),
        (make_pipeline(preprocessing.FunctionTransformer(np.sin), LINE()), "its function sin"),
        (GaussianNB(), "GaussianNB"),
        (svm.SVC(), "CalibratedClassifierCV"),
        (ensemble.AdaBoostRegressor(n_estimators=3), "random_state"),
        (ensemble.AdaBoostClassifier(LOGISTIC(), n_estimators=2), "LogisticRegression: only decision trees"),
        (XGBRegressor(booster="gblinear", n_estimators=2), "gbtree"),
        (Shifted(), "would differ from it by up to 1"),
        (ShiftedTree(), "would differ from it by up to 1"),  # although its leaves are merged too
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(pipeline, words):
    pipeline.fit(PLAIN, LOSS > 110)
    with pytest.raises(XlcalcError, match=words):
        xlcalc.export(pipeline, PLAIN.assign(loss=LOSS > 110), outcome="loss")


@pytest.mark.parametrize("twin", ["hip", "Hip ", "HIP"])
def test_levels_that_differ_only_in_case_are_refused(twin):
    table = pd.DataFrame({"joint": ["Hip", twin, "Knee"] * 10})
    pipeline = make_pipeline(preprocessing.OneHotEncoder(), linear_model.LinearRegression()).fit(
        table, [1, 9, 5] * 10
    )
    with pytest.raises(XlcalcError, match=f"(?=.*“Hip”)(?=.*“{twin}”).*Spell each level one way"):
        xlcalc.export(pipeline, table)
