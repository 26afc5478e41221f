"""The ward's calculator: a fitted model's compact form, on a typed week of counts."""

from xlcalc.core.calculator import Calculator, KnownAnswer, Lines
from xlcalc.core.constants import Constant
from xlcalc.core.operands import where
from xlcalc.core.steps import Check, Output, Status
from xlcalc.core.units import PER_NL
from xlcalc.models import Model, wire
from xlcalc.tasks.platelets.calculator import week
from xlcalc.tasks.platelets.calculator.quantities import CITATION, WINDOW_DAYS

COMPACT_RISK, COMPACT_THRESHOLD = "compact_p", "compact_threshold"

_CHECKS = (
    Check("no_count", ~week.LATEST.given, "Enter at least one platelet count.", Status.REFUSED),
    Check(
        "more_today_than_in_week",
        week.UNITS_TODAY > week.WEEK_UNITS,
        "More units are entered for today than for the week, which includes today.",
        Status.REFUSED,
    ),
    Check(
        "old_count",
        ~(week.COUNTS[-1].given | week.COUNTS[-2].given),
        "There is no count from today or yesterday, so the risk may be out of date.",
    ),
)


def _made_up(label: str, counts: tuple[int | None, ...], units: int) -> KnownAnswer:
    typed = {day.name: count for day, count in zip(week.COUNTS, counts, strict=True) if count is not None}
    return KnownAnswer(label, {**typed, week.UNITS_WEEK.name: units}, {})


def from_model(model: Model) -> Calculator:
    wired = wire(model, {step.name: step for step in week.FEATURES}, heads=(COMPACT_RISK,))
    risk = Output(
        "p_transfusion_day3",
        wired.values[COMPACT_RISK],
        "Risk of a platelet transfusion on day 3",
        decimals=1,
        percent=True,
        equation="Logistic regression on the latest and lowest counts, their trend, and the units given",
        source="The compact form of the hospital's own model",
    )
    threshold = Constant(
        "flag_from_risk",
        model.number(COMPACT_THRESHOLD),
        "Risk from which a patient is flagged",
        "The fit",
        limits=(0, 1),
    )
    flag = Output(
        "flag",
        where(risk >= threshold, 1, 2),
        "For the blood bank's list",
        choices=("flagged", "not flagged"),
        equation="Flagged where the risk reaches the threshold that the fit chose",
    )
    return Calculator(
        takes_settings=False,
        name="platelets",
        title="Platelet transfusion in three days",
        purpose="Estimates the chance that a patient who stays in hospital tonight is given platelets on the "
        "third day from today, from a week of platelet counts.",
        inputs=week.INPUTS,
        outputs=(risk, flag, week.LATEST),
        headline=(risk,),
        checks=(*_CHECKS, *wired.checks),
        chart=Lines(
            "The week's counts, gaps filled",
            f"Platelets ({PER_NL.symbol})",
            "Days from today",
            tuple(range(1 - WINDOW_DAYS, 1)),
            {"Platelet count": tuple(week.FILLED)},
        ),
        sources=(CITATION,),
        limits=(
            "This compact model knows counts and transfusions only. The full model, in xlcalc forecast, "
            "also knows drugs, diagnoses, procedures and the weekday.",
        ),
        known_answers=(
            _made_up("Falling after chemotherapy", (96, 81, None, 52, 38, 27, 19), 0),
            _made_up("At the nadir, transfused", (14, 9, 22, 13, 8, 24, 15), 2),
            _made_up("Recovering after surgery", (None, 212, 118, 96, None, 131, 168), 0),
        ),
    )
