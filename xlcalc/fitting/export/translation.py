"""The state of one conversion: the parts so far, and the training rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.operands import logistic
from xlcalc.models import Affine, LookupPart, Part, Scale, formula, predict, ref
from xlcalc.models.validity import NAME_CHARACTERS


class Unsupported(XlcalcError):
    def __init__(self, step: object, reason: str = "xlcalc has no formulas for it") -> None:
        super().__init__(f"Cannot export {type(step).__name__}: {reason}.")


@dataclass(frozen=True, eq=False)
class Category:
    name: str
    keys: Floats
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Traced:
    """What a step of a pipeline sees: factor × a named value + offset, or `offset` alone without a name.

    Scaling and encoding wait here until they can be folded into the next step, which then has
    coefficients and cuts in the user's own units.
    """

    name: str | None
    label: str
    factor: float = 1.0
    offset: float = 0.0
    levels: tuple[Any, ...] | None = None  # text, by its 1-based code
    category: Category | None = None
    by_key: Any = None  # the value for each of the category's keys, then for any other

    def scaled(self, factor: float, offset: float) -> "Traced":
        return replace(self, factor=self.factor * factor, offset=self.offset * factor + offset)


Columns = Sequence[Traced]


@dataclass(frozen=True)
class Goal:
    """The names that an estimator is to give: its predictions, or with `score` its decision function."""

    names: tuple[str, ...]
    score: bool = False


@dataclass
class Translation:
    prefix: str
    values: dict[str, Floats]  # the features of the training rows
    patients: NDArray[np.intp]
    fewest_patients: int  # 1 gives a faithful copy, which is only ever compared with the estimator
    seed: int
    find: Callable[[Any, bool], Any]  # the translator of a transformer (False) or a predictor (True)
    outcome: Any = None
    taken: set[str] = field(default_factory=set)
    parts: list[Part] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)  # where the parts depart from the estimator
    tolerance: float = 1e-6

    def transform(self, step: Any, columns: Columns) -> Columns:
        if step is None or isinstance(step, str):
            return [] if step == "drop" else columns
        return self.find(step, False)(self, step, columns)

    def estimate(self, estimator: Any, columns: Columns, goal: Goal) -> None:
        self.find(estimator, True)(self, estimator, columns, goal)

    def fresh(self, label: str, prefixed: bool = False) -> str:
        """A name that starts with the goal's, so that several conversions can stand in one model."""
        label = label if prefixed else f"{self.prefix}: {label.removeprefix(f'{self.prefix}: ')}"
        stem = name = label[: NAME_CHARACTERS - 20]
        count = 1
        while name in self.taken:
            count += 1
            name = f"{stem} ({count})"
        self.taken.add(name)
        return name

    def inner(self, goal: Goal, what: str, score: bool = False) -> Goal:
        return Goal(tuple(self.fresh(f"{name}, {what}", prefixed=True) for name in goal.names), score)

    def numbered(self, label: str, count: int) -> list[str]:
        return [self.fresh(f"{label} {number}") for number in range(1, count + 1)]

    def add(self, part: Part) -> list[Traced]:
        self.parts.append(part)
        return [Traced(name, name.removeprefix(f"{self.prefix}: ")) for name in part.gives]

    def matrix(self, columns: Columns) -> Floats:
        """The training rows, as the next step sees them."""
        columns = self.looked_up(columns)
        names = [column.name for column in columns if column.name]
        made = [name for name in names if name not in self.values]
        values: Mapping[str, Any] = {
            **self.values,
            **(predict(self.parts, self.values, made) if made else {}),
        }
        matrix = np.empty((len(self.patients), len(columns)), order="F")
        for place, column in enumerate(columns):
            matrix[:, place] = (values[column.name] * column.factor if column.name else 0) + column.offset
        return matrix

    def looked_up(self, columns: Columns) -> list[Traced]:
        """With a cell for each encoded column."""
        result = list(columns)
        for category, places in _by_category(columns).items():
            names = [self.fresh(columns[place].label) for place in places]
            self._lookup(category, names, np.column_stack([columns[place].by_key for place in places]))
            for place, name in zip(places, names, strict=True):
                result[place] = replace(columns[place], name=name, category=None, by_key=None)
        if text := [column.label for column in result if column.levels is not None]:
            raise XlcalcError(f"{text[0]} is text. Put a OneHotEncoder for it in the pipeline.")
        return result

    def named(self, column: Traced) -> str:
        """The name of a cell that holds the column's very value."""
        (column,) = self.looked_up([column])
        if column.name and (column.factor, column.offset) == (1, 0):
            return column.name
        name = self.fresh(f"{column.label}, scaled")
        scale = column.name and Scale([column.name], [name], [column.factor], [column.offset])
        self.add(scale or formula(name, column.offset))
        return name

    def affine(
        self, columns: Columns, weights: Any, bias: Any, gives: Sequence[str], activation: str = "identity"
    ) -> list[Traced]:
        weights = np.asarray(weights, float).reshape(len(gives), len(columns))
        bias = bias + weights @ np.array([column.offset for column in columns], float)
        weights = weights * [column.factor for column in columns]
        terms: dict[str, Floats] = {}
        if len(gives) == 1:
            for category, places in _by_category(columns).items():
                name = self.fresh(f"effect of {category.name}")
                effects = np.column_stack([columns[place].by_key for place in places]) @ weights[0, places]
                self._lookup(category, [name], effects[:, None])
                terms[name], weights[:, places] = np.ones(1), 0
        used = np.flatnonzero(weights.any(axis=0)).tolist()
        for place, column in zip(used, self.looked_up([columns[place] for place in used]), strict=True):
            if column.name:
                terms[column.name] = terms.get(column.name, 0) + weights[:, place]
        folded = np.array(list(terms.values())).reshape(len(terms), len(gives)).T
        return self.add(Affine(list(terms), gives, folded, bias, activation))

    def probabilities(self, scores: Goal, goal: Goal, factor: float = 1.0) -> None:
        """From log odds: one for two classes, otherwise one for each class."""
        count = len(goal.names)
        if count == 1:
            score = ref(scores.names[0])
            self.add(formula(goal.names[0], logistic(score if factor == 1 else factor * score)))
        else:
            self.add(Affine(scores.names, goal.names, factor * np.eye(count), np.zeros(count), "softmax"))

    def _lookup(self, category: Category, names: Sequence[str], rows: Floats) -> None:
        self.add(LookupPart([category.name], names, category.keys, rows[:-1], rows[-1], category.labels))


def _by_category(columns: Columns) -> dict[Category, list[int]]:
    places: dict[Category, list[int]] = {}
    for place, column in enumerate(columns):
        if column.category:
            places.setdefault(column.category, []).append(place)
    return places


def link(goal: Goal) -> str:
    """The activation that turns a classifier's log odds into what is wanted."""
    return "identity" if goal.score else "logistic" if len(goal.names) == 1 else "softmax"


def as_fitted(step: Any, matrix: Any) -> Any:
    """With the column names that the step was fitted with."""
    names = getattr(step, "feature_names_in_", None)
    return matrix if names is None else pd.DataFrame(matrix, columns=names)


def response(estimator: Any, rows: Any, score: bool) -> Floats:
    """What the estimator itself says, with one column for each name that it gives."""
    if not hasattr(estimator, "classes_"):
        result = estimator.predict(rows)
    elif score and hasattr(estimator, "get_booster"):
        result = estimator.predict(rows, output_margin=True)
    elif score:
        result = estimator.decision_function(rows)
    else:
        result = estimator.predict_proba(rows)
        result = result[:, 1:] if result.shape[1] == 2 else result
    return np.asarray(result, float).reshape(len(rows), -1)
