"""What the audit workbook says about the cases and about each group."""

from xlcalc.auditing.indicators.indicator import Indicator
from xlcalc.auditing.sheet import operations
from xlcalc.auditing.sheet.benchmark import FEWEST_GROUPS, GROUP_CASES, Measure
from xlcalc.auditing.sheet.ledger import WHOLE, Written
from xlcalc.auditing.sheet.names import Names
from xlcalc.auditing.sheet.operations import (
    COUNTED,
    GROUPS,
    HAS_UNTIMED,
    OPERATIONS,
    PROCEDURES,
    rows_that_are,
)
from xlcalc.auditing.sheet.sources import CHOSEN_RATE, MOST_NAMES, NO_ROOM, SHOWS_NAMES
from xlcalc.auditing.sheet.totals import TOTALS
from xlcalc.auditing.sheet.written import overall, phrase
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.steps import Step
from xlcalc.stats.benchmark import FEWEST_CASES

REPEATS = rows_that_are(operations.IS_REPEAT, "Repeated rows")
_UNDATED = rows_that_are(operations.UNDATED, "Undated, and left out")
_OUTSIDE = rows_that_are(operations.OUTSIDE, "Outside the period")
_ROWS = Step("rows", OPERATIONS + REPEATS + _UNDATED + _OUTSIDE, "Rows filled")


def _lacking(value: Step, label: str) -> Step:
    return Step(f"no_{value.name}", OPERATIONS - COUNTED.count(value), label)


def _with(count: Step, text: str) -> tuple[object, ...]:
    return count > 0, f"{text}: ", count, ". "


_NO_LOSS = _lacking(operations.LOSS, "With no Hb loss")

ACCOUNT = phrase(
    "The account of the rows",
    WHOLE,
    (_ROWS.equals(0), "There are no operations yet. Paste them into the Cases sheet."),
    (_ROWS > 0, "Rows filled: ", _ROWS, ". Operations counted: ", OPERATIONS, ". "),
    _with(REPEATS, "Repeats left out"),
    _with(_OUTSIDE, "Outside the period"),
    _with(_UNDATED, "Left out for lack of a date"),
)
GAPS = phrase(
    "What the counted operations lack",
    WHOLE,
    _with(_NO_LOSS, "Hb loss could not be computed"),
    _with(_lacking(GROUPS.of_case, "In no group"), "With no surgeon"),
    _with(_lacking(PROCEDURES.of_case, "With no procedure"), "With no procedure"),
    _with(_lacking(operations.DAY, "With no date"), "With no usable date"),
)
_ALIKE = overall("MAX", GROUPS.alike, "Groups alike").or_else(0) + overall(
    "MAX", PROCEDURES.alike, "Procedures alike"
).or_else(0)
BANNER = phrase(
    "The banner",
    WHOLE,
    (~operations.PERIOD_USABLE, "NO RESULTS: From and To must be dates in that order, or blank. "),
    (
        GROUPS.found.equals(NO_ROOM),
        f"MORE THAN {MOST_NAMES} GROUPS: the later ones are in the totals alone. ",
    ),
    (PROCEDURES.found.equals(NO_ROOM), f"MORE THAN {MOST_NAMES} PROCEDURES: nobody is flagged. Merge some. "),
    (~CHOSEN_RATE.given, "Choose a rate from the list on the Dashboard. "),
    ((REPEATS > 0) | (_ALIKE > 0), "Some rows are repeated or some names look alike: see the Checks sheet. "),
)
CASE_MIX = phrase(
    "How groups are compared",
    WHOLE,
    (PROCEDURES.found > 0, "Expected is what all groups together show for the same procedures and sexes. "),
    (PROCEDURES.found.equals(0), "No procedures are entered, so a flag may only reflect harder operations. "),
    (
        HAS_UNTIMED,
        "Some units have no known time: loss is flagged only if it holds with none and all counted.",
    ),
)


def shown_name(names: Names, noun: str) -> Written:
    hidden = SHOWS_NAMES.equals(0)
    return phrase("Name shown", names.level, (hidden, f"{noun} ", names.number), (~hidden, names.name))


GROUP_NAME = shown_name(GROUPS, "Group")


def name_note(names: Names) -> Written:
    return phrase(
        "Note on the name",
        names.level,
        (names.alike > 0, "Looks like another name, and is counted apart. "),
        _with(names.respelled, "Rows spelled otherwise but counted here"),
    )


def flag_word(flag: Operand) -> Written:
    return phrase("Flag", GROUPS.level, (flag > 0, "high"), (flag < 0, "low"))


def flag_note(measure: Measure, flag: Operand) -> Written:
    """Why a group is not flagged, where it might seem that it should be."""
    spared = measure.outside & flag.equals(0)
    lacking = Step(f"{measure.value.name}_lacking", GROUP_CASES - measure.cases, "Operations with no result")
    alone = measure.judged < FEWEST_GROUPS
    return phrase(
        "Note on the flag",
        GROUPS.level,
        (
            (GROUP_CASES > 0) & (measure.cases < FEWEST_CASES),
            f"Under {FEWEST_CASES} results: never flagged. ",
        ),
        (
            measure.too_many_missing,
            "Never flagged, as results are missing: ",
            lacking,
            ". ",
        ),
        (spared & alone, f"No flags with under {FEWEST_GROUPS} groups."),
        (spared & ~alone & ~measure.too_many_missing, "Outside the limits, but in doubt."),
    )


def point_label(measure: Measure, flag: Operand) -> Written:
    drawn = measure.difference.given
    flag = Step("flag_drawn", where(drawn, flag, MISSING), "Flag, if drawn")
    # LibreOffice puts the point's value in place of an empty label.
    clauses = ((drawn, GROUPS.number), (~drawn, " "), (flag > 0, " high"), (flag < 0, " low"))
    return phrase("Label", GROUPS.level, *clauses, every_row=True)


def verdict(indicator: Indicator) -> Written:
    totals = TOTALS[indicator]
    met = totals.value >= totals.target if indicator.better == "higher" else totals.value <= totals.target
    judged = (totals.value + totals.target).given
    return phrase(
        f"{indicator.label}: verdict",
        WHOLE,
        (judged & met, "met"),
        (judged & ~met, "not met"),
        ((OPERATIONS > 0) & ~totals.value.given, "no data"),
    )
