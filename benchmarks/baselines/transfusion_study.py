"""The transfusion study with scikit-learn and XGBoost, on all cores. Usage: CASES.csv [--no-rivals]

On five folds it selects features, fits a kernel model for each of the three stages and the same kinds of
rival as xlcalc, then fits all cases. It screens no column, and makes no calibration, later period, export or
report. Its rivals have more trees, rounds and settings than xlcalc's.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

NO_FEATURES = ["case", "patient", "surgery_date", "crossmatched_units", "theatre_loss_ml", "simulated"]
MOST_FOR_RIVALS = 20_000
RIVALS = [
    RandomForestClassifier(max_depth=8, min_samples_leaf=5),
    *(XGBClassifier(n_estimators=100, learning_rate=0.08, max_depth=depth, n_jobs=1) for depth in (2, 4)),
    MLPClassifier((36, 24), alpha=1, learning_rate_init=0.005, max_iter=60),
    *(DecisionTreeClassifier(max_depth=depth, min_samples_leaf=20) for depth in (3, 5)),
    *(LogisticRegression(C=penalty, max_iter=500) for penalty in (0.01, 0.1, 1)),
]


def fold(x, units, train, test, rivals):
    x = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(x[train]).transform(x)
    forest = RandomForestRegressor(
        max_depth=7, min_samples_leaf=10, max_features="sqrt", max_samples=min(len(train), 8000)
    )
    x = x[:, np.argsort(-forest.fit(x[train], units[train].clip(max=4)).feature_importances_)[:202]]
    waves = make_union("passthrough", RBFSampler(gamma="scale", n_components=128)).fit(x[train]).transform(x)
    given, few = train[units[train] > 0], train[(units[train] > 0) & (units[train] < 4)]
    any_given = LogisticRegressionCV(Cs=4, cv=3).fit(waves[train], units[train] > 0)
    LogisticRegressionCV(Cs=4, cv=3).fit(waves[given], units[given] >= 4)
    RidgeCV().fit(waves[few], units[few])
    if test is None:
        return []
    scores, some = (
        [roc_auc_score(units[test] > 0, any_given.decision_function(waves[test]))],
        train[:MOST_FOR_RIVALS],
    )
    if not rivals:
        return scores
    for event in (units > 0, units >= 4):
        for rival in RIVALS:
            scores.append(
                roc_auc_score(event[test], rival.fit(x[some], event[some]).predict_proba(x[test])[:, 1])
            )
    regressor = RandomForestRegressor(40, max_depth=6, max_features=0.33, min_samples_leaf=5)
    return [*scores, regressor.fit(x[some], units[some]).score(x[test], units[test])]


if __name__ == "__main__":
    cases = pd.read_csv(sys.argv[1]).drop(columns=NO_FEATURES, errors="ignore")
    units, x = cases.pop("rbc_units").to_numpy(), pd.get_dummies(cases).to_numpy(np.float32)
    splits = [*StratifiedKFold(5, shuffle=True).split(x, units > 0), (np.arange(len(x)), None)]
    rivals = "--no-rivals" not in sys.argv
    print(np.mean(Parallel(-1)(delayed(fold)(x, units, *split, rivals) for split in splits)[:5], axis=0))
