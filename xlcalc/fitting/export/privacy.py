"""What may be said of a cohort without describing one patient."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.data import FEWEST_PATIENTS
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


def cohort_range(
    name: str, values: Any, patients: Any = None, label: str = "", unit: str = ""
) -> Range | None:
    """From the fifth lowest patient to the fifth highest, widened and rounded. None with under five."""
    values = np.asarray(values, float)
    known = np.isfinite(values)
    numbers, values = patient_numbers(patients, len(values))[known], values[known]
    if not enough(numbers):
        return None
    order = np.argsort(values)
    ends = [
        values[rows[np.sort(np.unique(numbers[rows], return_index=True)[1])]] for rows in (order, order[::-1])
    ]
    low, high = sorted(float(end[FEWEST_PATIENTS - 1]) for end in ends)
    shared = [end[0] == end[FEWEST_PATIENTS - 1] for end in ends]  # as 0 and 1 are in a yes-or-no column
    width = high - low or (0 if enough(numbers[values == low]) else abs(low))
    if width:
        margin = width * _margin(len(np.unique(numbers)))
        step = 10.0 ** math.floor(math.log10(width) - 1)
        if not shared[0]:
            wider = math.floor((low - margin) / step) * step
            low = max(wider, 0) if values.min() >= 0 else wider
        if not shared[1]:
            high = math.ceil((high + margin) / step) * step
    return Range(name, float(f"{low:.12g}"), float(f"{high:.12g}"), label, unit)


def _margin(patients: int) -> float:
    """In a small cohort the fifth patient lies far inside, so its range is widened the most."""
    reached = max(0.5, NormalDist().inv_cdf(1 - FEWEST_PATIENTS / (patients + 1)))
    return max(_LEAST_MARGIN, (_REACH / reached - 1) / 2)
