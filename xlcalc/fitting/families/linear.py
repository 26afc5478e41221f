"""Linear families. They are exported as coefficients in the features' own units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge

from xlcalc.core.cells import Floats
from xlcalc.core.operands import maximum
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import ESTIMATE, Family, Fitted, Form, Settings, every
from xlcalc.fitting.preparing import ModelTerm, Preparation, PreparedTerms, term_parts
from xlcalc.models import Affine, coefficient, formula, ref
from xlcalc.stats.least_squares import eliminate, least_squares, with_intercept
from xlcalc.stats.quantile import quantile_regression

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Bend:
    """How far a term is above a value."""

    term: ModelTerm
    at: float

    @property
    def name(self) -> str:
        return f"{self.term.name} above the bend"

    @property
    def label(self) -> str:
        return f"{self.term.label}, the part above {self.at:g}"

    def values(self, x: Floats) -> Floats:
        return np.maximum(0, self.term.values(x) - self.at)


@dataclass(frozen=True, eq=False)
class LinearFit:
    features: tuple[str, ...]
    intercept: float
    slopes: dict[ModelTerm | Bend, float]

    def predict(self, x: Floats) -> Floats:
        return sum(
            (slope * term.values(x) for term, slope in self.slopes.items()), np.full(len(x), self.intercept)
        )

    def export(self) -> Form:
        bends = [term for term in self.slopes if isinstance(term, Bend)]
        terms = dict.fromkeys(term.term if isinstance(term, Bend) else term for term in self.slopes)
        parts = term_parts(tuple(terms))
        for bend in bends:
            parts.append(
                formula(bend.name, maximum(0, ref(bend.term.name) - coefficient("Bend at", bend.at)))
            )
        names, weights = [term.name for term in self.slopes], [list(self.slopes.values())]
        return Form(
            (*parts, Affine(names, [ESTIMATE], weights, [self.intercept])), self.features, (ESTIMATE,)
        )


def linear(
    prepare: Preparation | None = None, level: float = SIGNIFICANCE, keep: Sequence[str] = ()
) -> Family:
    """Least squares, without the terms that miss significance at `level`, unless they are in `keep`."""

    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        prepared = (prepare or Preparation()).fit(data)
        x = prepared.transform(data.x)
        left, _ = eliminate(x, data.y, data.patients, level, places_of(prepared, keep))
        return _line(data, prepared, left, least_squares(x[:, left], data.y).params)

    return Family("linear", "Linear regression", fit)


def ridge(prepare: Preparation | None = None, grid: Sequence[Settings] = every(alpha=(0.5, 5, 50))) -> Family:
    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        prepared = (prepare or Preparation()).fit(data)
        found = Ridge(settings["alpha"]).fit(prepared.transform(data.x), data.y)
        return _line(data, prepared, range(len(found.coef_)), np.append(found.intercept_, found.coef_))

    return Family("ridge", "Ridge regression", fit, grid)


def median(prepare: Preparation | None = None, keep: Sequence[str] = ()) -> Family:
    """Least absolute error, on the terms that `linear` would keep."""

    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        return _median_line(data, (prepare or Preparation()).fit(data), keep)

    return Family("median", "Median regression", fit)


def median_bend(
    prepare: Preparation | None = None,
    keep: Sequence[str] = (),
    grid: Sequence[Settings] = every(bend_at_quantile=(0.25, 0.5, 0.75, 0.9)),
) -> Family:
    """As `median`, with a change of slope in the first term of `keep`, or else in the most telling one."""

    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        prepared = (prepare or Preparation()).fit(data)
        x = prepared.unscaled(data.x)
        relevance = np.abs((data.y - data.y.mean()) @ x) / x.std(0)
        place = [*places_of(prepared, keep), int(relevance.argmax())][0]
        # Rounded, so that the bend is a figure to read and not one patient's value.
        at = float(f"{np.quantile(x[:, place], settings['bend_at_quantile']):.3g}")
        return _median_line(data, prepared, keep, Bend(prepared.terms[place], at))

    return Family("median-bend", "Median regression with one bend", fit, grid)


def places_of(prepared: PreparedTerms, features: Sequence[str]) -> list[int]:
    return [
        place for name in features for place, term in enumerate(prepared.terms) if term.feature.name == name
    ]


def _median_line(
    data: Data, prepared: PreparedTerms, keep: Sequence[str], bend: Bend | None = None
) -> LinearFit:
    x, kept = prepared.transform(data.x), places_of(prepared, keep)
    bend_place = x.shape[1]
    if bend:
        x, kept = np.column_stack([x, bend.values(data.x)]), [*kept, bend_place]
    left, _ = eliminate(x, data.y, data.patients, SIGNIFICANCE, kept)
    coefficients = quantile_regression(with_intercept(x[:, left]), data.y)
    if not bend or bend_place not in left:
        return _line(data, prepared, left, coefficients)
    line = _line(data, prepared, left[:-1], coefficients[:-1])
    return LinearFit(line.features, line.intercept, {**line.slopes, bend: float(coefficients[-1])})


def _line(data: Data, prepared: PreparedTerms, columns: Sequence[int], coefficients: Floats) -> LinearFit:
    """From an intercept, and a slope for each of the transformed `columns`."""
    weights = np.zeros(prepared.transform(data.x[:1]).shape[1])
    weights[list(columns)] = coefficients[1:]
    slopes, intercept = prepared.on_terms(weights, coefficients[0])
    used: dict[ModelTerm | Bend, float] = {
        term: float(slope) for term, slope in zip(prepared.terms, slopes, strict=True) if slope
    }
    return LinearFit(tuple(data.places), intercept, used)
