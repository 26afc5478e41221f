"""What an analyst would write with pandas and scikit-learn, with no check of any value and no report.

Usage: calc NAME INPUT.csv OUTPUT.csv, fit_bypass INPUT.csv, or fit_citrate INPUT.csv
"""

import sys
import warnings

import numpy as np
import pandas as pd


def calc(name, source, target):
    table = pd.read_csv(source, parse_dates=["time"] if name == "citrate" else None)
    globals()[name](table).to_csv(target, index=False)


def bypass(cases):
    added = cases.prime_ml - cases.withdrawn_ml + 280 * cases.rbc_units
    donor, by_age = 50_000 * cases.rbc_units, np.where(cases.age < 65, 70, 60) * cases.weight_kg
    hb_80, hb_age = ((cases.hb_pre_g_l * v + donor) / (v + added) for v in (80 * cases.weight_kg, by_age))
    mass, low = cases.hb_pre_g_l * by_age + donor, np.minimum(hb_80 - 34.9, hb_age - 26.7)
    bmi = cases.weight_kg / (cases.height_cm / 100) ** 2
    return cases.assign(
        hb_80=hb_80, hb_age=hb_age, expected=hb_age - 6.4, low=low, high=hb_age + 13.9, warning=low < 70,
        max_prime=(mass / 76.4 - by_age - added + cases.prime_ml).clip(0),
        units=np.ceil((76.4 * (by_age + added) - mass) / (50_000 - 76.4 * 280)).clip(0),
        hct=0.3 * (hb_age - 6.4), hct_80=0.3 * hb_80, hct_age=0.3 * hb_age, bmi=bmi,
        bsa=0.007184 * cases.height_cm**0.725 * cases.weight_kg**0.425,
        ideal=22 * (cases.height_cm / 100) ** 2,
        obesity=np.digitize(bmi, [18.5, 25, 30, 35, 40]),
    )  # fmt: skip


def _item(chart, code, name):
    return chart.loc[chart.code == code, ["patient", "time", "value"]].rename(columns={"value": name})


def _nearest(left, right, hours):
    return pd.merge_asof(
        left, right, on="time", by="patient", direction="nearest", tolerance=pd.Timedelta(hours=hours)
    )


def citrate(chart):
    chart = chart.sort_values("time")
    checks = _nearest(_item(chart, 9006, "systemic"), _item(chart, 9005, "total"), 1)
    checks = _nearest(checks, _item(chart, 9007, "post"), 1)
    ratio, row = checks.total / checks.systemic, np.digitize(checks.systemic, [0.9, 1, 1.21, 1.46])
    advice = np.select(
        [ratio > 2.5, checks.post < 0.25, checks.post > 0.35], ["review", "reduce", "increase"], "keep"
    )
    return checks.assign(
        ratio=ratio, alert=ratio > 2.5, band=np.digitize(checks.post, [0.25, 0.35, 0.5]), citrate=advice,
        step=np.take([1.5, 0.8, 0, -0.8, -1.5], row), bolus=10 * (row == 0),
    )  # fmt: skip


def _nested(searches, x, y, outer, **groups):
    from sklearn.model_selection import cross_val_predict

    warnings.simplefilter("ignore")
    for search in searches:
        cross_val_predict(search, x, y, cv=outer, params=groups, **groups)
        search.fit(x, y, **groups)


def fit_bypass(source):
    """The paper's six models, on xlcalc's grids and folds."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.neural_network import MLPRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    cases = pd.read_csv(source).drop(columns=["case", "simulated"])
    y, x = cases.pop("hb_cpb_g_l"), pd.get_dummies(cases).to_numpy(float)
    network = TransformedTargetRegressor(MLPRegressor(solver="lbfgs"), transformer=StandardScaler())
    grids = (
        (LinearRegression(), {}),
        (SVR(epsilon=5.9), {"m__C": [8, 23, 70], "m__gamma": [0.0035, 0.02]}),
        (network, {"m__regressor__hidden_layer_sizes": [(4,), (8,)], "m__regressor__alpha": [3, 15]}),
    )
    searches = [
        GridSearchCV(Pipeline([("z", StandardScaler()), ("pca", pca), ("m", model)]), grid)
        for model, grid in grids
        for pca in ("passthrough", PCA(0.9))
    ]
    _nested(searches, x, y, 5)


def fit_citrate(source):
    """The paper's four models, on xlcalc's grids and folds, without its calibration or later period."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import GridSearchCV, GroupKFold
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import MinMaxScaler
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier
    from xgboost import XGBClassifier

    chart = pd.read_csv(source, parse_dates=["time"]).sort_values("time")
    records = chart[chart.code == 9007].assign(time=lambda rows: rows.time - pd.Timedelta(hours=4))
    for code in range(9000, 9005):
        records = _nearest(records, _item(chart, code, code), 1)
    records = records.dropna(subset=9000).assign(sex=lambda rows: rows.sex == "M")
    x, y = (
        records[["age", "sex", *range(9000, 9005)]].to_numpy(float),
        np.digitize(records.value, [0.25, 0.355, 0.505]),
    )
    grids = (
        (AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=30), {}),
        (XGBClassifier(n_estimators=40, learning_rate=0.2, n_jobs=1), {"m__max_depth": [2, 3]}),
        (SVC(gamma=0.5), {"m__C": [1, 10]}),
        (MLPClassifier((36, 24), learning_rate_init=0.01, max_iter=60), {"m__alpha": [0.03]}),
    )
    searches = [
        GridSearchCV(
            Pipeline([("i", SimpleImputer()), ("s", MinMaxScaler()), ("m", model)]), grid, cv=GroupKFold(3)
        )
        for model, grid in grids
    ]
    _nested(searches, x, y, GroupKFold(5), groups=records.patient.to_numpy())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
