"""What a patient's earlier checks still say about this one, whatever the order of the rows."""

from dataclasses import replace

from xlcalc.core.cells import DAYS
from xlcalc.core.constants import Constant
from xlcalc.core.groups import Group
from xlcalc.core.inputs import UNUSABLE, YES_NO, Blank, Holds, Input
from xlcalc.core.operands import MISSING, Operand, rounded, where
from xlcalc.core.steps import Check, Step
from xlcalc.tasks.citrate.calculator.samples import ACCUMULATING, ALERT, IN_DOUBT, OURS, RATIO

PATIENT = Input(
    "patient",
    "Patient",
    blank=Blank.OPTIONAL,
    holds=Holds.IDENTIFIER,
    help="With the time, it carries an alert to the patient's later checks.",
)
TIME = Input("time", "time", blank=Blank.OPTIONAL, holds=Holds.TIME, help="The date and time of the check.")
EARLIER_ALERT = Input(
    "earlier_alert",
    "Earlier alert not cleared",
    choices=YES_NO,
    blank=Blank.OPTIONAL,
    help="Yes if the patient's last ratio gave an alert. Needed only when that check is not among the rows.",
)

_SECONDS_A_DAY = 86_400
_MOST_SPELLS = 10**7  # of one patient, so that one number holds both the patient and the spell

# Timed rows with no name may be one patient's, so they share their alerts.
_WHO = Step("patient_number", PATIENT.or_else(where(TIME.given, 0, MISSING)), "Patient's number")
_WHEN = Step("time_s", rounded(TIME * _SECONDS_A_DAY, 0), "Time", "s")


def flag(name: str, condition: Operand, label: str) -> Step:
    return Step(name, where(condition, 1, 0), label)


class Standing:
    """A finding that stays with a patient until a later check clears it.

    Each clearing check starts a new spell, and the finding stands from when it is raised to the spell's end.
    Where the order is unknown, because times are missing or equal, it stands.
    """

    def __init__(self, name: str, label: str, raised: Operand, cleared: Operand) -> None:
        self.raised = flag(f"{name}_raised", raised, f"{label}: raised here")
        self._cleared = flag(f"{name}_cleared", cleared & ~raised, f"{label}: cleared here")
        ever = Step(f"{name}_count", Group(_WHO).sum(self.raised), f"{label}: times raised in this patient")
        self.clearings = Group(_WHO).sum_up_to(self._cleared, _WHEN)  # up to this check
        spell = where(_WHEN.given, _WHO * _MOST_SPELLS + self.clearings, -1 - _WHO)
        self._spell = Step(f"{name}_spell", where(ever > 0, spell, MISSING), f"{label}: patient and spell")
        self.cleared_here = self._cleared.equals(1)
        in_this_spell = Group(self._spell).sum_up_to(self.raised, _WHEN) > 0
        order_unknown = where(_WHEN.given, self._untimed(_WHO), ever) > 0
        carried = where(ever > 0, where(in_this_spell | (order_unknown & ~self.cleared_here), 1, 0), 0)
        self.stands = Step(
            f"{name}_stands", where(self.raised.equals(1), 1, carried), f"{label}: stands"
        ).equals(1)

    def _untimed(self, who: Operand) -> Operand:
        return Group(self._spell, -1 - who).sum(self.raised)

    def after_last_check(self, who: Operand) -> Operand:
        """Whether it stands now for the patient with this number."""
        clearings = Group(_WHO, who).sum_up_to(self._cleared, _WHEN, DAYS[1] * _SECONDS_A_DAY)
        return Group(self._spell, who * _MOST_SPELLS + clearings).sum(self.raised) + self._untimed(who) > 0


_LOWEST_RATIO = Constant(
    "lowest_clearing_ratio",
    1.3,
    "A lower ratio is taken for a slip in typing, and clears no alert",
    OURS,
    limits=(1, 2),
    site=True,
)
_NORMAL_RATIO = (RATIO >= _LOWEST_RATIO) & ~ACCUMULATING & ~IN_DOUBT
ACCUMULATION = Standing(
    "alert", "Alert", ACCUMULATING | (EARLIER_ALERT.is_("yes") & ~_NORMAL_RATIO), _NORMAL_RATIO
)
STANDING_ALERT = replace(
    ALERT,
    value=where(ACCUMULATION.stands, 2, ALERT.value),
    equation=f"{ALERT.equation}, and from then until a later ratio of that patient does not",
    source=f"{ALERT.source}; keeping the alert is xlcalc's rule",
)

_UNREAD = flag("unread", UNUSABLE.equals(1) & ~RATIO.given, "Refused, with no ratio")
_NAMED = flag("named", PATIENT.given, "Names its patient")
# Rows that could hold an alert of this patient's, and are not counted.
_OVERLOOKED = Group(_WHO).sum(_UNREAD) + Group(_NAMED, 0).sum(ACCUMULATION.raised) > 0
_CLEARED_EARLIER = where(PATIENT.given & (ACCUMULATION.clearings > 0) & ~_OVERLOOKED, 1, 0)
# With `where`, a sheet searches the other rows only when this one does not settle it.
NO_ALERT_KNOWN = where(ACCUMULATION.cleared_here | EARLIER_ALERT.is_("no"), 1, _CLEARED_EARLIER).equals(1)

CHECKS = (
    Check(
        "earlier_alert",
        ACCUMULATION.stands & ~ACCUMULATING,
        "An accumulation alert still stands, as no ratio with a later date and time has cleared it. "
        "Do not increase the citrate: measure total calcium and review with the doctor.",
    ),
)
