"""Every operation, once: how it computes on arrays and how it is written in a cell."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

LIMIT_DECIMALS = 9
TESTED_STEP = "INDEX({0},1,INDEX({2},{1}))"  # of the arguments of "descend"

# How tightly an operator binds in a cell formula.
COMPARISON, SUM, PRODUCT, POWER, ATOM = range(5)


@dataclass(frozen=True)
class Operation:
    compute: Callable[..., Any]
    text: str  # an infix symbol, or a template of its arguments
    binding: int = ATOM
    logical: bool = False  # gives true or false, never a missing value
    columns: int = 0  # so many of its first arguments are taken from every row, not from one


def _round(value: Any, decimals: float) -> Any:
    scale = 10.0**decimals
    # 0.995 is held as 0.99499…, yet a sheet rounds the decimal that it shows.
    return np.sign(value) * np.floor(np.round(np.abs(value) * scale, 7) + 0.5) / scale


def _where(condition: Any, then: Any, otherwise: Any) -> Any:
    if condition.ndim:
        return np.where(condition, then, otherwise)
    return then if condition else otherwise


def _normal_cdf(value: Any) -> Any:
    return np.vectorize(math.erfc, otypes=[float])(-value / math.sqrt(2)) / 2


def _position(index: Any, size: int) -> Any:
    """From a 1-based index; a missing one gives the first place."""
    if not index.ndim:
        return int(min(index, size)) - 1 if index >= 1 else 0
    return np.fmin(np.fmax(index, 1), size).astype(np.intp) - 1


def _pick(column: Any, index: Any) -> Any:
    return column[_position(index, len(column))] + 0 * index


def _descend(block: Any, row: Any, place: Any, cut: Any, left: Any, right: Any) -> Any:
    at = _position(row, len(place))
    value = _each_from(block, place[at].astype(np.intp) - 1)
    lower = left[at]
    # Twice as fast as np.where, on a condition that is as often true as false.
    return lower + (right[at] - lower) * (value > cut[at]) + 0 * (value + row)


def _each_from(block: Any, at: Any) -> Any:
    """For each case, the step at its own place in the block."""
    if np.ndim(at) and block.ndim > 1:
        return block.take(at * len(at) + np.arange(len(at)))
    return block[at]


def _ranked(block: Any, rank: Any) -> Any:
    chosen = _each_from(np.sort(block, axis=0), _position(rank, len(block)))
    return chosen + 0 * (rank + block.sum(axis=0))


def _weight_up_to(block: Any, value: Any, weights: Any) -> Any:
    return weights @ (block <= value) + 0 * (value + block.sum(axis=0))


def _present(*columns: Any) -> list[Any]:
    """The rows in which no value is missing."""
    table = np.array(np.broadcast_arrays(*map(np.atleast_1d, columns)), float)
    return list(table[:, ~np.isnan(table).any(axis=0)])


def _group_sum(values: Any, keys: Any, wanted: Any) -> Any:
    values, keys = _present(values, keys)
    groups, places = np.unique(np.append(keys, wanted), return_inverse=True)
    sums = np.bincount(places[: len(keys)], values, len(groups))
    return sums[places[len(keys) :]].reshape(wanted.shape) + 0 * wanted


def _group_sum_up_to(values: Any, keys: Any, orders: Any, wanted: Any, last: Any) -> Any:
    values, keys, orders = _present(values, keys, orders)
    pairs = keys + 1j * orders  # complex numbers sort by their real part, then by the other
    order = np.argsort(pairs)
    running = np.append(0, values[order].cumsum())
    first, end = keys[order].searchsorted(wanted), pairs[order].searchsorted(wanted + 1j * last, "right")
    return running[end] - running[first] + 0 * (wanted + last)


# Operators are quicker than NumPy's functions on single values, which are NumPy's too and so raise nothing.
# Adding `0 * x` keeps a result missing where x is.
OPERATIONS = {
    "add": Operation(operator.add, "+", SUM),
    "subtract": Operation(operator.sub, "-", SUM),
    "multiply": Operation(operator.mul, "*", PRODUCT),
    "divide": Operation(operator.truediv, "/", PRODUCT),
    "power": Operation(np.power, "^", POWER),
    "less": Operation(operator.lt, "<", COMPARISON, logical=True),
    "at_most": Operation(operator.le, "<=", COMPARISON, logical=True),
    "greater": Operation(operator.gt, ">", COMPARISON, logical=True),
    "at_least": Operation(operator.ge, ">=", COMPARISON, logical=True),
    "equal": Operation(operator.eq, "=", COMPARISON, logical=True),
    "and": Operation(operator.and_, "AND({},{})", logical=True),
    "or": Operation(operator.or_, "OR({},{})", logical=True),
    "not": Operation(operator.invert, "NOT({})", logical=True),
    "given": Operation(lambda value: value == value, "{}", logical=True),
    "where": Operation(_where, "IF({},{},{})"),
    "or_else": Operation(lambda value, other: _where(value == value, value, other), "IF({},{},{})"),
    "min": Operation(np.minimum, "MIN({},{})"),
    "max": Operation(np.maximum, "MAX({},{})"),
    "abs": Operation(operator.abs, "ABS({})"),
    "ln": Operation(np.log, "LN({})"),
    "exp": Operation(np.exp, "EXP({})"),
    "sqrt": Operation(np.sqrt, "SQRT({})"),
    "cos": Operation(np.cos, "COS({})"),
    "tanh": Operation(np.tanh, "TANH({})"),
    "normal_cdf": Operation(_normal_cdf, "_xlfn.NORM.S.DIST({},TRUE)"),
    "floor": Operation(np.floor, "INT({})"),
    "round": Operation(_round, "ROUND({},{})"),
    "settle": Operation(lambda value: np.round(value, LIMIT_DECIMALS), f"ROUND({{}},{LIMIT_DECIMALS})"),
    "pick": Operation(_pick, "INDEX({},{})"),
    # Not MATCH: programs differ on its binary search when a table ends in blank rows.
    "band": Operation(
        lambda value, edges: np.searchsorted(edges, value, "right") + 0 * value,
        'SUMPRODUCT(({1}<>"")*({1}<={0}))',
    ),
    "descend": Operation(
        _descend, f"IF({TESTED_STEP}<=INDEX({{3}},{{1}}),INDEX({{4}},{{1}}),INDEX({{5}},{{1}}))"
    ),
    "ranked": Operation(_ranked, "SMALL({},{})"),
    "weight_up_to": Operation(_weight_up_to, "SUMPRODUCT(({}<={})*{})"),
    "total": Operation(lambda block: block.sum(axis=0), "SUM({})"),
    "dot": Operation(lambda block, weights: weights @ block, "SUMPRODUCT({},{})"),
    "group_sum": Operation(_group_sum, "SUMIFS({},{},{})", columns=2),
    "group_count": Operation(
        lambda values, keys, wanted: _group_sum(1 + 0 * values, keys, wanted),
        'COUNTIFS({},">-1E+300",{},{})',
        columns=2,
    ),
    "group_sum_up_to": Operation(_group_sum_up_to, 'SUMIFS({0},{1},{3},{2},"<="&({4}))', columns=3),
}
