"""The compact model: a logistic regression on what a ward can type."""

from dataclasses import replace
from typing import cast

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.evaluate import evaluate_values
from xlcalc.fitting.data import Data, Feature
from xlcalc.fitting.families.classification import logistic
from xlcalc.fitting.family import FittedEstimator, Form, sample
from xlcalc.fitting.tuning import compare, log_loss
from xlcalc.models import Affine
from xlcalc.tasks.platelets.calculator import week
from xlcalc.tasks.platelets.calculator.ward import COMPACT_RISK
from xlcalc.tasks.platelets.fitting.features import Features, as_typed

_MOST_WINDOWS = 200_000
_STEPS = Calculator(
    name="", title="", purpose="", inputs=week.INPUTS, outputs=(), headline=(), shares=week.FEATURES
)


def compact_data(features: Features, data: Data) -> Data:
    """The same windows, through the workbook's own steps."""
    names = [step.name for step in week.FEATURES]
    values = evaluate_values(_STEPS, as_typed(features), steps=names).values
    return replace(
        data,
        x=np.column_stack([values[name] for name in names]),
        features=tuple(Feature(step.name, step.label, required=True) for step in week.FEATURES),
    )


def fit_compact(data: Data, seed: int) -> tuple[Form, np.ndarray, np.ndarray]:
    """With the outcomes that it was fitted on, and their risks out of fold."""
    data = sample(data, _MOST_WINDOWS, seed)
    trial = compare([logistic(grid=[{"C": 1}], solver="newton-cholesky")], data, log_loss, seed).best
    fitted = cast(FittedEstimator, trial.family.fit(data, trial.settings, seed))
    weights, bias = fitted.prepared.on_terms(fitted.estimator.coef_[0], fitted.estimator.intercept_[0])
    terms = [term.name for term in fitted.prepared.terms]
    line = Affine(terms, [COMPACT_RISK], [weights], [bias], "logistic")
    return Form.of(data, [line], [COMPACT_RISK]), data.y, trial.predictions
