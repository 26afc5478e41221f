"""Events sorted by patient and time, so that every case's window is found at once."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Seconds = NDArray[np.int64]

HOUR, DAY = 3600, 86_400
_TIME_BITS = 39  # 17,000 years of seconds
_EARLIEST = 2 ** (_TIME_BITS - 1)


def seconds(times: pd.Series) -> Seconds:
    """Since 1970; 0 for a missing time."""
    return times.fillna(pd.Timestamp(0)).to_numpy("datetime64[s]").astype(np.int64)


def midnight(times: Seconds) -> Seconds:
    return times // DAY * DAY


class Timeline:
    """The `events` (patient, time and anything else) of the cases' `patients`. Ties keep the list's order.

    A patient is a number from zero, and -1 is nobody.
    """

    def __init__(self, events: pd.DataFrame, patients: Any) -> None:
        self._patients, owners = np.asarray(patients, np.int64), events["patient"].to_numpy(np.int64)
        usable = (owners >= 0) & events["time"].notna().to_numpy()
        keys = self._keys(owners[usable], seconds(events["time"][usable]))
        order = np.argsort(keys, kind="stable")
        self._sorted, self.events = keys[order], events[usable].iloc[order].reset_index(drop=True)
        self.times = seconds(self.events["time"])
        self.has_events = np.isin(self._patients, owners[owners >= 0])

    @staticmethod
    def _keys(patients: NDArray[np.int64], times: Seconds) -> Seconds:
        return (patients << _TIME_BITS) + times + _EARLIEST

    def first_from(self, times: Seconds) -> NDArray[np.intp]:
        """For each case, where its patient's first event at or after the time stands, or would stand."""
        return np.searchsorted(self._sorted, self._keys(self._patients, times))

    def count(self, start: Seconds, stop: Seconds) -> NDArray[np.intp]:
        return (self.first_from(stop) - self.first_from(start)).clip(0)

    def total(self, amounts: NDArray[np.float64], start: Seconds, stop: Seconds) -> NDArray[np.float64]:
        """Of the events' amounts from `start` until just before `stop`."""
        running = np.concatenate([[0], np.cumsum(amounts)])
        first = self.first_from(start)
        return np.round(running[np.maximum(first, self.first_from(stop))] - running[first], 6)
