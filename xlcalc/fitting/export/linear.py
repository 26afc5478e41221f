"""Linear models and networks: affine maps with an activation."""

from typing import Any

from xlcalc.fitting.export.translation import Columns, Goal, Translation, link


def linear_regressor(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    translation.affine(columns, estimator.coef_, estimator.intercept_, goal.names)


def generalised_linear(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    stated = getattr(estimator, "link", "log")
    identity = stated == "identity" or (stated == "auto" and estimator.power <= 0)
    activation = "identity" if identity else "exp"
    translation.affine(columns, estimator.coef_, estimator.intercept_, goal.names, activation)


def linear_classifier(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    translation.affine(columns, estimator.coef_, estimator.intercept_, goal.names, link(goal))


def network(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    *hidden, (last_weights, last_bias) = zip(estimator.coefs_, estimator.intercepts_, strict=True)
    for number, (weights, bias) in enumerate(hidden, start=1):
        units = translation.numbered(f"layer {number}, unit", len(bias))
        columns = translation.affine(columns, weights.T, bias, units, estimator.activation)
    translation.affine(columns, last_weights.T, last_bias, goal.names, estimator.out_activation_)
