"""How a blood bank is supplied, and what it minds."""

from xlcalc.core.constants import Constant

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MOST_DAYS = 7  # of lead time, and of use
HORIZON = 2 * MOST_DAYS - 1  # days from today to the last on which today's order can be used
MOST_UNITS = 500  # in one day's use, or one entry of stock
FEWEST_DAYS = 56  # of history
LONGEST_GAP = 7  # days in a row without a record; the history starts again after a longer one

IGNORED = "Blood groups, and irradiated or matched units, are ignored: every unit is taken to suit everyone."
_AACHEN = "As in Aachen (Schilling et al. 2022, doi 10.2196/29978). Enter your own."

LEAD_DAYS = Constant(
    "lead_days",
    2,
    "Days from an order to its delivery",
    _AACHEN,
    unit="days",
    limits=(1, MOST_DAYS),
    site=True,
)
SHELF_DAYS = Constant(
    "shelf_days",
    4,
    "Days on which a unit can be used, counting the day of its delivery",
    _AACHEN,
    unit="days",
    limits=(1, MOST_DAYS),
    site=True,
)
SHORTAGE_COST = Constant(
    "shortage_cost",
    2,
    "One unit short is as bad as this many wasted",
    _AACHEN,
    unit="units",
    limits=(0.1, 1000),
    site=True,
)
MINIMUM_STOCK = Constant(
    "minimum_stock",
    0,
    "Minimum stock expected on the evening before a delivery",
    "Your own choice, as a reserve for major bleeding.",
    unit="units",
    limits=(0, MOST_UNITS),
    site=True,
)
DELIVERS = tuple(
    Constant(
        f"delivery_on_{day.lower()}",
        "yes",
        f"Delivery on {day}",
        "Your supplier's schedule.",
        choices=("yes", "no"),
        site=True,
    )
    for day in WEEKDAYS
)
CAUTION = Constant(
    "caution",
    1,
    "Tuning: the cost of a shortage is multiplied by this",
    "1 unless tuned. The command “xlcalc stock” tunes it on your history.",
    limits=(0.01, 100),
    site=True,
)
