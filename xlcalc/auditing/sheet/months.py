"""A value's mean in each of the latest months that have any."""

import datetime
from collections.abc import Callable

import numpy as np

from xlcalc.auditing.sheet.benchmark import over
from xlcalc.auditing.sheet.ledger import ALWAYS, Ledger, Level, Written
from xlcalc.auditing.sheet.operations import COUNTED, DAY
from xlcalc.auditing.sheet.sources import CASE, USED, CaseGroup
from xlcalc.core.operands import MISSING, where
from xlcalc.core.steps import Step

MONTHS = Level("Months, from the latest back")
MOST_MONTHS = 24
DAY_ZERO = datetime.date(1899, 12, 30)
_NO_MONTH = (datetime.date(2027, 1, 1) - DAY_ZERO).days  # where an empty chart's axis stands


def _first_of_month(day: float) -> float:
    return day - (DAY_ZERO + datetime.timedelta(day)).day + 1 if day == day else day


_MONTH = Written(
    "month",
    MISSING,
    "First day of its month",
    level=CASE,
    formula=lambda ledger: (
        f'IF(ISNUMBER({ledger.text(DAY)}),{ledger.text(DAY)}-DAY({ledger.text(DAY)})+1,"")'
    ),
    result=lambda ledger: list(map(_first_of_month, ledger.values(DAY).tolist())),
)


def _latest(months: Step) -> tuple[Callable[[Ledger], str], Callable[[Ledger], object]]:
    def formula(ledger: Ledger) -> str:
        cells, used, later = ledger.column(months), ledger.column(USED), ledger.above()
        passed = f'IF(ISNUMBER({later}),SUMIFS({used},{cells},">="&{later}),0)'
        return f"IFERROR(LARGE({cells},1+{passed}),IF(ISNUMBER({later}),{later},{_NO_MONTH}))"

    def result(ledger: Ledger) -> object:
        values = ledger.values(months)
        found = np.unique(values[~np.isnan(values)])[::-1]
        return found[np.minimum(np.arange(ledger.rows(MONTHS)), len(found) - 1)] if len(found) else _NO_MONTH

    return formula, result


class RunChart:
    """Spare rows repeat the earliest month, as a chart would draw an empty cell as 0."""

    def __init__(self, value: Step) -> None:
        key = Step(f"{value.name}_month", where(value.given, _MONTH, MISSING), f"Month, for: {value.label}")
        formula, result = _latest(key)
        self.month = Written(
            "month", ALWAYS, "Month", level=MONTHS, number_format="mmm yy", formula=formula, result=result
        )
        own = CaseGroup(key, self.month)
        self.cases = Step("month_cases", own.count(value), "Cases")
        self.mean = Step("month_mean", over(own.sum(value), self.cases, 0), value.label)
        whole = Step("whole_period", over(COUNTED.sum(value), COUNTED.count(value), 0), "Overall")
        self.centre = Step("month_centre", whole + 0 * self.month, "The whole period")
