"""Replaying a history day by day: deliver, issue oldest first, discard, order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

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

    A shelf soon forgets how it began. So a replay starts every four weeks, all side by side. Each overwrites
    the one ahead of it until their shelves agree, which leaves exactly what one pass in order would give.
    """
    lead, life = int(policy.value_of(LEAD_DAYS)), int(policy.value_of(SHELF_DAYS))
    # Each morning's units by their last day, from today: first those on the shelf, then those on their way.
    mornings = np.full((life + lead - 1, runs, len(use) + 1), np.nan)
    mornings[:, :, :-1:_STRETCH] = 0
    found = np.zeros((3, runs, len(use)))
    run, day = np.isfinite(mornings[0]).nonzero()
    while len(day):
        units = mornings[:, run, day]
        left = units[:life].cumsum(axis=0) - use[day]
        units[:life] = np.clip(left, 0, units[:life]).round(9)
        ordered = ordering(day, run, units[1:life], units[life:])
        found[:, run, day] = ordered, units[0], np.maximum(-left[-1], 0).round(9)
        units, day = np.vstack([units[1:], ordered]), day + 1
        goes_on = (units != mornings[:, run, day]).any(axis=0) & (day < len(use))
        mornings[:, run, day] = units
        run, day = run[goes_on], day[goes_on]
    return Runs(*found)


def follow(policy: Calculator, outlook: Mapping[Operand, Floats], use: Floats, cautions: Floats) -> Runs:
    """A run for each row of `cautions`, which holds one value or one for each day."""
    cautions = np.broadcast_to(cautions, (len(cautions), len(use)))
    nothing: dict[Operand, Any] = dict.fromkeys((*EXPIRING, *ARRIVING), 0.0)
    delivers = outlook[DELIVERY[int(policy.value_of(LEAD_DAYS)) - 1]]

    def ordering(day: np.ndarray, run: np.ndarray, shelf: Floats, coming: Floats) -> Floats:
        ordered, due = np.zeros(len(day)), delivers[day] == 1
        known = {step: outlook[step][day[due]] for step in OUTLOOK} | nothing
        known |= zip(EXPIRING, shelf[:, due], strict=False)
        known |= zip(ARRIVING, coming[:, due], strict=False)
        ordered[due] = compute(policy, [ORDER], known | {CAUTION: cautions[run, day][due]}, int(due.sum()))[0]
        return ordered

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
