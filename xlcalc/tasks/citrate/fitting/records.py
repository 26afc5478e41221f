"""From a chart to the paper's records: each post-filter calcium with what was charted four hours earlier."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xlcalc.core.cells import Cells, Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.quantities import ADULT_AGE
from xlcalc.core.screening import impossible
from xlcalc.core.site import load_site
from xlcalc.fitting.cohort import StudyCohort
from xlcalc.fitting.data import Data, Feature, Rows
from xlcalc.fitting.flow import Flow, sift, with_left_out
from xlcalc.fitting.further import feature_of
from xlcalc.fitting.measured import LEAST_RECORDED
from xlcalc.fitting.size import require
from xlcalc.fitting.task import Request
from xlcalc.tasks.citrate.calculator import CALCULATOR, samples
from xlcalc.tasks.citrate.calculator.features import AGE, CITRATE, FEATURES, LASTING
from xlcalc.tasks.citrate.reader.charts import CalciumChart, read_chart
from xlcalc.tasks.citrate.reader.pairs import HOUR, SYSTEMIC_WINDOW

AHEAD = 4 * HOUR
CITRATE_WINDOW = HOUR  # ours: the paper gives no tolerance around the four hours
FEATURE_WINDOW = HOUR / 2
TOTAL_WINDOW = 8 * HOUR
WINDOWS = (
    "Each post-filter calcium takes the citrate rate charted nearest to 4 hours earlier, within an hour "
    "(xlcalc's tolerance); the other rates, temperature and pH within half an hour of that rate; "
    "systemic ionised calcium within 1 hour, and total calcium within 8 hours, of the sample."
)
FEWEST_PATIENTS = 50
FEWEST_IN_BAND = 10  # patients, so that every training fold has each band

_CALCIUM = (samples.POST_FILTER, samples.SYSTEMIC, samples.TOTAL)


@dataclass(frozen=True, eq=False, kw_only=True)
class Records(StudyCohort):
    """The outcome of its `data` is the band."""

    overdose: Floats  # 1 or 0 by the accumulation alert; NaN where there is no ratio
    alert_ratio: float
    unused: list[str]  # features that are too seldom charted


def read_records(request: Request) -> Records:
    calculator = load_site(request.reading.get("site")).applied_to(CALCULATOR)
    chart = read_chart(request.source, (*_CALCIUM, *FEATURES), request.reading, request.patient, request.date)
    for needed in (samples.POST_FILTER, CITRATE):
        if chart.of(needed).empty:
            raise XlcalcError(
                f"The chart has no {needed.label.lower()}, which a model needs. "
                "Name its item in a long export "
                f"with --lab-code {needed.name}=CODE, or its column in a flow sheet with --column "
                f"{needed.name}=HEADER."
            )
    outcomes = chart.of(samples.POST_FILTER)
    paired = _paired(chart, outcomes)
    kept, flow = _kept(paired)
    values = {wanted: column[kept] for wanted, column in paired.items()}
    found = evaluate(calculator, {wanted.name: Cells(values[wanted]) for wanted in _CALCIUM}, rows=len(kept))
    if reasons := found.refusals():
        raise XlcalcError(f"{next(iter(reasons))}. Correct the site file.")
    patients = pd.factorize(outcomes["patient"].iloc[kept])[0]
    remedy = with_left_out("Export a longer period.", flow)
    require(len(np.unique(patients)), FEWEST_PATIENTS, "patients with a paired post-filter calcium", remedy)
    used = [wanted for wanted in FEATURES if np.isfinite(values[wanted]).mean() >= LEAST_RECORDED]
    data = Data(
        np.column_stack([values[wanted] for wanted in used]),
        tuple(map(_feature, used)),
        found.values[samples.BAND.name] - 1,
        patients,
        len(samples.BANDS),
        outcomes["time"].to_numpy("datetime64[s]")[kept],
    )
    for band, count in zip(samples.BANDS, data.patients_by_class, strict=True):
        require(count, FEWEST_IN_BAND, f"patients with a post-filter calcium of {band} mmol/L", remedy)
    return Records(
        data=data,
        flow=[("Rows read", chart.rows), *flow],
        simulated=chart.simulated,
        entered=values,
        overdose=found.values[samples.ALERT.name] - 1,
        alert_ratio=calculator.value_of(samples.ALERT_ABOVE),
        unused=[wanted.label for wanted in FEATURES if wanted not in used],
    )


def _paired(chart: CalciumChart, outcomes: pd.DataFrame) -> dict[Input, Floats]:
    rates = chart.nearest(CITRATE, outcomes.assign(time=outcomes["time"] - AHEAD), CITRATE_WINDOW)
    at_rate = outcomes.assign(time=rates["time"])
    found = {
        samples.POST_FILTER: outcomes,
        samples.SYSTEMIC: chart.nearest(samples.SYSTEMIC, outcomes, SYSTEMIC_WINDOW),
        samples.TOTAL: chart.nearest(samples.TOTAL, outcomes, TOTAL_WINDOW),
        CITRATE: rates,
    }
    for wanted in FEATURES:
        if wanted is not CITRATE:
            found[wanted] = chart.nearest(wanted, at_rate, None if wanted in LASTING else FEATURE_WINDOW)
    return {wanted: _usable(wanted, events) for wanted, events in found.items()}


def _usable(wanted: Input, events: pd.DataFrame) -> Floats:
    """An impossible value counts as not charted."""
    values = events["value"].to_numpy(float)
    return np.where(impossible(wanted, values), np.nan, values)


def _kept(paired: dict[Input, Floats]) -> tuple[Rows, Flow]:
    post_filter = paired[samples.POST_FILTER]
    reasons = {
        "unreadable, impossible or contradicted": np.isnan(post_filter),
        "no citrate rate 3 to 5 hours earlier": np.isnan(paired[CITRATE]),
        f"under {ADULT_AGE}": paired[AGE] < ADULT_AGE,
        "above the systemic value, so perhaps swapped": paired[samples.SYSTEMIC] < post_filter,
    }
    return sift(
        {f"Left out: {why}": among for why, among in reasons.items()}, "Post-filter samples", "Records used"
    )


def _feature(wanted: Input) -> Feature:
    feature = replace(feature_of(wanted), name=wanted.column, required=wanted is CITRATE)
    return (
        feature
        if wanted.unit and wanted.unit.symbol not in wanted.label
        else replace(feature, label=wanted.label)
    )
