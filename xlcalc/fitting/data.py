"""The cases that a model is fitted on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats

Rows: TypeAlias = NDArray[Any]  # row numbers, or a mask

# Nothing in a model or a table of its report may rest on fewer.
FEWEST_PATIENTS = 5


@dataclass(frozen=True)
class Feature:
    """A number or, with `levels`, a category: its 1-based place, and 0 for any other."""

    name: str
    label: str = ""
    levels: tuple[str, ...] = ()
    required: bool = False  # the calculator refuses a blank, so the model need not fill one in

    @property
    def title(self) -> str:
        return self.label or self.name


@dataclass(frozen=True, eq=False)
class Data:
    x: Floats  # a column for each feature; NaN where missing
    features: tuple[Feature, ...]
    y: Floats  # the outcome, or its class from 0
    patients: NDArray[np.intp]  # a patient's rows share a number
    classes: int = 0  # 0 for regression
    dates: NDArray[np.datetime64] | None = None

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def patient_count(self) -> int:
        return len(np.unique(self.patients))

    @property
    def patients_by_class(self) -> list[int]:
        """A regression has one class."""
        counts = [len(np.unique(self.patients[self.y == level])) for level in range(self.classes)]
        return counts or [self.patient_count]

    @cached_property
    def places(self) -> dict[str, int]:
        """Each feature's column, by name."""
        return {feature.name: place for place, feature in enumerate(self.features)}

    def column(self, name: str) -> Floats:
        return self.x[:, self.places[name]]

    def take(self, rows: Rows) -> Data:
        dates = None if self.dates is None else self.dates[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], patients=self.patients[rows], dates=dates)

    def only(self, names: Iterable[str]) -> Data:
        places = [self.places[name] for name in names]
        return replace(self, x=self.x[:, places], features=tuple(self.features[place] for place in places))


def patient_codes(identifiers: Iterable[Any]) -> NDArray[np.intp]:
    """A number for each row's patient. A row with no identifier counts as a patient of its own."""
    # A spreadsheet may hold the same identifier as 17, 17.0 and "17 ".
    texts = pd.Series(identifiers, dtype=object).astype("string").str.strip().str.casefold()
    codes, distinct = pd.factorize(texts.str.replace(r"^(\d+)\.0$", r"\1", regex=True).replace("", None))
    codes[codes < 0] = len(distinct) + np.arange((codes < 0).sum())
    return codes
