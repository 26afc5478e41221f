"""Two groups, as in a trial: the difference with its confidence interval."""

from dataclasses import dataclass

import numpy as np

from xlcalc.auditing.cohort import Cohort
from xlcalc.stats.case_mix import coded
from xlcalc.stats.intervals import Figure
from xlcalc.stats.two_groups import Difference, adjusted, risk_difference, welch

_FEWEST_CASES = 2


@dataclass(frozen=True)
class TwoGroups:
    """Differences are the first group minus the second."""

    first: str
    second: str
    n: tuple[int, int]
    means: tuple[float, float]
    sds: tuple[float, float]
    unadjusted: Difference
    adjusted: Difference | None
    balance: Difference  # the Hb balance, adjusted as far as the outcome is
    transfusion: Figure


def compare_two(cohort: Cohort) -> TwoGroups | None:
    """Cases with no group are left out."""
    if cohort.groups is None:
        return None
    named = cohort.groups != ""
    names, codes = coded(cohort.groups[named])
    if len(names) != 2 or np.bincount(codes).min() < _FEWEST_CASES:
        return None
    # The later name comes first, so that "TXA" meets "control", "yes" "no", and "1" "0" as they should.
    first, loss, balance = codes == 1, cohort.loss[named], cohort.balance[named]
    terms = [term.among(named) for term in cohort.terms]
    one, other = loss[first], loss[~first]
    return TwoGroups(
        first=names[1],
        second=names[0],
        n=(len(one), len(other)),
        means=(float(one.mean()), float(other.mean())),
        sds=(float(one.std(ddof=1)), float(other.std(ddof=1))),
        unadjusted=welch(loss, first),
        adjusted=adjusted(loss, first, terms) if terms else None,
        balance=adjusted(balance, first, terms) if terms else welch(balance, first),
        transfusion=Figure()
        if cohort.transfused is None
        else risk_difference(cohort.transfused[named], first),
    )
