"""Estimators that hold other estimators."""

from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.operands import logistic, where
from xlcalc.fitting.export.preprocessing import known_function, scaling
from xlcalc.fitting.export.translation import Columns, Goal, Traced, Translation, Unsupported
from xlcalc.models import Curve, Scale, coefficient, formula, ref


def transforming_pipeline(translation: Translation, pipeline: Any, columns: Columns) -> Columns:
    for _, step in pipeline.steps:
        columns = translation.transform(step, columns)
    return columns


def pipeline(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    translation.estimate(estimator[-1], transforming_pipeline(translation, estimator[:-1], columns), goal)


def column_transformer(translation: Translation, step: Any, columns: Columns) -> Columns:
    places = pd.Series(range(len(columns)), getattr(step, "feature_names_in_", None))
    result: list[Traced] = []
    for name, inner, wanted in step.transformers_:
        ends = [wanted.start, wanted.stop] if isinstance(wanted, slice) else np.ravel(wanted)
        by_name = any(isinstance(end, str) for end in ends)
        chosen = [columns[place] for place in np.ravel((places.loc if by_name else places.iloc)[wanted])]
        result += _weighted(translation, step, name, inner, chosen) if chosen else []
    return result


def feature_union(translation: Translation, step: Any, columns: Columns) -> Columns:
    return [
        c for name, inner in step.transformer_list for c in _weighted(translation, step, name, inner, columns)
    ]


def _weighted(translation: Translation, step: Any, name: str, inner: Any, columns: Columns) -> Columns:
    weight = (step.transformer_weights or {}).get(name, 1)
    return [column.scaled(weight, 0) for column in translation.transform(inner, columns)]


def search(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    translation.estimate(estimator.best_estimator_, columns, goal)


def frozen(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    translation.estimate(estimator.estimator, columns, goal)


def transformed_target(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    step, inner, outcome = estimator.transformer_, translation.inner(goal, "transformed"), translation.outcome
    if outcome is not None:
        translation.outcome = np.squeeze(step.transform(np.reshape(outcome, (len(outcome), -1))))
    translation.estimate(estimator.regressor_, columns, inner)
    if type(step).__name__ in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"):
        factors, offsets = scaling(step)
        translation.add(Scale(inner.names, goal.names, 1 / factors, -offsets / factors))
    elif type(step).__name__ == "FunctionTransformer":
        undo = known_function(step, step.inverse_func) if step.inverse_func else lambda value: value
        for name, transformed in zip(goal.names, inner.names, strict=True):
            translation.add(formula(name, undo(ref(transformed))))
    else:
        raise Unsupported(step, "xlcalc has no formulas to undo it on the target")


def calibrated(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    members = estimator.calibrated_classifiers_
    if len(members) == 1:
        return _member(translation, estimator, members[0], columns, goal)
    goals = [translation.inner(goal, f"fold {number}") for number in range(1, len(members) + 1)]
    for member, own in zip(members, goals, strict=True):
        _member(translation, estimator, member, columns, own)
    folds = [Traced(name, name) for own in goals for name in own.names]
    translation.affine(folds, np.tile(np.eye(len(goal.names)), len(members)) / len(members), 0, goal.names)


def _member(translation: Translation, estimator: Any, member: Any, columns: Columns, goal: Goal) -> None:
    raw = translation.inner(goal, "uncalibrated", score=hasattr(member.estimator, "decision_function"))
    translation.estimate(member.estimator, columns, raw)
    binary = len(goal.names) == 1
    if estimator.method == "temperature":
        if not raw.score:
            raise Unsupported(estimator, "temperature scaling needs a decision function; use 'sigmoid'")
        return translation.probabilities(raw, goal, float(member.calibrators[0].beta_) * (2 if binary else 1))
    shares = goal if binary else translation.inner(goal, "before normalising")
    for calibrator, score, name in zip(member.calibrators, raw.names, shares.names, strict=True):
        if estimator.method == "isotonic":
            translation.tolerance = 1e-3  # its steep steps magnify rounding
            translation.add(Curve([score], [name], calibrator.X_thresholds_, calibrator.y_thresholds_))
        else:
            slope = coefficient(f"{name}: calibration slope", -calibrator.a_)
            intercept = coefficient(f"{name}: calibration intercept", -calibrator.b_)
            translation.add(formula(name, logistic(slope * ref(score) + intercept)))
    if not binary:
        _normalise(translation, shares, goal)


def _normalise(translation: Translation, shares: Goal, goal: Goal) -> None:
    total, count = translation.fresh("sum before normalising"), len(goal.names)
    translation.affine([Traced(name, name) for name in shares.names], np.ones(count), 0, [total])
    for name, share in zip(goal.names, shares.names, strict=True):
        translation.add(formula(name, where(ref(total).equals(0), 1 / count, ref(share) / ref(total))))
