"""What each procedure usually costs, and from it the next-day Hb to plan for.

The equations are xlcalc's. A procedure's loss is the share of the circulating Hb that its patients lost,
as mL of their own blood. It does not shrink toward the donors' mean as the published formula does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from xlcalc.auditing.cohort import AuditedLosses
from xlcalc.auditing.design import Count
from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, maximum, minimum, normal_cdf, where
from xlcalc.core.quantities import HB_LIMITS, HB_PRE
from xlcalc.core.steps import Output, Step
from xlcalc.core.units import G_L, ML
from xlcalc.stats.benchmark import NOT_RECORDED, split
from xlcalc.stats.case_mix import coded
from xlcalc.tasks.hb_loss.calculator.blood_volume import BLOOD_VOLUME
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE

ALL_CASES = "All cases"
FEWEST_TO_PLAN = 20
PERCENTILES = (5, 25, 50, 75, 90, 95)
LEAST_CHANCE = 0.01  # a cohort's tails cannot support a claim of more certainty
_ROUNDING_ML = 10


@dataclass(frozen=True)
class UsualLoss:
    name: str
    n: Count
    median: float  # of the outcome
    p90: float
    beside_median: float
    beside_p90: float
    volumes: tuple[float, ...]  # blood lost in mL at each of PERCENTILES; none if the cases are too few


def by_procedure(cohort: AuditedLosses, beside: Floats) -> tuple[UsualLoss, ...]:
    """`beside` is the second loss that is shown, for each case."""
    hb_pre, balance = cohort.values(HB_PRE, BALANCE)
    columns = np.column_stack([cohort.loss, beside, 1000 * balance / hb_pre])
    if cohort.procedures is None:
        return (_procedure(ALL_CASES, columns),)
    names, codes = coded(cohort.procedures)
    return tuple(
        _procedure(name or NOT_RECORDED, own) for name, own in zip(names, split(columns, codes), strict=True)
    )


def _procedure(name: str, columns: Floats) -> UsualLoss:
    (median, p90), (beside, beside_p90) = np.percentile(columns[:, :2], [50, 90], axis=0).T.tolist()
    volumes: Floats = np.empty(0)
    if len(columns) >= FEWEST_TO_PLAN:
        steps = (np.percentile(columns[:, 2], PERCENTILES) / _ROUNDING_ML).round()
        # The chance is interpolated between them, so they must rise.
        places = np.arange(len(steps), dtype=float)
        volumes = _ROUNDING_ML * (np.maximum.accumulate(steps - places) + places)
    return UsualLoss(name, len(columns), median, p90, beside, beside_p90, tuple(volumes.tolist()))


THRESHOLD = Input("threshold", "Hb threshold", G_L, HB_LIMITS, help="The Hb to stay above.")
VOLUMES = tuple(Input(f"lost_p{p}", f"Blood lost, percentile {p}", ML) for p in PERCENTILES)


def _hb_after(lost: Operand) -> Operand:
    return maximum(0, HB_PRE * (1 - lost / BLOOD_VOLUME))


def _normal_score(lost: Operand, knots: Sequence[tuple[Operand, float]]) -> Operand:
    """A straight line between neighbouring percentiles, carried on beyond the first and the last."""
    (low, low_score), (high, high_score), *rest = knots
    line = low_score + (high_score - low_score) * (lost - low) / (high - low)
    return where(lost <= high, line, _normal_score(lost, knots[1:])) if rest else line


ROOM = Step("room_ml", BLOOD_VOLUME * (1 - THRESHOLD / HB_PRE), "Loss that reaches the threshold", "mL")
_SCORE = Step(
    "room_score",
    _normal_score(
        ROOM, list(zip(VOLUMES, special.ndtri(np.divide(PERCENTILES, 100)).round(4).tolist(), strict=True))
    ),
    "That loss as a normal score",
)
RESULTS = (
    Output("expected_hb", _hb_after(VOLUMES[PERCENTILES.index(50)]), "Expected next-day Hb", "g/L"),
    Output("low_hb", _hb_after(VOLUMES[PERCENTILES.index(90)]), "Hb after a 90th-percentile loss", "g/L"),
    Output(
        "chance_below",
        minimum(maximum(normal_cdf(-_SCORE), LEAST_CHANCE), 1 - LEAST_CHANCE),
        "Chance of falling below the threshold",
        percent=True,
    ),
)
