"""Whether a local estimate of a measured value is better than the calculator's own."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import mean_absolute_error

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.plurals import counted
from xlcalc.fitting.concluding import conclude
from xlcalc.fitting.conformal import METHOD
from xlcalc.fitting.data import Data, Rows
from xlcalc.fitting.folds import Split, later_period
from xlcalc.fitting.measured import EstimateRanges, MeasuredCohort
from xlcalc.fitting.procedure import FamilyStudy, Validation
from xlcalc.fitting.results import CHARTS_SHOW_CASES, Results
from xlcalc.fitting.sections import common, regression
from xlcalc.fitting.sections.equation import equation_items
from xlcalc.fitting.size import cases_for_regression
from xlcalc.fitting.task import Fit
from xlcalc.reports.document import Item, Section
from xlcalc.stats import scores
from xlcalc.stats.intervals import Figure

OURS = "Local model"
_FEWEST_EARLIER = 30


def asked_period(data: Data) -> Split | None:
    """The later period, which the dates must allow if --date was given."""
    split = later_period(data, fewest=max(_FEWEST_EARLIER, data.patient_count // 2))
    if split is None and data.dates is not None:
        raise XlcalcError(
            "Too few cases have a date before the latest period to validate on it. "
            "Check the dates, or leave out --date."
        )
    return split


@dataclass(frozen=True, eq=False)
class Appraisal:
    """The calculator's first headline result, and its interval, are the rival of the local model."""

    cohort: MeasuredCohort
    study: FamilyStudy  # whose splits test every case
    terms: int  # how many the model could choose from
    loss_label: str  # by which the family was chosen
    rival: str = "published formula"
    others: Mapping[str, Floats] = field(default_factory=dict)  # further estimates to show beside them

    @property
    def unit(self) -> str:
        return self.cohort.calculator.headline[0].unit

    @cached_property
    def published(self) -> EstimateRanges:
        calculator, outputs = self.cohort.calculator, self.cohort.outputs
        estimate, interval = outputs[calculator.headline[0].name], calculator.interval
        if interval is None:
            return EstimateRanges(estimate, estimate * np.nan, estimate * np.nan)
        return EstimateRanges(estimate, outputs[interval.low.name], outputs[interval.high.name])

    @cached_property
    def tested(self) -> EstimateRanges:
        return self._shown(self.study.tested)

    @cached_property
    def by_family(self) -> dict[str, Floats]:
        return {
            name: self.cohort.estimate_shown(found) for name, found in self.study.tested.by_family.items()
        }

    @cached_property
    def no_skill(self) -> Floats:
        medians = np.empty(len(self.cohort.data))
        for train, test in self.study.splits:
            medians[test] = np.median(self.cohort.data.y[train])
        return self.cohort.estimate_shown(medians)

    def _shown(self, found: Validation) -> EstimateRanges:
        everyone = np.full((3, len(self.cohort.data)), np.nan)
        everyone[:, found.rows] = found.predictions, found.low, found.high
        return self.cohort.as_shown(EstimateRanges(*everyone))

    def gain_over(self, estimates: Floats) -> Figure:
        """By how much the model's absolute error is the smaller, case by case."""
        theirs, ours = np.abs(self.cohort.measured - [estimates, self.tested.estimate])
        return scores.mean_with_interval(theirs - ours, self.cohort.data.patients)

    @property
    def has_skill(self) -> bool:
        return self.gain_over(self.no_skill).low > 0

    @property
    def beats_published(self) -> bool:
        return self.has_skill and self.gain_over(self.published.estimate).low > 0

    @property
    def verdict(self) -> list[str]:
        """Whether to use the model."""
        ours, theirs, guess = (
            f"{mean_absolute_error(self.cohort.measured, values):.1f} {self.unit}"
            for values in (self.tested.estimate, self.published.estimate, self.no_skill)
        )
        if not self.has_skill:
            return [
                f"The model shows no skill: its mean absolute error is {ours}, against {guess} for giving "
                "every patient the cohort's median. Do not use it. Check how the outcome was measured.",
                f"With no skill, it does not beat the {self.rival} ({theirs}) in any useful sense.",
            ]
        gain = self.gain_over(self.published.estimate)
        errors = (
            f"its mean absolute error is {ours} against {theirs}, a difference of {-gain.value:+z.1f} "
            f"{self.unit} (95% CI {-gain.high:+z.1f} to {-gain.low:+z.1f})."
        )
        if self.beats_published:
            return [f"The local model beats the {self.rival} on cases that it had not seen: {errors}"]
        return [f"The local model does not beat the {self.rival}: {errors} Keep to the {self.rival}."]

    def fit(self, results: Results, ranged: Collection[str]) -> Fit:
        """`results` are this appraisal's, with what the task adds."""
        found, unit = results.figures, self.unit
        validation = {
            f"Mean absolute error, {unit}": found["mean_absolute_error"],
            f"The same for the {self.rival}, {unit}": mean_absolute_error(
                self.cohort.measured, self.published.estimate
            ),
            f"Bias, {unit}": found["bias"],
            "R²": found["r_squared"],
            "Coverage of the 90% interval": found["coverage"],
            "Interval score": found["interval_score"],
        }
        warned = replace(results, limits=(*([] if self.beats_published else self.verdict), *results.limits))
        fit = conclude(self.cohort.calculator.name, self.cohort, self.study, warned, validation, ranged)
        return replace(fit, summary=replace(fit.summary, limits=(*results.limits, CHARTS_SHOW_CASES)))

    def results(self, title: str, limits: Sequence[str] = ()) -> Results:
        cohort, developed, figures = self.cohort, self.study.developed, self._figures()
        spread = common.median_with_quartiles(cohort.measured)
        return Results(
            title=title,
            findings=self._findings(figures),
            about={
                "Measured, with quartiles": f"Median {spread} {self.unit}",
                "Patients": f"Identified by {cohort.patient_column}"
                if cohort.patient_column
                else "Each different row is taken as one. If patients recur, name them with --patient.",
                "Sample size": f"Riley's criteria ask for {figures['patients_recommended']:,} patients, "
                f"for {counted(self.terms, 'candidate term')} at this R².",
                "Intervals": METHOD,
            },
            sections=[
                Section("Accuracy", "Errors on cases that the procedure had not seen", self._accuracy()),
                Section(
                    "Intervals", "Whether the 90% intervals hold, overall and by subgroup", self._intervals()
                ),
                Section("Families", "How the kind of model was chosen", self._families()),
                Section("Model", "The model written out", equation_items(developed, self.unit)),
                Section("Cohort", "Who the patients are", [common.cohort_table(cohort.data)]),
            ],
            limits=("It was fitted and validated at one site, and not on independent data.", *limits),
            figures=figures,
        )

    def _findings(self, figures: Mapping[str, Any]) -> list[str]:
        count, patients = len(self.study.families), self.cohort.data.patient_count
        how = f", the simplest of {count} families to do as well as the best" if count > 1 else ""
        held = figures["published"].get("coverage")
        lines = [
            *self.verdict,
            f"The model: {self.study.developed.family.label}{how}. R² is {figures['r_squared']:.2f}.",
            f"Its 90% intervals held {figures['coverage']:.0%} of the measured values"
            + ("." if held is None else f", and the {self.rival}'s {held:.0%}."),
        ]
        if patients < (needed := figures["patients_recommended"]):
            lines.append(f"With {patients:,} patients the cohort is small: a precise model takes {needed:,}.")
        return lines

    @property
    def _sexes(self) -> dict[str, Rows]:
        for wanted, codes in self.cohort.entered.items():
            if wanted.name == "sex":
                return {"Women": codes == wanted.codes["female"], "Men": codes == wanted.codes["male"]}
        return {}

    @property
    def _beside(self) -> dict[str, Floats]:
        rival = {self.rival.capitalize(): self.published.estimate}
        return {**rival, **self.others, "No skill: the median": self.no_skill}

    def _errors(self, title: str, estimates: Mapping[str, Floats], rows: Rows | slice = slice(None)) -> Item:
        y, patients = self.cohort.measured[rows], self.cohort.data.patients[rows]
        return regression.error_table(
            {k: v[rows] for k, v in estimates.items()}, y, patients, self.unit, title
        )

    def _accuracy(self) -> list[Item]:
        pair = {OURS: self.tested.estimate, self.rival.capitalize(): self.published.estimate}
        items = [self._errors("Every case, when its part was the test set", pair | self._beside)]
        if later := self.study.later:
            title = f"The latest {len(later.rows):,} cases, by a model of the earlier ones"
            items.append(self._errors(title, pair | {OURS: self._shown(later).estimate}, later.rows))
        y = self.cohort.measured
        items += [regression.observed_plot(y, found, self.unit, name) for name, found in pair.items()]
        return items + [
            regression.residual_plot(y, v, self.unit, f"{name}: errors") for name, v in pair.items()
        ]

    def _intervals(self) -> list[Item]:
        y, patients = self.cohort.measured, self.cohort.data.patients
        tables = [
            regression.coverage_table(y, *found, patients, self.unit, self._sexes, title)
            for title, found in ((OURS, self.tested), (self.rival.capitalize(), self.published))
            if np.isfinite(found.low).all()
        ]
        plots = [
            regression.limits_plot(
                y[rows], *self.tested.take(rows), self.unit, f"90% intervals: {who.lower()}"
            )
            for who, rows in (self._sexes or {"All cases": np.isfinite(y)}).items()
            if rows.any()
        ]
        return [*tables, *plots]

    def _families(self) -> list[Item]:
        labels = {family.name: family.label for family in self.study.families}
        tested = {labels[name]: found for name, found in self.by_family.items()}
        errors = {
            name: mean_absolute_error(self.cohort.measured, v) for name, v in (tested | self._beside).items()
        }
        choices = "; ".join(
            f"{labels[name]} ({n})" for name, n in Counter(self.study.tested.chosen).most_common()
        )
        axis = f"Mean absolute error ({self.unit})"
        return [
            self._errors("Each family on the test parts, after tuning", tested),
            f"Chosen in the {len(self.study.splits)} training sets: {choices}.",
            common.comparison_table(self.study.developed.tuning, self.loss_label, 2),
            common.importance_plot(list(errors), list(errors.values()), axis, "Error on the test parts"),
        ]

    def _scores(self, found: EstimateRanges, rows: Rows | slice = slice(None)) -> dict[str, float]:
        y, estimate, low, high = (values[rows] for values in (self.cohort.measured, *found))
        interval = {
            "coverage": scores.coverage(y, low, high),
            "interval_score": scores.interval_score(y, low, high),
        }
        return regression.errors(y, estimate) | (interval if np.isfinite(low).all() else {})

    def _figures(self) -> dict[str, Any]:
        y, later, ours = self.cohort.measured, self.study.later, self._scores(self.tested)
        subgroups = {**regression.thirds(self.tested.estimate), **self._sexes}
        return {
            "has_skill": self.has_skill,
            "beats_published": self.beats_published,
            **ours,
            "later_period": later and self._scores(self._shown(later), later.rows),
            "coverage_by_subgroup": {
                name: self._scores(self.tested, rows)["coverage"]
                for name, rows in subgroups.items()
                if rows.sum() > 1
            },
            "published": self._scores(self.published),
            "families": {name: regression.errors(y, found) for name, found in self.by_family.items()},
            "patients_recommended": cases_for_regression(self.terms, ours["r_squared"]),
        }
