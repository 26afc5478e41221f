"""Which groups differ from the rest by more than chance and case mix explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from xlcalc.core.cells import Floats
from xlcalc.stats.case_mix import CaseMix, Codes, Term, curve
from xlcalc.stats.contrasts import Contrasts
from xlcalc.stats.noise import AmountNoise, EventNoise, Noise
from xlcalc.stats.overdispersion import TAIL_998, between_variance, widened

Mask = NDArray[np.bool_]

_CURVE_POINTS = 24
GROUPS_TO_WIDEN = 20  # among fewer, overdispersion cannot be told from an outlier or two
_LEAST_OVERLAP = 0.2  # the share of a group's evidence that must survive adjusting
_LEAST_CASES_WORTH = 3
_CLEAR_MAJORITY = 2 / 3  # of the cases, where only half of the groups are left


@dataclass(frozen=True)
class Dispersion:
    """The variance between groups over what chance explains."""

    ratio: float = math.nan
    p: float = math.nan


@dataclass(frozen=True)
class Funnel:
    """Arrays have one entry a group. Limits have four rows: outer and 95% below, 95% and outer above."""

    differences: Floats  # NaN where there is nothing to compare with
    chance_limits: Floats
    limits: Floats  # widened by `between_sd`
    separable: Mask  # from its case mix
    outside: Mask  # the outer limits
    flagged: Mask  # outside, and still beyond the 95% limits without any one other group
    dispersion: Dispersion
    dispersion_unflagged: Dispersion
    between_sd: float
    positions: Floats  # the number of typical cases that would have the group's limits
    curve_cases: Floats
    curves: Floats
    residuals: Floats  # one a case, in SDs from the reference groups' expectation


def funnel(
    values: Floats,
    codes: Codes,
    terms: Sequence[Term],
    eligible: Mask,
    unnamed: list[int],
    events: bool,
    tail: float = TAIL_998,
    patients: Codes | None = None,
) -> Funnel:
    """Only `eligible` groups may be flagged. With `events`, the values are 0 or 1.

    The `unnamed` group is a mixture of the others, so nobody is compared with it. `tail` is the chance of
    lying beyond each outer limit. `patients` is needed where one patient may have several events.
    """
    chances = (tail, 0.025, 0.975, 1 - tail)
    everyone, noise = _model(values, codes, terms, events, patients)
    everyone = everyone.only_aside(unnamed)
    sizes = everyone.sizes
    enough = np.minimum(_LEAST_CASES_WORTH, sizes / 4)
    separable = everyone.information >= np.maximum(_LEAST_OVERLAP * sizes * (1 - everyone.shares), enough)
    judged = eligible & separable
    reference, tau2 = _reference(everyone, noise, codes, 0, tail), 0.0
    differences, sd, *shape = reference.moments(noise.variance, noise.third)
    if (judged & (sd > 0)).sum() >= GROUPS_TO_WIDEN:
        tau2 = between_variance(differences[judged], sd[judged] ** 2)
    if tau2:
        reference = _reference(everyone, noise, codes, tau2, tail)
        differences, sd, *shape = reference.moments(noise.variance, noise.third)
    chance_limits = np.array([noise.limit(chance, sd, *shape) for chance in chances])
    limits = _all_widened(chance_limits, chances, tau2)
    outside = (differences < limits[0]) | (differences > limits[3])
    flagged = judged & outside
    for group in np.flatnonzero(flagged).tolist():
        side = 2 if differences[group] > 0 else 1
        without, wider = reference.leaving_one_out(group)
        flagged[group] = (without / (wider * limits[side, group]) > 1).all()
    positions = _positions(noise, chances, differences, chance_limits, len(codes))
    drawn = positions[separable & np.isfinite(positions)]
    cases = (
        np.geomspace(min(0.8 * drawn.min(), drawn.max() / 8), 1.1 * drawn.max(), _CURVE_POINTS)
        if len(drawn)
        else np.empty(0)
    )
    return Funnel(
        differences=differences,
        chance_limits=chance_limits,
        limits=limits,
        separable=separable,
        outside=outside,
        flagged=flagged,
        dispersion=_dispersion(everyone, noise, judged),
        dispersion_unflagged=_dispersion(
            everyone.only_aside(unnamed + np.flatnonzero(flagged).tolist()), noise, judged & ~flagged
        ),
        between_sd=math.sqrt(tau2),
        positions=positions,
        curve_cases=cases,
        curves=_all_widened(_typical_limits(noise, chances, cases), chances, tau2),
        residuals=np.nan_to_num(reference.residuals() / np.sqrt(noise.variance)),
    )


def _model(
    values: Floats, codes: Codes, terms: Sequence[Term], events: bool, patients: Codes | None
) -> tuple[Contrasts, Noise]:
    mix = CaseMix(terms, len(values))
    if events:
        risks = mix.risks(values)
        if len(terms) > 1 or any(term.codes is None for term in terms):
            # Risk factors multiply. Adjusting for the risk as well lets a linear comparison follow that.
            mix = CaseMix([*terms, curve("risk", risks)], len(values))
        contrasts = Contrasts(values, codes, mix)
        return contrasts, EventNoise(risks, 1 if patients is None else _design_effect(contrasts, patients))
    contrasts = Contrasts(values, codes, mix)
    residuals, degrees = contrasts.within()
    levels = [term.codes for term in terms if term.codes is not None]
    free = np.prod([1 - 1 / np.bincount(level)[level] for level in (codes, *levels)], axis=0)
    free *= degrees / free.sum() if free.any() else 0
    return contrasts, AmountNoise(residuals, mix.fitted(values), levels, free)


def _design_effect(contrasts: Contrasts, patients: Codes) -> float:
    """How many events count as one, because those of a patient go together."""
    residuals, _ = contrasts.within()
    apart, together = residuals @ residuals, np.square(np.bincount(patients, residuals)).sum()
    return max(together / apart, 1) if apart > 1e-9 else 1


def _reference(contrasts: Contrasts, noise: Noise, codes: Codes, tau2: float, tail: float) -> Contrasts:
    """Sets aside the group furthest outside its limits, again and again, while a majority is left."""
    sizes = contrasts.sizes
    variance, third = np.bincount(codes, noise.variance), np.bincount(codes, noise.third)
    groups, cases = len(sizes) - len(contrasts.aside), np.delete(sizes, contrasts.aside).sum()
    for left in range(groups - 1, max((groups - 1) // 2, 1), -1):
        # Close enough for choosing, and far quicker than the exact moments.
        share = np.minimum(contrasts.shares, 0.999)
        sd = np.sqrt(variance / sizes / contrasts.information)
        lean = third / variance**1.5 * (1 - 2 * share) / np.sqrt(1 - share)
        low, high = (
            widened(noise.limit(chance, sd, lean * sd**3, 1 / sizes), chance, tau2)
            for chance in (tail, 1 - tail)
        )
        differences = contrasts.differences
        outside = (differences < low) | (differences > high)
        if not outside.any():
            break
        worst = int(np.where(outside, differences**2 / (sd**2 + tau2), 0).argmax())
        if 2 * left == groups and np.delete(sizes, [*contrasts.aside, worst]).sum() < _CLEAR_MAJORITY * cases:
            break
        contrasts = contrasts.without(worst)
    return contrasts


def _dispersion(contrasts: Contrasts, noise: Noise, among: Mask) -> Dispersion:
    differences, sd, _, _ = contrasts.moments(noise.variance, noise.third)
    among = among & (sd > 0)
    if among.sum() < 2:
        return Dispersion()
    weights = 1 - contrasts.shares[among]
    statistic, degrees = weights @ (differences / sd)[among] ** 2, weights.sum()
    return Dispersion(float(statistic / degrees), float(special.chdtrc(degrees, statistic)))


def _all_widened(limits: Floats, chances: Sequence[float], tau2: float) -> Floats:
    return np.array([widened(limit, chance, tau2) for limit, chance in zip(limits, chances, strict=True)])


def _typical_limits(noise: Noise, chances: Sequence[float], cases: Floats) -> Floats:
    moments = np.sqrt(noise.variance.mean() / cases), noise.third.mean() / cases**2, 1 / cases
    return np.array([noise.limit(chance, *moments) for chance in chances])


def _positions(
    noise: Noise, chances: Sequence[float], differences: Floats, limits: Floats, rows: int
) -> Floats:
    """Where the funnel's nearest limit equals the group's own, so that chart and flag cannot disagree."""
    cases = np.geomspace(100 * rows, 0.2, 400)
    curves = np.maximum.accumulate(np.abs(_typical_limits(noise, chances, cases)), axis=1)
    places = np.array([np.interp(np.abs(own), line, cases) for own, line in zip(limits, curves, strict=True)])
    nearest = np.nan_to_num(np.abs(limits - differences)).argmin(axis=0)
    return places[nearest, np.arange(len(differences))]
