"""When the next calcium check is due."""

from xlcalc.core.constants import Constant, Table
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import maximum, minimum, where
from xlcalc.core.steps import Output, Step
from xlcalc.core.units import HOURS
from xlcalc.tasks.citrate.calculator.calcium import CALL_DOCTOR, LOW_CALCIUM
from xlcalc.tasks.citrate.calculator.history import ACCUMULATION
from xlcalc.tasks.citrate.calculator.samples import IN_DOUBT, OURS, PAPER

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
RECHECK = Constant(
    "recheck_hours",
    1,
    "Next check after a bolus, an alert or a call to the doctor",
    OURS,
    unit="h",
    limits=(0.25, 2),
    site=True,
)
_ROW = SCHEDULE.band(maximum(HOURS_ON_CITRATE, SCHEDULE.pick("from_hour", 1)))
_SCHEDULED = Step(
    "scheduled_hours", maximum(0, SCHEDULE.pick("every_hours", _ROW)), "Hours by the schedule", "h"
)
_UNSTABLE = ACCUMULATION.stands | LOW_CALCIUM.stands | CALL_DOCTOR
NEXT_CHECK = Output(
    "next_check_hours",
    where(IN_DOUBT, 0, where(_UNSTABLE, minimum(RECHECK, _SCHEDULED.or_else(RECHECK)), _SCHEDULED)),
    "Next check within",
    "h",
    decimals=1,
    equation="From the schedule on the Tables sheet. After a bolus, an alert or a call to the doctor, "
    "the shorter time in Settings; 0 when the sample must be repeated now",
    source=SCHEDULE.source,
)
