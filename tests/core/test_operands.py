"""Each operation means the same on arrays and in a sheet, missing values included."""

import itertools

import numpy as np
import pytest

from tests.engines import ENGINES
from tests.workbooks import assert_parity
from xlcalc.core import operands as op
from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Table
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.groups import Group
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operations import OPERATIONS
from xlcalc.core.steps import Block, Output, Step

A = Input("a", "A", limits=(-1000, 1000))
B = Input("b", "B", limits=(-1000, 1000), blank=Blank.OPTIONAL)
TABLE = Table(
    "doses", [[-1000, 1, 2], [0, np.nan, 0.5], [2.35, 3, -1]], "Doses", "Made up",
    headers=("from", "dose", "weight"), may_be_blank=("dose",), ascending="from",
)  # fmt: skip
TREE = Table(
    "nodes", [[2, 0, 2, 3], [1, 0.995, 3, 1], [3, 2, 1, 2]], "Nodes", "Made up",
    headers=("step", "cut", "at most", "over"),
)  # fmt: skip
BLOCK = Block([Step("first", A), Step("second", B * 2), Step("third", 3)])


def calculator_of(*values):
    outputs = tuple(Output(f"out_{place}", value, f"Output {place}") for place, value in enumerate(values))
    return Calculator(
        name="test", title="Test", purpose="", inputs=(A, B), outputs=outputs, headline=outputs[:1]
    )


def flag(condition):
    return op.where(condition, 1, 0)


EVERYTHING = calculator_of(
    A - (B - 1), A / (2 * (abs(B) + 1)), -(A**2), (-A) ** 2, (abs(A) + 1) ** -0.5, A**3, A * -2 - -3,
    op.minimum(A, B), op.maximum(A, B), op.ln(abs(A) + 1), op.sqrt(abs(B)), op.cos(A), op.tanh(B),
    op.logistic(A), op.normal_cdf(B), op.rounded(A, 2), op.rounded(B, 0), op.floor(A), op.ceiling(B),
    flag(A < B), flag(A <= B), flag(~(A > B)), flag((A >= B) | B.equals(0)), flag(B.given & (A > 0)),
    flag(A.exactly_at_most(B)), flag(A / 0.94 > 2.5), flag(B.outside(0, 1)), (B + 1).or_else(A),
    op.where(A > 0, B, op.MISSING) + 1, op.where(A > 0, op.MISSING, A).or_else(B) * 2,
    TABLE.pick("dose", TABLE.band(B)) + 1, BLOCK.total(), BLOCK.dot(TABLE.row(2)), BLOCK.ranked(2),
    BLOCK.descend(TREE, TABLE.band(A)), BLOCK.descend(TREE, 1), BLOCK.descend(TREE, TABLE.band(B)),
    BLOCK.weight_up_to(A, TABLE.row(0)),
)  # fmt: skip


KEY, ORDER = Step("key", op.floor(A / 10)), Step("order", op.floor(A))
GROUPED = calculator_of(
    Group(KEY).sum(B), Group(KEY).count(B), Group(KEY).mean(B), Group(KEY).sum_up_to(B, ORDER),
    Group(KEY, 1).mean(B), Group(KEY).sum_up_to(B, ORDER, ORDER - 1),
)  # fmt: skip


def test_every_operation_is_exercised():
    calls = (call for call in (*EVERYTHING.operands, *GROUPED.operands) if isinstance(call, op.Call))
    assert {call.operation for call in calls} == set(OPERATIONS)


@pytest.mark.parametrize("engine", ENGINES)
def test_groups_pass_over_bad_cells_in_sheets_and_arrays(engine, tmp_path):
    cases = {"a": [12, 3, 11, 12, 25, 5000, None, 13, -4], "b": [1, 2, 4, 8, None, 16, 32, 5000, -0.5]}
    found = np.array(list(assert_parity(engine, GROUPED, cases, tmp_path).values.values())).T
    assert found[0] == pytest.approx([13, 3, 13 / 3, 13, 13 / 3, 4])
    assert found[2] == pytest.approx([13, 3, 13 / 3, 4, 13 / 3, 0])
    assert found[4] == pytest.approx([0, 0, np.nan, 0, 13 / 3, 0], nan_ok=True)


def test_a_group_spans_a_long_file():
    rows = 40_000
    found = evaluate_values(GROUPED, {"a": np.arange(rows) % 20, "b": np.ones(rows)}).values
    assert set(found["out_0"]) == {rows / 2}


@pytest.mark.parametrize("engine", ENGINES)
def test_sheets_match_arrays(engine, tmp_path):
    values = [-1000, -2.5, -0.125, 0, 0.995, 1.005, 2.35]
    a, b = zip(*itertools.product(values, [*values, None]), strict=True)
    assert_parity(engine, EVERYTHING, {"a": list(a), "b": list(b)}, tmp_path)


@pytest.mark.parametrize("b", [-2.5, 0, 0.995, 2.35, None, "left out"])
def test_single_and_absent_values_give_what_whole_columns_do(b):
    """Whole columns are checked against the sheets above, and take none of the plan's short cuts."""
    a = [-1000, -2.5, -0.125, 0, 0.995, 2.35, 1001, "n/a"]
    whole = evaluate_values(EVERYTHING, {"a": a, "b": [None if b == "left out" else b] * len(a)})
    others = {} if b == "left out" else {"b": b}
    together = evaluate_values(EVERYTHING, {"a": a, **others})
    alone = [evaluate_values(EVERYTHING, {"a": value, **others}) for value in a]
    for name, expected in whole.values.items():
        np.testing.assert_allclose(together.values[name], expected, rtol=1e-14, err_msg=name)
        np.testing.assert_allclose([case.values[name][0] for case in alone], expected, 1e-14, err_msg=name)
    assert [case.status[0] for case in alone] == list(together.status) == ["ok"] * 6 + ["refused"] * 2


def test_results_share_no_memory_with_each_other_or_the_input():
    a = np.array([1.0, 5000.0])
    first, second, third = evaluate_values(calculator_of(A, A + 1, A + 1), {"a": a}).values.values()
    second[0] = 7
    assert (first[0], third[0], a[1]) == (1, 2, 5000) and np.isnan(first[1])


@pytest.mark.parametrize(
    ("value", "a", "expected"),
    [
        (op.rounded(A, 2), [0.995, 1.005, -0.125, 0.994], [1, 1.01, -0.13, 0.99]),
        (flag(A / 0.94 > 2.5), [2.35, 2.350001], [0, 1]),
        (op.ceiling(A / 0.1), [0.3, 0.31], [3, 4]),
        (op.normal_cdf(A), [0, 1.6448536269514722], [0.5, 0.95]),
    ],
)
def test_arithmetic_is_decimal(value, a, expected):
    assert evaluate_values(calculator_of(value), {"a": a}).values["out_0"] == pytest.approx(expected)


def test_an_operand_cannot_be_used_in_a_python_if():
    with pytest.raises(TypeError, match="where"):
        bool(A > 0)
