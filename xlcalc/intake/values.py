"""Columns that are no declared input: dates, numbers and labels."""

from typing import Unpack

import pandas as pd

from xlcalc.intake.reading import Reading


def read_dates(column: pd.Series, **reading: Unpack[Reading]) -> pd.Series:
    """Dates and times, with NaT for a cell that holds none."""
    return pd.to_datetime(column, errors="coerce", format="mixed")


def read_numbers(column: pd.Series, **reading: Unpack[Reading]) -> pd.Series:
    """Floats, with NaN for a cell that holds none."""
    return pd.to_numeric(column, errors="coerce").astype(float)


def read_labels(column: pd.Series) -> pd.Series:
    """Text without surrounding spaces, missing for a blank cell."""
    labels = column.astype("str").str.strip()
    return labels.mask(labels == "")
