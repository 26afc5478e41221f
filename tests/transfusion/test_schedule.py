"""The blood-order schedule, against worked rows."""

import numpy as np
import pytest

from xlcalc.fitting.data import Data, Feature
from xlcalc.tasks.transfusion.calculator import CALCULATOR
from xlcalc.tasks.transfusion.calculator.inputs import PROCEDURE
from xlcalc.tasks.transfusion.calculator.orders import ORDERS
from xlcalc.tasks.transfusion.fitting.cohort import Operations
from xlcalc.tasks.transfusion.fitting.schedule import Workload, held_out_orders, history, schedule, workload


def cohort_of(units, loss_ml, code=1):
    rows = len(units)
    data = Data(np.full((rows, 1), code), (Feature("procedure"),), np.array(units, float), np.arange(rows))
    recorded = {"antibodies": np.nan, "theatre_loss": loss_ml, "crossmatched_units": np.nan}
    recorded = {name: np.full(rows, value) for name, value in recorded.items()}
    return Operations(data, {"procedure": PROCEDURE}, {}, recorded, False)


def test_the_worked_row():
    """132 units crossmatched for 127 patients, and 79 given to 74."""
    units, crossmatched = np.repeat([2.0, 1, 0], [5, 69, 53]), np.repeat([2.0, 1], [5, 122])
    row = history(np.ones(127, int), units, np.full(127, np.nan), crossmatched).loc[1]
    assert row[["crossmatch_ratio", "index"]].tolist() == pytest.approx([1.67, 0.62], abs=0.005)
    assert row["share"] == pytest.approx(0.583, abs=0.0005)


@pytest.mark.parametrize(
    ("units", "loss_ml", "code", "order"),
    [
        ([0] * 19, 50, 1, "no sample"),
        ([0] * 19, np.nan, 1, "no sample"),
        ([0] * 18, 50, 1, "type and screen"),
        ([0] * 19, 51, 1, "type and screen"),
        ([0] * 19, 50, 0, "type and screen"),
        ([0] * 19 + [1], 50, 1, "type and screen"),
        ([0] * 20 + [1], 50, 1, "no sample"),
        ([0] * 29 + [9], 50, 1, "type and screen"),
        ([0] * 53 + [1] * 69 + [2] * 5, 400, 1, "crossmatch 1 unit"),
        ([0, 5] * 10, 900, 1, "crossmatch 3 units"),
    ],
)
def test_each_criterion_at_its_edge(units, loss_ml, code, order):
    table = schedule(cohort_of(units, loss_ml, code), CALCULATOR, np.arange(len(units)))
    assert ORDERS[int(table["order"][code]) - 1] == order


def test_a_case_is_ordered_by_a_schedule_made_without_it():
    first, second = np.arange(20), np.arange(20, 40)
    orders = held_out_orders(
        cohort_of([0] * 20 + [2] * 20, 10), CALCULATOR, [(first, second), (second, first)]
    )
    assert [ORDERS[int(code) - 1] for code in orders] == ["crossmatch 2 units"] * 20 + ["no sample"] * 20


def test_workload():
    words = ("no sample", "no sample", "type and screen", "crossmatch 2 units", "crossmatch 4 units")
    orders = np.array([ORDERS.index(word) + 1 for word in words])
    assert workload(orders, np.array([0, 1, 1, 0, 2])) == Workload(5, 3, 2, 6, 3, 1, 2, 1.5)
