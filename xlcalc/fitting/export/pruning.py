"""From any library's trees to one table of nodes, with no leaf on too few patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.fitting.data import FEWEST_PATIENTS
from xlcalc.fitting.export.privacy import enough
from xlcalc.fitting.export.translation import Columns, Traced, Translation
from xlcalc.models import Affine, Impute, Trees

SMALL_LEAVES = f"Tree leaves on fewer than {FEWEST_PATIENTS} patients were merged with their neighbours."
CUT_DIGITS = 12  # a workbook keeps 15, so these survive being saved
_ROUNDING_DOWN = Context(prec=CUT_DIGITS, rounding=ROUND_FLOOR)
_BEYOND_ANY_CUT = 1e38

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, and a leaf has a negative `left`."""

    feature: Any
    cut: Floats  # values up to it go left, compared in double precision
    left: Any
    right: Any
    blank_goes_left: Any
    value: Floats  # a row for each node
    rows: Rows | None = None  # those that it was grown on, where that is known

    def goes_left(self, node: Any, values: Floats) -> NDArray[np.bool_]:
        return (values <= self.cut[node]) | (np.isnan(values) & self.blank_goes_left[node].astype(bool))

    def predict(self, matrix: Floats, rows: Rows) -> Floats:
        nodes = np.zeros(len(rows), np.intp)
        while len(moving := np.flatnonzero(self.left[nodes] >= 0)):
            at = nodes[moving]
            left = self.goes_left(at, matrix[rows[moving], self.feature[at]])
            nodes[moving] = np.where(left, self.left[at], self.right[at])
        return self.value[nodes]


def float32_boundary(cuts: Any, inclusive: bool) -> Floats:
    """The largest double that goes left in a library that first rounds it to single precision."""
    cuts = np.clip(np.asarray(cuts, float), -_BEYOND_ANY_CUT, _BEYOND_ANY_CUT)
    nearest = cuts.astype(np.float32)
    goes_left = nearest <= cuts if inclusive else nearest < cuts
    last = np.where(goes_left, nearest, np.nextafter(nearest, np.float32("-inf")))
    middle = (last.astype(float) + np.nextafter(last, np.float32("inf"))) / 2
    return np.where(middle.astype(np.float32) == last, middle, np.nextafter(middle, -np.inf))


def add_trees(
    translation: Translation,
    trees: Sequence[Tree],
    columns: Columns,
    matrix: Floats,
    gives: Sequence[str],
    bias: Any = 0.0,
    median_weights: Any = (),
) -> None:
    """`matrix` holds the training rows of `columns`, which must have been looked up."""
    nodes: list[list[Any]] = []
    for tree in trees:
        _append_pruned(translation, tree, matrix, nodes)
    feature, cut, blank_left, left, right, value = map(np.array, zip(*nodes, strict=True))
    bias, splits = bias + np.zeros(len(gives)), feature >= 0
    # Where the training rows had blanks, a node reads a copy in which a blank lies on its side of any cut.
    side = np.where(np.isnan(matrix.sum(axis=0))[feature], np.where(blank_left, -1, 1), 0)
    keys = list(zip(feature[splits].tolist(), side[splits].tolist(), strict=True))
    name_of = {key: _reading(translation, columns[key[0]], key[1]) for key in dict.fromkeys(keys)}
    reads = {name: place for place, name in enumerate(dict.fromkeys(name_of.values()))}
    if not reads:
        constant = _weighted_median(value, median_weights) if len(median_weights) else value.sum(axis=0)
        translation.add(Affine([], gives, np.zeros((len(gives), 0)), bias + constant))
        return
    cut[splits] = [_own_cut(columns[place], at) for (place, _), at in zip(keys, cut[splits], strict=True)]
    feature[splits] = [reads[name_of[key]] for key in keys]
    translation.add(Trees(list(reads), gives, feature, cut, left, right, value, bias, median_weights))


def tree_columns(translation: Translation, columns: Columns) -> Columns:
    """Looked up, and each rising with its named value, so that a cut can be moved to that value's scale."""
    return [
        replace(column, name=translation.named(column), factor=1, offset=0) if column.factor <= 0 else column
        for column in translation.looked_up(columns)
    ]


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    return np.quantile(values, 0.5, axis=0, weights=weights, method="inverted_cdf")


def _append_pruned(translation: Translation, tree: Tree, matrix: Floats, nodes: list[list[Any]]) -> None:
    """A split with too few patients on one side is skipped, and the leaves below take those patients in."""
    unused = np.zeros(tree.value.shape[1])
    grown_on = np.arange(len(matrix)) if tree.rows is None else tree.rows
    before = cache(lambda: tree.predict(matrix, np.arange(len(matrix))))
    pending = [(0, grown_on, False, None)]
    while pending:
        node, rows, mixed, parent = pending.pop()
        if tree.left[node] >= 0:
            left = tree.goes_left(node, matrix[:, tree.feature[node]][rows])
            sides = (rows[left], rows[~left])
            large = [enough(translation.patients[side], translation.fewest_patients) for side in sides]
            if not all(large):
                translation.notes[SMALL_LEAVES] = None
                take_left = large[0] or (not large[1] and len(sides[0]) > len(sides[1]))
                pending.append((tree.left[node] if take_left else tree.right[node], rows, True, parent))
                continue
        if parent is not None:
            parent[4] = len(nodes)
        if tree.left[node] < 0:
            value = before()[rows].mean(axis=0) if mixed else tree.value[node]
            nodes.append([-1, 0.0, False, -1, -1, value])
        else:
            split: Any = [
                tree.feature[node],
                tree.cut[node],
                tree.blank_goes_left[node],
                len(nodes) + 1,
                -1,
                unused,
            ]
            nodes.append(split)
            pending += [(tree.right[node], sides[1], mixed, split), (tree.left[node], sides[0], mixed, None)]


def _reading(translation: Translation, column: Traced, blank_side: int) -> str:
    assert column.name  # a constant column cannot have enough patients on both sides of a cut
    if not blank_side:
        return column.name
    name = translation.fresh(f"{column.label}, blank as {'lowest' if blank_side < 0 else 'highest'}")
    translation.add(Impute([column.name], [name], [blank_side * _BEYOND_ANY_CUT]))
    return name


def _own_cut(column: Traced, cut: float) -> float:
    """The last number of so many digits that goes left, on the scale of the named value."""
    limit = _BEYOND_ANY_CUT / 10
    exact = min(max((cut - column.offset) / column.factor, -limit), limit)
    # Scaling rounds too, so a value that the library saw just past its cut needs some room.
    room = 1e-14 * abs(column.offset / column.factor)
    return float(_ROUNDING_DOWN.create_decimal(repr(float(exact - room))))
