"""What cases that a user's pipeline never saw add to its model: scores and, for a number, an interval."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, mean_absolute_error, r2_score, root_mean_squared_error

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.fitting.conformal import HIGH, LEVEL, LOW, METHOD, fit_limits
from xlcalc.fitting.data import Data
from xlcalc.fitting.export.custom import PipelineCases
from xlcalc.fitting.export.privacy import patient_numbers
from xlcalc.fitting.folds import folds
from xlcalc.fitting.size import require
from xlcalc.models import Model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.stats.discrimination import auroc

LEAST_HELD_OUT = 40  # patients: two beyond each limit


def validated(model: Model, training: PipelineCases, held_out: PipelineCases, classes: Any) -> Model:
    if held_out.outcome is None:
        raise XlcalcError("Name the outcome column, so that the held-out cases can be scored.")
    _check_apart(training, held_out)
    calculator = calculator_for(model)
    columns = {str(header): column.to_numpy() for header, column in held_out.features.items()}
    results = evaluate_values(calculator, {w.name: columns[w.label] for w in calculator.inputs})
    usable = ~results.refused & ~pd.isna(held_out.outcome)
    predicted = np.column_stack([results.values[output.name][usable] for output in calculator.outputs])
    outcome, patients = held_out.outcome[usable], patient_numbers(held_out.patients, len(usable))[usable]
    require(len(np.unique(patients)), LEAST_HELD_OUT, "held-out patients with a result and an outcome")
    facts = {**model.facts, "Validation": f"Held out: {held_out.size}; {usable.sum():,} rows scored"}
    model = replace(model, facts=facts)
    if classes is None:
        return _with_interval(model, outcome.astype(float), predicted[:, 0], patients)
    return replace(model, validation={**_class_scores(outcome, predicted, classes), **model.validation})


def _check_apart(training: PipelineCases, held_out: PipelineCases) -> None:
    """Cases that it was fitted on would give flattering scores and too narrow an interval."""
    if training.patients is not None:
        shared = len(set(training.patients) & set(held_out.patients))
        fault = shared and f"{shared:,} of its patients are in the training table too"
    else:
        seen, rows = (
            pd.util.hash_pandas_object(cohort.features.set_index(cohort.outcome))
            for cohort in (training, held_out)
        )
        # Where the features take few values, equal rows are as common within the training table itself.
        fault = (
            rows.isin(seen).mean() > seen.duplicated(keep=False).mean() + 0.25 and "it repeats training rows"
        )
    if fault:
        raise XlcalcError(f"The held-out table is not held out: {fault}. Split by patient before fitting.")


def _with_interval(model: Model, outcome: Floats, estimates: Floats, patients: Any) -> Model:
    data = Data(np.empty((len(outcome), 0)), (), outcome, patients)
    scores = {
        "Mean absolute error": mean_absolute_error(outcome, estimates),
        "Root mean squared error": root_mean_squared_error(outcome, estimates),
        "R²": r2_score(outcome, estimates),
    }
    labels = [*model.texts("labels"), f"Lower {LEVEL:.0%} limit", f"Upper {LEVEL:.0%} limit"]
    return replace(
        model,
        parts=(*model.parts, *fit_limits(data, estimates, folds(data)).parts()),
        heads=(*model.heads, LOW, HIGH),
        facts={**model.facts, "Interval": METHOD.replace("out-of-fold", "held-out")},
        validation={**{k: v for k, v in scores.items() if np.isfinite(v)}, **model.validation},
        extras={**model.extras, "labels": labels, "kind": "interval", "interval": f"{LEVEL:.0%} interval"},
    )


def _class_scores(outcome: Any, probabilities: Floats, classes: Any) -> dict[str, float]:
    scores = {}
    for level, probability in zip(classes[-probabilities.shape[1] :], probabilities.T, strict=True):
        happened = outcome == level
        scores[f"Brier score for {level}"] = brier_score_loss(happened, probability.clip(0, 1))
        if 0 < happened.sum() < len(happened):
            scores[f"AUROC for {level}"] = auroc(happened, probability)
    return scores
