"""Replaying a history day by day: deliver, issue oldest first, discard, order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.tasks.stock.policy.forecast import COMING, NEXT_DISPERSION
from xlcalc.tasks.stock.policy.ordering import ARRIVING, DELIVERY, EXPIRING, ORDER
from xlcalc.tasks.stock.policy.rules import CAUTION, LEAD_DAYS, SHELF_DAYS, SHORTAGE_COST

CAUTIONS = np.array([1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8])
UNTUNED = 3  # the place of 1
# All that an order takes from the history.
OUTLOOK = (NEXT_DISPERSION, *DELIVERY, *(day.use.mean for day in COMING), *(day.variance for day in COMING))
_TUNING_DAYS, _ENOUGH_SHORT_DAYS = 728, 20
_STRETCH = 28  # days

# From the days' places, the runs' places, and their shelves and deliveries to come: the orders.
Ordering = Callable[[np.ndarray, np.ndarray, Floats, Floats], Floats]


@dataclass(frozen=True)
class Runs:
    """Each has a row for each run, and a column for each day."""

    ordered: Floats
    wasted: Floats
    short: Floats

    def cost(self, policy: Calculator) -> Floats:
        return self.wasted + policy.value_of(SHORTAGE_COST) * self.short


def replay(policy: Calculator, use: Floats, runs: int, ordering: Ordering) -> Runs:
    """Each run starts with nothing on the shelf or on its way.

    A shelf soon forgets how it began. So all stretches of four weeks are run side by side, and each is run
    again until it begins as the one before it ended. That gives exactly what one pass in order would.
    """
    lead, life = int(policy.value_of(LEAD_DAYS)), int(policy.value_of(SHELF_DAYS))
    stretches = -(-len(use) // _STRETCH)
    # By a unit's last day, from today: first those on the shelf, then those on their way.
    begun, ended = np.zeros((2, runs, stretches, life + lead))
    found = np.zeros((3, runs, stretches * _STRETCH))
    due = np.ones((runs, stretches), bool)
    while due.any():
        run, stretch = due.nonzero()
        units = begun[due].T
        for place in stretch * _STRETCH + np.arange(_STRETCH)[:, None]:
            day = np.minimum(place, len(use) - 1)
            left = units[:life].cumsum(axis=0) - use[day]
            units[:life] = np.clip(left, 0, units[:life])
            units[-1] = ordering(day, run, units[1:life], units[life:-1])
            found[:, run, place] = units[-1], units[0], np.maximum(-left[-1], 0)
            units = np.vstack([units[1:], np.zeros(len(run))])
        ended[due] = units.T
        due[:, 0], due[:, 1:] = False, (begun[:, 1:] != ended[:, :-1]).any(axis=2)
        begun[:, 1:] = ended[:, :-1]
    return Runs(*found[:, :, : len(use)].round(9))


def follow(policy: Calculator, outlook: Mapping[Operand, Floats], use: Floats, cautions: Floats) -> Runs:
    """A run for each row of `cautions`, which holds one value or one for each day."""
    cautions = np.broadcast_to(cautions, (len(cautions), len(use)))
    nothing = dict.fromkeys((*EXPIRING, *ARRIVING), 0.0)

    def ordering(day: np.ndarray, run: np.ndarray, shelf: Floats, coming: Floats) -> Floats:
        held = {
            **nothing,
            **dict(zip(EXPIRING, shelf, strict=False)),
            **dict(zip(ARRIVING, coming, strict=False)),
        }
        known = {**{step: outlook[step][day] for step in OUTLOOK}, **held, CAUTION: cautions[run, day]}
        return compute(policy, [ORDER], known, len(day))[0]

    return replay(policy, use, len(cautions), ordering)


def tuned(policy: Calculator, runs: Runs) -> Floats:
    """Each day's caution, from what each of `CAUTIONS` would have cost in the two years up to that day.

    Another takes the place of 1 only by what it saved beyond a standard error, so that luck does not decide.
    A lower one must also have been tried by enough shortages, as it always looks good until the first.
    """

    def summed(values: Floats, days: int = _TUNING_DAYS) -> Floats:
        return np.convolve(values, np.ones(days))[: len(values)]

    costs = runs.cost(policy)
    margins = np.array(
        [summed(saved) - np.sqrt(summed(summed(saved, 7) ** 2 / 7)) for saved in costs[UNTUNED] - costs]
    ).round(6)
    margins[:UNTUNED, summed(runs.short[UNTUNED] > 0) < _ENOUGH_SHORT_DAYS] = 0
    return CAUTIONS[np.where(margins.max(axis=0) > 0, margins.argmax(axis=0), UNTUNED)]
