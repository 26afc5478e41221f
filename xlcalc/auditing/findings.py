"""An audit in plain sentences, the most important first. Made after anonymising, so it can leak nothing."""

import math
from collections.abc import Iterator

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.formulas import VISUAL
from xlcalc.auditing.trend import LOSS, Trend
from xlcalc.auditing.trial import TwoGroups
from xlcalc.core.plurals import counted
from xlcalc.reports.words import PERCENT, POINTS, amount, listed, p_value, with_interval
from xlcalc.stats import benchmark as notes
from xlcalc.stats.benchmark import FEWEST_CASES, Benchmark, Group
from xlcalc.stats.funnel import GROUPS_TO_WIDEN
from xlcalc.stats.overdispersion import TAIL_998

_MOST_NAMED = 5
_SIGNIFICANT = 0.05
_MANY_REFUSED = 0.1
_POOR_COVERAGE, _NOMINAL = 0.8, 0.9


def findings(audit: Audit) -> tuple[str, ...]:
    parts = (_overall, _two_groups, _loss, _transfusion, _trend, _accuracy, _cautions)
    return (*audit.warnings, *(sentence for part in parts for sentence in part(audit)))


def _overall(audit: Audit) -> Iterator[str]:
    overall, outcome = audit.overall, audit.outcome
    as_if = " (as if untransfused)" if overall.transfusion_known else ""
    text = (
        f"{outcome.label}{as_if}, over {counted(audit.flow.analysed, 'case')}: "
        f"mean {with_interval(overall.mean, outcome.unit, outcome.decimals)}, "
        f"median {amount(overall.median.value, outcome.unit, outcome.decimals)}."
    )
    if not outcome.is_balance:
        text += f" The mean Hb balance is {amount(overall.balance.value, 'g')}."
    if overall.transfusion.known:
        text += f" {with_interval(overall.transfusion, PERCENT)} received donor red cells."
    yield text


def _two_groups(audit: Audit) -> Iterator[str]:
    two: TwoGroups | None = audit.two_groups
    if two is None:
        return
    unit, decimals = audit.outcome.unit, audit.outcome.decimals
    text = f"{two.first} minus {two.second}: {with_interval(two.unadjusted.estimate, unit, decimals, True)}"
    text += f", {p_value(two.unadjusted.p)}." if math.isfinite(two.unadjusted.p) else "."
    if two.adjusted and two.adjusted.estimate.known:
        adjusted = with_interval(two.adjusted.estimate, unit, decimals, True)
        text += f" Adjusted for {listed(list(audit.adjusted_for))}: {adjusted}."
    if two.balance.estimate.known and not audit.outcome.is_balance:
        text += f" On the Hb balance: {with_interval(two.balance.estimate, 'g', signed=True)}."
    if two.transfusion.known:
        text += f" In transfusion rate: {with_interval(two.transfusion, POINTS, signed=True)}."
    yield text


def _judged(benchmark: Benchmark) -> list[Group]:
    unjudged = (notes.TOO_SMALL, notes.UNNAMED, notes.ALONE, notes.INSEPARABLE, notes.NO_VARIATION)
    return [group for group in benchmark.groups if group.note not in unjudged]


def _loss(audit: Audit) -> Iterator[str]:
    if audit.comparison is None:
        return
    loss, outcome = audit.comparison.loss, audit.outcome
    balances = {group.group: group.difference for group in audit.comparison.balance.groups}
    flagged, judged = _flagged(loss), _judged(loss)
    mix = (
        f"after adjusting for {listed(list(audit.adjusted_for))}"
        if audit.adjusted_for
        else "with no adjustment"
    )
    if audit.two_groups:
        yield "With only two groups, neither can be called the outlier, so neither is flagged."
    elif not judged:
        yield f"No group by {audit.by} can be judged against the others."
    elif not flagged:
        yield f"No outlier for loss among the {counted(len(judged), 'group')} judged by {audit.by}, {mix}."
    for group in flagged[:_MOST_NAMED]:
        balance = f" On the Hb balance it is {amount(balances[group.group].value, 'g', signed=True)}."
        yield (
            f"{group.group} ({counted(group.n, 'case')}) is a {group.flag} outlier for loss: "
            f"{with_interval(group.difference, outcome.unit, outcome.decimals, True)} against the others, "
            f"{mix}, which is outside the 99.8% limits.{'' if outcome.is_balance else balance}"
        )
    if rest := flagged[_MOST_NAMED:]:
        yield f"Also outside the 99.8% limits for loss: {_with_flags(rest)}."
    if (procedure := audit.procedure_column) not in (None, audit.by, *audit.adjusted_for):
        yield (
            f"The groups are NOT adjusted for {procedure}, so any difference may be case mix. "
            f"Add --adjust {procedure} before naming anyone."
        )
    if flagged:
        chance = 1 - (1 - 2 * TAIL_998) ** len(judged)
        yield (
            "A flag is a reason to check the data, the timing of samples and the case mix. It is no "
            f"verdict on care. Among {len(judged)} groups that are truly alike, about {chance:.0%} of "
            "audits would flag one."
        )
    if not audit.two_groups:
        yield from _unjudged(audit, loss)
        yield from _overdispersion(loss, "Loss", amount(loss.between_sd, outcome.unit, outcome.decimals))


def _flagged(benchmark: Benchmark) -> list[Group]:
    flagged = [group for group in benchmark.groups if group.flag != "none"]
    return sorted(flagged, key=lambda group: -abs(group.difference.value) if group.difference.known else 0)


def _with_flags(groups: list[Group]) -> str:
    return listed([f"{group.group} ({group.flag})" for group in groups])


def _unjudged(audit: Audit, loss: Benchmark) -> Iterator[str]:
    def with_note(note: str) -> list[str]:
        return [group.group for group in loss.groups if group.note == note]

    if names := with_note(notes.RESTS_ON_ONE):
        yield (
            f"Outside the limits but not flagged: {listed(names)}. "
            "The difference depends on one other group, which may as well be the unusual one."
        )
    if small := with_note(notes.TOO_SMALL):
        yield f"Shown but never flagged, having under {FEWEST_CASES} cases: {counted(len(small), 'group')}."


def _overdispersion(benchmark: Benchmark, measure: str, between: str) -> Iterator[str]:
    everyone, rest = benchmark.dispersion, benchmark.dispersion_unflagged
    if not (everyone.p < _SIGNIFICANT or benchmark.between_sd):
        return
    text = f"{measure} varies between groups more than chance explains (overdispersion"
    text += f" {everyone.ratio:.1f}, {p_value(everyone.p)})." if math.isfinite(everyone.p) else ")."
    if benchmark.between_sd:
        yield f"{text} The limits are widened by the usual variation between groups (SD {between})."
    elif _flagged(benchmark) and not rest.p < _SIGNIFICANT:
        yield f"{text} The flagged groups account for that."
    else:
        few = len(_judged(benchmark)) < GROUPS_TO_WIDEN
        reason = "among so few groups that could hide a true outlier" if few else "most groups are alike"
        text += " Practice may differ, or case mix that is not recorded."
        yield f"{text} The limits are not widened, as {reason}."


def _transfusion(audit: Audit) -> Iterator[str]:
    rates = audit.comparison and audit.comparison.transfusion
    if not rates or audit.two_groups:
        return
    flagged = _flagged(rates)
    for group in flagged[:_MOST_NAMED]:
        text = f"{group.group} is a {group.flag} outlier for transfusion rate"
        if group.difference.known:
            difference = with_interval(group.difference, POINTS, signed=True)
            text += f": {amount(group.mean.value, PERCENT)} of cases, {difference} against the others"
        yield (
            f"{text}. This may reflect the trigger or anaemia before surgery, and does not count as bleeding."
        )
    if rest := flagged[_MOST_NAMED:]:
        yield f"Also outside the 99.8% limits for transfusion rate: {_with_flags(rest)}."
    if not flagged and _judged(rates):
        yield "No outlier for transfusion rate."
    yield from _overdispersion(rates, "The transfusion rate", amount(rates.between_sd, POINTS))


def _trend(audit: Audit) -> Iterator[str]:
    trend: Trend | None = audit.trend
    if trend is None:
        return
    if not trend.per_year.known:
        yield "The dates are too few, too close together or too tied to the case mix to show a trend."
    else:
        course = ("rose" if trend.per_year.value > 0 else "fell") if trend.per_year.excludes_zero else ""
        change = with_interval(trend.per_year, audit.outcome.unit, audit.outcome.decimals, True)
        yield f"{f'Loss {course} over time' if course else 'No clear trend in loss'}: {change} a year."
    for cusum in trend.cusums:
        if cusum.signal and not cusum.group:
            what = "higher losses" if cusum.measure == LOSS else "more transfusions"
            yield f"The CUSUM for all cases signals a run of {what} than expected, first in {cusum.signal}."
    names = [f"{cusum.group} ({cusum.signal})" for cusum in trend.cusums if cusum.signal and cusum.group]
    # A CUSUM knows no overdispersion, so under it a signal is no reason to name a group.
    if names and audit.comparison and not audit.comparison.loss.between_sd:
        yield f"A group's CUSUM signals a run of higher losses than expected: {listed(names)}."


def _accuracy(audit: Audit) -> Iterator[str]:
    formulas = audit.formulas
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
        yield text + (", the smallest of those compared." if best is main else closest)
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


def _cautions(audit: Audit) -> Iterator[str]:
    flow, comparison = audit.flow, audit.comparison
    if comparison:
        tied = [group.group for group in comparison.loss.groups if group.note == notes.INSEPARABLE]
        if tied:
            yield (
                f"Cannot be separated from case mix, and so not judged: {listed(tied)}. "
                "Too few other cases are like theirs."
            )
    if flow.read and (flow.refused or 0) + (flow.no_outcome or 0) > _MANY_REFUSED * flow.read:
        yield (
            f"{1 - flow.analysed / flow.read:.0%} of the cases could not be analysed. They may differ from "
            "the rest."
        )
    if not audit.overall.transfusion_known:
        yield "No column gives red cells transfused, so none are assumed. Any transfusion hides loss."
    for label, share in audit.overall.shares.items():
        yield f"{label}: {share:.0%} of cases."
