"""The checked events of a hospital, in local time, whatever they were read from."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlcalc.core.plurals import counted
from xlcalc.tasks.platelets.reader.codes import Codes

DAY = 1440  # times are minutes, and days are days, since 1970 on the hospital's clock
DAYS_A_YEAR = 365.25
OLDEST = 120
STILL_IN = 10_000_000  # the last day of a stay that has not ended


@dataclass(frozen=True)
class Events:
    """`patient` is a row of `patients`. Each table is sorted by patient, then time."""

    patients: pd.DataFrame  # id, record_number, male (1, 0 or NaN), born (a day or NaN)
    counts: pd.DataFrame  # patient, time, value in 10^9/L
    transfusions: pd.DataFrame  # patient, time, value in units
    exposures: pd.DataFrame  # patient, time, group (a place in `codes.groups`)
    stays: pd.DataFrame  # patient, first, last: the days of admission and discharge; none overlap
    codes: Codes
    read: int  # resources or rows
    skipped: Counter[str]  # by reason
    simulated: bool

    @property
    def summary(self) -> str:
        return (
            f"{counted(len(self.patients), 'patient')}, {counted(len(self.counts), 'platelet count')} and "
            f"{counted(len(self.transfusions), 'platelet transfusion')} in "
            f"{counted(self.transfusions['patient'].nunique(), 'patient')}"
        )


def as_dates(days: object) -> np.ndarray:
    return np.asarray(days, np.int64).astype("datetime64[D]")


def weekday(days: np.ndarray) -> np.ndarray:
    """0 is Monday."""
    return (days + 3) % 7


def in_order(patient: object, time: object) -> np.ndarray:
    """One number that sorts by patient, then time, so that one search serves all patients."""
    return (np.asarray(patient, np.int64) << 32) + np.asarray(time, np.int64)
