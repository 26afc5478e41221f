"""Trees, forests and boosting."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.operands import exp, minimum
from xlcalc.fitting.export.pruning import CUT_DIGITS, Rows, Tree, add_trees, float32_boundary, tree_columns
from xlcalc.fitting.export.translation import Columns, Goal, Translation, Unsupported, as_fitted, response
from xlcalc.models import formula, ref

_LOG_LINKS = ("poisson", "gamma", "count:poisson", "reg:gamma", "reg:tweedie")


def _tree(estimator: Any, weight: float = 1.0, rows: Rows | None = None) -> Tree:
    """A classifier's leaves hold each class's share."""
    if not hasattr(estimator, "tree_"):
        raise Unsupported(estimator, "only decision trees can be boosted")
    nodes = estimator.tree_
    cuts = float32_boundary(nodes.threshold, inclusive=True)
    value = nodes.value.reshape(nodes.node_count, -1) * weight
    return Tree(
        nodes.feature, cuts, nodes.children_left, nodes.children_right, nodes.missing_go_to_left, value, rows
    )


def forest(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    """Or a single tree."""
    columns, members = tree_columns(translation, columns), getattr(estimator, "estimators_", [estimator])
    samples: Sequence[Rows | None] = [None] * len(members)
    if translation.fewest_patients > 1 and getattr(estimator, "_n_samples", 0) == len(translation.patients):
        samples = estimator.estimators_samples_
    trees = [_tree(member, 1 / len(members), rows) for member, rows in zip(members, samples, strict=True)]
    trees = [replace(tree, value=tree.value[:, -len(goal.names) :]) for tree in trees]
    add_trees(translation, trees, columns, translation.matrix(columns), goal.names)


def adaboost_classifier(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    columns, classes = tree_columns(translation, columns), len(estimator.classes_)
    votes = np.where(np.eye(classes), 1, -1 / (classes - 1))
    votes = np.diff(votes) if classes == 2 else votes
    shares = estimator.estimator_weights_ / estimator.estimator_weights_.sum()
    trees = [
        replace(tree, value=share * votes[tree.value.argmax(axis=1)])
        for tree, share in zip(map(_tree, estimator.estimators_), shares, strict=False)
    ]
    scores = goal if goal.score else translation.inner(goal, "votes")
    add_trees(translation, trees, columns, translation.matrix(columns), scores.names)
    if not goal.score:
        translation.probabilities(scores, goal, 1 / (classes - 1))


def adaboost_regressor(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    columns, trees = tree_columns(translation, columns), list(map(_tree, estimator.estimators_))
    matrix, weights = translation.matrix(columns), estimator.estimator_weights_[: len(trees)]
    if translation.fewest_patients > 1:
        draws = _replayed_draws(translation, estimator, trees, matrix)
        trees = [replace(tree, rows=rows) for tree, rows in zip(trees, draws, strict=True)]
    add_trees(
        translation, trees, columns, matrix, goal.names, median_weights=weights if len(trees) > 1 else ()
    )


def _replayed_draws(
    translation: Translation, estimator: Any, trees: list[Tree], matrix: Floats
) -> Iterator[Rows]:
    """AdaBoost.R2 draws a hard case many times over, so a leaf of five rows may be one patient.

    scikit-learn keeps no record of the draws, so they are made again and checked against each tree's root.
    """
    unknown = Unsupported(
        estimator,
        "the patients behind its leaves cannot be counted. Fit it with a whole number as random_state "
        "and no sample weights, and give the very rows and outcome that it was fitted on",
    )
    if translation.outcome is None or not isinstance(estimator.random_state, int | np.integer):
        raise unknown
    outcome, random = np.ravel(translation.outcome), np.random.RandomState(estimator.random_state)
    everyone, weights = np.arange(len(outcome)), np.full(len(outcome), 1 / len(outcome))
    for tree, member, weight in zip(trees, estimator.estimators_, estimator.estimator_weights_, strict=False):
        if random.randint(np.iinfo(np.int32).max) != member.random_state:
            raise unknown
        rows = random.choice(everyone, len(everyone), p=np.maximum(weights, np.finfo(float).eps))
        centre = np.median if member.criterion == "absolute_error" else np.mean
        if not np.isclose(centre(outcome[rows]), tree.value[0, 0]):
            raise unknown
        yield rows
        errors = np.abs(tree.predict(matrix, everyone)[:, 0] - outcome)
        errors /= errors.max() or 1
        losses = {"linear": errors, "square": errors**2, "exponential": 1 - np.exp(-errors)}[estimator.loss]
        weights = np.maximum(weights, np.finfo(float).eps) * np.exp(-weight * (1 - losses))
        weights /= weights.sum()


def gradient_boosting(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    if estimator.init not in (None, "zero"):
        raise Unsupported(estimator, "it starts from another estimator (init)")
    groups = [
        [_tree(member, estimator.learning_rate) for member in group] for group in estimator.estimators_.T
    ]
    _boosted(translation, estimator, columns, goal, groups, 2 if estimator.loss == "exponential" else 1)


def histogram_boosting(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    if estimator.is_categorical_ is not None:
        raise Unsupported(estimator, "it splits on categories. Put a OneHotEncoder before it")
    columns = tree_columns(translation, columns)
    ordered = np.sort(translation.matrix(columns), axis=0)
    members = zip(*estimator._predictors, strict=True)
    groups = [[_histogram_tree(member.nodes, ordered) for member in group] for group in members]
    _boosted(translation, estimator, columns, goal, groups, log_link=estimator.loss in _LOG_LINKS)


def _histogram_tree(nodes: Any, ordered: Floats) -> Tree:
    """Its cuts are doubles. One that is a training value is raised, lest rounding send that value right."""
    cuts, features = nodes["num_threshold"].copy(), nodes["feature_idx"]
    for node in np.flatnonzero(np.isfinite(cuts) & (nodes["is_leaf"] == 0)):
        room = abs(cuts[node]) * 10.0 ** (3 - CUT_DIGITS)
        first, last = np.searchsorted(ordered[:, features[node]], [cuts[node] - room, cuts[node] + room])
        cuts[node] += room * (last > first)
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int))
    return Tree(features, cuts, left, nodes["right"], nodes["missing_go_to_left"], nodes["value"][:, None])


def xgboost(translation: Translation, estimator: Any, columns: Columns, goal: Goal) -> None:
    booster = estimator.get_booster()
    if hasattr(estimator, "best_iteration"):
        booster = booster[: estimator.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    if learner["gradient_booster"]["name"] != "gbtree" or not np.isnan(estimator.missing):
        raise Unsupported(estimator, "its booster must be gbtree, with NaN for what is missing")
    model, groups = learner["gradient_booster"]["model"], [[] for _ in goal.names]  # type: ignore[var-annotated]
    for nodes, group in zip(model["trees"], model["tree_info"], strict=True):
        if any(nodes["split_type"]) or int(nodes["tree_param"]["size_leaf_vector"]) > 1:
            raise Unsupported(estimator, "it splits on categories or has vector leaves. Use a OneHotEncoder")
        numbers = np.array(nodes["split_conditions"], np.float32).astype(float)  # cuts, and leaves' values
        feature, *children = (
            np.array(nodes[key])
            for key in ("split_indices", "left_children", "right_children", "default_left")
        )
        groups[group].append(Tree(feature, float32_boundary(numbers, False), *children, numbers[:, None]))  # type: ignore[call-arg]
    translation.tolerance = max(translation.tolerance, 1e-4)  # it adds in single precision
    _boosted(
        translation, estimator, columns, goal, groups, log_link=learner["objective"]["name"] in _LOG_LINKS
    )


def _boosted(
    translation: Translation,
    estimator: Any,
    columns: Columns,
    goal: Goal,
    groups: Sequence[Sequence[Tree]],
    odds_factor: float = 1,
    log_link: bool = False,
) -> None:
    """Each library starts from its own base value: it is what the trees leave unexplained in one row."""
    columns = tree_columns(translation, columns)
    matrix, first = translation.matrix(columns), np.array([0])
    raw = response(estimator, as_fitted(estimator, matrix[first]), score=True)[0]
    to_odds = hasattr(estimator, "classes_") and not goal.score
    scores = translation.inner(goal, "sum of trees") if to_odds or log_link else goal
    for name, trees, total in zip(scores.names, groups, np.log(raw) if log_link else raw, strict=True):
        base = total - sum(tree.predict(matrix, first)[0] for tree in trees)
        add_trees(translation, trees, columns, matrix, [name], base)
    if to_odds:
        translation.probabilities(scores, goal, odds_factor)
    elif log_link:
        for name, score in zip(goal.names, scores.names, strict=True):
            translation.add(formula(name, exp(minimum(ref(score), 700))))
