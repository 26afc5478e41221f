"""Which way to move the citrate pump, and what holds that advice back."""

from xlcalc.core.constants import Constant
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.protocols import IN_ML_H, IN_PER_CENT
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.tasks.citrate.calculator.calcium import CALL_DOCTOR, LOW_CALCIUM
from xlcalc.tasks.citrate.calculator.features import CITRATE
from xlcalc.tasks.citrate.calculator.history import ACCUMULATION, EARLIER_ALERT, NO_ALERT_KNOWN
from xlcalc.tasks.citrate.calculator.pumps import (
    DIRECTIONS,
    HOLD_BACK,
    INCREASE,
    REDUCE,
    Pump,
    direction,
    site_protocol,
)
from xlcalc.tasks.citrate.calculator.samples import (
    IN_DOUBT,
    OURS,
    POST_FILTER,
    RATIO,
    TARGET_HIGH,
    TARGET_LOW,
)

CITRATE_STEPS = site_protocol(
    "citrate_steps", "Your citrate steps, by post-filter ionised calcium", rising=True
)


def _warning_from(name: str, value: float, band: str) -> Constant:
    label = f"With a fitted model: warn from this chance of a post-filter value {band}"
    return Constant(f"{name}_warning_pct", value, label, OURS, unit="%", limits=(1, 100), site=True)


_OVERDOSE_FROM, _UNDERDOSE_FROM = (
    _warning_from("overdose", 20, "under 0.25"),
    _warning_from("underdose", 50, "over 0.5"),
)

_ROW = Step("citrate_row", CITRATE_STEPS.row_of(POST_FILTER), "Row in your citrate steps")
_IN_ML_H = Step("citrate_listed", CITRATE_STEPS.pick(IN_ML_H, _ROW), "Citrate step listed", "mL/h")
_IN_PER_CENT = Step("citrate_listed_pct", CITRATE_STEPS.pick(IN_PER_CENT, _ROW), "Citrate step listed", "%")
_LISTED = _IN_ML_H.or_else(_IN_PER_CENT)
_CALLED_FOR = Step(
    "citrate_called_for",
    where(
        POST_FILTER.given,
        where(
            CITRATE_STEPS.entered,
            direction(_LISTED < 0, _LISTED > 0),
            direction(POST_FILTER < TARGET_LOW, POST_FILTER > TARGET_HIGH),
        ),
        MISSING,
    ),
    "Direction by the post-filter value alone",
)
_MORE, _LESS = _CALLED_FOR.equals(INCREASE), _CALLED_FOR.equals(REDUCE)
_UNDER_REVIEW = ACCUMULATION.stands | IN_DOUBT
_IF_NO_ALERT = len(DIRECTIONS) + 2


class CitrateAdvice:
    def __init__(self, lowest_band: Operand = MISSING, highest_band: Operand = MISSING) -> None:
        """With a fitted model, from its chances of those post-filter bands at the current rate."""
        overdose = 100 * lowest_band >= _OVERDOSE_FROM
        # Less citrate is never held back from a patient whom more could harm.
        underdose = (100 * highest_band >= _UNDERDOSE_FROM) & ~overdose & ~LOW_CALCIUM.stands
        held_back = _UNDER_REVIEW | (_MORE & (LOW_CALCIUM.stands | overdose)) | (_LESS & underdose)
        self.advice = Output(
            "citrate_advice",
            where(held_back, HOLD_BACK, _CALLED_FOR),
            "Citrate advice",
            choices=(*DIRECTIONS, "review"),
            equation="Toward the post-filter target, or as your steps say. Review under an alert or a "
            "doubtful sample, and in place of an increase while calcium is low or a model warns of overdose",
            source="xlcalc's rule; the paper's citrate steps are not available",
        )
        increase = self.advice.equals(INCREASE)
        # Its function shows no status, so the word itself carries the doubt.
        on_its_own = Output(
            "citrate_advice_in_full",
            where(increase, where(NO_ALERT_KNOWN, INCREASE, _IF_NO_ALERT), self.advice),
            "Citrate advice",
            choices=(*self.advice.choices, "increase if no earlier alert"),
            equation="Toward the post-filter target, or review",
            function="CITRATE_ADVICE",
        )
        unsure = on_its_own.equals(_IF_NO_ALERT)
        self.action = Output(
            "action",
            where(CALL_DOCTOR, 1, where(unsure, 2, MISSING)),
            "Do first",
            choices=("call the doctor", "rule out an earlier alert"),
            alarms={"call the doctor": "Call the doctor: read the notes"},
            equation="Call the doctor when the systemic ionised calcium is outside the limits in Settings, "
            "or below the post-filter value. Rule out an alert before an increase with no normal ratio known",
            source=OURS,
        )
        self.pump = Pump("citrate", CITRATE, _IN_ML_H, _IN_PER_CENT, ~self.advice.equals(HOLD_BACK))
        self.checks = (
            Check(
                "low_calcium_holds_citrate",
                _MORE & LOW_CALCIUM.stands & ~_UNDER_REVIEW,
                "The last systemic ionised calcium is low, or calls for a bolus. "
                "Do not increase the citrate until a new sample shows that it has risen.",
            ),
            Check(
                "overdose_forecast",
                overdose,
                "Early warning of citrate overdose: the model gives a real chance of a post-filter value "
                "under 0.25 in 4 hours. Do not increase the citrate, and measure total calcium.",
            ),
            Check(
                "underdose_forecast",
                _LESS & underdose & ~_UNDER_REVIEW,
                "The post-filter value calls for less citrate, but the model expects one over 0.5 "
                "in 4 hours. Repeat the sample before changing the rate.",
            ),
            Check(
                "earlier_alert_unknown",
                unsure,
                "Increase the citrate only if no earlier accumulation alert stands. To settle that, "
                f"give total calcium, or “{EARLIER_ALERT.label}”, or the earlier checks with their patient "
                "and time and none refused.",
            ),
            Check(
                "increase_without_ratio",
                increase & ~RATIO.given & ~unsure,
                "This check has no ratio of its own, so new accumulation would not show.",
                Status.OK,
            ),
            self.pump.check,
        )
