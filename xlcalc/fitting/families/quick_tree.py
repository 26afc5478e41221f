"""scikit-learn's regression tree, for use inside its ensembles on clean numbers.

On a few hundred cases, three-quarters of an ensemble's time goes to inspecting and validating each tree.
"""

import copy
from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeRegressor

_PARAMETERS = tuple(DecisionTreeRegressor().get_params())


class QuickTree(DecisionTreeRegressor):
    """It grows the same tree. The cases must have no blanks."""

    def __sklearn_clone__(self) -> Self:
        # An ensemble clones only its unfitted template.
        return copy.copy(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = False) -> Self:
        return super().fit(np.asarray(X, np.float32), y, sample_weight, check_input=False)

    def predict(self, X: Any, check_input: bool = False) -> Any:
        return self.tree_.predict(np.asarray(X, np.float32))[:, 0]

    def cut_at(self, depth: int) -> Self:
        """The tree as it stood when it had grown to `depth`."""
        shorter = copy.copy(self)
        shorter.tree_ = nodes = copy.copy(self.tree_)
        deep = nodes.compute_node_depths() > depth
        nodes.children_left[deep] = nodes.children_right[deep] = -1
        return shorter
