"""The agreement of two columns, in plain sentences."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from xlcalc.core.plurals import counted
from xlcalc.reports.words import with_interval
from xlcalc.stats.agreement import Agreement
from xlcalc.stats.intervals import Figure

_OTHER_UNITS = 2.0  # a column this many times the other is likely in other units


@dataclass(frozen=True, repr=False)
class TwoColumns(Agreement):
    a: str
    b: str
    simulated: bool

    @property
    def title(self) -> str:
        return f"{self.a} against {self.b}, in {counted(self.n, 'pair')}"

    @property
    def decimals(self) -> int:
        """Enough to show three figures of the SD."""
        return int(np.clip(2 - math.floor(math.log10(self.sd)), 0, 10)) if self.sd else 2

    @property
    def estimates(self) -> dict[str, Figure]:
        """The bias and the limits; as ratios of A to B where logs were compared."""
        rows = zip(("bias", "lower", "upper"), self.bias_and_limits, strict=True)
        return {name: Figure(*self.shown(astuple(row)).tolist()) for name, row in rows}

    @property
    def extras(self) -> dict[str, Any]:
        return {"findings": self.findings, **({"ratios": self.estimates} if self.log else {})}

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(self._findings())

    def _findings(self) -> Iterator[str]:
        bias, lower, upper = (with_interval(row, "", self.decimals) for row in self.estimates.values())
        if self.log:
            yield f"{self.a} is on average {bias} times {self.b}."
        else:
            yield f"{self.a} minus {self.b} is on average {bias}, with an SD of {self.sd:,.{self.decimals}f}."
        yield (
            f"95% of the {'ratios' if self.log else 'differences'} are expected between {lower} and {upper}."
        )
        if self.concordance.known:
            yield (
                f"The concordance is {with_interval(self.concordance, '', 3)}, where 1 is perfect agreement."
            )
        if self.sd > 1e-9 * np.abs(self.means).max():
            yield from self._dependence()
        if self._far_apart():
            yield (
                f"One column is over {_OTHER_UNITS:g} times the other. Check that both are in the same unit."
            )
        if self.left_out:
            yield f"Left out for lack of a number in both columns: {counted(self.left_out, 'row')}."

    def _dependence(self) -> Iterator[str]:
        if self.trend.slope.excludes_zero:
            course = "rises" if self.trend.slope.value > 0 else "falls"
            yield (
                f"The {'ratio' if self.log else 'difference'} {course} with the size of the measurement "
                f"(slope {self.trend.slope.value:.3g}), so use the regression-based limits."
            )
        if self.spread.slope.excludes_zero:
            ratios = ", or compare ratios with --log" if self.spread.slope.value > 0 and not self.log else ""
            yield (
                "The scatter changes with the size of the measurement: use the regression-based "
                f"limits{ratios}."
            )

    def _far_apart(self) -> bool:
        if self.log:
            return abs(self.bias) > math.log(_OTHER_UNITS)
        least, most = sorted(self.means.mean() + side * self.bias / 2 for side in (-1, 1))
        return bool(least > 0 and most > _OTHER_UNITS * least)
