"""Each group against the others with the same case mix.

A group's difference is the coefficient that its indicator would get in a regression on the case mix.
A group that is set aside keeps its own coefficient, so it no longer pulls on anyone's comparison.
"""

import copy

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.stats.case_mix import CaseMix, Codes, indicators, pseudo_inverse

_NO_INFORMATION = 1e-6  # in cases
_CHUNK_VALUES = 500_000


class Contrasts:
    """Works on cross-products of the groups' indicators, less what the case mix explains of them."""

    def __init__(self, values: Floats, codes: Codes, mix: CaseMix) -> None:
        self._codes, self._mix = codes, mix
        self._members = indicators(codes)
        self.sizes = np.bincount(codes)
        shared = (mix.design.T @ self._members).toarray()
        self._explained = mix.inverse @ shared
        self._left = values - mix.fitted(values)
        self._all_products = self._products = np.diag(self.sizes) - shared.T @ self._explained
        self._all_sums = self._sums = np.bincount(codes, self._left)
        self.aside: tuple[int, ...] = ()

    @property
    def information(self) -> Floats:
        """The cases' worth of evidence on each group still in the reference; NaN where there is none."""
        information = np.diag(self._products)
        return np.where(information > _NO_INFORMATION, information, np.nan)

    @property
    def shares(self) -> Floats:
        """Each group's cases over those in the reference."""
        return self.sizes / np.delete(self.sizes, self.aside).sum()

    @property
    def differences(self) -> Floats:
        """For the groups still in the reference."""
        return self._sums / self.information

    def without(self, group: int) -> "Contrasts":
        pull = self._products[group] / self._products[group, group]
        rest = copy.copy(self)
        rest._products = self._products - np.outer(pull, self._products[group])
        rest._sums = self._sums - pull * self._sums[group]
        rest.aside = (*self.aside, group)
        return rest

    def only_aside(self, groups: list[int]) -> "Contrasts":
        """Starting afresh, with these groups set aside."""
        rest = copy.copy(self)
        rest._products, rest._sums, rest.aside = self._all_products, self._all_sums, ()
        for group in groups:
            rest = rest.without(group) if rest.information[group] > 0 else rest
        return rest

    def within(self) -> tuple[Floats, int]:
        """The residuals when every group has its own effect, and their degrees of freedom."""
        inverse, rank = pseudo_inverse(self._all_products, len(self._codes))
        return self._left - self._spread(inverse @ self._all_sums), len(self._codes) - self._mix.rank - rank

    def _spread(self, effects: Floats, rows: slice = slice(None)) -> Floats:
        return effects[self._codes[rows]] - self._mix.design[rows] @ (self._explained @ effects)

    def recipes(self) -> Floats:
        """Column g combines the groups' indicators into the weights of group g's difference."""
        aside, products = list(self.aside), self._all_products
        inverse = np.linalg.inv(products[np.ix_(aside, aside)])
        recipes = np.eye(len(self.sizes))
        recipes[aside] -= inverse @ products[aside]
        recipes /= self.information
        recipes[:, aside] = 0
        recipes[np.ix_(aside, aside)] = inverse
        return recipes

    def moments(self, variance: Floats, third: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """For every group, set aside or not: its difference, and that sum's SD, third moment and step."""
        recipes = self.recipes()
        through_mix = self._explained @ recipes
        totals = np.zeros((3, len(self.sizes)))
        chunk = _CHUNK_VALUES // len(self.sizes)
        for start in range(0, len(variance), chunk):
            rows = slice(start, start + chunk)
            weights = recipes[self._codes[rows]] - self._mix.design[rows] @ through_mix
            squares = weights * weights
            cubes = squares * weights
            totals += [variance[rows] @ squares, third[rows] @ cubes, variance[rows] @ np.abs(cubes)]
        return self._all_sums @ recipes, np.sqrt(totals[0]), totals[1], totals[2] / totals[0]

    def kept_in(self, group: int) -> "Contrasts":
        """With this group back in the reference, so that its difference can be read."""
        if group not in self.aside:
            return self
        others = [other for other in self.aside if other != group]
        pull = np.linalg.solve(self._all_products[np.ix_(others, others)], self._all_products[others])
        rest = copy.copy(self)
        rest._products = self._all_products - self._all_products[:, others] @ pull
        rest._sums = self._all_sums - self._all_sums[others] @ pull
        rest.aside = tuple(others)
        return rest

    def leaving_one_out(self, group: int) -> tuple[Floats, Floats]:
        """The group's difference without each other group in turn, and how many times wider its limits are.

        Both are NaN where nothing is then left to compare it with.
        """
        basis = self.kept_in(group)
        others = (basis.information > 0) & (np.arange(len(self.sizes)) != group)
        pull = basis._products[group, others] / basis.information[others]
        left = basis.information[group] - pull * basis._products[group, others]
        left = np.where(left > _NO_INFORMATION, left, np.nan)
        return (basis._sums[group] - pull * basis._sums[others]) / left, np.sqrt(
            basis.information[group] / left
        )

    def residuals(self) -> Floats:
        """Each case, less what the reference groups lead one to expect for its case mix."""
        aside = list(self.aside)
        effects = np.zeros(len(self.sizes))
        effects[aside] = np.linalg.solve(self._all_products[np.ix_(aside, aside)], self._all_sums[aside])
        return self._left + self._mix.design @ (self._explained @ effects)
