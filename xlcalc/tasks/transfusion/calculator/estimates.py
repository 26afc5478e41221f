"""From a model's heads to probabilities and units.

The model has three stages: any red cells; 4 or more units, given any; and the units, given 1 to 3.
Multiplied out, the chance of 4 or more can never pass that of any, and the units agree with both.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, logistic, maximum, minimum, rounded, sqrt, where
from xlcalc.core.steps import Output, Step
from xlcalc.models import Curve, Model
from xlcalc.models.running import operands
from xlcalc.tasks.transfusion.calculator.orders import setting

LARGE_UNITS = 4
RATE_LIMITS_PCT = (0.1, 90)
HEADS = {
    "log_odds_any": "Log odds of any red cells",
    "log_odds_large": f"Log odds of {LARGE_UNITS} or more units, given any",
    "units_few": f"Mean units, given 1 to {LARGE_UNITS - 1}",
    "units_few_variance": "Variance of those units",
    "units_large": f"Mean units, given {LARGE_UNITS} or more",
}

LARGE_FROM = setting(
    "four_plus_from_pct", 10, f"Predict {LARGE_UNITS}+ units from this chance of so many", "%", (0, 100)
)

_HYBRID = "After Wang et al. 2022; the three stages are xlcalc's"


@dataclass(frozen=True)
class Estimates:
    log_odds: Step
    shift: Step  # of the log odds, to the site's transfusion rate
    p_any: Output
    p_4plus: Output
    expected_units: Output
    units_below_4: Output
    units_below_4_sd: Output
    predicted_units: Output


def estimates(model: Model, values: Mapping[str, Operand]) -> Estimates:
    log_odds, log_odds_large, few, few_variance, large = (
        Step(name, values[name], label) for name, label in HEADS.items()
    )
    shift = _local_shift(model)
    p_any = Output(
        "p_any",
        logistic(log_odds + shift),
        "Chance of any red cells in theatre",
        decimals=1,
        percent=True,
        equation="logistic(the model's log odds + the shift to the local rate)",
    )
    p_4plus = Output(
        "p_4plus",
        p_any * logistic(log_odds_large),
        f"Chance of {LARGE_UNITS} or more units in theatre",
        decimals=1,
        percent=True,
        equation=f"P(any) × P({LARGE_UNITS} or more, given any)",
        source=_HYBRID,
    )
    few = Step("units_few_bounded", minimum(maximum(few, 1), LARGE_UNITS - 1), f"{few.label}, within those")
    p_few = Step(
        "p_few",
        (p_any - p_4plus) / maximum(1 - p_4plus, 1e-12),
        f"Chance of any red cells, given fewer than {LARGE_UNITS} units",
    )
    below = Output(
        "units_below_4",
        p_few * few,
        f"Units, if fewer than {LARGE_UNITS}",
        "units",
        decimals=2,
        equation=f"P(any, given fewer than {LARGE_UNITS}) × mean units, given 1 to {LARGE_UNITS - 1}",
        source=_HYBRID,
    )
    below_sd = Output(
        "units_below_4_sd",
        sqrt(maximum(0, p_few * few_variance + below * (few - below))),
        "Standard deviation of those units",
        "units",
        decimals=2,
        equation="By the law of total variance",
    )
    expected = Output(
        "expected_units",
        (1 - p_4plus) * below + p_4plus * large,
        "Expected units in theatre",
        "units",
        decimals=2,
        equation=f"The mean for such patients, over fewer than {LARGE_UNITS} units and {LARGE_UNITS} or more",
    )
    predicted = Output(
        "predicted_units",
        1 + where(100 * p_4plus >= LARGE_FROM, LARGE_UNITS, rounded(below, 0)),
        "Predicted units, as in the paper",
        choices=(*map(str, range(LARGE_UNITS)), f"{LARGE_UNITS}+"),
        equation=f"{LARGE_UNITS}+ where that chance reaches its setting; otherwise the units if fewer than "
        f"{LARGE_UNITS}, rounded to a whole number",
        source="Wang et al. 2022; the cut-off is xlcalc's",
    )
    return Estimates(log_odds, shift, p_any, p_4plus, expected, below, below_sd, predicted)


def _local_shift(model: Model) -> Step:
    """What brings the model's mean probability to the site's rate. Case mix alone needs no shift."""
    cohort_rate = model.number("rate_pct")

    def rate(name: str, label: str, source: str) -> Constant:
        source = f"The model's cohort; {source}"
        return Constant(name, cohort_rate, label, source, unit="%", limits=RATE_LIMITS_PCT, site=True)

    rates = {
        "local rate": rate(
            "local_rate_pct", "Local share given red cells in theatre", "set your own to recalibrate"
        ),
        "predicted rate": rate(
            "predicted_rate_pct",
            "Mean chance of any red cells in the same cases, before recalibration",
            "set it too where your case mix differs",
        ),
    }
    grid = model.numbers("rates_pct")
    shifts = model.numbers("rate_shifts", len(grid))
    found = operands([Curve([name], [f"Shift to the {name}"], grid, shifts) for name in rates], rates)
    shift = found["Shift to the local rate"] - found["Shift to the predicted rate"]
    return Step("local_shift", shift, "Shift of the log odds to the local rate")
