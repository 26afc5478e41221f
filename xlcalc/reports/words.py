"""Figures as they stand in sentences."""

import math
from collections.abc import Sequence

from xlcalc.stats.intervals import Figure

PERCENT, POINTS = "%", "percentage points"
_MOST_LISTED = 6


def amount(value: float, unit: str = "", decimals: int = 1, signed: bool = False) -> str:
    """Shares are given as fractions."""
    scaled = 100 * value if unit in (PERCENT, POINTS) else value
    return f"{scaled:{'+' if signed else ''}z,.{decimals}f}{'' if unit in ('', PERCENT) else ' '}{unit}"


def span(low: float, high: float, *, unit: str = "", decimals: int = 1) -> str:
    """The unit only sets the scale."""
    if not math.isfinite(low + high):
        return ""
    scale = 100 if unit in (PERCENT, POINTS) else 1
    return f"{amount(scale * low, '', decimals)} to {amount(scale * high, '', decimals)}"


def with_interval(figure: Figure, unit: str = "", decimals: int = 1, signed: bool = False) -> str:
    interval = span(figure.low, figure.high, unit=unit, decimals=decimals)
    return amount(figure.value, unit, decimals, signed) + (f" (95% CI {interval})" if interval else "")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def listed(names: Sequence[str], everything: bool = False) -> str:
    if len(names) > _MOST_LISTED and not everything:
        names = [*names[: _MOST_LISTED - 1], f"{len(names) - _MOST_LISTED + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
