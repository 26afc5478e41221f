"""The columns that a user adds with `--features`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.fitting.data import Feature
from xlcalc.fitting.export.declaring import declare_inputs
from xlcalc.intake.columns.values import read_entries, read_numbers
from xlcalc.intake.options import Reading

_GIVES_AWAY = 0.98  # correlation with the outcome


def further_features(
    table: pd.DataFrame,
    patients: NDArray[np.intp],
    outcome: Floats,
    taken: Collection[str],
    reading: Reading,
) -> tuple[tuple[Input, ...], dict[Feature, Floats]]:
    """An input and a feature for each column. `taken` are the names that the calculator uses itself."""
    if not len(table.columns):
        return (), {}
    declared = declare_inputs(table.apply(_typed, reading=reading), patients)
    for wanted in declared.inputs:
        if wanted.name in taken:
            raise XlcalcError(
                f"The calculator works out a value called {wanted.name} itself. "
                f"Leave {wanted.label} out of --features, or rename that column."
            )
    values = {feature_of(wanted): declared.values[wanted.name] for wanted in declared.inputs}
    for feature, column in values.items():
        refuse_if_outcome(feature, column, outcome)
    return declared.inputs, values


def _typed(column: pd.Series, reading: Reading) -> pd.Series:
    """Numbers if most of its entries are, and otherwise categories."""
    labels, numbers = read_entries(column), read_numbers(column, **reading)
    if numbers.count() <= labels.count() / 2:
        return labels
    if len(unread := labels[numbers.isna()].dropna()):
        raise XlcalcError(
            f"{column.name} holds numbers, but {len(unread):,} of its cells do not, "
            f"such as “{unread.iloc[0][:40]}”. "
            "Correct or clear those, or leave the column out of --features."
        )
    return numbers


def feature_of(wanted: Input) -> Feature:
    feature = Feature(wanted.name, wanted.label, tuple(wanted.choices or ()))
    return replace(feature, label=f"{wanted.label}, {wanted.unit.symbol}") if wanted.unit else feature


def refuse_if_outcome(feature: Feature, column: Floats, outcome: Floats) -> None:
    known = np.isfinite(column)
    if known.sum() < 10 or not np.ptp(column[known]) or not np.ptp(outcome[known]):
        return
    if abs(np.corrcoef(column[known], outcome[known])[0, 1]) > _GIVES_AWAY:
        raise XlcalcError(
            f"{feature.title} gives the outcome away: it follows the measured value almost exactly. "
            "Leave it out of --features."
        )
