"""scikit-learn's trees, for use inside its ensembles on clean numbers.

On a few hundred cases, three-quarters of an ensemble's time goes to inspecting and validating each tree.
"""

import copy
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.tree import BaseDecisionTree, DecisionTreeClassifier, DecisionTreeRegressor


class _Quick(BaseDecisionTree):
    """It grows the same tree. The cases must have no blanks."""

    _parameters: ClassVar[tuple[str, ...]]

    def __sklearn_clone__(self) -> Self:
        # An ensemble clones only its unfitted template.
        return copy.copy(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._parameters}


class QuickClassifier(_Quick, DecisionTreeClassifier):
    _parameters = tuple(DecisionTreeClassifier().get_params())


class QuickTree(_Quick, DecisionTreeRegressor):
    _parameters = tuple(DecisionTreeRegressor().get_params())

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
