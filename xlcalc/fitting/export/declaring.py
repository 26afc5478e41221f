"""The columns of a training table as inputs that a model file declares."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.inputs import YES_NO, Blank, Input, spelling_key
from xlcalc.fitting.data import FEWEST_PATIENTS
from xlcalc.fitting.export.privacy import cohort_range, patient_numbers, patients_by_code
from xlcalc.models import Range
from xlcalc.models.building import Identifiers
from xlcalc.models.validity import NAME_CHARACTERS

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
_YES_NO = {choice: YES_NO[choice] for choice in ("no", "yes")}


@dataclass(frozen=True)
class Coded:
    """A column as numbers. With `levels`, each is a level's 1-based place, or 0 for any other."""

    values: Floats
    levels: tuple[Any, ...] | None = None
    yes_no: bool = False  # 1 is no and 2 is yes
    merged: bool = False  # some rows lost their own level


@dataclass(frozen=True)
class Declared:
    inputs: tuple[Input, ...]
    values: dict[str, Floats]  # by input name
    patients: NDArray[np.intp]

    @cached_property
    def ranges(self) -> list[Range]:
        scales = (one for one in self.inputs if not one.choices or one.choices == _YES_NO)
        found = (cohort_range(one.name, self.values[one.name], self.patients, one.label) for one in scales)
        return [span for span in found if span]


def coded(column: pd.Series, patients: NDArray[np.intp] | None) -> Coded:
    """Given patients, levels that too few have become 0, and other spellings join the commonest."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in _NUMERIC or kind == "boolean":
        values = column.to_numpy(float, na_value=np.nan)
        return Coded(values + 1, yes_no=True) if kind == "boolean" else Coded(values)
    places, distinct = pd.factorize(column)
    if patients is None:
        return Coded(np.where(places < 0, np.nan, places + 1), tuple(distinct))
    keys = np.array([spelling_key(str(level)) or None for level in distinct], object)
    group_of, groups = pd.factorize(keys, sort=True)
    grouped = np.append(group_of, -1)[places]
    kept = patients_by_code(grouped, patients, len(groups)) >= FEWEST_PATIENTS
    rarest_first = np.argsort(np.bincount(places[places >= 0]), kind="stable")
    commonest = dict(zip(group_of[rarest_first].tolist(), distinct[rarest_first], strict=True))
    levels = tuple(commonest[group] for group in np.flatnonzero(kept))
    values = np.append(np.cumsum(kept) * kept, np.nan)[grouped]
    return Coded(values, levels, merged=len(levels) < len(distinct))


def input_names(headers: Iterable[object]) -> list[str]:
    names = Identifiers(["status", "notes", "estimate", "low", "high"])  # the names of results
    return [names.make(str(header)) for header in headers]


def declare_inputs(frame: pd.DataFrame, patients: Any = None) -> Declared:
    """One input for each column. Text is a category; one with no level on enough patients is left out."""
    numbers = patient_numbers(patients, len(frame))
    inputs, values = [], {}
    for name, (header, column) in zip(input_names(frame.columns), frame.items(), strict=True):
        found, label = coded(column, numbers), str(header)[:NAME_CHARACTERS]
        if found.levels == ():
            continue
        choices: dict[str, tuple[str, ...]] | None = None
        if found.levels:
            choices = {str(level).strip(): () for level in found.levels}
        elif found.yes_no:
            choices = _YES_NO
        # Among two well-known levels, such as the sexes, anything else is a typing error.
        open_ended = bool((found.values == 0).any()) or len(found.levels or ()) != 2
        inputs.append(
            Input(
                name,
                label,
                blank=Blank.IMPUTE,
                choices=choices,
                accepts_other=open_ended and bool(found.levels),
            )
        )
        values[name] = found.values
    return Declared(tuple(inputs), values, numbers)
