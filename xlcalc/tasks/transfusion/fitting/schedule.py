"""A blood-order schedule by procedure, from the hospital's own history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.fitting.data import Rows
from xlcalc.fitting.folds import Split
from xlcalc.tasks.transfusion.calculator.inputs import ANTIBODIES
from xlcalc.tasks.transfusion.calculator.ordering import crossmatch_units, with_antibodies
from xlcalc.tasks.transfusion.calculator.orders import NO_SAMPLE, SCREEN, order_code
from xlcalc.tasks.transfusion.fitting.cohort import CROSSMATCHED, LOSS, Operations

# No sample is needed under all three of Frank's limits, given Dexter's number of cases.
FRANK_SHARE = 0.05
FRANK_LOSS_ML = 50
FRANK_INDEX = 0.3
FEWEST_CASES = 19

_PRIOR_CASES = 2  # of the overall rate, in a procedure's own


@dataclass(frozen=True)
class Workload:
    """What a set of orders costs, and whom it misses."""

    cases: int
    samples: int
    crossmatches: int
    units_crossmatched: int
    transfused: int
    missed: int  # transfused with no sample
    not_crossmatched: int  # transfused with no unit crossmatched
    crossmatch_ratio: float  # units crossmatched over all units transfused


def workload(orders: Floats, units: Floats) -> Workload:
    crossmatched, transfused = np.maximum(orders - SCREEN, 0), units > 0
    return Workload(
        cases=len(orders),
        samples=int((orders > NO_SAMPLE).sum()),
        crossmatches=int((crossmatched > 0).sum()),
        units_crossmatched=int(crossmatched.sum()),
        transfused=int(transfused.sum()),
        missed=int((transfused & (orders == NO_SAMPLE)).sum()),
        not_crossmatched=int((transfused & (crossmatched == 0)).sum()),
        crossmatch_ratio=float(crossmatched.sum() / units.sum()),
    )


def history(
    procedures: NDArray[np.intp], units: Floats, loss_ml: Floats, crossmatched: Floats
) -> pd.DataFrame:
    """A row for each procedure's code. Blood loss and units crossmatched are NaN where not recorded."""
    cases = pd.DataFrame(
        {
            "units": units,
            "transfused": units > 0,
            "loss": loss_ml,
            "crossmatched": crossmatched,
            "matched_units": np.where(np.isnan(crossmatched), 0, units),
        }
    ).groupby(procedures)
    totals = cases.sum()
    return pd.DataFrame(
        {
            "cases": cases.size(),
            "share": cases["transfused"].mean(),
            "index": cases["units"].mean(),
            "median_loss_ml": cases["loss"].median(),
            "crossmatch_ratio": totals["crossmatched"] / totals["matched_units"].replace(0, np.nan),
        }
    )


def schedule(cohort: Operations, calculator: Calculator, rows: Rows) -> pd.DataFrame:
    """The history of those cases, with each procedure's order under the calculator's settings.

    Code 0 stands for all procedures that are blank or rare.
    """
    table = history(
        cohort.procedure_codes[rows],
        cohort.data.y[rows],
        *(cohort.recorded[w.name][rows] for w in (LOSS, CROSSMATCHED)),
    )
    enough = (table["cases"] >= FEWEST_CASES) & (table.index > 0)
    frank = (table["share"] < FRANK_SHARE) & (table["index"] < FRANK_INDEX)
    frank &= ~(table["median_loss_ml"] > FRANK_LOSS_ML)
    share, index, sampled = (Input(name, name) for name in ("share", "index", "sampled"))
    known: dict[Operand, Floats] = {
        share: np.where(table.index > 0, table["share"], 0),
        index: np.where(table.index > 0, table["index"], 0),
        sampled: (~(enough & frank)).to_numpy(float),
    }
    order = order_code(sampled > 0, crossmatch_units(share, index))
    (orders,) = compute(calculator, [order], known, len(table))
    return table.assign(
        order=orders, scheduled_ratio=np.where(orders > SCREEN, orders - SCREEN, np.nan) / table["index"]
    )


def held_out_orders(cohort: Operations, calculator: Calculator, splits: Sequence[Split]) -> Floats:
    """Each case's order by a schedule made without it. Known antibodies override it as they do the model."""
    orders = np.full(len(cohort.data), np.nan)
    for train, test in splits:
        by_procedure = schedule(cohort, calculator, train)["order"]
        orders[test] = by_procedure.reindex(cohort.procedure_codes[test], fill_value=SCREEN)
    scheduled = Input("scheduled", "scheduled")
    known: dict[Operand, Floats] = {scheduled: orders, ANTIBODIES: cohort.recorded[ANTIBODIES.name]}
    return compute(calculator, [with_antibodies(scheduled)], known, len(orders))[0]


def held_out_means(cohort: Operations, outcome: Floats, splits: Sequence[Split]) -> Floats:
    """The outcome's mean for each case's procedure, among the training cases."""
    codes, size = cohort.procedure_codes, len(cohort.procedures) + 1
    means = np.full(len(outcome), np.nan)
    for train, test in splits:
        totals = np.bincount(codes[train], outcome[train], size) + _PRIOR_CASES * outcome[train].mean()
        means[test] = (totals / (np.bincount(codes[train], minlength=size) + _PRIOR_CASES))[codes[test]]
    return means
