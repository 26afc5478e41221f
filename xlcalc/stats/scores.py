"""How close predictions and their intervals are, and the uncertainty of any such score."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.stats.intervals import Z_95, Figure, share_interval

RESAMPLES = 200
_LARGEST_RESAMPLE = 10_000  # rows


def coverage(y: Floats, low: Floats, high: Floats) -> float:
    return float(((low <= y) & (y <= high)).mean())


def interval_score(y: Floats, low: Floats, high: Floats, level: float = 0.9) -> float:
    """The mean width plus a penalty for each miss, by its distance. Lower is better."""
    missed_by = np.maximum(low - y, 0) + np.maximum(y - high, 0)
    return float((high - low + 2 / (1 - level) * missed_by).mean())


def ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else np.nan


def standard_error(values: Floats, patients: NDArray[Any] | None = None) -> float:
    """Of the mean of `values`, allowing for a patient's rows being alike."""
    deviations = values - values.mean()
    if patients is not None:
        deviations = np.bincount(np.unique(patients, return_inverse=True)[1], deviations)
    count = len(deviations)
    return ratio(np.square(deviations).sum() * count, count - 1) ** 0.5 / len(values)


def mean_with_interval(values: Floats, patients: NDArray[Any] | None = None) -> Figure:
    mean, margin = float(values.mean()), Z_95 * standard_error(values, patients)
    return Figure(mean, mean - margin, mean + margin)


def share_with_interval(flags: NDArray[np.bool_], patients: NDArray[Any] | None = None) -> Figure:
    if not len(flags):
        return Figure()
    share, units = float(flags.mean()), len(flags) if patients is None else len(np.unique(patients))
    # Rows of one patient never count for more than as many strangers' would.
    least = (share * (1 - share) / len(flags)) ** 0.5
    error = standard_error(flags.astype(float), patients) if units < len(flags) else 0
    return share_with_error(share, max(error, least), units)


def share_with_error(share: float, error: float, units: int) -> Figure:
    """Wilson's interval, on the number of independent cases that gives this standard error, or on `units`."""
    count = share * (1 - share) / error**2 if error > 1e-12 and 0 < share < 1 else units
    return replace(share_interval(share * count, count), value=share)


def with_interval(
    score: Callable[..., float], *arrays: NDArray[Any], patients: NDArray[Any] | None = None, seed: int = 0
) -> Figure:
    """`score(*arrays)` with a percentile interval from resampling whole patients."""
    return with_intervals(lambda *drawn: [score(*drawn)], *arrays, patients=patients, seed=seed)[0]


def with_intervals(
    scores: Callable[..., Sequence[float]],
    *arrays: NDArray[Any],
    patients: NDArray[Any] | None = None,
    seed: int = 0,
) -> list[Figure]:
    """As `with_interval`, for several scores from the same resamples."""
    patients = np.arange(len(arrays[0])) if patients is None else patients
    order = np.argsort(patients, kind="stable")
    _, starts, sizes = np.unique(patients[order], return_index=True, return_counts=True)
    # A large cohort is resampled in part, and the spread scaled to the whole.
    count = min(len(sizes), max(200, len(sizes) * _LARGEST_RESAMPLE // len(order)))
    random = np.random.default_rng(seed)
    draws = []
    for _ in range(RESAMPLES):
        drawn = random.integers(len(sizes), size=count)
        rows = order[drawn if len(sizes) == len(order) else _runs(starts[drawn], sizes[drawn])]
        draws.append(scores(*(array[rows] for array in arrays)))
    scale = (count / len(sizes)) ** 0.5
    return [
        _percentile_interval(float(value), column, scale)
        for value, column in zip(scores(*arrays), np.array(draws, float).T, strict=True)
    ]


def _runs(starts: NDArray[np.intp], sizes: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def _percentile_interval(value: float, draws: Floats, scale: float) -> Figure:
    finite = draws[np.isfinite(draws)]
    if len(finite) < len(draws) / 2:
        return Figure(value)
    low, high = value + scale * (np.quantile(finite, [0.025, 0.975]) - value)
    return Figure(value, float(low), float(high))
