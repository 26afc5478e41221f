"""The citrate flow sheet, after Chen et al., BMC Med Inform Decis Mak 2021."""

from collections.abc import Sequence

from xlcalc.core.calculator import Calculator, KnownAnswer
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, where
from xlcalc.core.steps import Step
from xlcalc.tasks.citrate.calculator import calcium, history, samples, schedule
from xlcalc.tasks.citrate.calculator.citrate import CitrateAdvice
from xlcalc.tasks.citrate.calculator.features import CITRATE

CITATION = (
    "Chen et al., Early warning of citric acid overdose and timely adjustment of regional citrate "
    "anticoagulation "
    "based on machine learning methods, BMC Med Inform Decis Mak 2021"
)


def _calcium_step(systemic: float, direction: str, step: float, bolus: float = 0) -> KnownAnswer:
    return KnownAnswer(
        f"Systemic {systemic:g}",
        {"systemic_ica": systemic, "calcium_product": "gluconate-10"},
        {"calcium_advice": direction, "calcium_step_ml_h": step, "calcium_bolus_ml": bolus},
    )


def _band(post_filter: float, band: str, direction: str) -> KnownAnswer:
    outputs = {"post_filter_band": band, "citrate_advice": direction}
    return KnownAnswer(f"Post-filter {post_filter:g}", {"post_filter_ica": post_filter}, outputs)


_KNOWN_ANSWERS = (
    KnownAnswer(
        "A routine check",
        {
            "total_ca": 2.09, "systemic_ica": 0.95, "post_filter_ica": 0.3,
            "calcium_product": "gluconate-10", "hours_on_citrate": 10,
        },
        {
            "calcium_ratio": 2.2, "accumulation_alert": "no", "citrate_advice": "keep",
            "calcium_step_ml_h": 0.8, "next_check_hours": 4, "status": "ok",
        },
        tolerance=0.001,
    ),
    KnownAnswer("Ratio just 2.5", {"total_ca": 2.35, "systemic_ica": 0.94}, {"accumulation_alert": "no"}),
    KnownAnswer(
        "Accumulation",
        {"total_ca": 2.36, "systemic_ica": 0.94, "post_filter_ica": 0.45},
        {"accumulation_alert": "yes", "citrate_advice": "review", "status": "check"},
    ),
    KnownAnswer(
        "Swapped samples, or an emergency",
        {"systemic_ica": 0.3, "post_filter_ica": 1.1, "calcium_product": "gluconate-10"},
        {"calcium_advice": "repeat now", "citrate_advice": "review", "status": "check"},
    ),
    KnownAnswer(
        "A gas alone, after an alert",
        {"systemic_ica": 1.05, "post_filter_ica": 0.45, "earlier_alert": "yes", "hours_on_citrate": 30},
        {"accumulation_alert": "yes", "citrate_advice": "review", "next_check_hours": 1, "status": "check"},
    ),
    KnownAnswer(
        "Dangerously low calcium",
        {"systemic_ica": 0.65, "post_filter_ica": 0.45, "calcium_product": "gluconate-10", "calcium_rate": 8},
        {"action": "call the doctor", "citrate_advice": "review", "calcium_new_ml_h": 9.5, "status": "check"},
    ),
    _band(0.25, "0.25-0.35", "keep"),
    _band(0.35, "0.25-0.35", "keep"),
    _band(0.5, "0.35-0.5", "increase"),
    _calcium_step(0.89, "increase", 1.5, 10),
    _calcium_step(0.995, "keep", 0),
    _calcium_step(1.45, "reduce", -0.8),
    KnownAnswer("Total typed in mg/dL", {"total_ca": 8.8, "systemic_ica": 1.1}, {"status": "refused"}),
)  # fmt: skip


def flow_sheet(citrate: CitrateAdvice, features: Sequence[Input]) -> Calculator:
    """The calculator around the published advice, or that of a fitted model."""
    return Calculator(
        name="citrate",
        title="Citrate anticoagulation",
        purpose="Reads each calcium check during citrate anticoagulation: accumulation, the post-filter "
        "band, and which way to move the citrate and calcium pumps.",
        inputs=(
            samples.TOTAL, samples.SYSTEMIC, samples.POST_FILTER, calcium.PRODUCT, schedule.HOURS_ON_CITRATE,
            *features, calcium.RATE, history.EARLIER_ALERT,
        ),
        keys=(history.PATIENT, history.TIME),
        outputs=(
            samples.RATIO, history.STANDING_ALERT, samples.BAND, citrate.advice, calcium.CALCIUM_ADVICE,
            calcium.PUMP.step, calcium.CALCIUM_BOLUS, calcium.STEPS_FROM, citrate.pump.step,
            schedule.NEXT_CHECK, citrate.action, calcium.PUMP.new_rate, citrate.pump.new_rate,
            calcium.PUMP.per_cent, citrate.pump.per_cent,
        ),
        headline=(
            samples.RATIO, history.STANDING_ALERT, citrate.advice, calcium.CALCIUM_ADVICE, citrate.action,
        ),
        checks=(samples.NO_SAMPLE, *samples.CHECKS, *history.CHECKS, *calcium.CHECKS, *citrate.checks),
        shares=(
            Step(
                "alerted",
                where(samples.RATIO.given, where(samples.ACCUMULATING, 1, 0), MISSING),
                "Ratios with an accumulation alert",
            ),
        ),
        sources=(CITATION,),
        limits=(
            "The calcium steps are one hospital's, for 10% calcium gluconate. Calcium chloride is three "
            "times as strong, so the steps appear only for gluconate-10, or once you enter your own.",
            "No citrate dose is supplied: steps differ by solution and the paper's are not available. "
            "You get the direction until you enter your own.",
            "The paper's interval of 6 hours after the first day is for a stable patient. "
            "Check sooner after a change.",
            "The paper studied adults. Rounding, the band edges, keeping an alert, the limits for calling "
            "the doctor and the rules for doubtful samples are xlcalc's.",
            "The Patient sheet takes one check alone. The Cohort sheet carries an alert to later checks.",
        ),
        known_answers=_KNOWN_ANSWERS,
    )  # fmt: skip


CALCULATOR = flow_sheet(CitrateAdvice(), [CITRATE])
