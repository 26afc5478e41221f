"""An audit's findings in full, with their statistics."""

import math
from collections.abc import Iterator

from xlcalc.auditing.audit import Audit, Loss
from xlcalc.auditing.formulas import VISUAL
from xlcalc.auditing.summaries import INCOMPLETE, NO_DATA, UNKNOWN_TIMING, Summary
from xlcalc.auditing.text.cautions import cautions, further_notes
from xlcalc.auditing.text.phrases import adjustment, as_blood, full_value, out_of, per_cent, relative
from xlcalc.auditing.trend import LOSS
from xlcalc.auditing.trial import Effect, TrialOutcome
from xlcalc.core.plurals import counted
from xlcalc.reports.words import amount, listed, p_value, with_interval
from xlcalc.stats import benchmark as notes
from xlcalc.stats.benchmark import FEWEST_CASES, ComparedGroup
from xlcalc.stats.funnel import GROUPS_TO_WIDEN

_MOST_NAMED = 5
_SIGNIFICANT = 0.05
_POOR_COVERAGE, _NOMINAL = 0.8, 0.9
_UNJUDGED = (
    notes.TOO_SMALL,
    notes.UNNAMED,
    notes.ALONE,
    notes.INSEPARABLE,
    notes.NO_VARIATION,
    INCOMPLETE,
    NO_DATA,
)


def findings(audit: Audit) -> tuple[str, ...]:
    found = [*audit.warnings, *_overall(audit), *_trial(audit), *_groups(audit), *_changes(audit)]
    if audit.loss:
        found += [*_trend(audit.loss), *_accuracy(audit.loss)]
    return (*found, *cautions(audit), *further_notes(audit))


def _overall(audit: Audit) -> Iterator[str]:
    if loss := audit.loss:
        own, beside = loss.summary, loss.beside
        blood = as_blood(audit, own.scale, own.overall.figure.value)
        text = (
            f"{own.scale.label}, over {counted(audit.flow.analysed, 'case')}: mean "
            f"{full_value(own.scale, own.overall.figure)}{f', or {blood} of blood' * bool(blood)}; median "
            f"{amount(loss.median.value, own.scale.unit, own.scale.decimals)}. "
            f"{beside.scale.label}: mean {amount(beside.overall.figure.value, 'g')}."
        )
        if own.all_units and own.all_units.overall.figure.known:
            upper = amount(own.all_units.overall.figure.value, own.scale.unit, own.scale.decimals)
            text += f" That counts none of the stay's red cells; with all of them the mean is {upper}."
        yield text
    for key, summary in audit.summaries.items():
        if key in ("anaemia", "transfused", "transfused_between_samples") and summary.overall.figure.known:
            scale, overall = summary.scale, summary.overall
            yield f"{scale.label}: {full_value(scale, overall.figure)}, {out_of(scale, overall)}."


def _trial(audit: Audit) -> Iterator[str]:
    for outcome in audit.trial.outcomes if audit.trial else ():
        for arm, effect in outcome.effects.items():
            yield _effect(audit, outcome, arm, effect)


def _effect(audit: Audit, outcome: TrialOutcome, arm: str, effect: Effect) -> str:
    assert audit.trial
    scale, plain = outcome.scale, effect.unadjusted
    text = f"{scale.label}, {arm} minus {audit.trial.reference}: {full_value(scale, plain.estimate, True)}"
    if effect.ratio.known:
        risks = scale.kind == "share"
        text += f"; risk ratio {effect.ratio:.2f}" if risks else f", or {per_cent(effect.ratio.value - 1)}"
    text += f", {p_value(plain.p)}." if math.isfinite(plain.p) else "."
    if effect.adjusted and effect.adjusted.estimate.known:
        text += f" A{adjustment(audit)[1:]}: {full_value(scale, effect.adjusted.estimate, True)}."
    return text


def _flagged(summary: Summary) -> list[ComparedGroup]:
    flagged = [group for group in summary.compared if group.flag != "none"]
    return sorted(flagged, key=lambda group: -abs(group.difference.value) if group.difference.known else 0)


def _judged(summary: Summary) -> list[ComparedGroup]:
    return [group for group in summary.compared if group.note not in _UNJUDGED]


def _groups(audit: Audit) -> Iterator[str]:
    if audit.by is None:
        return
    if audit.trial and len(audit.trial.sizes) == 2:
        yield "With only two groups, neither can be called the outlier, so neither is flagged."
        return
    quiet = []
    for summary in audit.measures:
        is_loss = bool(audit.loss and summary is audit.loss.summary)
        name, flagged = "loss" if is_loss else f"“{summary.scale.label}”", _flagged(summary)
        yield from (_outlier(audit, summary, group, name) for group in flagged[:_MOST_NAMED])
        if rest := flagged[_MOST_NAMED:]:
            yield f"Also outliers for {name}: {listed([f'{group.group} ({group.flag})' for group in rest])}."
        outside = [group.group for group in summary.compared if group.note == notes.RESTS_ON_ONE]
        if outside:
            yield (
                f"Outside the limits for {name}, but not flagged: {listed(outside)}. The difference depends "
                "on one other group, which may as well be the unusual one."
            )
        quiet += [name] * (bool(_judged(summary)) and not flagged and not outside)
        if is_loss:
            yield from (*_unjudged(summary), *_overdispersion(summary))
    if not any(map(_judged, audit.measures)):
        yield f"No group by {audit.by} can be judged against the others."
    elif quiet:
        yield f"No outlier by {audit.by}, {adjustment(audit)}, for {listed(quiet)}."
    if any(map(_flagged, audit.measures)):
        chance = 1 - math.prod((1 - 2 * one.tail) ** len(_judged(one)) for one in audit.measures)
        yield (
            "A flag is a reason to check the data, the timing of samples and the case mix. It is no "
            f"verdict on care. Were these groups truly alike, up to {max(chance, 0.01):.0%} of audits would "
            "flag one on something."
        )


def _outlier(audit: Audit, summary: Summary, group: ComparedGroup, name: str) -> str:
    scale, tally = summary.scale, summary.groups[group.group]
    if not group.difference.known:
        return f"{group.group} is a {group.flag} outlier for {name}."
    if scale.kind != "mean":
        return (
            f"{group.group} is a {group.flag} outlier for {name}: {full_value(scale, tally.figure)}, "
            f"{out_of(scale, tally)}, {adjustment(audit)}."
        )
    sizes = filter(None, (as_blood(audit, scale, group.difference.value, True), per_cent(relative(group))))
    text = (
        f"{group.group} ({counted(group.n, 'case')}) is a {group.flag} outlier for {name}: "
        f"{', '.join([full_value(scale, group.difference, True), *sizes])} against the others, "
        f"{adjustment(audit)}."
    )
    if audit.loss and summary is audit.loss.summary:
        for other in filter(None, (audit.loss.beside, summary.all_units)):
            label = (
                "With all the stay's red cells counted" if other is summary.all_units else other.scale.label
            )
            own = next(one for one in other.compared if one.group == group.group)
            size = amount(own.difference.value, other.scale.unit, other.scale.decimals, True)
            text += f" {label}: {size}." * own.difference.known
    return text


def _unjudged(loss: Summary) -> Iterator[str]:
    reasons = {
        UNKNOWN_TIMING: "Not flagged for loss: {}. The answer depends on whether the stay's red cells came "
        "before the second sample, which the file does not say.",
        notes.INSEPARABLE: "Cannot be separated from case mix, and so not judged: {}. Too few other cases "
        "are like theirs.",
    }
    for note, text in reasons.items():
        if names := [group.group for group in loss.compared if group.note == note]:
            yield text.format(listed(names))
    if small := sum(group.note == notes.TOO_SMALL for group in loss.compared):
        yield f"Shown but never flagged, having under {FEWEST_CASES} cases: {counted(small, 'group')}."


def _overdispersion(summary: Summary) -> Iterator[str]:
    assert summary.benchmark
    everyone, rest = summary.benchmark.dispersion, summary.benchmark.dispersion_unflagged
    between = summary.benchmark.between_sd
    if not (everyone.p < _SIGNIFICANT or between):
        return
    text = "Loss varies between groups more than chance explains (overdispersion"
    text += f" {everyone.ratio:.1f}, {p_value(everyone.p)})." if math.isfinite(everyone.p) else ")."
    if between:
        sd = amount(between, summary.scale.unit, summary.scale.decimals)
        yield f"{text} The limits are widened by the usual variation between groups (SD {sd})."
    elif _flagged(summary) and not rest.p < _SIGNIFICANT:
        yield f"{text} The flagged groups account for that."
    else:
        few = len(_judged(summary)) < GROUPS_TO_WIDEN
        reason = "among so few groups that could hide a true outlier" if few else "most groups are alike"
        text += " Practice may differ, or case mix that is not recorded."
        yield f"{text} The limits are not widened, as {reason}."


def _changes(audit: Audit) -> Iterator[str]:
    for summary in audit.measures:
        is_loss = audit.loss and summary is audit.loss.summary
        if summary.previous and summary.change.known and (summary.course or is_loss):
            scale, before = summary.scale, summary.previous.figure.value
            sizes = [as_blood(audit, scale, summary.change.value, True)]
            sizes += [per_cent(summary.change.value / before)] if scale.kind == "mean" and before > 0 else []
            text = ", ".join(filter(None, [full_value(scale, summary.change, True), *sizes]))
            verdict = f"it {summary.course}" if summary.course else "no clear change"
            text = f"{scale.label} against the previous period: {text}; {verdict}."
            if audit.loss and is_loss:
                text += (
                    f" {audit.loss.beside.scale.label}: "
                    f"{amount(audit.loss.beside.change.value, 'g', 1, True)}."
                )
            yield text


def _trend(loss: Loss) -> Iterator[str]:
    trend, scale = loss.trend, loss.summary.scale
    if trend is None:
        return
    if not trend.per_year.known:
        yield "The dates are too few, too close together or too tied to the case mix to show a trend."
    else:
        course = f"Loss {trend.course} over time" if trend.course else "No clear trend in loss"
        yield f"{course}: {with_interval(trend.per_year, scale.unit, scale.decimals, True)} a year."
    for cusum in trend.cusums:
        if cusum.signal and not cusum.group:
            what = "higher losses" if cusum.measure == LOSS else "more transfusions"
            yield f"The CUSUM for all cases signals a run of {what} than expected, first in {cusum.signal}."
    names = [f"{cusum.group} ({cusum.signal})" for cusum in trend.cusums if cusum.signal and cusum.group]
    # A CUSUM knows no overdispersion, so under it a signal is no reason to name a group.
    if names and loss.summary.benchmark and not loss.summary.benchmark.between_sd:
        yield f"A group's CUSUM signals a run of higher losses than expected: {listed(names)}."


def _accuracy(loss: Loss) -> Iterator[str]:
    formulas = loss.formulas
    if not formulas.accuracy:
        means = sorted((row.mean.value, row.formula) for row in formulas.spreads if row.formula != VISUAL)
        (least, lowest), (most, highest) = means[0], means[-1]
        yield (
            f"On one scale the formulas' means run from {least:z.0f} g ({lowest}) to {most:z.0f} g "
            f"({highest}). There is no measured loss to say which is right."
        )
    else:
        main, best = formulas.accuracy[0], min(formulas.accuracy, key=lambda row: row.error.mean_absolute)
        text = (
            f"Against the measured loss, {main.formula} has a bias of "
            f"{amount(main.error.bias.value, 'g', 1, True)} and a mean absolute error of "
            f"{amount(main.error.mean_absolute, 'g')}"
        )
        closest = f". {best.formula} comes closest, with {amount(best.error.mean_absolute, 'g')}."
        text += ", the smallest of those compared." if best is main else closest
        yield f"{text} Guessing the median loss for everyone scores {amount(formulas.median_error, 'g')}."
    if formulas.coverage and formulas.coverage[0].share.known:
        text = f"Its 90% interval holds the measured loss in {formulas.coverage[0].share.value:.0%} of cases."
        parts = formulas.coverage[1:]
        poor = [row for row in parts if row.share.value < _POOR_COVERAGE and row.share.high < _NOMINAL]
        worst = [f"{row.part[0].lower()}{row.part[1:]} ({row.share.value:.0%})" for row in poor]
        yield text + (f" It falls short for {listed(worst)}." if poor else "")
    for pair in formulas.pairs:
        if pair.second == VISUAL and pair.first == formulas.spreads[0].formula:
            side = "below" if pair.bias.value > 0 else "above"
            yield f"The visual estimate is on average {abs(pair.bias.value):.0f} g {side} {pair.first}."
