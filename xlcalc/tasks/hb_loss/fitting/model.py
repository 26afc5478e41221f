"""The study's model as a model file, with its provenance and the cohort's ranges."""

from xlcalc.fitting.conformal import HIGH, LOW, METHOD
from xlcalc.fitting.export import cohort_range, feature_ranges
from xlcalc.fitting.family import ESTIMATE
from xlcalc.fitting.sections.common import model_text
from xlcalc.models import Model, Range, features_of
from xlcalc.stats import scores
from xlcalc.tasks.hb_loss.calculator.case import HOURS_POST, PREGNANT
from xlcalc.tasks.hb_loss.fitting.conducting import QUARTERS, Study
from xlcalc.tasks.hb_loss.fitting.verdict import beats_published, verdict

FEWEST_PREGNANCIES = 30  # for a pregnant patient to get no check
LIMITS = (
    "It was fitted and validated at one site, and not on independent data.",
    "It is only as good as the measured losses that it learnt from.",
    "It holds only for patients, operations and sampling times like the cohort's.",
)


def provenance(study: Study) -> dict[str, str]:
    data, developed = study.cohort.data, study.developed
    return {
        "Fitted on": f"{len(data):,} cases of {data.patient_count:,} patients",
        "Outcome": f"{study.cohort.outcome}; less any Hb transfused, which the calculator adds back",
        "Model": model_text(developed),
        "Validation": f"Each of {QUARTERS} random quarters of the patients was the test set in turn. "
        "Preprocessing, elimination, five-fold tuning, the choice of family and the intervals "
        "used the other three alone. The model is that same procedure, run on all cases.",
        "Seed": str(study.seed),
    }


def as_model(study: Study) -> Model:
    cohort, form, tested = study.cohort, study.developed.form, study.tested
    measured, used = cohort.measured, features_of(form.parts)
    losses = cohort_range("loss", measured, cohort.data.patients)
    assert losses  # the cohort has been checked for size
    pregnancies = cohort.data.take(cohort.recorded(PREGNANT) == PREGNANT.codes["yes"]).patient_count
    return Model(
        task="hb-loss",
        family=study.developed.family.label,
        parts=form.parts,
        heads=(ESTIMATE, LOW, HIGH),
        inputs=[wanted for wanted in cohort.offered.inputs if wanted.name in used],
        ranges=_ranges(study, used),
        simulated=cohort.cases.simulated,
        facts=provenance(study),
        validation={
            "Mean absolute error, g": scores.mean_absolute_error(measured, tested.estimate),
            "The same for the published formula, g": scores.mean_absolute_error(
                measured, cohort.published.estimate
            ),
            "Bias, g": scores.bias(measured, tested.estimate),
            "R²": scores.r_squared(measured, tested.estimate),
            "Coverage of the 90% interval": scores.coverage(measured, tested.low, tested.high),
            "Interval score": scores.interval_score(measured, tested.low, tested.high),
        },
        extras={
            "studied_range": [losses.low, losses.high],
            "interval_method": METHOD,
            **({"small_falls_studied": cohort.small_falls} if cohort.knows_small_falls else {}),
            **({"pregnancies_studied": pregnancies} if pregnancies >= FEWEST_PREGNANCIES else {}),
        },
        limits=(*([] if beats_published(study) else verdict(study)), *LIMITS),
    )


def _ranges(study: Study, used: tuple[str, ...]) -> list[Range]:
    """Of the calculator's own features too where the model ignores them: it was not tested beyond them."""
    data, offered = study.cohort.data, study.cohort.offered
    numbers = [
        feature
        for feature in offered.values
        if not feature.levels and (feature.name in used or feature.name not in offered.further)
    ]
    spans = {span.name: span for span in feature_ranges(data, numbers)}
    if span := cohort_range(
        HOURS_POST.name, study.cohort.recorded(HOURS_POST), data.patients, HOURS_POST.label
    ):
        spans[span.name] = span
    return list(spans.values())
