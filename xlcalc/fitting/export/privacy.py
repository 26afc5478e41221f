"""What may be said of a cohort without describing one patient."""

import math
from collections.abc import Iterable
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.data import FEWEST_PATIENTS, Data, Feature
from xlcalc.models import Range

_LEAST_MARGIN = 0.1  # of the range
_REACH = 2.9  # standard deviations, were the values normal: about one patient in 270 lies beyond


def patient_numbers(patients: Any, rows: int) -> NDArray[np.intp]:
    """From 0, one for each patient. Without identifiers, each row is a patient."""
    if patients is None:
        return np.arange(rows)
    numbers = pd.factorize(np.asarray(patients).ravel())[0]
    if len(numbers) != rows or (numbers < 0).any():
        raise XlcalcError(f"There must be a patient identifier for each of the {rows:,} rows, and no blank.")
    return numbers


def enough(patients: NDArray[np.intp], least: int = FEWEST_PATIENTS) -> bool:
    spread = patients[:: max(1, len(patients) // 32)]  # nearly always settles it, without sorting
    return len(set(spread.tolist())) >= least or len(np.unique(patients)) >= least


def patients_by_code(codes: NDArray[np.intp], patients: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """How many distinct patients have each code from 0 to under `count`. Negative codes are left out."""
    width = int(patients.max(initial=0)) + 1
    pairs = pd.unique((codes * width + patients)[codes >= 0])
    return np.bincount(pairs // width, minlength=count)


def patients_by_level(codes: Floats, patients: NDArray[np.intp], levels: int) -> NDArray[np.intp]:
    """The same for a category as `Data` holds it: first any other level, then each of its own."""
    return patients_by_code(np.nan_to_num(codes, nan=-1).astype(np.intp), patients, levels + 1)


def inner_limits(ranked: Floats, patients: NDArray[np.intp]) -> tuple[float, float]:
    """Of rising values, those that five patients reach from each end: no one patient's extreme."""

    def fifth(values: Floats, whose: NDArray[np.intp]) -> float:
        return float(values[np.sort(np.unique(whose, return_index=True)[1])[FEWEST_PATIENTS - 1]])

    return fifth(ranked, patients), fifth(ranked[::-1], patients[::-1])


def feature_ranges(data: Data, features: Iterable[Feature]) -> list[Range]:
    found = (cohort_range(one.name, data.column(one.name), data.patients, one.label) for one in features)
    return [span for span in found if span]


def cohort_range(
    name: str, values: Any, patients: Any = None, label: str = "", unit: str = ""
) -> Range | None:
    """From the fifth lowest patient to the fifth highest, widened and rounded. None with under five.

    It never reaches further than the next round number past the cohort's own values.
    """
    values = np.asarray(values, float)
    known = np.isfinite(values)
    numbers, values = patient_numbers(patients, len(values))[known], values[known]
    if not enough(numbers):
        return None
    order = np.argsort(values)
    inner = inner_limits(values[order], numbers[order])
    low, high = sorted(inner)
    shared = values[order[[0, -1]]] == inner  # as 0 and 1 are in a yes-or-no column
    width = high - low or (0 if enough(numbers[values == low]) else abs(low))
    if width:
        margin = width * _margin(len(np.unique(numbers)))
        step = 10.0 ** math.floor(math.log10(width) - 1)
        if not shared[0]:
            wider = max(math.floor((low - margin) / step), math.ceil(values.min() / step) - 1) * step
            low = max(wider, 0) if values.min() >= 0 else wider
        if not shared[1]:
            high = min(math.ceil((high + margin) / step), math.floor(values.max() / step) + 1) * step
    return Range(name, float(f"{low:.12g}"), float(f"{high:.12g}"), label, unit)


def _margin(patients: int) -> float:
    """In a small cohort the fifth patient lies far inside, so its range is widened the most."""
    reached = max(0.5, NormalDist().inv_cdf(1 - FEWEST_PATIENTS / (patients + 1)))
    return max(_LEAST_MARGIN, (_REACH / reached - 1) / 2)
