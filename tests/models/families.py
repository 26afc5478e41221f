"""A simulated cohort, and one fitted pipeline for each kind of estimator."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

NUMBERS = ["Weight (kg)", "hb", "ferritin"]


def cohort(rows=200, seed=0):
    """Rounded values, as a hospital's are: they are what naive export gets wrong."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Weight (kg)": random.normal(78, 14, rows).round(1),
            "hb": random.normal(13.4, 1.5, rows).round(1),
            "ferritin": np.where(random.random(rows) < 0.15, np.nan, random.lognormal(4, 0.6, rows).round(2)),
            "procedure": random.choice(["hip", "knee", "spine"], rows),
        }
    )
    loss = (
        100
        + 0.9 * (table["Weight (kg)"] - 78)
        + 20 * np.tanh(table.hb - 13)
        + 25 * (table.procedure == "spine")
    )
    return table, (loss + random.normal(0, 8, rows)).to_numpy()


def prepared(*steps):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(
        ColumnTransformer([("numbers", numbers, NUMBERS), ("levels", levels, ["procedure"])]), *steps
    )


def with_blanks(estimator):
    levels = OneHotEncoder(sparse_output=False)
    return make_pipeline(
        ColumnTransformer([("levels", levels, ["procedure"])], remainder="passthrough"), estimator
    )


def families(trees):
    """By name: the number of classes (0 for regression), and the unfitted pipeline."""
    grown = {"n_estimators": trees, "random_state": 0}
    leaves = {"max_depth": 4, "min_samples_leaf": 5}
    network = {"solver": "lbfgs", "max_iter": 30, "random_state": 0}
    scaled_network = TransformedTargetRegressor(
        MLPRegressor(hidden_layer_sizes=(16, 8, 4), **network), transformer=StandardScaler()
    )
    return {
        "linear": (0, prepared(LinearRegression())),
        "ridge after PCA": (0, prepared(PCA(3), Ridge())),
        "quantile": (0, prepared(QuantileRegressor(alpha=0))),
        "logistic": (2, prepared(LogisticRegression())),
        "multinomial": (3, prepared(LogisticRegression())),
        "tree": (0, prepared(DecisionTreeRegressor(random_state=0, **leaves))),
        "forest": (0, prepared(RandomForestRegressor(**grown, **leaves))),
        "forest, 3 classes": (3, with_blanks(RandomForestClassifier(**grown, **leaves))),
        "AdaBoost": (0, prepared(AdaBoostRegressor(**grown))),
        "AdaBoost, 3 classes": (
            3,
            prepared(AdaBoostClassifier(DecisionTreeClassifier(max_depth=2, min_samples_leaf=5), **grown)),
        ),
        "gradient boosting": (0, prepared(GradientBoostingRegressor(**grown, **leaves))),
        "gradient boosting, isotonic": (
            2,
            prepared(
                CalibratedClassifierCV(
                    GradientBoostingClassifier(**grown, **leaves), method="isotonic", ensemble=False, cv=2
                )
            ),
        ),
        "histogram boosting": (0, with_blanks(HistGradientBoostingRegressor(max_iter=trees, max_depth=4))),
        "XGBoost": (0, with_blanks(XGBRegressor(max_depth=4, min_child_weight=5, n_jobs=1, **grown))),
        "XGBoost, 3 classes": (
            3,
            prepared(XGBClassifier(max_depth=3, min_child_weight=3, n_jobs=1, **grown)),
        ),
        "network": (0, prepared(scaled_network)),
        "network 36/24, 3 classes": (3, prepared(MLPClassifier((36, 24), **network))),
        "SVR": (0, prepared(SVR(C=100))),
        "SVC": (2, prepared(CalibratedClassifierCV(SVC(), ensemble=False, cv=2))),
        "Gaussian process": (
            0,
            prepared(GaussianProcessRegressor(RBF(2.0), alpha=0.1, optimizer=None, normalize_y=True)),
        ),
        "kNN": (0, prepared(KNeighborsRegressor(20))),
        "kNN, 3 classes": (3, prepared(KNeighborsClassifier(20))),
    }


FAMILIES = tuple(families(1))
ROW_FREE = ("SVR", "SVC", "Gaussian process", "kNN", "kNN, 3 classes")


def outcome_for(classes, loss):
    return pd.qcut(loss, classes, labels=False) if classes else loss


@cache
def fitted(name, rows=200, trees=7):
    """The pipeline, its table and its outcome."""
    classes, pipeline = families(trees)[name]
    table, loss = cohort(rows)
    outcome = outcome_for(classes, loss)
    return pipeline.fit(table, outcome), table, outcome
