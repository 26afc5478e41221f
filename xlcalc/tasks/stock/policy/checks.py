"""What stops an order, and what the person who places it should know."""

from functools import reduce
from operator import or_

from xlcalc.core.operands import minimum
from xlcalc.core.steps import Check, Status, Step
from xlcalc.tasks.stock.policy.days import HOLIDAY, USED, Window, ahead, count, earlier
from xlcalc.tasks.stock.policy.forecast import BASE, COUNTED, MONTH, WEEK
from xlcalc.tasks.stock.policy.ordering import ARRIVING, BRIDGED, DELIVERY, EARLY_CHANCE, ORDER, ORDERS_TODAY
from xlcalc.tasks.stock.policy.rules import FEWEST_DAYS, LEAD_DAYS, MOST_DAYS

_ALIKE = Step(
    "alike_recent", count(USED, FEWEST_DAYS, same_weekday=True), "Such weekdays on record in 8 weeks"
)
_CUT = Step("cut", USED - COUNTED, "Units cut from an extreme day")
_DAYS = range(1, MOST_DAYS + 1)

TOO_SPARSE = Check(
    "too_sparse",
    reduce(minimum, (earlier(_ALIKE, days).or_else(0) for days in range(WEEK))) < 4,
    "One weekday is missing in over half of the last eight weeks. Add those days, with 0 where none was"
    " used.",
    Status.REFUSED,
)
ON_STOCK = (
    Check(
        "early",
        EARLY_CHANCE > 0.25,
        "Stock may well run out before an order placed today could arrive. Consider an urgent delivery.",
    ),
    Check(
        "none_coming",
        reduce(
            or_,
            ((day < LEAD_DAYS) & DELIVERY[day - 1].equals(1) & ARRIVING[day - 1].equals(0) for day in _DAYS),
        ),
        "No units are entered for a delivery that comes before this order. If some are on their way, add"
        " them.",
    ),
    Check(
        "unbridged",
        ORDERS_TODAY.equals(1) & BRIDGED.equals(0),
        "These units expire before the next delivery, so the days in between have no stock.",
    ),
    Check(
        "on_holiday",
        (ORDER > 0) & reduce(or_, (LEAD_DAYS.equals(day) & ahead(HOLIDAY, day).equals(1) for day in _DAYS)),
        "This order arrives on a holiday. Check that your supplier delivers then.",
    ),
)
CHECKS = (
    TOO_SPARSE,
    *ON_STOCK,
    Check(
        "missing",
        count(USED, MONTH) < MONTH,
        "Some days of the last four weeks are missing. They do not count as 0: enter 0 where none was used.",
    ),
    Check(
        "extreme",
        Window(_CUT, MONTH) > 0,
        "A day of the last four weeks is far above the others, and counts only in part. Check it for a typing"
        " error.",
    ),
    Check(
        "quiet",
        (BASE > 2) & (Window(USED, WEEK) < BASE * count(USED, WEEK) / 4),
        "Hardly any use is entered for the last week. Check that those days are complete.",
    ),
)
