"""From a fitted estimator to parts, checked against the estimator itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.data import FEWEST_PATIENTS
from xlcalc.fitting.export.declaring import Coded, coded
from xlcalc.fitting.export.dispatch import find
from xlcalc.fitting.export.encoders import RARE_LEVELS
from xlcalc.fitting.export.privacy import enough, patient_numbers
from xlcalc.fitting.export.translation import Goal, Traced, Translation, Unsupported, as_fitted, response
from xlcalc.models import Part, needed, predict

_COMPARED_ROWS = 2_000
_FAITHFUL_ROWS = 200


@dataclass(frozen=True)
class Conversion:
    parts: tuple[Part, ...]
    gives: tuple[str, ...]
    largest_difference: float  # from the estimator, on its training rows
    rms_difference: float
    notes: tuple[str, ...]  # why the parts are not the estimator's exact copy


@dataclass(frozen=True)
class _Job:
    estimator: Any
    reads: Sequence[str]
    goal: Goal
    seed: int

    def translate(
        self, frame: pd.DataFrame, patients: NDArray[np.intp], least: int, outcome: Any = None
    ) -> Translation:
        taken = {*self.reads, *self.goal.names}
        translation = Translation(self.goal.names[0], {}, patients, least, self.seed, find, outcome, taken)
        columns = [
            _column(translation, name, coded(values, patients if least > 1 else None))
            for name, (_, values) in zip(self.reads, frame.items(), strict=True)
        ]
        translation.estimate(self.estimator, columns, self.goal)
        return translation

    def answers(self, frame: pd.DataFrame) -> Floats:
        named = hasattr(self.estimator, "feature_names_in_")
        rows = frame.astype({name: float for name, kind in frame.dtypes.items() if kind == np.float32})
        return response(self.estimator, rows if named else rows.to_numpy(), self.goal.score)


def convert(
    estimator: Any,
    X: Any,
    reads: Sequence[str],
    gives: Sequence[str],
    *,
    patients: Any = None,
    outcome: Any = None,
    score: bool = False,
    seed: int = 0,
) -> Conversion:
    """`X` holds the rows that it was fitted on, and `reads` names their columns.

    A classifier gives the probability of each class, or of the second of two; with `score`, its
    decision function. Text is read as the codes that `declare_inputs` gives it, and true or false as 2 or 1.
    """
    check_usable(estimator, score)
    job = _Job(estimator, reads, Goal(names := tuple(gives), score), seed)
    frame = pd.DataFrame(X, copy=False)
    if hasattr(estimator, "feature_names_in_") and not isinstance(X, pd.DataFrame):
        frame = as_fitted(estimator, X)
    numbers = patient_numbers(patients, len(frame))
    if not enough(numbers):
        raise XlcalcError(f"A model cannot be exported from fewer than {FEWEST_PATIENTS} patients.")
    rows = _spread(len(frame), _COMPARED_ROWS)
    try:
        answers = job.answers(frame.iloc[rows])
    except ValueError as error:
        raise Unsupported(estimator, f"it cannot run on these rows ({str(error).splitlines()[0]})") from error
    if answers.shape[1] != len(gives):
        raise Unsupported(estimator, f"it gives {answers.shape[1]} outcomes, not {len(gives)}")
    translation = job.translate(frame, numbers, FEWEST_PATIENTS, outcome)
    differences = _differences(translation, names, rows, answers)
    if translation.notes:
        # Those changes could hide a wrong translation, so one without them is held to the estimator.
        few = _spread(len(rows), _FAITHFUL_ROWS)
        faithful = job.translate(frame.iloc[rows[few]], np.arange(len(few)), 1)
        _check(job, faithful, _differences(faithful, names, np.arange(len(few)), answers[few]), answers)
    else:
        _check(job, translation, differences, answers)
    largest, rms = np.nanmax(differences), np.sqrt(np.nanmean(differences**2))
    return Conversion(
        needed(translation.parts, names), names, float(largest), float(rms), tuple(translation.notes)
    )


def check_usable(estimator: Any, score: bool = False) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    find(estimator, True)
    try:
        check_is_fitted(estimator)
    except NotFittedError as error:
        raise Unsupported(estimator, "it has not been fitted") from error
    if not hasattr(estimator, "classes_"):
        return
    if isinstance(estimator.classes_, list) or len(estimator.classes_) < 2:
        raise Unsupported(estimator, "a classifier must have one outcome with two classes or more")
    if score and not any(hasattr(estimator, name) for name in ("decision_function", "get_booster")):
        raise Unsupported(estimator, "it has no decision function")
    if not score and not hasattr(estimator, "predict_proba"):
        raise Unsupported(estimator, "it gives no probabilities. Fit it inside a CalibratedClassifierCV")


def _column(translation: Translation, name: str, found: Coded) -> Traced:
    values, offset = found.values, -1.0 * found.yes_no
    translation.values[name] = values
    if found.merged:
        translation.notes[RARE_LEVELS] = None
    if found.levels == () and not np.isnan(values).all():
        return Traced(None, name, levels=())
    if found.levels is None and (usual := _all_but_a_few(translation, values)) is not None:
        translation.notes[RARE_LEVELS] = None
        return Traced(None, name, offset=usual + offset)
    return Traced(name, name, offset=offset, levels=found.levels)


def _all_but_a_few(translation: Translation, values: Floats) -> float | None:
    """The usual value of a column that differs from it in too few patients: a rare level in all but name."""
    usual = np.median(values[:: max(1, len(values) // 99)])
    differs = values != usual
    few = differs.any() and not enough(translation.patients[differs], translation.fewest_patients)
    return float(usual) if few and enough(translation.patients[~differs]) else None


def _spread(count: int, most: int) -> NDArray[np.intp]:
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)


def _differences(
    translation: Translation, names: Sequence[str], rows: NDArray[np.intp], answers: Floats
) -> Floats:
    values = {name: column[rows] for name, column in translation.values.items()}
    ours = np.column_stack(list(predict(translation.parts, values, names).values()))
    return np.where(np.isnan(ours) & np.isnan(answers), 0, np.abs(ours - answers))


def _check(job: _Job, translation: Translation, differences: Floats, answers: Floats) -> None:
    if not (differences <= translation.tolerance * np.nanmax(np.abs(answers)) + 1e-12).all():
        raise Unsupported(
            job.estimator,
            f"the formulas would differ from it by up to {differences.max():.3g}, so one of its settings "
            "is not supported. For XGBoost, make an encoder's output dense: it takes sparse zeros as missing",
        )
