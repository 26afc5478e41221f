"""The calcium samples of one check, and what they show before any protocol is applied."""

from xlcalc.core.constants import Constant
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.core.units import CA_MMOL_L

PAPER = "Chen et al. 2021"
OURS = "xlcalc's default, not the paper's"
IONISED_LIMITS = (0.05, 3)
EMERGENCY_BELOW = 0.6
BAND_EDGES = (0.25, 0.35, 0.5)
BANDS = ("under 0.25", "0.25-0.35", "0.35-0.5", "over 0.5")


def _calcium(name: str, label: str, limits: tuple[float, float], help: str) -> Input:
    return Input(name, label, CA_MMOL_L, limits, blank=Blank.OPTIONAL, unit_must_be_stated=True, help=help)


TOTAL = _calcium(
    "total_ca", "Total calcium", (0.5, 6), "From the patient, at about the same time as the ionised."
)
SYSTEMIC = _calcium("systemic_ica", "Systemic ionised calcium", IONISED_LIMITS, "From the patient.")
POST_FILTER = _calcium(
    "post_filter_ica", "Post-filter ionised calcium", IONISED_LIMITS, "From the circuit, after the filter."
)


def _target(end: str, value: float) -> Constant:
    return Constant(
        f"post_filter_target_{end}",
        value,
        f"Post-filter target, {end} end",
        "xlcalc's default, one of the paper's bands",
        unit="mmol/L",
        limits=(0.1, 0.8),
        site=True,
    )


TARGET_LOW, TARGET_HIGH = _target("low", 0.25), _target("high", 0.35)
ALERT_ABOVE = Constant("alert_ratio", 2.5, "Ratio above which to alert", PAPER, limits=(2, 3), site=True)

RATIO = Output(
    "calcium_ratio",
    TOTAL / SYSTEMIC,
    "Total / ionised calcium",
    decimals=2,
    equation="Total / systemic ionised calcium, both in mmol/L",
    source=PAPER,
    function="CALCIUM_RATIO",
)
ACCUMULATING = RATIO > ALERT_ABOVE
ALERT = Output(
    "accumulation_alert",
    where(RATIO.given, where(ACCUMULATING, 2, 1), MISSING),
    "Citrate accumulation alert",
    choices=("no", "yes"),
    alarms={"yes": "Accumulation alert: read the notes"},
    equation="Yes when the unrounded ratio exceeds the limit in Settings",
    source=PAPER,
)

_MIDDLE = Step("target_middle", (TARGET_LOW + TARGET_HIGH) / 2, "Middle of the post-filter target", "mmol/L")


def _past(edge: float) -> Operand:
    return where((edge < POST_FILTER) | ((edge <= POST_FILTER) & (edge < _MIDDLE)), 1, 0)


BAND = Output(
    "post_filter_band",
    where(POST_FILTER.given, sum(map(_past, BAND_EDGES), 1), MISSING),
    "Post-filter band",
    "mmol/L",
    choices=BANDS,
    equation="A value on an edge belongs to the band nearer the target",
    source=f"{PAPER}; the rule for edges is xlcalc's",
    function="POST_FILTER_BAND",
)

_SWAP_OR_EMERGENCY = (
    "This may be a swapped sample or an emergency: repeat the sample now and call the doctor. "
    "No dose is given."
)
_DOUBTS = (
    Check(
        "systemic_very_low",
        SYSTEMIC < EMERGENCY_BELOW,
        f"Systemic ionised calcium is under {EMERGENCY_BELOW} mmol/L. {_SWAP_OR_EMERGENCY}",
    ),
    Check(
        "systemic_below_post_filter",
        (SYSTEMIC < POST_FILTER) & (SYSTEMIC >= EMERGENCY_BELOW),
        f"Systemic ionised calcium is below the post-filter value. {_SWAP_OR_EMERGENCY}",
    ),
    Check(
        "ionised_above_total",
        SYSTEMIC > TOTAL,
        "Ionised calcium is above total calcium, which cannot be: check the entries and their units, "
        "or repeat the sample now. No dose is given.",
    ),
)
PERHAPS_SWAPPED = _DOUBTS[0].when | _DOUBTS[1].when
IN_DOUBT = Step("in_doubt", where(PERHAPS_SWAPPED | _DOUBTS[2].when, 1, 0), "Sample must be repeated").equals(
    1
)

CHECKS = (
    Check(
        "target_backwards",
        TARGET_LOW >= TARGET_HIGH,
        "The post-filter target's low end must be under its high end.",
        Status.REFUSED,
    ),
    *_DOUBTS,
    Check("accumulation", ACCUMULATING, "Citrate may be accumulating: review the citrate with the doctor."),
    Check(
        "total_alone",
        TOTAL.given & ~SYSTEMIC.given,
        "Without a systemic ionised calcium there is no ratio, so accumulation is not checked.",
    ),
)
NO_SAMPLE = Check(
    "no_calcium",
    ~(TOTAL.given | SYSTEMIC.given | POST_FILTER.given),
    "No calcium value is given.",
    Status.REFUSED,
)
