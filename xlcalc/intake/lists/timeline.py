"""Events sorted by patient and time, so that every case's window is found at once."""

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
    """The `events` (patient, time and anything else) of the cases' `patients`. Ties keep the list's order."""

    def __init__(self, events: pd.DataFrame, patients: pd.Series) -> None:
        own, theirs = _comparable(patients, events["patient"])
        self._patients, known = pd.factorize(own)
        owners = pd.Index(known).get_indexer(theirs)
        usable = (owners >= 0) & events["time"].notna().to_numpy()
        keys = self._keys(owners[usable], seconds(events["time"][usable]))
        order = np.argsort(keys, kind="stable")
        self._sorted, self.events = keys[order], events[usable].iloc[order].reset_index(drop=True)
        self.times = seconds(self.events["time"])
        self.has_events = np.isin(self._patients, owners[owners >= 0])

    @staticmethod
    def _keys(patients: NDArray[np.intp], times: Seconds) -> Seconds:
        return (patients.astype(np.int64) << _TIME_BITS) + times + _EARLIEST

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


def _comparable(own: pd.Series, theirs: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Without leading zeros, which one list may have lost, unless they tell patients apart."""
    bare = own.str.lstrip("0"), theirs.str.lstrip("0")
    same = all(a.nunique() == b.nunique() for a, b in zip(bare, (own, theirs), strict=True))
    return bare if same else (own, theirs)
