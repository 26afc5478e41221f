"""Linear families. They are exported as coefficients in the features' own units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.operands import maximum
from xlcalc.fitting.data import Data
from xlcalc.fitting.family import ESTIMATE, Family, Fitted, Form, Settings, every, together
from xlcalc.fitting.preparing import Prepared, Recipe, Term, term_parts
from xlcalc.models import Affine, coefficient, formula, ref
from xlcalc.stats.least_squares import LeastSquares, eliminate, with_intercept
from xlcalc.stats.quantile import quantile_regression

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Bend:
    """How far a term is above a value."""

    term: Term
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
class Line:
    features: tuple[str, ...]
    intercept: float
    slopes: dict[Term | Bend, float]

    def predict(self, x: Floats) -> Floats:
        return sum(
            (slope * term.values(x) for term, slope in self.slopes.items()), np.full(len(x), self.intercept)
        )

    def export(self) -> Form:
        if not self.slopes:
            return Form(
                (formula(ESTIMATE, coefficient("Intercept", self.intercept)),), self.features, (ESTIMATE,)
            )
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


def linear(prepare: Recipe | None = None, level: float = SIGNIFICANCE, keep: Sequence[str] = ()) -> Family:
    """Least squares, without the terms that miss significance at `level`, unless they are in `keep`."""

    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        prepared = (prepare or Recipe()).fit(data)
        x = prepared.transform(data.x)
        left, _ = eliminate(x, data.y, data.patients, level, places_of(prepared, keep))
        return _line(data, prepared, left, LeastSquares(x[:, left], data.y).coefficients)

    return Family("linear", "Linear regression", fit)


def ridge(prepare: Recipe | None = None, grid: Sequence[Settings] = every(alpha=(0.5, 5, 50))) -> Family:
    def fit_together(data: Data, tried: Sequence[Settings], seed: int) -> list[Fitted]:
        prepared = (prepare or Recipe()).fit(data)
        x = prepared.transform(data.x)
        centre, columns = x.mean(0), range(x.shape[1])
        products, moments = (x - centre).T @ (x - centre), (x - centre).T @ data.y
        slopes = (np.linalg.solve(products + one["alpha"] * np.eye(len(columns)), moments) for one in tried)
        return [
            _line(data, prepared, columns, np.append(data.y.mean() - centre @ one, one)) for one in slopes
        ]

    return together("ridge", "Ridge regression", fit_together, grid)


def median(prepare: Recipe | None = None, level: float = SIGNIFICANCE, keep: Sequence[str] = ()) -> Family:
    """Least absolute error, on the terms that `linear` would keep."""

    def fit(data: Data, settings: Settings, seed: int) -> Fitted:
        prepared = (prepare or Recipe()).fit(data)
        return _median_line(data, prepared, level, keep)

    return Family("median", "Median regression", fit)


def median_bend(
    prepare: Recipe | None = None,
    level: float = SIGNIFICANCE,
    keep: Sequence[str] = (),
    grid: Sequence[Settings] = every(bend_at_quantile=(0.25, 0.5, 0.75, 0.9)),
) -> Family:
    """As `median`, with a change of slope in the first term of `keep`, or else in the most telling one."""

    def fit_together(data: Data, tried: Sequence[Settings], seed: int) -> list[Fitted]:
        prepared = (prepare or Recipe()).fit(data)
        x = prepared.unscaled(data.x)
        relevance = np.abs((data.y - data.y.mean()) @ x) / x.std(0)
        place = [*places_of(prepared, keep), int(relevance.argmax())][0]
        # Rounded, so that the bend is a figure to read and not one patient's value.
        ats = [float(f"{np.quantile(x[:, place], one['bend_at_quantile']):.3g}") for one in tried]
        return [_median_line(data, prepared, level, keep, Bend(prepared.terms[place], at)) for at in ats]

    return together("median-bend", "Median regression with one bend", fit_together, grid)


def places_of(prepared: Prepared, features: Sequence[str]) -> list[int]:
    """The transformed columns that stand for these features; none among principal components."""
    terms = prepared.terms if prepared.loadings is None else ()
    return [place for name in features for place, term in enumerate(terms) if term.feature.name == name]


def _median_line(
    data: Data, prepared: Prepared, level: float, keep: Sequence[str], bend: Bend | None = None
) -> Line:
    x, kept = prepared.transform(data.x), places_of(prepared, keep)
    bend_place = x.shape[1]
    if bend:
        x, kept = np.column_stack([x, bend.values(data.x)]), [*kept, bend_place]
    left, _ = eliminate(x, data.y, data.patients, level, kept)
    coefficients = quantile_regression(with_intercept(x[:, left]), data.y)
    if not bend or bend_place not in left:
        return _line(data, prepared, left, coefficients)
    line = _line(data, prepared, left[:-1], coefficients[:-1])
    return Line(line.features, line.intercept, {**line.slopes, bend: float(coefficients[-1])})


def _line(data: Data, prepared: Prepared, columns: Sequence[int], coefficients: Floats) -> Line:
    """From an intercept, and a slope for each of the transformed `columns`."""
    weights = np.zeros(len(prepared.names))
    weights[list(columns)] = coefficients[1:]
    slopes, intercept = prepared.on_terms(weights, coefficients[0])
    used: dict[Term | Bend, float] = {
        term: float(slope) for term, slope in zip(prepared.terms, slopes, strict=True) if slope
    }
    return Line(tuple(data.places), intercept, used)
