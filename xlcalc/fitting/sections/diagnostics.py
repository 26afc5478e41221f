"""Whether the assumptions of a least-squares fit hold, and whether outliers drive it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from xlcalc.fitting.sections.common import CASE_COLOUR, p_value
from xlcalc.reports.document import Column, Item, Plot, Series, Table
from xlcalc.stats.least_squares import LeastSquares
from xlcalc.stats.robust import RobustFit, mm_regression
from xlcalc.stats.scores import coverage

COLLINEAR_FROM = 30
SIGNIFICANT = 0.05
OUTLIER_WEIGHT = 0.1

_MOST_PARTIAL_PLOTS = 6


@dataclass(frozen=True, eq=False)
class Diagnostics:
    fit: LeastSquares
    robust: RobustFit
    labels: Sequence[str]  # of the columns, without the intercept
    rows: np.ndarray  # each case's place in the user's file, from 0

    @property
    def shifts(self) -> np.ndarray:
        """From least squares to MM, in robust standard errors."""
        return (self.robust.coefficients - self.fit.coefficients) / self.fit.robust_errors.clip(1e-9)

    def figures(self) -> dict[str, float]:
        fit = self.fit
        return {
            "condition_number": fit.condition_number,
            **dict(zip(("breusch_pagan", "breusch_pagan_p"), fit.breusch_pagan(), strict=True)),
            **dict(zip(("jarque_bera", "jarque_bera_p"), fit.jarque_bera(), strict=True)),
            "high_leverage_cases": int((fit.leverage > 3 * fit.leverage.mean()).sum()),
            "largest_cooks_distance": float(fit.cooks_distance.max()),
            "outliers": int((self.robust.weights < OUTLIER_WEIGHT).sum()),
            "largest_mm_shift": float(np.abs(self.shifts).max()),
        }

    def items(self, unit: str) -> list[Item]:
        return [
            self._checks(),
            self._coefficients(),
            self._quantiles(),
            self._leverage(),
            *self._partial(unit),
        ]

    def _checks(self) -> Table:
        found = self.figures()
        condition = found["condition_number"]
        checks = [
            ("Condition number, standardised", condition, condition >= COLLINEAR_FROM,
             "Terms are distinct", "Terms overlap: read no slope alone"),
            ("Breusch-Pagan test, p", found["breusch_pagan_p"], found["breusch_pagan_p"] < SIGNIFICANT,
             "No sign of unequal spread", "Unequal spread: use the robust errors"),
            ("Jarque-Bera test, p", found["jarque_bera_p"], found["jarque_bera_p"] < SIGNIFICANT,
             "No sign of non-normal residuals", "Residuals are not normal"),
            ("Largest Cook's distance", found["largest_cooks_distance"], found["largest_cooks_distance"] > 1,
             "No single case drives the fit", "One case drives the fit: check it"),
            ("Largest MM shift, standard errors", found["largest_mm_shift"], found["largest_mm_shift"] > 1,
             "Outliers do not move the fit", "Outliers or skew move the fit"),
        ]  # fmt: skip
        return Table(
            "Checks",
            [
                Column("Check", [check[0] for check in checks]),
                Column(
                    "Value",
                    [p_value(value) if name.endswith(", p") else value for name, value, *_ in checks],
                    3,
                ),
                Column("Reading", [bad if failed else good for _, _, failed, good, bad in checks]),
            ],
            f"Cases with over three times the mean leverage: {found['high_leverage_cases']}. "
            f"Outliers, with an MM weight under {OUTLIER_WEIGHT}: {found['outliers']}. "
            f"The most influential is case {self.rows[self.fit.cooks_distance.argmax()] + 1:,} of the file. "
            f"The textbook 90% interval holds {self._top_third_coverage():.0%} of this fit's top third. "
            "The model's own intervals assume neither equal spread nor normal residuals.",
        )

    def _top_third_coverage(self) -> float:
        fit = self.fit
        top = np.argsort(fit.y - fit.residuals)[-(len(fit.y) // 3) :]
        return coverage(fit.y[top], *fit.prediction_limits(fit.x[top]))

    def _coefficients(self) -> Table:
        fit = self.fit
        return Table(
            "Least squares beside MM regression",
            [
                Column("Term", ["Intercept", *self.labels]),
                Column("Least squares", fit.coefficients, 4),
                Column("MM regression", self.robust.coefficients, 4),
                Column("SE", fit.standard_errors, 4),
                Column("Robust SE", fit.robust_errors, 4),
                Column("Robust p", list(map(p_value, fit.p_values)), 3),
                Column("MM shift, SE", self.shifts, 2),
            ],
            "SE is the standard error; the robust one is HC3. "
            "MM regression is bisquare, with 50% breakdown and 95% efficiency. "
            "The terms were chosen on these cases, so their p-values are too small.",
        )

    def _standardised(self) -> np.ndarray:
        return self.fit.residuals / (self.fit.residual_sd or 1)

    def _quantiles(self) -> Plot:
        count = len(self.fit.y)
        normal = ndtri((np.arange(count) + 0.5) / count)
        ends = normal[[0, -1]]
        series = [
            Series("", normal, np.sort(self._standardised()), "points"),
            Series("", ends, ends, "dashed"),
        ]
        return Plot("Q-Q plot of the residuals", "Normal quantile", "Standardised residual", series)

    def _leverage(self) -> Plot:
        series = [Series("", self._standardised() ** 2, self.fit.leverage, "points")]
        return Plot("Leverage and residuals", "Standardised residual, squared", "Leverage", series)

    def _partial(self, unit: str) -> list[Plot]:
        plots = []
        for place, label in enumerate(self.labels[:_MOST_PARTIAL_PLOTS]):
            x = self.fit.x[:, place]
            ends = np.array([x.min(), x.max()])
            series = [
                Series("", x, self.fit.partial_residuals(place), "points", CASE_COLOUR),
                Series("", ends, ends * self.fit.coefficients[place + 1]),
            ]
            plots.append(
                Plot(f"Partial residuals: {label}", label, f"Residual plus this term ({unit})", series)
            )
        return plots


def diagnose(fit: LeastSquares, labels: Sequence[str], rows: np.ndarray, seed: int = 0) -> Diagnostics:
    return Diagnostics(fit, mm_regression(fit.x, fit.y, seed), labels, rows)
