"""A week of counts as a ward types it, and the compact model's features. The fit uses the same steps."""

from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Operand, ln, maximum, minimum
from xlcalc.core.steps import Block, Output, Step
from xlcalc.core.units import PER_NL, plain_unit
from xlcalc.tasks.platelets.calculator.quantities import COUNT_LIMITS, MOST_UNITS, WINDOW_DAYS

_BENDS = (10, 20, 50, 100)  # about where wards transfuse, for one reason or another
_UNITS = plain_unit("units")


def _count(days_ago: int) -> Input:
    when = {0: "today", 1: "yesterday"}.get(days_ago, f"{days_ago} days ago")
    return Input(
        f"count_{when.replace(' ', '_')}",
        f"Platelet count {when}",
        PER_NL,
        COUNT_LIMITS,
        blank=Blank.OPTIONAL,
        help="The last count of that day. Leave it blank if there was none.",
    )


COUNTS = tuple(_count(days_ago) for days_ago in reversed(range(WINDOW_DAYS)))
UNITS_WEEK = Input(
    "platelet_units_week",
    "Platelet units in these 7 days",
    _UNITS,
    (0, WINDOW_DAYS * MOST_UNITS),
    blank=Blank.NONE_GIVEN,
    help="Including today's.",
    if_absent="No column gives the week's platelet units, so none are assumed.",
)
UNITS_TODAY = Input(
    "platelet_units_today", "Of those, given today", _UNITS, (0, MOST_UNITS), blank=Blank.NONE_GIVEN
)
INPUTS = (*COUNTS, UNITS_WEEK, UNITS_TODAY)


def _without_gaps() -> list[Step]:
    """A day with no count takes the one before, and the days before the first count take the first."""
    first: Operand = COUNTS[-1]
    for count in reversed(COUNTS[:-1]):
        first = Step(f"{count.name}_or_next", count.or_else(first), f"{count.label}, or the next after")
    days = [Step("first_count", first, "The week's first count")]
    for count in COUNTS[1:]:
        days.append(
            Step(f"{count.name}_filled", count.or_else(days[-1]), f"{count.label}, or the last before")
        )
    return days


FILLED = _without_gaps()
LATEST = Output("latest_count_per_nl", FILLED[-1], "Latest count", PER_NL.symbol)
_LOG_LATEST = Step("log_latest", ln(maximum(LATEST, 1)), "ln of the latest count")
WEEK_UNITS = Step("week_units", UNITS_WEEK.or_else(0), "Units in the week")

FEATURES = (
    _LOG_LATEST,
    *(
        Step(
            f"log_above_{bend}",
            maximum(0, _LOG_LATEST - ln(bend)),
            f"ln of the latest count over {bend}, if above",
        )
        for bend in _BENDS
    ),
    *(
        Step(
            f"log_{name}_{days}",
            cut(0, _LOG_LATEST - ln(maximum(FILLED[-1 - days], 1))),
            f"{name.title()} in {days} d, as ln",
        )
        for days in (1, 3, 6)
        for name, cut in (("fall", minimum), ("rise", maximum))
    ),
    Step("log_lowest", ln(maximum(Block(FILLED).ranked(1), 1)), "ln of the week's lowest count"),
    Step("log_week_units", ln(1 + WEEK_UNITS), "ln of 1 + the week's units"),
    Step("transfused_today", minimum(UNITS_TODAY.or_else(0), 1), "Transfused today"),
)
