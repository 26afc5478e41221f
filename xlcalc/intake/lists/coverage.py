"""Whether a list covers the cases' patients and period. One that does not would read as "nothing given"."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.intake.lists.operations import PatientLink
from xlcalc.intake.lists.timeline import DAY, Seconds, Timeline, midnight, seconds

_OVERRIDE = "If the list is whole, give --lists-complete."
_NEAR = 30 * DAY
_QUIET = 3 * DAY  # a long weekend with no transfusion is nothing odd
_UNLIKELY, _OUT_OF_THE_QUESTION = 0.01, 1e-5


def check_results(link: PatientLink, labs: Timeline, operations: pd.DataFrame) -> None:
    source, known = link.source, (link.patients >= 0) & operations["start"].notna().to_numpy()
    start = seconds(operations["start"])
    absent, distant = (
        (known & missing).sum()
        for missing in (~labs.has_events, labs.count(start - _NEAR, start + _NEAR) == 0)
    )
    if 2 * absent > known.sum():
        finding = f"has no Hb for the patients of {absent:,} of {known.sum():,} operations. {link.comparison}"
    elif 2 * distant > known.sum():
        finding = f"has no Hb within 30 days of {distant:,} of {known.sum():,} operations. "
        finding += _periods(labs.events["time"], operations["start"])
    else:
        return
    source.ask(f"{source.name} {finding} {_OVERRIDE}")


def check_transfusions(
    link: PatientLink, everyone: pd.DataFrame, starts: pd.Series, elsewhere: pd.Series
) -> NDArray[np.bool_]:
    """Returns the operations that it may miss, though not surely enough to stop.

    Most patients get no blood, so their absence says nothing. `elsewhere` holds the lab list's identifiers.
    """
    source, dated, chance = link.source, starts.notna().to_numpy(), np.ones(len(starts))
    if not (everyone["patient"] >= 0).any() and set(link.listed).isdisjoint(elsewhere):
        source.ask(f"No case's patient is in {source.name}. {link.comparison} {_OVERRIDE}")
    elif everyone["time"].isna().all():
        source.ask(f"No time in {source.name} can be read. Give {source.offer('time')}.")
    elif dated.any():
        chance[dated] = _chance_of_gap(everyone, seconds(starts[dated]))
    doubtful = chance < _UNLIKELY
    missed = starts[doubtful if 2 * doubtful.sum() >= dated.sum() else chance < _OUT_OF_THE_QUESTION]
    if len(missed):
        source.ask(
            f"{source.name} seems to miss {len(missed):,} of {dated.sum():,} operations, those from "
            f"{_span(missed)}. {_periods(everyone['time'], starts)} {_OVERRIDE}"
        )
    return doubtful


def _chance_of_gap(everyone: pd.DataFrame, starts: Seconds) -> NDArray[np.float64]:
    """That a whole list has as long a stretch with no row as that around each operation.

    Its patients are taken to fall evenly over the days, or over the operations if that is more lenient.
    """
    days = np.unique(midnight(seconds(everyone["time"].dropna())))
    edges = np.concatenate(
        [[min(days[0], starts.min()) - _QUIET - DAY], days, [max(days[-1], starts.max()) + _QUIET + DAY]]
    )
    gap = np.searchsorted(days, starts, "right")
    inner = (gap > 0) & (gap < len(days))
    distance = np.minimum(
        np.where(gap > 0, starts - edges[gap] - DAY, np.inf),
        np.where(gap < len(days), edges[gap + 1] - starts, np.inf),
    )
    if (distance > _NEAR).all():
        return np.zeros(len(starts))
    far = distance > _QUIET
    of_operations = np.bincount(gap[far], minlength=len(days) + 1)[gap] / len(starts)
    of_time = (edges[gap + 1] - edges[gap] - 2 * _QUIET) / (edges[-1] - edges[0])
    patients = everyone["identifier"].nunique()
    chance = (1 - np.minimum(of_operations, of_time)) ** (patients - 1) * np.where(inner, patients, 1)
    return np.where(far, chance, 1)


def ends_before(everyone: pd.DataFrame, times: pd.Series) -> NDArray[np.bool_]:
    """The times after the list's last day, in a list too busy for those days to be empty by chance."""
    first, last = everyone["time"].min(), everyone["time"].max().normalize() + pd.Timedelta(days=1)
    covered = ((last - first) / (times - first)).where(times > last, 1)
    return (covered ** (everyone["identifier"].nunique() - 1) < _UNLIKELY).to_numpy()


def _periods(listed: pd.Series, starts: pd.Series) -> str:
    return (
        f"The list runs from {_span(listed)}, and the operations from {_span(starts)}. "
        "Export it for the whole period, or leave those operations out."
    )


def _span(times: pd.Series) -> str:
    return "no readable date" if times.isna().all() else f"{times.min():%d %b %Y} to {times.max():%d %b %Y}"
