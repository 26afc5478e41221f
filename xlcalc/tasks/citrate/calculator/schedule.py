"""When the next calcium check is due."""

from xlcalc.core.constants import Table
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import maximum, where
from xlcalc.core.steps import Output
from xlcalc.core.units import HOURS
from xlcalc.tasks.citrate.calculator.samples import IN_DOUBT, PAPER

HOURS_ON_CITRATE = Input(
    "hours_on_citrate",
    "Hours on citrate",
    HOURS,
    (0, 10_000),
    blank=Blank.OPTIONAL,
    help="From the start of treatment to this sample. It sets when the next check is due.",
)
SCHEDULE = Table(
    "check_schedule",
    [[0, 2], [8, 4], [24, 6]],
    "Hours between checks, by hours on citrate",
    f"{PAPER}. After 24 hours it gives 6 to 8 hours, for a stable patient only",
    headers=("from_hour", "every_hours"),
    ascending="from_hour",
    site=True,
)
_ROW = SCHEDULE.band(maximum(HOURS_ON_CITRATE, SCHEDULE.pick("from_hour", 1)))
NEXT_CHECK = Output(
    "next_check_hours",
    where(IN_DOUBT, 0, maximum(0, SCHEDULE.pick("every_hours", _ROW))),
    "Next check within",
    "h",
    decimals=1,
    equation="From the schedule on the Tables sheet; 0 when the sample must be repeated now",
    source=SCHEDULE.source,
    only_with=HOURS_ON_CITRATE,
)
