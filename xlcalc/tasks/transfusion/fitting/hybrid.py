"""The hybrid of Gaussian-process classification and regression, fitted straight into its exported form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.operands import Operand, where
from xlcalc.fitting.data import Data, Feature, Rows
from xlcalc.fitting.export.privacy import enough
from xlcalc.fitting.family import Form
from xlcalc.fitting.gaussian_process import Posterior, fit_posterior
from xlcalc.models import Part, coefficient, formula, predict, ref
from xlcalc.tasks.transfusion.calculator.estimates import HEADS, LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.inputs import ASA
from xlcalc.tasks.transfusion.fitting import basis
from xlcalc.tasks.transfusion.fitting.basis import Levels, Numbers

ANY, LARGE = "Any red cells", f"{LARGE_UNITS} or more units"
FEW = f"1 to {LARGE_UNITS - 1} units"
# The two log odds take their names in HEADS once they are calibrated.
RAW_HEADS = (ANY, LARGE, *list(HEADS)[2:])

_TERMS_IN_A_SUM = 25
# Among the transfused, features tell much less than they do of who is transfused.
_LATER_STAGE_VARIANCE = 0.25

Block = Numbers | Levels


@dataclass(frozen=True)
class Design:
    name: str  # as in `--family`
    label: str
    waves: int = 0
    deviations: int = 0  # draws that give the regression's own uncertainty for each patient
    numeric: tuple[str, ...] = (ASA.name,)  # categories whose codes are a scale
    highest: Mapping[str, float] = field(default_factory=dict)  # beyond which a number has no more effect
    fallbacks: tuple[str, ...] = ()  # categories to do without, in turn, where they are blank or unknown

    @property
    def fullest(self) -> str:
        """The name of the log odds of any red cells, for a patient who needs no fallback."""
        return f"{ANY}, with {self.fallbacks[0]}" if self.fallbacks else ANY

    def is_number(self, feature: Feature) -> bool:
        return len(feature.levels) < 2 or feature.name in self.numeric


HYBRID = Design("hybrid", "Gaussian-process hybrid", waves=128, deviations=8)
LOGISTIC = Design("logistic", "Three-stage logistic model")


def fit_hybrid(data: Data, relevance: Mapping[str, float], design: Design, seed: int) -> Form:
    """On the features that have a `relevance`. `data.y` holds the units."""
    random = np.random.default_rng(seed)
    parts, shared = _shared_blocks(data, relevance, design, random)
    categories = [f for f in data.features if f.name in relevance and not design.is_number(f)]

    def category_blocks(rows: Rows) -> list[Levels]:
        return [found for feature in categories if (found := basis.levels(data, feature, rows))]

    parts += _any_stage(data, shared, category_blocks(np.arange(len(data))), design.fallbacks)
    transfused = np.flatnonzero(data.y > 0)
    log_odds = Form.of(data, parts, [ANY]).predict(data.x)[:, None]
    risk = Numbers(
        "risk", [ANY], log_odds, log_odds[transfused].mean(0), np.ones(1), np.zeros(1, np.intp), [1]
    )
    blocks = [*shared, risk, *category_blocks(transfused)]
    large = _fit(blocks, transfused, data.y >= LARGE_UNITS, binary=True, scale=_LATER_STAGE_VARIANCE)
    parts += _linear_parts([LARGE], blocks, large.weights[None])
    parts += _few_stage(data, [*shared, risk], design.deviations, random)
    parts.append(formula("units_large", coefficient(HEADS["units_large"], _mean_large(data))))
    return Form.of(data, basis.one_table_each(parts), RAW_HEADS)


def _shared_blocks(
    data: Data, relevance: Mapping[str, float], design: Design, random: np.random.Generator
) -> tuple[list[Part], list[Block]]:
    scales = [f for f in data.features if f.name in relevance and design.is_number(f)]
    found = (basis.as_used(data, feature, design.highest.get(feature.name, np.inf)) for feature in scales)
    parts = [part for part in found if part]
    if not parts:
        return [], []
    used = predict(parts, dict(zip(data.places, data.x.T, strict=True)), [part.gives[0] for part in parts])
    weights = np.array([relevance[part.reads[0]] for part in parts])
    weights = weights + 0.02 * (weights.mean() or 1)  # the forest may have passed over a useful feature
    linear = basis.numbers(used, weights)
    if not design.waves:
        return parts, [linear]
    wave_part, waves = basis.waves(linear, weights, design.waves, random)
    return [*parts, wave_part], [linear, waves]


def _any_stage(
    data: Data, shared: Sequence[Block], categories: Sequence[Levels], fallbacks: Sequence[str]
) -> list[Part]:
    """With fallbacks, a model is fitted without each: a missing procedure is not an average one."""
    parts: list[Part] = []
    names = [ANY]
    if fallbacks:
        names = [*(f"{ANY}, with {name}" for name in fallbacks), f"{ANY}, without {fallbacks[-1]}"]
    for count, name in enumerate(names):
        blocks = [*shared, *(found for found in categories if found.feature.name not in fallbacks[:count])]
        posterior = _fit(blocks, np.arange(len(data)), data.y > 0, binary=True)
        parts += _linear_parts([name], blocks, posterior.weights[None])
    chosen = ref(names[-1])
    for category, name in reversed(list(zip(fallbacks, names, strict=False))):
        chosen = where(ref(category) > 0, ref(name), chosen)
    return [*parts, formula(ANY, chosen)] if fallbacks else parts


def _few_stage(data: Data, blocks: Sequence[Block], draws: int, random: np.random.Generator) -> list[Part]:
    rows = np.flatnonzero((data.y > 0) & (data.y < LARGE_UNITS))
    if not enough(data.patients[rows]):
        possible = np.arange(1, LARGE_UNITS)
        return [
            formula(name, coefficient(HEADS[name], value))
            for name, value in (("units_few", possible.mean()), ("units_few_variance", possible.var()))
        ]
    posterior = _fit(blocks, rows, data.y, binary=False, scale=_LATER_STAGE_VARIANCE**2)
    deviations = [f"{FEW}, deviation {number}" for number in range(1, draws + 1)]
    weights = np.vstack([posterior.weights, posterior.deviations(draws, random)])
    noise = coefficient(f"{FEW}: noise variance", posterior.noise_variance)
    return [
        *_linear_parts([FEW, *deviations], blocks, weights),
        formula("units_few", ref(FEW)),
        formula("units_few_variance", reduce(add, (ref(name) ** 2 for name in deviations), noise)),
    ]


def _mean_large(data: Data) -> float:
    large = data.y >= LARGE_UNITS
    return float(data.y[large].mean()) if enough(data.patients[large]) else LARGE_UNITS


def _fit(
    blocks: Sequence[Block], rows: Rows, y: NDArray[Any], *, binary: bool, scale: float = 1
) -> Posterior:
    columns, groups, variances = [np.empty((len(rows), 0))], [np.empty(0, np.intp)], list[float]()
    for block in blocks:
        columns.append(block.basis(rows))
        groups.append(block.groups + len(variances))
        variances += block.variances
    guesses = scale * np.array(variances)
    return fit_posterior(np.hstack(columns), y[rows].astype(float), np.hstack(groups), guesses, binary=binary)


def _linear_parts(gives: Sequence[str], blocks: Sequence[Block], weights: Floats) -> list[Part]:
    """For each row of `weights`, the intercept plus a term from each block."""
    parts: list[Part] = []
    terms = {
        name: [coefficient(f"{name}: intercept", w)] for name, w in zip(gives, weights[:, 0], strict=True)
    }
    start = 1
    for block in blocks:
        names = [f"{name}: {block.label}" for name in gives]
        parts.append(block.part(names, weights[:, start : start + len(block.groups)]))
        start += len(block.groups)
        for name, term in zip(gives, map(ref, names), strict=True):
            terms[name].append(term.or_else(0) if isinstance(block, Levels) else term)
    return [*parts, *(part for name in gives for part in _sum(name, terms[name]))]


def _sum(name: str, terms: Sequence[Operand]) -> list[Part]:
    """In several steps where one formula would be too long."""
    parts: list[Part] = []
    while len(terms) > _TERMS_IN_A_SUM:
        parts.append(formula(f"{name}, subtotal {len(parts) + 1}", reduce(add, terms[:_TERMS_IN_A_SUM])))
        terms = [ref(parts[-1].gives[0]), *terms[_TERMS_IN_A_SUM:]]
    return [*parts, formula(name, reduce(add, terms))]
