"""The rival: the best standing order by weekday, chosen afresh for each year with hindsight."""

from itertools import permutations

import numpy as np

from xlcalc.core.cells import Floats

_YEAR, _MOST_MOVES = 364, 1000
_ONE = np.eye(7)
# No change, one more or fewer on a weekday or on all, and one moved from a weekday to another.
_MOVES = np.vstack(
    [np.zeros(7), _ONE, -_ONE, np.ones(7), -np.ones(7), *(a - b for a, b in permutations(_ONE, 2))]
)


def best_deliveries(use: Floats, delivers: Floats, life: int, cost: float) -> Floats:
    """The units that arrive on each day. `delivers` is 1 on a day with a delivery."""
    starts = np.arange(max(round(len(use) / _YEAR), 1)) * _YEAR
    days = np.arange(max(min(_YEAR, len(use)), len(use) - starts[-1]))[:, None] + starts
    within = days < np.append(starts[1:], len(use))
    demand, is_open = (
        np.where(within, values[np.minimum(days, len(use) - 1)], 0) for values in (use, delivers)
    )
    weekday = np.arange(len(days)) % 7
    weekly = np.array([np.round(demand.sum(axis=0) / np.maximum(is_open.sum(axis=0), 1))] * 7).T
    for _ in range(_MOST_MOVES):
        tried = np.maximum(weekly[:, None] + _MOVES, 0)
        arriving = tried.transpose(2, 0, 1)[weekday] * is_open[:, :, None]
        best = _costs(demand[:, :, None], arriving, within[:, :, None], life, cost).round(6).argmin(axis=1)
        if not best.any():
            break
        weekly = tried[np.arange(len(tried)), best]
    return (weekly.T[weekday] * is_open).T[within.T]


def _costs(demand: Floats, arriving: Floats, within: np.ndarray, life: int, cost: float) -> Floats:
    """The units gone are the use so far, but no fewer than have expired and no more than have arrived."""
    arrived = arriving.cumsum(axis=0)
    expired = np.concatenate([np.zeros_like(arrived[: life - 1]), arrived])[: len(arrived)]
    gone, wanted = np.zeros_like(arrived[0]), np.empty_like(arrived)
    for day in range(len(arrived)):
        wanted[day] = gone + demand[day]
        gone = np.minimum(np.maximum(wanted[day], expired[day]), arrived[day])
    return ((np.maximum(expired - wanted, 0) + cost * np.maximum(wanted - arrived, 0)) * within).sum(axis=0)
