"""Every operation, once: how it computes on arrays and how it is written in a cell."""

import math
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


def _round(value: Any, decimals: float) -> Any:
    scale = 10.0**decimals
    # 0.995 is held as 0.99499…, yet a sheet rounds the decimal that it shows.
    return np.sign(value) * np.floor(np.round(np.abs(value) * scale, 7) + 0.5) / scale


def _settle(value: Any) -> Any:
    # What np.round does, without its overhead on few values.
    return np.rint(value * 10.0**LIMIT_DECIMALS) / 10.0**LIMIT_DECIMALS


def _power(base: Any, exponent: Any) -> Any:
    # NumPy's general power is ten times slower than multiplying.
    return base * base * base if np.ndim(exponent) == 0 and exponent == 3 else np.power(base, exponent)


def _where(condition: Any, then: Any, otherwise: Any) -> Any:
    if not isinstance(condition, np.ndarray):
        return then if condition else otherwise
    return np.where(condition, then, otherwise)


def _normal_cdf(value: Any) -> Any:
    return np.vectorize(math.erfc, otypes=[float])(-value / math.sqrt(2)) / 2


def _position(index: Any, size: int) -> Any:
    """From a 1-based index; a missing one gives the first place."""
    return np.fmin(np.fmax(index, 1), size).astype(np.intp) - 1


def _pick(column: Any, index: Any) -> Any:
    return column[_position(index, len(column))] + 0 * index


def _descend(block: Any, row: Any, place: Any, cut: Any, left: Any, right: Any) -> Any:
    at = _position(row, len(place))
    places = place.take(at).astype(np.intp) - 1
    value = block.take(places * len(at) + np.arange(len(at))) if at.ndim and block.ndim > 1 else block[places]
    lower = left.take(at)
    # Twice as fast as np.where, on a condition that is as often true as false.
    return lower + (value > cut.take(at)) * (right.take(at) - lower) + 0 * (value + row)


def _ranked(block: Any, rank: Any) -> Any:
    ordered, at = np.sort(block, axis=0), _position(rank, len(block))
    chosen = ordered[at, np.arange(len(at))] if at.ndim and block.ndim > 1 else ordered[at]
    return chosen + 0 * (rank + block.sum(axis=0))


def _weight_up_to(block: Any, value: Any, weights: Any) -> Any:
    return weights @ (block <= value) + 0 * (value + block.sum(axis=0))


# Adding `0 * x` keeps a result missing where x is.
OPERATIONS = {
    "add": Operation(np.add, "+", SUM),
    "subtract": Operation(np.subtract, "-", SUM),
    "multiply": Operation(np.multiply, "*", PRODUCT),
    "divide": Operation(np.divide, "/", PRODUCT),
    "power": Operation(_power, "^", POWER),
    "less": Operation(np.less, "<", COMPARISON, logical=True),
    "at_most": Operation(np.less_equal, "<=", COMPARISON, logical=True),
    "greater": Operation(np.greater, ">", COMPARISON, logical=True),
    "at_least": Operation(np.greater_equal, ">=", COMPARISON, logical=True),
    "equal": Operation(np.equal, "=", COMPARISON, logical=True),
    "and": Operation(np.logical_and, "AND({},{})", logical=True),
    "or": Operation(np.logical_or, "OR({},{})", logical=True),
    "not": Operation(np.logical_not, "NOT({})", logical=True),
    "given": Operation(lambda value: ~np.isnan(value), "{}", logical=True),
    "where": Operation(_where, "IF({},{},{})"),
    "or_else": Operation(lambda value, other: _where(np.isnan(value), other, value), "IF({},{},{})"),
    "min": Operation(np.minimum, "MIN({},{})"),
    "max": Operation(np.maximum, "MAX({},{})"),
    "abs": Operation(np.abs, "ABS({})"),
    "ln": Operation(np.log, "LN({})"),
    "exp": Operation(np.exp, "EXP({})"),
    "sqrt": Operation(np.sqrt, "SQRT({})"),
    "cos": Operation(np.cos, "COS({})"),
    "tanh": Operation(np.tanh, "TANH({})"),
    "normal_cdf": Operation(_normal_cdf, "_xlfn.NORM.S.DIST({},TRUE)"),
    "floor": Operation(np.floor, "INT({})"),
    "round": Operation(_round, "ROUND({},{})"),
    "settle": Operation(_settle, f"ROUND({{}},{LIMIT_DECIMALS})"),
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
}
