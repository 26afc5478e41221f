"""The basis functions of the hybrid's kernel, and the same as parts of a model file.

The kernel is a sum: linear in the numbers, RBF in each number and in pairs of them (as random Fourier
features), and an effect for each level of each category.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.operands import ln, maximum, minimum, where
from xlcalc.fitting.data import FEWEST_PATIENTS, Data, Feature, Rows
from xlcalc.fitting.export.privacy import enough, inner_limits, patients_by_level
from xlcalc.models import Affine, LookupPart, Part, coefficient, formula, ref

_TAIL = 0.005  # the share of cases beyond which a number is held at its limit
_SKEWED = 3  # the upper half of the range is this many times the lower
_MOST_LEVELS = 400
_LEVEL_VARIANCE = 0.25
_WAVE_VARIANCE = 0.5


@dataclass(frozen=True, eq=False)
class Numbers:
    """Named values of every case. The basis is (value − centre) × factor."""

    label: str
    names: Sequence[str]
    values: Floats
    centre: Floats
    factor: Floats
    groups: NDArray[np.intp]  # those with the same number share an amplitude
    variances: Sequence[float]  # the first guess for each group

    def basis(self, rows: Rows) -> Floats:
        return (self.values[rows] - self.centre) * self.factor

    def part(self, gives: Sequence[str], weights: Floats) -> Part:
        natural = weights * self.factor
        return Affine(self.names, gives, natural, -natural @ self.centre)


@dataclass(frozen=True, eq=False)
class Levels:
    """An indicator for each level, less its share, so that a blank counts as the average patient."""

    feature: Feature
    codes: Floats  # of every case; 0 for a level without an effect of its own
    keys: NDArray[np.intp]  # with 0 where enough patients have such other levels
    shares: Floats
    variances: Sequence[float] = (_LEVEL_VARIANCE,)

    @property
    def label(self) -> str:
        return f"by {self.feature.name}"

    @property
    def groups(self) -> NDArray[np.intp]:
        return np.zeros(len(self.keys), np.intp)

    def basis(self, rows: Rows) -> Floats:
        codes = self.codes[rows, None]
        return ((codes == self.keys) - self.shares) * np.isin(codes, self.keys)

    def part(self, gives: Sequence[str], weights: Floats) -> Part:
        effects, named = weights.T - weights @ self.shares, self.keys > 0
        other = effects[0] if self.keys[0] == 0 else np.zeros(len(gives))
        labels = [self.feature.levels[key - 1] for key in self.keys[named]]
        return LookupPart([self.feature.name], gives, self.keys[named], effects[named], other, labels)


def levels(data: Data, feature: Feature, rows: Rows) -> Levels | None:
    """The levels that enough patients among `rows` have. None where they tell nobody apart."""
    codes = data.column(feature.name)
    counts = patients_by_level(codes[rows], data.patients[rows], len(feature.levels))
    commonest = 1 + np.argsort(-counts[1:], kind="stable")[:_MOST_LEVELS]
    common = commonest[counts[commonest] >= FEWEST_PATIENTS]
    pooled = np.where(np.isin(codes, common), codes, 0 * codes)
    counts = patients_by_level(pooled[rows], data.patients[rows], len(feature.levels))
    keys = np.flatnonzero(counts >= FEWEST_PATIENTS)
    if len(keys) < 2:
        return None
    cases = (pooled[rows, None] == keys).sum(axis=0)
    return Levels(feature, pooled, keys, cases / cases.sum())


def one_table_each(parts: Sequence[Part]) -> list[Part]:
    """With all of a category's effects side by side, so that a workbook finds its level once."""
    by_category: dict[str, list[LookupPart]] = {}
    for part in parts:
        if isinstance(part, LookupPart):
            by_category.setdefault(part.reads[0], []).append(part)
    return [
        *map(_merged, by_category.values()),
        *(part for part in parts if not isinstance(part, LookupPart)),
    ]


def _merged(lookups: Sequence[LookupPart]) -> LookupPart:
    labels = dict(sorted(pair for one in lookups for pair in zip(one.keys, one.labels, strict=True)))
    effects = [(dict(zip(one.keys, one.rows, strict=True)), one.other) for one in lookups]
    rows = [np.hstack([own.get(key, other) for own, other in effects]) for key in labels]
    gives = [name for one in lookups for name in one.gives]
    others = np.hstack([other for _, other in effects])
    return LookupPart(lookups[0].reads, gives, list(labels), np.array(rows), others, list(labels.values()))


def sole_value(values: Floats) -> float | None:
    """Of a column that is otherwise blank. There, as in the paper, a blank means not present."""
    known = values[~np.isnan(values)]
    return float(known[0]) if 0 < len(known) < len(values) and (known == known[0]).all() else None


def as_used(data: Data, feature: Feature, highest: float = np.inf) -> Part | None:
    """A number with its blanks filled, its tails held in and, if skewed, its logarithm. None if constant."""
    values = data.column(feature.name)
    if (present := 1.0 if len(feature.levels) == 1 else sole_value(values)) is not None:
        return _presence(feature.name, present, data)
    known = ~np.isnan(values)
    order = np.argsort(values[known])
    ranked, patients = values[known][order], data.patients[known][order]
    if len(np.unique(patients)) < 2 * FEWEST_PATIENTS:
        return None
    low, high = inner_limits(ranked, patients)
    tails = np.quantile(ranked, [_TAIL, 1 - _TAIL], method="nearest")
    if tails[0] < tails[1]:
        low, high = max(low, tails[0]), min(high, tails[1])
    high, median = min(high, highest), float(np.median(ranked))
    if high - low <= 1e-9 * abs(high):
        return None
    title = feature.title[:150]
    filled = ref(feature.name).or_else(coefficient(f"{title}: median, for a blank", median))
    held = minimum(maximum(filled, coefficient(f"{title}: least", low)), coefficient(f"{title}: most", high))
    if 0 < low < median and high - median > _SKEWED * (median - low):
        return formula(f"log of {feature.name}, as used", ln(held))
    return formula(f"{feature.name}, as used", held)


def _presence(name: str, present: float, data: Data) -> Part | None:
    rows = data.column(name) == present
    if not (enough(data.patients[rows]) and enough(data.patients[~rows])):
        return None
    return formula(f"{name}, present", where(ref(name).equals(present), 1, 0))


def numbers(used: Mapping[str, Floats], relevance: Floats) -> Numbers:
    """Standardised, then stretched by relevance as with a length scale for each."""
    values = np.column_stack(list(used.values()))
    # By its own spread, a rare yes would lie ten deviations out.
    spread = np.maximum(values.std(axis=0), np.ptp(values, axis=0) / 6)
    factor = np.sqrt(relevance / relevance.mean()) / spread
    groups = np.zeros(len(used), np.intp)
    return Numbers("numbers", list(used), values, values.mean(axis=0), factor, groups, [1 / len(used)])


def waves(
    linear: Numbers, relevance: Floats, count: int, random: np.random.Generator
) -> tuple[Part, Numbers]:
    """Half are waves in one number and half in two; the more relevant a number, the more it gets."""
    width, chances = len(linear.names), relevance / relevance.sum()
    groups = np.arange(count) % 2
    frequencies = np.zeros((count, width))
    for row, group in zip(frequencies, groups, strict=True):
        size = min(int(group) + 1, width)
        row[random.choice(width, size, replace=False, p=chances)] = random.normal(0, size**-0.5, size)
    frequencies *= linear.factor / np.sqrt(relevance / relevance.mean())
    phases = random.uniform(0, 2 * np.pi, count) - frequencies @ linear.centre
    names = [f"wave {number}" for number in range(1, count + 1)]
    values = np.cos(linear.values @ frequencies.T + phases)
    variances = [2 * _WAVE_VARIANCE / count] * 2
    block = Numbers("waves", names, values, values.mean(axis=0), np.ones(count), groups, variances)
    return Affine(linear.names, names, frequencies, phases, "cos"), block
