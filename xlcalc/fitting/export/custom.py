"""A user's own fitted pipeline as a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.inputs import Blank, Input
from xlcalc.fitting.export.converting import Conversion, check_usable, convert
from xlcalc.fitting.export.declaring import Declared, declare_inputs, input_names
from xlcalc.fitting.export.privacy import patient_numbers
from xlcalc.fitting.family import ESTIMATE
from xlcalc.models import Model, Part, features_of, predict
from xlcalc.models.building import Identifiers
from xlcalc.models.custom import TASK


@dataclass(frozen=True)
class PipelineCases:
    features: pd.DataFrame
    outcome: Any
    patients: Any

    @property
    def size(self) -> str:
        rows = len(self.features)
        return f"{rows:,} rows of {patient_numbers(self.patients, rows).max() + 1:,} patients"


def cohort_of(pipeline: Any, table: pd.DataFrame, outcome: str | None, patient: str | None) -> PipelineCases:
    """The pipeline's features are the columns that it names, or else all the others."""
    check_usable(pipeline)
    others = [header for header in table if header not in (outcome, patient, "simulated")]
    headers = list(getattr(pipeline, "feature_names_in_", others))
    for header in (*headers, *(name for name in (outcome, patient) if name is not None)):
        if header not in table:
            raise unknown_name("column", header, map(str, table))
    if not table.columns.is_unique:
        raise XlcalcError("Two columns of the table have the same name. Rename one.")
    if len(headers) != getattr(pipeline, "n_features_in_", len(headers)):
        raise XlcalcError(
            f"The pipeline takes {pipeline.n_features_in_} columns, but the table has {len(headers)} "
            "besides the outcome and the patient. Give those that it was fitted on, in their order."
        )
    answers, patients = (None if name is None else table[name].to_numpy() for name in (outcome, patient))
    return PipelineCases(table[headers], answers, patients)


def custom_model(
    pipeline: Any,
    cohort: PipelineCases,
    label: str,
    unit: str,
    limits: Mapping[str, tuple[float, float]],
    seed: int,
) -> Model:
    reads = input_names(cohort.features.columns)
    classes = list(getattr(pipeline, "classes_", []))
    classes = classes[1:] if len(classes) == 2 else classes
    names = Identifiers(reads)
    heads = [names.make(f"p_{level}") for level in classes] or [ESTIMATE]
    labels = [f"Probability that {label} is {level}" for level in classes] or [label]
    conversion = convert(
        pipeline, cohort.features, reads, heads, patients=cohort.patients, outcome=cohort.outcome, seed=seed
    )
    declared = declare_inputs(cohort.features, cohort.patients)
    inputs = _with_limits(_asked(declared, conversion), limits)
    spread = np.nanstd(predict(conversion.parts, declared.values, heads)[heads[0]])
    return Model(
        task=TASK,
        family=_steps(pipeline),
        parts=conversion.parts,
        heads=heads,
        inputs=inputs,
        ranges=[span for span in declared.ranges if span.name in {wanted.name for wanted in inputs}],
        facts={"Fitted on": cohort.size, "Validation": "None was given with the pipeline"},
        validation={
            "Largest difference from the pipeline": conversion.largest_difference,
            "Root mean square difference from the pipeline": conversion.rms_difference,
        },
        extras={
            "labels": labels,
            "unit": "" if classes else unit,
            "kind": "probabilities" if classes else "numbers",
            "decimals": 1 if classes else int(np.clip(2 - np.floor(np.log10(spread or 1)), 0, 9)),
        },
        limits=conversion.notes,
    )


def _steps(estimator: Any) -> str:
    while inner := getattr(estimator, "steps", None):
        estimator = inner[-1][1]
    held = (getattr(estimator, name, None) for name in ("best_estimator_", "regressor_", "estimator"))
    inner = next((candidate for candidate in held if candidate is not None), None)
    return type(estimator).__name__ + ("" if inner is None else f" of {_steps(inner)}")


def _asked(declared: Declared, conversion: Conversion) -> list[Input]:
    """The inputs in use, and those that never varied: a patient who differs there must be flagged."""
    kept = {*features_of(conversion.parts), *(span.name for span in declared.ranges if span.low == span.high)}
    inputs = [wanted for wanted in declared.inputs if wanted.name in kept]
    if not inputs:
        raise XlcalcError(
            "The pipeline uses no column that may be exported: it gives every patient the same."
        )
    takes_blank = _takes_blanks(inputs, declared, conversion.parts, conversion.gives[0])
    used = features_of(conversion.parts)
    return [
        replace(wanted, blank=Blank.REFUSE if wanted.name in used and not takes else wanted.blank)
        for wanted, takes in zip(inputs, takes_blank, strict=True)
    ]


def _takes_blanks(inputs: Sequence[Input], declared: Declared, parts: Sequence[Part], head: str) -> Any:
    """Tried with one row for each input, in which that input alone is blank."""
    places = np.arange(len(inputs))
    probes = {
        wanted.name: np.where(places == place, np.nan, np.nanmax(declared.values[wanted.name], initial=0))
        for place, wanted in enumerate(inputs)
    }
    return ~np.isnan(predict(parts, probes, [head])[head])


def _with_limits(inputs: list[Input], limits: Mapping[str, tuple[float, float]]) -> list[Input]:
    numeric = [wanted.label for wanted in inputs if not wanted.choices]
    for header in limits:
        if header not in numeric:
            raise unknown_name("numeric input", header, numeric)
    return [replace(wanted, limits=limits.get(wanted.label)) for wanted in inputs]
