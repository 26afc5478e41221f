"""What the audit works out for each operation: whether it counts, for whom, and with which values."""

from xlcalc.auditing.indicators import inputs
from xlcalc.auditing.indicators.declared import INDICATORS, STAY_UNITS
from xlcalc.auditing.sheet import sources
from xlcalc.auditing.sheet.ledger import ALWAYS, Ledger, Written
from xlcalc.auditing.sheet.names import CASE_NUMBER, Names, key_of
from xlcalc.auditing.sheet.repeats import first_copy
from xlcalc.auditing.sheet.sources import CASE, CHOSEN_RATE, FIRST_DAY, LAST_DAY, NO_ROOM, CaseGroup
from xlcalc.auditing.sheet.written import overall
from xlcalc.core.formula import quoted
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Operand, floor, maximum, rounded, where
from xlcalc.core.quantities import AGE, HB_PRE, HEIGHT, MALE, RBC_UNITS, RBC_UNITS_STAY, SEX, WEIGHT
from xlcalc.core.red_cells import UNIT_VOLUME
from xlcalc.core.steps import Step
from xlcalc.core.substitution import substituted
from xlcalc.tasks.hb_loss.calculator import case, hahn_klimroth
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE

SHOWN = tuple(indicator for indicator in INDICATORS if not indicator.timed)
RATES = tuple(indicator for indicator in SHOWN if indicator.kind == "share")

_LEADING = (SEX, HEIGHT, WEIGHT, HB_PRE, case.HB_POST, RBC_UNITS, RBC_UNITS_STAY)
_FURTHER = tuple(wanted for wanted in inputs.FURTHER_INPUTS if wanted is not inputs.EMERGENCY)
_RARER = (
    case.SALVAGED, AGE, case.PREGNANT, case.HCT_PRE, case.HCT_POST, case.HOURS_POST, case.DONOR_RED_CELLS,
    case.VISIBLE_LOSS, case.DRAIN, case.MEASURED_LOSS, case.MEASURED_HB_LOSS,
)  # fmt: skip
INPUTS = (*_LEADING, *_FURTHER, *_RARER)

GROUPS = Names(sources.SURGEON_TEXT, "Group")
PROCEDURES = Names(sources.PROCEDURE_TEXT, "Procedure")
DAY = Step("day", floor(sources.SURGERY_TIME), "Day of surgery")
FIRST_COPY = first_copy(
    (DAY, GROUPS.of_case, PROCEDURES.of_case, *_LEADING),
    (DAY + HEIGHT + WEIGHT + HB_PRE + case.HB_POST).given,
)
REPEATED = Step(
    "repeated", where(FIRST_COPY < CASE_NUMBER, CASE_NUMBER, MISSING), "Its number, if it is a repeat"
)

_IN_ORDER = (FIRST_DAY + LAST_DAY).given & (LAST_DAY.equals(0) | (FIRST_DAY <= LAST_DAY))
_PERIOD = Step(
    "period",
    where(_IN_ORDER, where(FIRST_DAY + LAST_DAY > 0, 2, 1), 0),
    "Period: 0 unusable, 1 all, 2 chosen",
)
PERIOD_USABLE = ~_PERIOD.equals(0)
_IN_PERIOD = (FIRST_DAY.equals(0) | (DAY >= FIRST_DAY)) & (LAST_DAY.equals(0) | (DAY <= LAST_DAY))
COUNTS, IS_REPEAT, UNDATED, OUTSIDE = 1, 2, 3, 4
FATE = Step(
    "fate",
    where(
        REPEATED.given,
        IS_REPEAT,
        where(
            _PERIOD.equals(1),
            COUNTS,
            where(PERIOD_USABLE & _IN_PERIOD, COUNTS, where(DAY.given, OUTSIDE, UNDATED)),
        ),
    ),
    "1 counted, 2 a repeat, 3 undated, 4 outside the period",
)
COUNTED = CaseGroup(FATE, COUNTS)


def rows_that_are(fate: int, label: str) -> Step:
    return Step(f"fate_{fate}", CaseGroup(FATE, fate).count(FATE), label)


def if_counted(name: str, value: Operand, label: str) -> Step:
    return Step(name, where(FATE.equals(COUNTS), value, MISSING), label)


OPERATIONS = rows_that_are(COUNTS, "Operations counted")
GROUP = if_counted("group", GROUPS.of_case, "Group, if counted")
# Operations with no procedure share the last stratum with those that found no room.
STRATUM = if_counted(
    "stratum", 2 * PROCEDURES.of_case.or_else(NO_ROOM) - where(MALE, 1, 0), "Procedure and sex"
)
DAY_COUNTED = if_counted("day_counted", DAY, "Day, if counted")

LOSS = if_counted("loss", BALANCE, "Hb balance, if counted")
HAS_UNTIMED = Step("untimed", COUNTED.sum(case.UNTIMED_HB), "Hb given at an unknown time") > 0
LOSS_WITH_UNTIMED = Step(
    "loss_with_untimed", where(HAS_UNTIMED, LOSS + case.UNTIMED_HB, MISSING), "With the stay's untimed units"
)
LOSS_ML = Step("loss_ml", 1000 * LOSS / HB_PRE, "Hb balance as whole blood")
# Adding red cells back to a shrunken fall would count against a surgeon who transfuses early.
(_UNTRANSFUSED,) = substituted(
    [hahn_klimroth.LOSS],
    case.HB_FALL,
    case.HB_FALL + 1000 * case.GIVEN_HB / BLOOD_VOLUME,
    "whole",
    "untransfused",
)
PUBLISHED = Step(
    "published", where(LOSS.given, maximum(0, _UNTRANSFUSED), MISSING), "Published formula, if counted"
)


def _chosen_rate() -> Operand:
    value: Operand = MISSING
    for place, indicator in enumerate(RATES, start=1):
        value = where(CHOSEN_RATE.equals(place), indicator.count, value)
    return value


RATE = if_counted("rate", _chosen_rate(), "The chosen rate's yes or no")

_DAYS_IN = floor(sources.DISCHARGE_TIME) - DAY
STAY_DAYS = inputs.STAY.or_else(where(_DAYS_IN >= 0, _DAYS_IN, MISSING))


def _has_any(wanted: Input) -> Operand:
    return overall("MAX", wanted, f"Highest {wanted.label}").given


def _recorded(wanted: Input, blank_is_none: Operand) -> Written:
    none = Step(f"{wanted.name}_blank", where(blank_is_none, 1, 0), f"A blank {wanted.label} means none")

    def formula(ledger: Ledger) -> str:
        cell = ledger.text(wanted)
        return f'IF(ISNUMBER({cell}),1,IF({cell}="",{ledger.text(none)},0))'

    def result(ledger: Ledger) -> object:
        return ledger.values(wanted.given) | (ledger.blank(wanted) & (ledger.values(none) == 1))

    label = f"{wanted.label} is known"
    return Written(f"{wanted.name}_known", ALWAYS, label, level=CASE, formula=formula, result=result)


def _txa_expected(procedures: tuple[str, ...]) -> Written:
    keys = "".join(map(key_of, procedures))

    def formula(ledger: Ledger) -> str:
        key = ledger.text(PROCEDURES.key)
        return f'IF({key}="",0,IF(ISNUMBER(FIND({key},{quoted(keys)})),1,0))'

    def result(ledger: Ledger) -> list[bool]:
        return [bool(key) and key in keys for key in ledger.values(PROCEDURES.key)]

    return Written("txa_expected", ALWAYS, "On the site's list", level=CASE, formula=formula, result=result)


def stand_ins(txa_procedures: tuple[str, ...]) -> dict[Operand, Operand]:
    """For what the indicators expect from whoever holds the whole cohort."""
    volume = case.DONOR_RED_CELLS
    by_volume = maximum(rounded(volume / UNIT_VOLUME, 0), where(volume > 0, 1, 0))
    plain = (RBC_UNITS_STAY, inputs.FERRITIN, inputs.CROSSMATCHED)
    any_later_hb = _has_any(case.HB_POST) | _has_any(inputs.HB_DISCHARGE)
    return {
        **{inputs.RECORDED[wanted]: _recorded(wanted, _has_any(wanted)) for wanted in plain},
        # Where some type 0 for no salvage, a blank is no answer.
        inputs.RECORDED[case.SALVAGED]: _recorded(
            case.SALVAGED, overall("MIN", case.SALVAGED, "Least salvage") > 0
        ),
        inputs.RECORDED[case.HB_POST]: Step(
            "later_hb_known", where(any_later_hb, 1, 0), "Any Hb after surgery"
        ),
        STAY_UNITS: substituted([STAY_UNITS], RBC_UNITS, RBC_UNITS.or_else(by_volume), "known", "as known")[
            0
        ],
        inputs.HB_LOWEST_AFTER: MISSING,
        inputs.TXA_EXPECTED: _txa_expected(txa_procedures) if txa_procedures else MISSING,
    }
