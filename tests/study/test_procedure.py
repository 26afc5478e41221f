from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.ensemble import AdaBoostRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from xlcalc import XlcalcError
from xlcalc.fitting import tuning
from xlcalc.fitting.calibrating import calibrate
from xlcalc.fitting.data import Data, Feature, patient_codes
from xlcalc.fitting.families import classification, regression
from xlcalc.fitting.family import every, from_estimator
from xlcalc.fitting.folds import folds, holdout, later_period
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.procedure import develop, study_families
from xlcalc.fitting.tuning import absolute_error, compare, log_loss
from xlcalc.stats.calibration import calibration, logit

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

FEATURES = (Feature("size"), Feature("lab"), Feature("male"), Feature("ward", levels=("a", "b", "c", "rare")))


def cases(rows=300, seed=0, classes=0, bend=0.0):
    random = np.random.default_rng(seed)
    size, lab = random.uniform(1, 10, rows), random.lognormal(5, 1, rows)
    male, ward = random.random(rows) < 0.5, random.integers(1, 4, rows).astype(float)
    y = 3 * size + 4 * (ward == 2) + bend * np.maximum(0, size - 5.5) + random.normal(size=rows)
    lab[::9], ward[:2], ward[2] = np.nan, 4, np.nan
    if classes:
        noisy = y + random.normal(0, 5, rows)
        y = np.digitize(noisy, np.quantile(noisy, np.linspace(0, 1, classes + 1)[1:-1])).astype(float)
    return Data(np.column_stack([size, lab, male, ward]), FEATURES, y, np.arange(rows), classes)


def validated(families, data, split):
    return study_families(families, data, absolute_error, 0, [split]).tested


@given(st.integers(0, 10_000), st.sampled_from([0, 2, 4]), st.integers(2, 10))
def test_no_patient_is_on_both_sides(seed, classes, count):
    random = np.random.default_rng(seed)
    dates = np.datetime64("2025-01-01") + random.integers(0, 300, 120)
    data = replace(cases(120, seed, classes), patients=random.integers(0, 70, 120), dates=dates)
    splits = folds(data, count, seed, repeats=2)
    assert (np.bincount(np.concatenate([test for _, test in splits])) == 2).all()
    for train, test in (*splits, holdout(data, 0.25, seed), later := later_period(data)):
        assert len(test) and not set(data.patients[train]) & set(data.patients[test])
    assert dates[later[0]].max() < dates[later[1]].min()


def test_rare_events_are_spread_evenly():
    data = replace(cases(500, classes=2), y=(np.arange(500) < 10).astype(float))
    assert [data.y[test].sum() for _, test in folds(data)] == [2] * 5
    test = holdout(data, 0.2)[1]
    assert (len(test), data.y[test].sum()) == (100, 2)


def test_one_identifier_in_several_spellings_is_one_patient():
    codes = patient_codes(pd.Series([17, 17.0, "17 ", "017", None, ""]))
    assert len(set(codes[:3])) == 1 and len(set(codes)) == 4


@pytest.mark.parametrize(
    "recipe",
    [
        Preparation(),
        Preparation(scale=None, log=("lab",)),
        Preparation(impute="mean", scale="range"),
        Preparation(pca=0.9),
    ],
)
def test_preprocessing_is_exported_as_fitted(recipe):
    data, fresh = cases(), cases(seed=1).x
    fresh[5] = [np.nan, 0, np.nan, 0]
    line = regression.ridge(recipe).fit(data, {"alpha": 1}, 0)
    piped = from_estimator("", "", lambda *_: Ridge(), prepare=recipe).fit(data, {}, 0)
    assert not any("rare" in term.label for term in piped.prepared.terms)
    for exported in (line.export(), piped.export()):
        assert_allclose(exported.predict(fresh), piped.predict(fresh), atol=1e-9)


def test_only_a_skewed_feature_is_logged():
    terms = Preparation(log_if_skewed=("size", "lab")).fit(cases()).terms
    assert [term.label for term in terms[:2]] == ["size", "lab, log"]


@pytest.mark.parametrize("name", regression.__all__)
def test_a_regression_family_learns_in_its_exported_form(name):
    family, data, fresh = getattr(regression, name)(), cases(), cases(seed=1)
    fitted = family.fit_grid(data, 0)[len(family.grid) // 2]
    exported = fitted.export().predict(fresh.x)
    assert np.abs(exported - fresh.y).mean() < 0.45 * np.abs(fresh.y - fresh.y.mean()).mean()
    if name not in ("svr", "knn", "forest", "adaboost"):  # these are distilled or pruned
        assert_allclose(exported, fitted.predict(fresh.x), rtol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["logistic", "tree", "forest", "adaboost", "xgboost", "svm", "network"])
def test_a_classifier_learns_in_its_exported_form(name, classes):
    family, fresh = getattr(classification, name)(), cases(seed=1, classes=classes)
    p = family.fit(cases(classes=classes), family.grid[0], 0).export().predict(fresh.x)
    assert ((p > 0.5 if classes == 2 else p.argmax(1)) == fresh.y).mean() > 1 / classes + 0.2


def test_the_families_equal_scikit_learns_own():
    data = cases().only(["size"])
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=5)
    plain = {
        "adaboost": lambda settings: AdaBoostRegressor(tree, random_state=3, **settings),
        "forest": lambda settings: RandomForestRegressor(40, min_samples_leaf=5, random_state=3, **settings),
        "ridge": lambda settings: make_pipeline(StandardScaler(), Ridge(**settings)),
    }
    for name, make in plain.items():
        family = getattr(regression, name)()
        for settings, ours in zip(family.grid, family.fit_grid(data, 3), strict=True):
            assert_allclose(ours.predict(data.x), make(settings).fit(data.x, data.y).predict(data.x))


def test_the_forest_classifier_equals_scikit_learns():
    data = cases(classes=3).only(["size"])
    plain = RandomForestClassifier(max_depth=8, min_samples_leaf=5, random_state=3).fit(data.x, data.y)
    (ours,) = classification.forest().fit_grid(data, 3)
    assert_allclose(ours.predict(data.x), plain.predict_proba(data.x))


def test_the_network_learns_a_curve_unless_penalised():
    data = cases()
    data = replace(data, y=np.abs(data.column("size") - 5))
    family = regression.network(grid=every(hidden_layer_sizes=((16, 16), (4,)), alpha=(0.1, 1000)))
    loose, penalised, *_ = (fitted.predict(data.x) for fitted in family.fit_grid(data, 0))
    assert np.abs(loose - data.y).mean() < 0.15 and penalised.std() < 0.05
    assert_allclose(family.fit(data, family.grid[0], 0).predict(data.x), loose, atol=1e-3)


@pytest.mark.parametrize(("bend", "chosen"), [(0, "linear"), (4, "median-bend")])
def test_the_simpler_family_stays_unless_clearly_beaten(bend, chosen):
    families = [regression.linear(), regression.median_bend()]
    assert compare(families, cases(bend=bend), absolute_error).chosen.family.name == chosen


def test_a_lead_within_its_standard_error_is_not_enough():
    comparison = compare([regression.linear(), regression.ridge()], cases(), absolute_error)
    simple, other = comparison.trials
    wobble = np.resize([1.0, -1.0], 300)  # a standard error of 0.058
    for lead, winner in ((0.05, "linear"), (0.07, "ridge")):
        trials = [simple, replace(other, losses=simple.losses - lead + wobble)]
        assert replace(comparison, trials=trials).chosen.family.name == winner


def test_the_test_part_cannot_reach_the_model():
    data, families = cases(), [regression.linear(), regression.median_bend()]
    split = holdout(data, 0.25)
    x, y = data.x.copy(), data.y.copy()
    x[split[1][1:]] *= [50, 50, 1, 1]
    y[split[1]] = -1000
    before, after = (validated(families, one, split) for one in (data, replace(data, x=x, y=y)))
    assert (before.predictions[0], before.low[0], before.high[0]) == (
        after.predictions[0],
        after.low[0],
        after.high[0],
    )


def test_the_exported_form_is_what_is_validated():
    data, family = cases(), regression.knn(grid=every(n_neighbors=(3,)))
    train, test = split = holdout(data, 0.25)
    found = validated([family], data, split)
    neighbours = family.fit(data.take(train), family.grid[0], 0)
    assert_allclose(found.predictions, neighbours.export().predict(data.x[test]))
    assert np.abs(found.predictions - neighbours.predict(data.x[test])).max() > 0.1


def test_limits_widen_and_skew_with_the_data():
    def skewed(rows, seed):
        data = cases(rows, seed)
        spread = data.column("size") * (1 + data.column("male"))
        noise = np.random.default_rng(seed + 100).exponential(size=rows) - np.log(2)
        return replace(data, y=20 * data.column("size") + spread * noise)

    developed = develop([regression.median()], skewed(2500, 0), absolute_error, groups=["male"])
    fresh = skewed(10_000, 1)
    estimate, (low, high) = developed.predict(fresh.x), developed.limits(fresh.x)
    size, male = fresh.column("size"), fresh.column("male") == 1
    for rows in (size < 4, size > 7, male, ~male):
        assert 0.86 < ((low <= fresh.y) & (fresh.y <= high))[rows].mean() < 0.94
    assert (high - estimate).mean() > 2 * (estimate - low).mean()
    far = np.array([[-1000, 1, 0, 1], [1000, 1, 1, 1]], float)
    assert (
        np.diff([developed.limits(far)[0], developed.predict(far), developed.limits(far)[1]], axis=0) > 0
    ).all()


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    truth = expit(random.normal(-2, 1, 20_000))
    y, bold = (random.random(20_000) < truth).astype(float), expit(1.5 * logit(truth) + 1)
    assert np.abs(calibrate(bold, y).apply(bold) - truth).mean() < 0.005


@pytest.mark.parametrize("classes", [2, 3])
def test_a_timid_classifier_is_exported_calibrated(classes):
    family = classification.svm(grid=every(C=(0.1,), gamma=(0.02,)))
    developed, fresh = develop([family], cases(1000, classes=classes), log_loss), cases(4000, 1, classes)
    p = developed.predict(fresh.x)
    top = p if classes == 2 else p[:, -1]
    assert calibration(fresh.y == classes - 1, top).slope == pytest.approx(1, abs=0.15)


def test_data_that_allow_no_fit_are_refused():
    with pytest.raises(XlcalcError, match="5 folds need 5 patients, and there are 3"):
        folds(replace(cases(), patients=np.arange(300) % 3))
    with pytest.raises(XlcalcError, match="No feature varies"):
        Preparation().fit(replace(cases(), x=np.ones((300, 4))))


def counted(family, fits):
    def fit(data, settings, seed):
        fits.append(family.name)
        return family.fit(data, settings, seed)

    return replace(family, fit=fit)


def test_a_hopeless_family_is_dropped_but_never_a_simpler_one(monkeypatch):
    fits = []
    blind, good = regression.ridge(grid=every(alpha=(1e9,))), regression.linear()
    families = [counted(one, fits) for one in (replace(blind, name="first"), good, blind)]
    assert compare(families, cases(), absolute_error).chosen.family.name == "linear"
    assert [fits.count(name) for name in ("first", "linear", "ridge")] == [5, 5, 1]
    monkeypatch.setattr(tuning, "_LOOKS", ())
    every_one = compare(families, cases(), absolute_error)
    assert all(np.isfinite(trial.predictions).all() for trial in every_one.trials)


def test_a_family_that_is_truly_better_survives_the_early_folds(monkeypatch):
    families = [regression.linear(), regression.median_bend(grid=every(bend_at_quantile=(0.5,)))]

    def chosen():
        cohorts = (cases(seed=seed, bend=0.6) for seed in range(30))
        return [compare(families, cohort, absolute_error).chosen.family.name for cohort in cohorts]

    early = chosen()
    monkeypatch.setattr(tuning, "_LOOKS", ())
    whole = chosen()
    assert whole.count("median-bend") >= 15 and np.mean(np.array(early) == whole) >= 0.9


def test_a_later_period_needs_enough_patients_of_each_class():
    data = replace(
        cases(100), y=np.arange(100) % 10 == 0, classes=2, dates=np.datetime64("2025-01-01") + np.arange(100)
    )
    assert later_period(data, fewest=8, fewest_later=2)
    assert not later_period(data, fewest=9) and not later_period(data, fewest_later=3)
