"""Matching pandas Series by their index, as pandas' own arithmetic does."""

import sys
from collections.abc import Mapping
from typing import Any

from xlcalc.core.errors import XlcalcError


def is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__")


def aligned(given: Mapping[str, Any]) -> tuple[Mapping[str, Any], Any]:
    """The values with every Series in the first one's order, and its index; None where there is none."""
    pandas = sys.modules.get("pandas")  # a caller who has not loaded it has no Series
    series = {name: value for name, value in given.items() if pandas and isinstance(value, pandas.Series)}
    if not series:
        return given, None
    first = next(iter(series))
    index = series[first].index
    unlabelled = [name for name, value in given.items() if name not in series and not is_single(value)]
    for name in unlabelled:
        if len(index) == 1 < len(given[name]):
            raise XlcalcError(f"The inputs differ in length: {first} has 1, {name} has {len(given[name])}.")
    moved = {name: value for name, value in series.items() if not value.index.equals(index)}
    for name, value in moved.items():
        same = index.is_unique and len(value) == len(index) and index.isin(value.index).all()
        if not same:
            raise XlcalcError(
                f"The indexes of {first} and {name} do not hold the same labels, once each, so their "
                "patients cannot be matched. Take both from one DataFrame, or match by position "
                "with .to_numpy()."
            )
        if unlabelled:
            raise XlcalcError(
                f"{first} and {name} are in different orders, and {unlabelled[0]} has no index to show "
                "which it follows. Give it as a Series too."
            )
    return {**given, **{name: value.reindex(index) for name, value in moved.items()}}, index
