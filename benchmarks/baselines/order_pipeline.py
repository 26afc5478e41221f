"""Marking a list with pandas and a pickled scikit-learn pipeline: no checks, notes or order rules."""

import pickle
import sys

import numpy as np
import pandas as pd

CATEGORIES = ["specialty", "procedure_group", "procedure", "approach", "anaesthesia", "emergency", "sex"]
NUMBERS = ["asa", "age", "weight_kg", "hb_pre_g_l", "platelets_per_nl", "albumin_g_l"]


def fit(cases):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES),
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMBERS),
    )
    return make_pipeline(columns, LogisticRegression()).fit(cases, np.digitize(cases["rbc_units"], [1, 4]))


def mark(pipeline, cases):
    chances = pipeline.predict_proba(cases)
    p_any = 1 - chances[:, 0]
    orders = np.array(["no sample", "type and screen", "crossmatch"], object)[np.digitize(p_any, [0.02, 0.3])]
    return cases.assign(
        p_any=p_any, p_4plus=chances[:, 2], expected_units=chances @ [0, 1.7, 8], order=orders
    )


if __name__ == "__main__":
    model, source, target = sys.argv[1:]
    with open(model, "rb") as file:
        mark(pickle.load(file), pd.read_csv(source)).to_csv(target, index=False)
