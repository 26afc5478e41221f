"""For each feature, the most that a value could add to the log odds that a blank gives.

The bound holds whatever the other features are, so the bounds of several blanks add up.
"""

from collections.abc import Sequence

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.fitting.data import Data
from xlcalc.models import Affine, LookupPart, Part, predict

_POINTS = 200
_MARGIN = 0.01  # for what lies between those points; it also keeps every rise above 0


def rises(parts: Sequence[Part], head: str, data: Data) -> dict[str, float]:
    """`head` is a sum of the terms `head: numbers`, `head: waves` and `head: by` each category."""
    terms = {name: part for part in parts for name in part.gives if name.startswith(f"{head}: ")}
    found = dict.fromkeys(data.places, 0.0)
    for name, part in terms.items():
        if isinstance(part, LookupPart):
            place = part.gives.index(name)
            other = part.other[place]
            found[part.reads[0]] = max(0, other, *part.rows[:, place]) - min(0, other)
    linear = terms.get(f"{head}: numbers")
    if isinstance(linear, Affine):
        prepared = [part for part in parts if part.gives[0] in linear.reads]
        with_blank = {name: np.append(data.column(name), np.nan) for name in data.places}
        used = predict(prepared, with_blank, linear.reads)
        for part in prepared:
            place, values = linear.reads.index(part.gives[0]), used[part.gives[0]]
            steps = np.linspace(values.min(), values.max(), _POINTS) - values[-1]
            gains = linear.weights[0, place] * steps
            if isinstance(sums := terms.get(f"{head}: waves"), Affine):
                waves = next(p for p in parts if isinstance(p, Affine) and p.gives == sums.reads)
                gains += _wave_gains(waves, place, values[-1], steps, sums.weights[0])
            found[part.reads[0]] = max(0, gains.max())
    return {name: rise + _MARGIN for name, rise in found.items()}


def _wave_gains(waves: Affine, place: int, blank: float, steps: Floats, heights: Floats) -> Floats:
    """Exact for a wave in this number alone; for one in two numbers, at the other's worst."""
    frequencies, alone = waves.weights[:, place], np.count_nonzero(waves.weights, axis=1) == 1
    start, turns = frequencies * blank + waves.bias, np.outer(steps, frequencies)
    exact = heights * (np.cos(start + turns) - np.cos(start))
    return np.where(alone, exact, 2 * np.abs(heights * np.sin(turns / 2))).sum(axis=1)
