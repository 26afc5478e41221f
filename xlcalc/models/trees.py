"""Decision trees as one table of nodes, walked with one cell for each level."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xlcalc.core.constants import Table
from xlcalc.core.operands import Operand, Value, minimum, where
from xlcalc.core.steps import Block
from xlcalc.models.building import Builder
from xlcalc.models.parts import Part
from xlcalc.models.validity import numbers, places, require, settle

DEEPEST_TREE = 64
MOST_NODES = 1_000_000  # the rows of one sheet


@dataclass(frozen=True, eq=False)
class Trees(Part):
    """`bias` plus the sum of the trees' leaves or, given a weight for each tree, their weighted median.

    A node sends a patient `left` if `reads[feature]` is at most `cut`, and otherwise `right`.
    A leaf has -1 for its feature and children. A tree starts at each node that is no child.
    """

    feature: Any
    cut: Any
    left: Any
    right: Any
    value: Any  # for each node, one for each name given
    bias: Any
    median_weights: Any = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        feature = places(self.feature, "feature", None, len(self.reads))
        size = len(feature)
        require(self.reads and 0 < size <= MOST_NODES, f"trees need a feature and 1 to {MOST_NODES:,} nodes")
        settle(
            self,
            feature=feature,
            cut=numbers(self.cut, "cut", size),
            left=places(self.left, "left", size, size),
            right=places(self.right, "right", size, size),
            value=numbers(self.value, "value", size, len(self.gives)),
            bias=numbers(self.bias, "bias", len(self.gives)),
            median_weights=numbers(self.median_weights, "median_weights", None),
        )
        self._check_shape()

    def _check_shape(self) -> None:
        children, splits = np.stack([self.left, self.right]), self.feature >= 0
        descend = np.where(splits, children > np.arange(len(splits)), children == -1)
        require(descend.all(), "a node's children must come after it, and a leaf must have none")
        require(np.bincount(children[:, splits].ravel(), minlength=1).max() <= 1, "a node has two parents")
        require(self.depths.max() <= DEEPEST_TREE, f"a tree is more than {DEEPEST_TREE} levels deep")
        weights = self.median_weights
        require(
            len(weights) == 0 or (len(weights) == len(self.roots) and (weights > 0).all()),
            "median_weights must hold a positive number for each tree",
        )

    @cached_property
    def roots(self) -> Any:
        return np.setdiff1d(np.arange(len(self.feature)), [self.left, self.right])

    @cached_property
    def depths(self) -> Any:
        """The levels of each tree, counted no further than one past the limit."""
        depths = np.zeros(len(self.roots), int)
        nodes, trees = self.roots, np.arange(len(self.roots))
        for level in range(1, DEEPEST_TREE + 2):
            splits = self.feature[nodes] >= 0
            nodes, trees = nodes[splits], np.tile(trees[splits], 2)
            depths[trees] = level
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])
        return depths

    @property
    def cells(self) -> int:
        per_value = len(self.roots) + len(self.median_weights).bit_length() + 1
        return len(self.reads) + int(self.depths.sum()) + per_value * len(self.gives)

    def build(self, builder: Builder) -> Iterable[Operand]:
        features, nodes = builder.block(tuple(self.reads)), self._table(builder)
        leaves = [self._leaf(builder, features, nodes, tree) for tree in range(len(self.roots))]
        # Even a blank that this patient's paths happen not to test.
        blank_if_any_is = 0 * features.total()
        for name, header, bias in zip(self.gives, nodes.headers[4:], self.bias, strict=True):
            votes = Block(
                [
                    builder.step(f"{name}: tree {number}", nodes.pick(header, leaf))
                    for number, leaf in enumerate(leaves, start=1)
                ]
            )
            combined = self._median(builder, name, votes) if len(self.median_weights) else votes.total()
            yield builder.constant(f"{name}: base value", bias) + combined + blank_if_any_is

    def _table(self, builder: Builder) -> Table:
        """A leaf points to itself, so every path through a tree takes the same number of steps."""
        splits, own = self.feature >= 0, np.arange(len(self.feature))
        left, right = np.where(splits, [self.left, self.right], own) + 1
        rows = np.column_stack([np.maximum(self.feature, 0) + 1, self.cut, left, right, self.value])
        headers = ["feature", "cut", "row if at most", "row if over", *(f"{n}: value" for n in self.gives)]
        labels = [
            f"{row}: {self.reads[feature] if feature >= 0 else 'leaf'}"
            for row, feature in enumerate(self.feature.tolist(), start=1)
        ]
        return builder.table(
            f"Tree nodes of {self._title}", np.asfortranarray(rows), headers, row_labels=labels
        )

    def _leaf(self, builder: Builder, features: Block, nodes: Table, tree: int) -> Value:
        row: Value = int(self.roots[tree]) + 1
        for level in range(1, self.depths[tree] + 1):
            row = builder.step(f"{self._title}: tree {tree + 1}, level {level}", features.descend(nodes, row))
        return row

    def _median(self, builder: Builder, name: str, votes: Block) -> Operand:
        """Bisects for the first rank at which half of the weight is reached."""
        count = len(self.roots)
        shares = self.median_weights[None, :] / self.median_weights.sum()
        weights = builder.table(f"Tree weights of {name}", shares, [f"tree {n + 1}" for n in range(count)])
        rank: Value = 1
        for power in reversed(range((count - 1).bit_length())):
            tried = minimum(rank + (2**power - 1), count)
            short = votes.weight_up_to(votes.ranked(tried), weights.row(0)) < 0.5
            rank = builder.step(f"{name}: median rank, within {2**power}", where(short, tried + 1, rank))
        return votes.ranked(rank)
