"""Rows that would count one operation twice."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.intake.columns.values import read_entries

Places = NDArray[np.intp]

_BY_CHANCE = 0.05  # at most this share of the identical rows may be different patients


def first_alike(*columns: NDArray[np.generic]) -> Places:
    """For each row, the first row that has the same values."""
    codes = pd.DataFrame(dict(enumerate(columns))).groupby(
        list(range(len(columns))), sort=False, dropna=False
    )
    places = codes.ngroup().to_numpy()
    return np.unique(places, return_index=True)[1][places]


def originals(table: pd.DataFrame, identified: NDArray[np.bool_]) -> Places:
    """For each row, the first of which it is a copy, or itself.

    Without an identifier, identical rows are copies only if different patients would seldom look so alike.
    """
    columns = [pd.factorize(column)[0] + 1 for _, column in table.items()]
    own, first = np.arange(len(table)), first_alike(*columns)
    log_alike = sum(np.log(np.square(np.bincount(codes) / len(table)).sum()) for codes in columns)
    by_chance = len(table) ** 2 / 2 * np.exp(log_alike)
    return np.where(identified | (by_chance < _BY_CHANCE * (first != own).sum()), first, own)


def same_day(patients: pd.Series, dates: NDArray[np.datetime64], *body: NDArray[np.float64]) -> Places:
    """For each row, the patient's first row of that day that also has the same `body`."""
    codes = pd.factorize(read_entries(patients))[0]
    return np.where((codes < 0) | np.isnat(dates), np.arange(len(codes)), first_alike(codes, dates, *body))
