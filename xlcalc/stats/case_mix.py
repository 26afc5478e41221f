"""What groups are adjusted for, as the columns of a regression."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError

Codes = NDArray[np.intp]

MOST_LEVELS = 2000
PROCEDURE_WORDS = (
    r"proc|operation|surgery|eingriff|prozedur|(?<![a-z])(op|ops|opcs|cpt|chop|opname|optype)(?![a-z])"
)
_CODE_WORDS = re.compile(r"code|icd|drg|(?<![a-z])(id|no|nr)(?![a-z])")
_TIME_WORDS = re.compile(r"time|duration|min|hour|dauer|zeit|age")
_FEW_LEVELS = 12
_CASES_A_LEVEL = 20
_RISK_PRIOR_SD = 3.0  # on the log-odds; keeps a level with no event from a risk of exactly 0


@dataclass(frozen=True)
class Term:
    name: str
    columns: sparse.csr_array
    codes: Codes | None = None  # each case's level, for categories

    def among(self, cases: NDArray[Any]) -> "Term":
        """For a mask or the places of some cases, without the levels that none of them has."""
        if self.codes is None:
            return Term(self.name, self.columns[cases])
        codes = np.unique(self.codes[cases], return_inverse=True)[1]
        return Term(self.name, indicators(codes), codes)


def coded(labels: Sequence[str] | NDArray[Any]) -> tuple[list[str], Codes]:
    """The different labels in natural order, so "Ward 2" before "Ward 10", and each case's place."""
    cells = labels.tolist() if isinstance(labels, np.ndarray) else labels
    names = sorted(set(cells), key=_natural)
    place_of = {name: place for place, name in enumerate(names)}
    return names, np.fromiter(map(place_of.__getitem__, cells), np.intp, len(cells))


def _natural(name: str) -> tuple[bool, str, str]:
    return not name, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def indicators(codes: Codes) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))


def categories(name: str, labels: Sequence[str] | NDArray[Any]) -> Term:
    """Each level has its own effect. Pooling rare ones would count a rare, major procedure as bleeding."""
    names, codes = coded(labels)
    if len(names) > MOST_LEVELS:
        raise XlcalcError(
            f"{name} has {len(names):,} different values, and the limit for adjusting is {MOST_LEVELS:,}. "
            "Adjust for a column that groups them."
        )
    return Term(name, indicators(codes), codes)


def curve(name: str, values: Floats) -> Term:
    """A line that may bend at the thirds. Cases without a value get an effect of their own."""
    missing = np.isnan(values)
    columns = [missing.astype(float)]
    if not missing.all() and (spread := np.nanstd(values)):
        scaled = np.nan_to_num((values - np.nanmedian(values)) / spread)
        knots = np.quantile(scaled[~missing], [1 / 3, 2 / 3])
        columns += [scaled, *(np.maximum(scaled - knot, 0) for knot in knots)]
    return Term(name, sparse.csr_array(np.column_stack(columns)))


def term(name: str, labels: Sequence[str] | NDArray[Any], numbers: Floats | None) -> Term:
    """`numbers` is None unless every cell is a number or blank.

    Numbers may be codes. Taking an amount for categories costs only precision, so that is the default.
    """
    if numbers is None:
        return categories(name, labels)
    header, levels = name.casefold(), len(np.unique(numbers))
    codes = _CODE_WORDS.search(header) or (
        re.search(PROCEDURE_WORDS, header) and not _TIME_WORDS.search(header)
    )
    if codes or levels <= max(_FEW_LEVELS, min(len(numbers) / _CASES_A_LEVEL, 100)):
        return categories(name, labels)
    return curve(name, numbers)


class CaseMix:
    """Least squares on a constant and the terms. They may overlap, or repeat each other."""

    def __init__(self, terms: Sequence[Term], rows: int) -> None:
        self.terms = tuple(terms)
        constant = sparse.csr_array(np.ones((rows, 1)))
        self.design = sparse.hstack([constant, *(term.columns for term in terms)], format="csr")
        if self.design.shape[1] > 1.5 * MOST_LEVELS:
            raise XlcalcError("The columns to adjust for have too many values between them. Name fewer.")
        self.inverse, self.rank = pseudo_inverse((self.design.T @ self.design).toarray(), rows)

    def fitted(self, values: Floats) -> Floats:
        return self.design @ (self.inverse @ (self.design.T @ values))

    def leverages(self) -> Floats:
        chunks = (self.design[start : start + 1000] for start in range(0, self.design.shape[0], 1000))
        return np.concatenate([chunk.multiply(chunk @ self.inverse).sum(axis=1) for chunk in chunks])

    def risks(self, events: Floats) -> Floats:
        """Each case's chance of the event, by logistic regression."""
        design = self.design
        penalty = np.full(design.shape[1], _RISK_PRIOR_SD**-2)
        effects = np.zeros(design.shape[1])
        overall = special.logit((events.sum() + 0.5) / (len(events) + 1))
        for _ in range(50):
            risks = special.expit(overall + design @ effects)
            information = (design.T @ design.multiply((risks * (1 - risks))[:, None])).toarray()
            step = np.linalg.solve(
                information + np.diag(penalty), design.T @ (events - risks) - penalty * effects
            )
            largest = np.abs(design @ step).max()
            if largest < 1e-4:
                break
            effects += step / max(1, largest / 2)
        return risks


def pseudo_inverse(products: Floats, rows: int) -> tuple[Floats, int]:
    """Of a matrix of cross-products over `rows` cases, with its rank."""
    sizes, directions = np.linalg.eigh(products)
    real = sizes > 1e-10 * rows
    return (directions[:, real] / sizes[real]) @ directions[:, real].T, int(real.sum())
