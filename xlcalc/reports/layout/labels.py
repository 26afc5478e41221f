"""Where each point's name goes on a chart, so that no line, point or other name runs through it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float64]  # a row for each point: across, then up

_CHARACTER, _HALF_HEIGHT, _GAP, _MARGIN = 6.2, 9, 6, 3
_SIDES = {"above": (0, 1), "below": (0, -1), "right": (1, 0), "left": (-1, 0)}


def along(line: Pixels) -> Pixels:
    """Points so close together that no name fits between them."""
    lengths = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    steps = np.linspace(0, lengths[-1], 250)
    return np.column_stack([np.interp(steps, lengths, own) for own in line.T])


def free_sides(
    points: Pixels, names: Sequence[str], needed: Sequence[bool], taken: Pixels, size: tuple[float, float]
) -> list[str]:
    """For each name the first side that is clear, or else the least crowded, or "" if it is not needed."""
    boxes: list[tuple[Pixels, Pixels]] = []
    sides = []
    for point, name, must in zip(points, names, needed, strict=True):
        half = np.array([len(name) * _CHARACTER / 2, _HALF_HEIGHT])
        centres = {side: point + np.array(way) * (half + _GAP) for side, way in _SIDES.items()}
        clashes = {
            side: (np.abs(taken - centre) < half + _MARGIN).all(axis=1).sum()
            + 50 * sum((np.abs(other - centre) < half + own).all() for other, own in boxes)
            + 20 * ((centre < half) | (centre + half > size)).any()
            for side, centre in centres.items()
        }
        best = min(clashes, key=clashes.__getitem__)
        sides.append(best if name and (must or not clashes[best]) else "")
        if sides[-1]:
            boxes.append((centres[best], half))
    return sides
