"""The study as findings, tables and charts."""

from collections import Counter

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.plurals import counted
from xlcalc.fitting.conformal import METHOD
from xlcalc.fitting.data import Rows
from xlcalc.fitting.results import CHARTS_SHOW_CASES, Results
from xlcalc.fitting.sections import common, regression
from xlcalc.fitting.sections.diagnostics import diagnose
from xlcalc.fitting.sections.equation import equation_items
from xlcalc.fitting.size import cases_for_regression
from xlcalc.reports.document import Column, Item, Section, Table
from xlcalc.stats import scores
from xlcalc.stats.intervals import Figure
from xlcalc.tasks.hb_loss.calculator.hahn_klimroth import CITATION
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR
from xlcalc.tasks.hb_loss.fitting import verdict
from xlcalc.tasks.hb_loss.fitting.cohort import Losses
from xlcalc.tasks.hb_loss.fitting.conducting import RECALIBRATED, Study
from xlcalc.tasks.hb_loss.fitting.features import MALE
from xlcalc.tasks.hb_loss.fitting.minimal import minimal_model, published_form
from xlcalc.tasks.hb_loss.fitting.model import LIMITS, provenance

_OURS, _PUBLISHED = "Local model", "Published formula"
# The printed coefficients are this multiple of Nadler's, up to rounding.
_PUBLISHED_SLOPE = 0.4505


def results_of(study: Study) -> Results:
    cohort, data, recipe = study.cohort, study.cohort.data, study.cohort.offered.recipe
    minimal, form = minimal_model(data, recipe), published_form(data)
    diagnostics = diagnose(minimal.fit, minimal.labels, cohort.rows, study.seed)
    terms = 1 if study.developed.family is RECALIBRATED else len(recipe.terms(data))
    recommended = cases_for_regression(terms, scores.r_squared(cohort.measured, study.tested.estimate))
    described = [
        common.cohort_table(data.only(recipe.columns or ())),
        common.correlation_table(data, recipe, "Hb loss"),
    ]
    return Results(
        title="Haemoglobin loss: a local model",
        simulated=cohort.cases.simulated,
        findings=verdict.findings(study, recommended),
        flow=cohort.flow,
        about=provenance(study) | _about(study, terms, recommended),
        sections=[
            Section("Accuracy", "Errors on cases that the procedure had not seen", _accuracy(study)),
            Section(
                "Intervals", "Whether the 90% intervals hold, overall and by subgroup", _intervals(study)
            ),
            Section("Families", "How the kind of model was chosen", _families(study)),
            Section(
                "Model",
                "The whole model, the minimal data set, and the paper's form refitted",
                [*equation_items(study.developed, "g"), minimal.table(), _form_table(form)],
            ),
            Section("Diagnostics", "Of least squares on the minimal data set", diagnostics.items("g")),
            Section("Cohort", "Who the patients are, and how their features relate", described),
        ],
        limits=(*LIMITS, CHARTS_SHOW_CASES),
        figures={
            **_figures(study),
            "patients_recommended": recommended,
            "minimal_data_set": minimal.labels,
            "published_form": form,
            "diagnostics": diagnostics.figures(),
        },
    )


def _about(study: Study, terms: int, recommended: int) -> dict[str, str]:
    cohort = study.cohort
    lower, middle, upper = np.quantile(cohort.measured, [0.25, 0.5, 0.75])
    return {
        "Measured loss": f"Median {middle:.0f} g, quartiles {lower:.0f} and {upper:.0f} g",
        "Patients": f"Identified by {cohort.patient_column}"
        if cohort.patient_column
        else "Each different row is taken as a patient. If patients recur, name their column with --patient.",
        "Sample size": f"Riley's criteria ask for {recommended:,} patients, "
        f"for {counted(terms, 'candidate term')} at this R².",
        "Intervals": METHOD,
        "Method after": CITATION,
    }


def _comparators(study: Study) -> dict[str, Floats]:
    return {
        _OURS: study.tested.estimate,
        _PUBLISHED: study.cohort.published.estimate,
        "Reference model": study.reference,
        "No skill: the median": study.no_skill,
    }


def _sexes(study: Study) -> dict[str, np.ndarray]:
    male = study.cohort.data.column(MALE.name) == 1
    return {"Women": ~male, "Men": male}


def _accuracy(study: Study) -> list[Item]:
    measured, patients, estimate = study.cohort.measured, study.cohort.data.patients, study.tested.estimate
    items: list[Item] = [
        regression.error_table(
            _comparators(study), measured, patients, "g", "Every case, when its quarter was the test set"
        ),
        "The reference model is the paper's: a straight line in Nadler volume × fall in Hb.",
    ]
    if study.later:
        rows = study.later.rows
        estimates = {
            _OURS: study.as_shown(study.later).estimate[rows],
            _PUBLISHED: study.cohort.published.estimate[rows],
        }
        title = f"The latest {len(rows):,} cases, by a model of the earlier ones"
        items.append(regression.error_table(estimates, measured[rows], patients[rows], "g", title))
    published = study.cohort.published.estimate
    return [
        *items,
        regression.observed_plot(measured, estimate, "g", _OURS),
        regression.observed_plot(measured, published, "g", _PUBLISHED),
        regression.residual_plot(measured, estimate, "g", "Errors of the local model"),
        regression.residual_plot(measured, published, "g", "Errors of the published formula"),
    ]


def _intervals(study: Study) -> list[Item]:
    measured, patients, sexes = study.cohort.measured, study.cohort.data.patients, _sexes(study)
    tables = [
        regression.coverage_table(measured, *losses, patients, "g", sexes, title)
        for title, losses in ((_OURS, study.tested), (_PUBLISHED, study.cohort.published))
    ]
    estimate, low, high = study.tested
    plots = [
        regression.limits_plot(
            measured[rows], estimate[rows], low[rows], high[rows], "g", f"90% intervals: {sex.lower()}"
        )
        for sex, rows in sexes.items()
        if rows.any()
    ]
    return [*tables, *plots]


def _by_family(study: Study) -> dict[str, Floats]:
    rows = study.validation.rows
    return {
        name: study.cohort.as_shown(study.in_case_order(rows, found)).estimate
        for name, found in study.validation.by_family.items()
    }


def _families(study: Study) -> list[Item]:
    labels = {family.name: family.label for family in study.families}
    tested = {labels[name]: found for name, found in _by_family(study).items()}
    measured, choices = study.cohort.measured, Counter(study.validation.chosen)
    errors = {
        name: scores.mean_absolute_error(measured, found)
        for name, found in (tested | _comparators(study)).items()
    }
    del errors[_OURS]
    return [
        regression.error_table(
            tested,
            measured,
            study.cohort.data.patients,
            "g",
            "Each family on the test quarters, tuned and as exported",
        ),
        "Chosen in the four training sets: "
        + "; ".join(f"{labels[name]} ({count})" for name, count in choices.most_common())
        + ".",
        common.comparison_table(study.developed.comparison, "Mean absolute error, g", 2),
        common.importance_plot(
            list(errors), list(errors.values()), "Mean absolute error (g)", "Error on the test quarters"
        ),
    ]


def _form_table(form: dict[str, Figure]) -> Table:
    published = {
        "intercept_women": ("Intercept for women, g", CALCULATOR.constants["loss_women_intercept"].value),
        "intercept_men": ("Intercept for men, g", CALCULATOR.constants["loss_men_intercept"].value),
        "slope": ("Nadler volume × fall in Hb", _PUBLISHED_SLOPE),
    }
    labels, values = zip(*(published[name] for name in form), strict=True)
    return Table(
        "The published formula's form, refitted by least squares",
        [
            Column("Term", labels),
            Column("This cohort", list(form.values()), 4),
            Column("Published", values, 4),
        ],
        "In brackets, 95% confidence intervals from robust standard errors.",
    )


def _scores(measured: Floats, losses: Losses, rows: Rows | slice = slice(None)) -> dict[str, float]:
    y, estimate, low, high = (values[rows] for values in (measured, *losses))
    return {
        **regression.errors(y, estimate),
        "coverage": scores.coverage(y, low, high),
        "interval_score": scores.interval_score(y, low, high),
    }


def _figures(study: Study) -> dict[str, object]:
    cohort, (estimate, low, high) = study.cohort, study.tested
    measured = cohort.measured
    subgroups = {**regression.thirds(estimate), **_sexes(study)}
    return {
        "task": "hb-loss",
        "seed": study.seed,
        "cases": len(cohort.data),
        "patients": cohort.data.patient_count,
        "family": study.developed.family.name,
        "settings": study.developed.settings,
        "has_skill": verdict.has_skill(study),
        "beats_published": verdict.beats_published(study),
        "gain_over_published_g": study.gain_over(cohort.published.estimate),
        **_scores(measured, study.tested),
        "later_period": study.later and _scores(measured, study.as_shown(study.later), study.later.rows),
        "coverage_by_subgroup": {
            name: scores.coverage(measured[rows], low[rows], high[rows])
            for name, rows in subgroups.items()
            if rows.any()
        },
        "published": _scores(measured, cohort.published),
        "reference": regression.errors(measured, study.reference),
        "families": {name: regression.errors(measured, found) for name, found in _by_family(study).items()},
    }
