"""A kind of model, and the form in which a fitted one is exported."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pkgutil import resolve_name
from typing import Any, Protocol, TypeAlias

import numpy as np
from scipy.special import expit, softmax

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.fitting.data import Data
from xlcalc.fitting.export.converting import convert
from xlcalc.fitting.preparing import Preparation, PreparedTerms, term_parts
from xlcalc.models import Affine, predict

Settings: TypeAlias = Mapping[str, Any]

ESTIMATE = "estimate"


class Predictor(Protocol):
    def predict(self, x: Floats) -> Floats:
        """For each row its estimate, its risk of class 1, or its probability of each of several classes."""


class Fitted(Predictor, Protocol):
    def export(self) -> Form: ...


@dataclass(frozen=True)
class Form:
    """The parts of a model file: what runs in Python, in Excel and in a workbook."""

    parts: tuple[Any, ...]
    features: tuple[str, ...]  # the name of each column of x
    heads: tuple[str, ...]  # what `predict` gives

    @classmethod
    def of(cls, data: Data, parts: Sequence[Any], heads: Sequence[str] = (ESTIMATE,)) -> Form:
        return cls(tuple(parts), tuple(data.places), tuple(heads))

    def values(self, x: Floats, wanted: Sequence[str]) -> list[Floats]:
        found = predict(self.parts, dict(zip(self.features, x.T, strict=True)), wanted)
        return [found[name] for name in wanted]

    def predict(self, x: Floats) -> Floats:
        columns = self.values(x, self.heads)
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def then(self, *parts: Any, heads: Sequence[str] = ()) -> Form:
        return Form((*self.parts, *parts), self.features, tuple(heads) or self.heads)

    def export(self) -> Form:
        return self


@dataclass(frozen=True)
class Family:
    name: str  # as in `--family`
    label: str
    fit: Callable[[Data, Settings, int], Fitted]  # from training cases, settings and a seed
    grid: Sequence[Settings] = ({},)
    keeps_rows: bool = False  # so that what is exported only resembles it

    def fit_grid(self, data: Data, seed: int) -> list[Fitted]:
        return [self.fit(data, settings, seed) for settings in self.grid]

    def fixed(self, settings: Settings) -> Family:
        return replace(self, grid=(settings,))


def every(**choices: Sequence[Any]) -> tuple[Settings, ...]:
    """The grid of all combinations."""
    return tuple(dict(zip(choices, values, strict=True)) for values in product(*choices.values()))


def pick(families: Sequence[Family], name: str | None) -> list[Family]:
    """All of them, or the one that `--family` names."""
    if name is None:
        return list(families)
    named = [family for family in families if family.name == name.strip().lower().replace("_", "-")]
    if not named:
        raise unknown_name("family", name, (family.name for family in families))
    return named


def class_heads(classes: int, stem: str) -> tuple[str, ...]:
    """One name for two classes, and otherwise one for each."""
    return (stem,) if classes == 2 else tuple(f"{stem}_{level}" for level in range(classes))


def to_probabilities(scores: Floats) -> Floats:
    return expit(scores) if scores.ndim == 1 else softmax(scores, axis=1)


@dataclass(frozen=True, eq=False)
class FittedEstimator:
    """A scikit-learn or XGBoost estimator behind its preprocessing."""

    estimator: Any
    prepared: PreparedTerms
    data: Data
    seed: int

    def predict(self, x: Floats) -> Floats:
        columns = self.prepared.transform(x)
        if not self.data.classes:
            return self.estimator.predict(columns)
        if not hasattr(self.estimator, "predict_proba"):
            return to_probabilities(self.estimator.decision_function(columns))
        probabilities = self.estimator.predict_proba(columns).astype(float)
        return probabilities[:, 1] if self.data.classes == 2 else probabilities

    def export(self) -> Form:
        classes = self.data.classes
        heads = class_heads(classes, "raw_p") if classes else (ESTIMATE,)
        if classes and not hasattr(self.estimator, "predict_proba"):
            scores, count = class_heads(classes, "margin"), len(heads)
            squash = Affine(
                scores, heads, np.eye(count), np.zeros(count), "softmax" if count > 1 else "logistic"
            )
            parts = [*self._converted(scores, score=True), squash]
        else:
            parts = self._converted(heads)
        return Form.of(self.data, parts, heads)

    def _converted(self, gives: Sequence[str], score: bool = False) -> list[Any]:
        from sklearn.pipeline import make_pipeline

        converted = convert(
            make_pipeline(self.prepared.scaler, self.estimator),
            self.prepared.unscaled(self.data.x),
            reads=[term.name for term in self.prepared.terms],
            gives=list(gives),
            patients=self.data.patients,
            outcome=self.data.y,
            seed=self.seed,
            score=score,
        )
        return [*term_parts(self.prepared.terms), *converted.parts]


def from_estimator(
    name: str,
    label: str,
    make: Callable[[Settings, int], Any],
    grid: Sequence[Settings] = ({},),
    prepare: Preparation | None = None,
    *,
    most_rows: int | None = None,
    keeps_rows: bool = False,
) -> Family:
    """`make` builds the estimator from settings and a seed. With more than `most_rows`, it sees a sample."""

    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        from sklearn import config_context

        data = sample(data, most_rows, seed)
        if data.classes and len(np.unique(data.y)) < data.classes:
            raise XlcalcError(
                "An outcome is so rare that a training fold has no case of it. Collect more cases."
            )
        prepared = (prepare or Preparation()).fit(data)
        x, y = prepared.transform(data.x), data.y.astype(int) if data.classes else data.y
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return FittedEstimator(make(settings, seed).fit(x, y), prepared, data, seed)

    return Family(name, label, fit, grid, keeps_rows)


def estimator_of(path: str, **usual: Any) -> Callable[[Settings, int], Any]:
    """A `make` for the class at that dotted path, whose library loads with the first fit."""
    return lambda settings, seed: resolve_name(path)(**{**usual, **settings}, random_state=seed)


def sample(data: Data, most_rows: int | None, seed: int) -> Data:
    if most_rows is None or len(data) <= most_rows:
        return data
    return data.take(np.sort(np.random.default_rng(seed).choice(len(data), most_rows, replace=False)))
