"""The mean of amounts, such as losses or days."""

from dataclasses import replace

from xlcalc.core.cells import Floats
from xlcalc.stats.intervals import Figure, mean_interval


def mean_amount(values: Floats) -> Figure:
    """With a t interval. Among few cases it reaches below 0, and is cut there unless a value is too."""
    mean = mean_interval(values)
    return replace(mean, low=0.0) if mean.low < 0 <= values.min(initial=0) else mean
