"""Fitting and forecasting on the plain windows, on all cores.

Usage: fit EXPORT MODEL.pickle [SEARCHES], or forecast EXPORT MODEL.pickle OUTPUT.xlsx
"""

import pickle
import sys
from pathlib import Path

import pandas as pd

from benchmarks.baselines import platelet_windows


def fit(export, target, searches=4):
    """One trial of each of xlcalc's four searches. No compact model, demand total, export or report."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import average_precision_score
    from sklearn.model_selection import cross_val_score, train_test_split
    from xgboost import XGBClassifier

    x = platelet_windows.windows(export).astype(float)
    x, test_x, y, test_y = train_test_split(
        x.iloc[:, :-1].to_numpy(), x.iloc[:, -1] > 0, test_size=0.2, shuffle=False
    )
    models = [
        XGBClassifier(max_depth=4, learning_rate=0.06, min_child_weight=8, colsample_bytree=0.5, max_bin=64),
        RandomForestClassifier(
            max_depth=10, min_samples_leaf=10, max_features=0.15, max_samples=4000, n_jobs=-1
        ),
        XGBClassifier(max_depth=10, max_bin=64),
        RandomForestClassifier(max_depth=20, max_samples=4000, n_jobs=-1),
    ]
    for model in models[: int(searches)]:
        score = cross_val_score(model, x, y, scoring="average_precision").mean()
        print(score, average_precision_score(test_y, model.fit(x, y).predict_proba(test_x)[:, 1]))
    Path(target).write_bytes(pickle.dumps(models[0]))


def forecast(export, model, target=None):
    """The risk of each patient who is still in hospital, with no range, reasons or chart."""
    people, stays, events = platelet_windows.read(export)
    latest = {
        name: window[:-1]
        for name, stay in stays.items()
        if "end" not in stay
        for window in platelet_windows.patient_windows(people[name], stay, events[name])
    }
    risk = pickle.loads(Path(model).read_bytes()).predict_proba(list(latest.values()))[:, 1]
    listed = pd.Series(risk, list(latest)).sort_values(ascending=False)
    return listed.to_excel(target) if target else listed


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
