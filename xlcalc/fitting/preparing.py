"""From features to the columns that an estimator sees. It is fitted on a fold's training cases alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.operands import ln, maximum
from xlcalc.fitting.data import FEWEST_PATIENTS, Data, Feature
from xlcalc.fitting.export.privacy import enough, patients_by_level
from xlcalc.models import Impute, LookupPart, coefficient, formula, ref

_LOG_FLOOR = 1e-3  # of the typical value, so that a later zero still has a logarithm


@dataclass(frozen=True)
class Preparation:
    """Categories become one column a level. What varies in under five patients is left out."""

    impute: Literal["median", "mean"] = "median"
    scale: Literal["z", "range"] | None = "z"
    log: tuple[str, ...] = ()  # features to take the logarithm of, if they are positive throughout
    log_if_skewed: tuple[str, ...] = ()  # the same, where that halves their skewness
    pca: float | None = None  # the share of variance to keep
    columns: tuple[str, ...] | None = None  # the features to use; by default all

    def terms(self, data: Data) -> list[ModelTerm]:
        terms: list[ModelTerm] = []
        for name in data.places if self.columns is None else self.columns:
            place = data.places[name]
            terms += _levels(data, place) if data.features[place].levels else self._number(data, place)
        return terms

    def fit(self, data: Data) -> PreparedTerms:
        if not (terms := self.terms(data)):
            raise XlcalcError(
                "No feature varies among the cases, so there is nothing to fit. Check the columns."
            )
        from sklearn.decomposition import PCA
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MinMaxScaler, StandardScaler

        scaler = {"z": StandardScaler(), "range": MinMaxScaler(), None: None}[self.scale]
        if self.pca:
            scaler = make_pipeline(scaler, PCA(self.pca))
        return PreparedTerms(tuple(terms), scaler if scaler is None else scaler.fit(_columns(terms, data.x)))

    def _number(self, data: Data, place: int) -> list[ModelTerm]:
        feature, values = data.features[place], data.x[:, place]
        known = values[~np.isnan(values)]
        if not len(known):
            return []
        middle = float(np.median(known))
        # A coefficient for what only a few patients have would describe those patients.
        if not enough(data.patients[np.abs(values - middle) > 1e-9 * abs(middle)]):
            return []
        fill = middle if self.impute == "median" else float(known.mean())
        logged = known.min() > 0 and (
            feature.name in self.log
            or (feature.name in self.log_if_skewed and abs(_skewness(np.log(known))) < _skewness(known) / 2)
        )
        return [ModelTerm(feature, place, fill=fill, floor=fill * _LOG_FLOOR if logged else None)]


@dataclass(frozen=True)
class ModelTerm:
    """One column: a number with its blanks filled, its logarithm, or 1 for a category's level."""

    feature: Feature
    place: int
    fill: float = 0
    floor: float | None = None  # set where the logarithm is taken
    level: int | None = None

    @property
    def name(self) -> str:
        if self.level is not None:
            return f"{self.feature.name[:90]} = {self.level}: {self.feature.levels[self.level - 1][:90]}"
        return self.filled_name if self.floor is None else f"log {self.feature.name}"

    @property
    def filled_name(self) -> str:
        return self.feature.name if self.feature.required else f"{self.feature.name}, filled"

    @property
    def label(self) -> str:
        if self.level is not None:
            return f"{self.feature.title}: {self.feature.levels[self.level - 1]}"
        return self.feature.title if self.floor is None else f"{self.feature.title}, log"

    def values(self, x: Floats) -> Floats:
        column = x[:, self.place]
        if self.level is not None:
            return (column == self.level).astype(float)
        filled = np.where(np.isnan(column), self.fill, column)
        return filled if self.floor is None else np.log(np.maximum(filled, self.floor))


@dataclass(frozen=True, eq=False)
class PreparedTerms:
    terms: tuple[ModelTerm, ...]
    scaler: Any  # a fitted linear transformer of scikit-learn, or None

    def unscaled(self, x: Floats) -> Floats:
        """A column for each term."""
        return _columns(self.terms, x)

    def transform(self, x: Floats) -> Floats:
        return self.unscaled(x) if self.scaler is None else self.scaler.transform(self.unscaled(x))

    def on_terms(self, weights: Floats, bias: float) -> tuple[Floats, float]:
        """A linear function of the transformed columns, as one of the terms in their own units."""
        if self.scaler is None:
            return weights, bias
        at_zero, *at_one = self.scaler.transform(np.eye(len(self.terms) + 1, len(self.terms), -1))
        return (at_one - at_zero) @ weights, float(bias + at_zero @ weights)


def term_parts(terms: tuple[ModelTerm, ...]) -> list[Any]:
    """What gives each term's `name`, from the features."""
    fills = {term.feature.name: term for term in terms if not term.feature.required}
    parts: list[Any] = []
    if fills:
        gives = [term.filled_name for term in fills.values()]
        parts.append(Impute(list(fills), gives, [term.fill for term in fills.values()]))
    categories: dict[str, list[ModelTerm]] = {}
    for term in terms:
        if term.level is not None:
            categories.setdefault(term.filled_name, []).append(term)
        elif term.floor is not None:
            least = coefficient(f"Least {term.feature.name}", term.floor)
            parts.append(formula(term.name, ln(maximum(least, ref(term.filled_name)))))
    for name, levels in categories.items():
        gives, keys = [term.name for term in levels], [term.level for term in levels]
        parts.append(LookupPart((name,), gives, keys, np.eye(len(levels)), np.zeros(len(levels))))
    return parts


def _skewness(values: Floats) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))


def _columns(terms: list[ModelTerm] | tuple[ModelTerm, ...], x: Floats) -> Floats:
    return np.column_stack([term.values(x) for term in terms])


def _levels(data: Data, place: int) -> list[ModelTerm]:
    codes = data.x[:, place]
    patients = patients_by_level(codes, data.patients, len(data.features[place].levels))
    common = [level for level in range(1, len(patients)) if patients[level] >= FEWEST_PATIENTS]
    return [ModelTerm(data.features[place], place, level=level) for level in common if (codes != level).any()]
