"""What the study found, in plain words."""

from xlcalc.fitting.flow import left_out_findings
from xlcalc.fitting.results import SIMULATED
from xlcalc.stats.scores import coverage, mean_absolute_error, mean_with_interval
from xlcalc.tasks.hb_loss.fitting.conducting import RECALIBRATED, Study, patients_for_own_model


def has_skill(study: Study) -> bool:
    return study.gain_over(study.no_skill).low > 0


def beats_published(study: Study) -> bool:
    return has_skill(study) and study.gain_over(study.cohort.published.estimate).low > 0


def verdict(study: Study) -> list[str]:
    """Whether to use the model."""
    measured, published = study.cohort.measured, study.cohort.published.estimate
    ours, theirs, guess = (
        mean_absolute_error(measured, values) for values in (study.tested.estimate, published, study.no_skill)
    )
    if not has_skill(study):
        return [
            f"The model shows no skill: its mean absolute error is {ours:.1f} g, against {guess:.1f} g "
            "for giving every patient the cohort's median. Do not use it. Check how the loss was measured.",
            f"With no skill, it does not beat the published formula ({theirs:.1f} g) in any useful sense.",
        ]
    gain = study.gain_over(published)
    errors = (
        f"its mean absolute error is {ours:.1f} g against {theirs:.1f} g, "
        f"a difference of {-gain.value:+z.1f} g (95% CI {-gain.high:+z.1f} to {-gain.low:+z.1f})."
    )
    if beats_published(study):
        return [f"The local model beats the published formula on cases that it had not seen: {errors}"]
    return [f"The local model does not beat the published formula: {errors} Keep to the published estimate."]


def findings(study: Study, recommended: int) -> list[str]:
    cohort, tested = study.cohort, study.tested
    patients, family = cohort.data.patient_count, study.developed.family
    lines = [SIMULATED] if cohort.cases.simulated else []
    lines += verdict(study)
    if family is RECALIBRATED and patients < (need := patients_for_own_model(cohort)):
        lines.append(
            f"With {patients:,} patients, the published formula was only recalibrated. "
            f"A model of your own needs at least {need:,}."
        )
    else:
        how = (
            "as asked"
            if len(study.families) == 1
            else f"the simplest of {len(study.families)} families to do as well as the best"
        )
        lines.append(f"The model: {family.label}, {how}.")
    lines.append(
        f"Its 90% intervals held {coverage(cohort.measured, *tested[1:]):.0%} of measured losses, "
        f"and the published formula's {coverage(cohort.measured, *cohort.published[1:]):.0%}."
    )
    bias = mean_with_interval(tested.estimate - cohort.measured, cohort.data.patients)
    if bias.excludes_zero:
        lines.append(
            f"Estimates are {abs(bias.value):.1f} g too {'high' if bias.value > 0 else 'low'} on average. "
            "A model chosen for absolute error aims at the typical loss, not the mean. "
            "Where a group's mean matters more, use --family linear."
        )
    if patients < recommended:
        lines.append(
            f"With {patients:,} patients the cohort is small: a precise model takes {recommended:,}."
        )
    if unusable := cohort.offered.unusable:
        lines.append(f"Not used, as blank, constant or unique in nearly all cases: {', '.join(unusable)}.")
    if left_out := left_out_findings(cohort.flow):
        lines.append(" ".join(left_out))
    return lines
