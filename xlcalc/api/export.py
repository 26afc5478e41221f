"""`xlcalc.export`."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from xlcalc.api.fitted_model import FittedModel
from xlcalc.api.workbook import workbook
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output
from xlcalc.fitting.export.custom import cohort_of, custom_model
from xlcalc.fitting.export.held_out import validated
from xlcalc.intake.cases import is_simulated
from xlcalc.models import SUFFIX, Model, ModelError, save_model


def export(
    pipeline: Any,
    training: pd.DataFrame,
    output: PathLike | None = None,
    *,
    outcome: str | None = None,
    patient: str | None = None,
    held_out: pd.DataFrame | None = None,
    name: str = "",
    unit: str = "",
    limits: Mapping[str, tuple[float, float]] | None = None,
    seed: int = 0,
) -> Model:
    """Turn a fitted scikit-learn or XGBoost pipeline into a model that holds no training row.

    `training` is the table that it was fitted on, in which `outcome` and `patient` name columns.
    `output` is a model file (.xlmodel) or a workbook (.xlsx) to write. `held_out` cases add validation
    figures and, for a regression, a 90% interval. `limits` are by column: a value outside refuses its row.
    """
    target = None if output is None else check_output(output, suffixes=(SUFFIX, ".xlsx"))
    for table in (training, training if held_out is None else held_out):
        if not isinstance(table, pd.DataFrame):
            raise XlcalcError("Give the cases as a pandas DataFrame: its headers name the model's inputs.")
    cohort = cohort_of(pipeline, training, outcome, patient)
    try:
        model = custom_model(pipeline, cohort, outcome or "the outcome", unit, limits or {}, seed)
        model = replace(model, name=name, simulated=is_simulated(training))
    except ModelError as error:
        raise XlcalcError(f"The pipeline does not fit in a model file: {error}.") from error
    if held_out is not None:
        unseen = cohort_of(pipeline, held_out, outcome, patient)
        model = validated(model, cohort, unseen, getattr(pipeline, "classes_", None))
    if model.limits:
        difference = model.validation["Largest difference from the pipeline"]
        logging.getLogger("xlcalc").warning(
            "%s Results differ from the pipeline's by up to %.3g.", " ".join(model.limits), difference
        )
    if target and target.suffix.lower() == SUFFIX:
        save_model(model, target)
    elif target:
        workbook(model, target)
    return FittedModel.of(model)
