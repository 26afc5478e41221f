"""What the study of Hb loss adds to the appraisal of any local estimate."""

from collections.abc import Iterator

from xlcalc.fitting.appraisal import Appraisal
from xlcalc.fitting.results import Results
from xlcalc.fitting.sections import common, regression
from xlcalc.fitting.sections.diagnostics import Diagnostics
from xlcalc.reports.document import ReportColumn, ReportTable, Section
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import mean_with_interval
from xlcalc.tasks.hb_loss.calculator.hahn_klimroth import CITATION
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR
from xlcalc.tasks.hb_loss.fitting.cohort import LossCohort
from xlcalc.tasks.hb_loss.fitting.families import RECALIBRATED, patients_for_own_model
from xlcalc.tasks.hb_loss.fitting.minimal import minimal_model, published_form

REFERENCE_MODEL = "Reference model"
LIMITS = (
    "It is only as good as the measured losses that it learnt from.",
    "It holds only for patients, operations and sampling times like the cohort's.",
)

# The printed coefficients are this multiple of Nadler's, up to rounding.
_PUBLISHED_SLOPE = 0.4505


def results_of(cohort: LossCohort, appraisal: Appraisal) -> Results:
    data, recipe = cohort.data, cohort.offered.recipe
    minimal, form = minimal_model(data, recipe), published_form(data)
    diagnostics = Diagnostics(minimal.fit, minimal.labels, cohort.rows, appraisal.study.seed)
    return appraisal.results("Haemoglobin loss: a local model", LIMITS).adding(
        Section(
            "Accuracy", "", ["The reference model is the paper's: a line in Nadler volume × fall in Hb."]
        ),
        Section("Model", "", [minimal.table(), _form_table(form)]),
        Section("Cohort", "", [common.correlation_table(data, recipe, "Hb loss")]),
        Section("Diagnostics", "Of least squares on the minimal data set", diagnostics.items("g")),
        findings=list(_findings(cohort, appraisal)),
        about={
            "Outcome": f"{cohort.outcome}; less any Hb transfused, which the calculator adds back",
            "Method after": CITATION,
        },
        figures={
            "gain_over_published_g": appraisal.gain_over(appraisal.published.estimate),
            "reference": regression.errors(cohort.measured, appraisal.others[REFERENCE_MODEL]),
            "minimal_data_set": minimal.labels,
            "published_form": form,
            "diagnostics": diagnostics.figures,
        },
    )


def _findings(cohort: LossCohort, appraisal: Appraisal) -> Iterator[str]:
    patients, need = cohort.data.patient_count, patients_for_own_model(cohort)
    if appraisal.study.developed.family is RECALIBRATED and patients < need:
        yield (
            f"With {patients:,} patients, the published formula was only recalibrated. "
            f"A model of your own needs at least {need:,}."
        )
    bias = mean_with_interval(appraisal.tested.estimate - cohort.measured, cohort.data.patients)
    if bias.excludes_zero:
        yield (
            f"Estimates are {abs(bias.value):.1f} g too {'high' if bias.value > 0 else 'low'} on average. "
            "A model chosen for absolute error aims at the typical loss, not the mean. "
            "Where a group's mean matters more, use --family linear."
        )
    if unusable := cohort.offered.unusable:
        yield f"Not used, as blank, constant or unique in nearly all cases: {', '.join(unusable)}."


def _form_table(form: dict[str, Figure]) -> ReportTable:
    published = {
        "intercept_women": ("Intercept for women, g", CALCULATOR.constants["loss_women_intercept"].value),
        "intercept_men": ("Intercept for men, g", CALCULATOR.constants["loss_men_intercept"].value),
        "slope": ("Nadler volume × fall in Hb", _PUBLISHED_SLOPE),
    }
    labels, values = zip(*(published[name] for name in form), strict=True)
    return ReportTable(
        "The published formula's form, refitted by least squares",
        [
            ReportColumn("Term", labels),
            ReportColumn("This cohort", list(form.values()), 4),
            ReportColumn("Published", values, 4),
        ],
        "In brackets, 95% confidence intervals from robust standard errors.",
    )
