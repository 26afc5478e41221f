"""The Hb-loss study as a plain GridSearchCV script: CASES.csv GRIDS_JSON JOBS SPLITS

It tunes and tests the same families. It makes no intervals, diagnostics, export or report.
With 4 SPLITS it tests each quarter and then fits all cases, as xlcalc does; with 1, it tests one quarter.
"""

import json
import os
import sys

os.environ["PYTHONWARNINGS"] = "ignore"

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, QuantileRegressor, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor


class BentMedian(QuantileRegressor):
    def __init__(self, bend_at_quantile=0.5):
        super().__init__(alpha=0)
        self.bend_at_quantile = bend_at_quantile

    def fit(self, x, y):
        self.bend_ = np.quantile(x[:, 0], self.bend_at_quantile)
        return super().fit(self.bent(x), y)

    def predict(self, x):
        return super().predict(self.bent(x))

    def bent(self, x):
        return np.column_stack([x, np.maximum(0, x[:, 0] - self.bend_)])


MODELS = {
    "linear": LinearRegression(),
    "median": QuantileRegressor(alpha=0),
    "ridge": Ridge(),
    "median-bend": BentMedian(),
    "svr": SVR(),
    "knn": KNeighborsRegressor(),
    "forest": RandomForestRegressor(40, min_samples_leaf=5),
    "adaboost": AdaBoostRegressor(DecisionTreeRegressor(max_depth=3, min_samples_leaf=5)),
    "network": MLPRegressor(learning_rate_init=0.01, max_iter=100),
}


def features(cases):
    male, height, weight = cases.sex == "M", cases.height_cm / 100, cases.weight_kg
    men, women = (
        0.3669 * height**3 + 0.03219 * weight + 0.6041,
        0.3561 * height**3 + 0.03308 * weight + 0.1833,
    )
    fall = cases.hb_pre_g_l - cases.hb_post_g_l
    logs = np.log([weight, weight / height**2, cases.age])
    return np.column_stack([men.where(male, women) * fall, male, fall, cases.hb_pre_g_l, height, *logs])


def tuned(x, y, grids, jobs):
    for name in grids:
        grid = [{f"model__{key}": [value] for key, value in settings.items()} for settings in grids[name]]
        pipeline = Pipeline([("scale", StandardScaler()), ("model", MODELS[name])])
        yield name, GridSearchCV(pipeline, grid, scoring="neg_mean_absolute_error", n_jobs=jobs).fit(x, y)


def study(source, grids, jobs, splits):
    cases, scores = pd.read_csv(source), []
    x, y = features(cases), cases.measured_hb_loss_g.to_numpy()
    for train, test in list(KFold(4, shuffle=True).split(x))[:splits]:
        scores.append(
            {name: search.score(x[test], y[test]) for name, search in tuned(x[train], y[train], grids, jobs)}
        )
    if splits > 1:
        scores.append(max(tuned(x, y, grids, jobs), key=lambda found: found[1].best_score_)[0])
    return scores


if __name__ == "__main__":
    print(study(sys.argv[1], *map(json.loads, sys.argv[2:])))
