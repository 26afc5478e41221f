"""Whether the assumptions of a least-squares fit hold, and whether outliers drive it."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import probplot, zscore
from statsmodels.regression.linear_model import OLS, RegressionResults
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import jarque_bera

from xlcalc.fitting.sections.common import CASE_COLOUR, p_value
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Series
from xlcalc.stats.robust import mm_regression
from xlcalc.stats.scores import coverage

COLLINEAR_FROM = 30
SIGNIFICANT = 0.05
OUTLIER_WEIGHT = 0.1

_MOST_PARTIAL_PLOTS = 6


class Diagnostics:
    """`labels` name the columns after the intercept; `rows` are each case's place in the file, from 0."""

    def __init__(
        self, fit: RegressionResults, labels: Sequence[str], rows: np.ndarray, seed: int = 0
    ) -> None:
        self.fit, self.labels, self.rows = fit, labels, rows
        design, self.x, self.y = fit.model.exog, fit.model.exog[:, 1:], fit.model.endog
        self.textbook = OLS(self.y, design).fit()
        self.influence = self.textbook.get_influence()
        self.robust = mm_regression(self.x, self.y, seed)
        self.shifts = (self.robust.coefficients - fit.params) / fit.bse.clip(1e-9)
        leverage = self.influence.hat_matrix_diag
        self.figures = {
            # Of the standardised columns, so that it measures collinearity and not units.
            "condition_number": float(np.linalg.cond(zscore(self.x))),
            **dict(
                zip(("breusch_pagan", "breusch_pagan_p"), het_breuschpagan(fit.resid, design), strict=False)
            ),
            **dict(zip(("jarque_bera", "jarque_bera_p"), jarque_bera(fit.resid), strict=False)),
            "high_leverage_cases": int((leverage > 3 * leverage.mean()).sum()),
            "largest_cooks_distance": float(self.influence.cooks_distance[0].max()),
            "outliers": int((self.robust.weights < OUTLIER_WEIGHT).sum()),
            "largest_mm_shift": float(np.abs(self.shifts).max()),
        }

    def items(self, unit: str) -> list[Item]:
        residuals = self.fit.resid / (self.fit.scale**0.5 or 1)
        normal, ordered = probplot(residuals, fit=False)
        ends = normal[[0, -1]]
        quantiles = [Series("", normal, ordered, "points"), Series("", ends, ends, "dashed")]
        leverage = [Series("", residuals**2, self.influence.hat_matrix_diag, "points")]
        return [
            self._checks(),
            self._coefficients(),
            Plot("Q-Q plot of the residuals", "Normal quantile", "Standardised residual", quantiles),
            Plot("Leverage and residuals", "Standardised residual, squared", "Leverage", leverage),
            *(self._partial(place, unit) for place in range(min(len(self.labels), _MOST_PARTIAL_PLOTS))),
        ]

    def _checks(self) -> ReportTable:
        found = self.figures
        condition, influential = (
            found["condition_number"],
            self.rows[self.influence.cooks_distance[0].argmax()],
        )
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
        return ReportTable(
            "Checks",
            [
                ReportColumn("Check", [check[0] for check in checks]),
                ReportColumn(
                    "Value",
                    [p_value(value) if name.endswith(", p") else value for name, value, *_ in checks],
                    3,
                ),
                ReportColumn("Reading", [bad if failed else good for _, _, failed, good, bad in checks]),
            ],
            f"Cases with over three times the mean leverage: {found['high_leverage_cases']}. "
            f"Outliers, with an MM weight under {OUTLIER_WEIGHT}: {found['outliers']}. "
            f"The most influential is case {influential + 1:,} of the file. "
            f"The textbook 90% interval holds {self._top_third_coverage():.0%} of this fit's top third. "
            "The model's own intervals assume neither equal spread nor normal residuals.",
        )

    def _top_third_coverage(self) -> float:
        top = np.argsort(self.fit.fittedvalues)[-(len(self.y) // 3) :]
        return coverage(self.y[top], *self.textbook.get_prediction().conf_int(obs=True, alpha=0.1)[top].T)

    def _coefficients(self) -> ReportTable:
        fit = self.fit
        return ReportTable(
            "Least squares beside MM regression",
            [
                ReportColumn("Term", ["Intercept", *self.labels]),
                ReportColumn("Least squares", fit.params, 4),
                ReportColumn("MM regression", self.robust.coefficients, 4),
                ReportColumn("SE", self.textbook.bse, 4),
                ReportColumn("Robust SE", fit.bse, 4),
                ReportColumn("Robust p", list(map(p_value, fit.pvalues)), 3),
                ReportColumn("MM shift, SE", self.shifts, 2),
            ],
            "SE is the standard error; the robust one is HC3, or clustered if patients repeat. "
            "MM regression is bisquare, with 50% breakdown and 95% efficiency. "
            "The terms were chosen on these cases, so their p-values are too small.",
        )

    def _partial(self, place: int, unit: str) -> Plot:
        x, slope, label = self.x[:, place], self.fit.params[place + 1], self.labels[place]
        ends = np.array([x.min(), x.max()])
        series = [
            Series("", x, self.fit.resid + slope * x, "points", CASE_COLOUR),
            Series("", ends, slope * ends),
        ]
        return Plot(f"Partial residuals: {label}", label, f"Residual plus this term ({unit})", series)
