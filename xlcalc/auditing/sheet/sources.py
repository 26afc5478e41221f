"""The levels of the workings, and the steps that the workbook gives them."""

from xlcalc.auditing.sheet.ledger import ALWAYS, Level
from xlcalc.core.groups import EveryRow, Group
from xlcalc.core.operands import MISSING, Operand
from xlcalc.core.screening import LARGEST_NUMBER
from xlcalc.core.steps import Step

MOST_NAMES = 40
NO_ROOM = MOST_NAMES + 1  # the number of every name past the limit

USED = Step("used", ALWAYS, "Row in use")
CASE = Level("Operations", USED)


class CaseGroup(Group):
    """A group of operations."""

    def count(self, value: EveryRow) -> Operand:
        if value is self.key:
            return self.sum(USED)
        # IronCalc's COUNTIFS takes longer the wider the sheet is, and its SUMIFS does not.
        return self.sum_up_to(USED, value, LARGEST_NUMBER)


SURGEON_TEXT = Step("surgeon_text", MISSING, "Surgeon, as typed")
PROCEDURE_TEXT = Step("procedure_text", MISSING, "Procedure, as typed")
CASE_TEXT = Step("case_text", MISSING, "Case, as typed")
SURGERY_TIME = Step("surgery_time", MISSING, "Date of surgery")
DISCHARGE_TIME = Step("discharge_time", MISSING, "Date of discharge")

# What the user chose. A choice that cannot be read is missing.
FIRST_DAY = Step("first_day", MISSING, "From; 0 if blank")
LAST_DAY = Step("last_day", MISSING, "To; 0 if blank")
CHOSEN_RATE = Step("chosen_rate", MISSING, "The rate chosen")
SHOWS_NAMES = Step("shows_names", ALWAYS, "Names shown")
FIRST_GROUP = Step("first_group", MISSING, "First of the two groups")
SECOND_GROUP = Step("second_group", MISSING, "Second of the two groups")
