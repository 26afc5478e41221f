"""What most needs action, in order and in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.measures import BY_KEY
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.text.phrases import in_sentence, name_of, out_of, plain_value, relative, with_blood
from xlcalc.reports.words import listed
from xlcalc.stats.benchmark import ComparedGroup

_WITH_FIGURES = 2  # of one group's flags; the rest are named
# Causes come before their results.
_ORDER = (
    "txa", "restrictive", "single_unit", "iron_treated", "iron_studies", "screened_in_time",
    "hb_before_transfusion", "rechecked", "overtransfused", "crossmatch_ratio", "transfused",
)  # fmt: skip
_GAPS = {
    "iron_treated": "patients with iron-deficiency anaemia had no iron before surgery",
    "iron_studies": "anaemic patients had no ferritin measured",
    "restrictive": "transfusions after surgery began at or above the Hb threshold",
    "txa": "operations had no tranexamic acid",
    "single_unit": "transfusions after surgery were of several units with no Hb between them",
}


@dataclass(frozen=True)
class Action:
    text: str
    brief: str
    summary: Summary | None = None  # what a chart should show
    by_group: bool = False


def actions(audit: Audit) -> list[Action]:
    """Groups that stand out, then missed targets, what got worse, and shortfalls on comparators."""
    found = [*_arms(audit), *_groups(audit)]
    whole: dict[str, Action] = {}
    for action in (*_targets(audit), *_worsened(audit), *_comparators(audit)):
        whole.setdefault(action.summary.scale.key if action.summary else "", action)
    return [*found, *whole.values(), *_runs(audit)]


def gaps(audit: Audit) -> list[Action]:
    """Patients who missed recommended care. These fill the first page where little stands out."""
    found = []
    for key, what in _GAPS.items():
        own = audit.summaries.get(key)
        if (
            own
            and own.overall.denominator
            and (missed := own.overall.denominator - (own.overall.numerator or 0))
        ):
            found.append(Action(f"{missed:,.0f} of {own.overall.denominator:,.0f} {what}.", "", own))
    if (own := audit.summaries.get("anaemia")) and own.overall.numerator:
        text = (
            f"{own.overall.numerator:,.0f} of {own.overall.denominator:,.0f} patients were anaemic before "
            "surgery."
        )
        found.append(Action(text, "", own))
    return found


def _arms(audit: Audit) -> Iterator[Action]:
    trial = audit.trial
    for outcome in trial.outcomes[:1] if trial else ():
        summary = next((one for one in audit.measures if one.scale == outcome.scale), None)
        if not trial or not summary:
            continue
        for arm, effect in outcome.effects.items():
            own, control = (outcome.arms[name].figure.value for name in (arm, trial.reference))
            text = (
                f"{name_of(audit, summary)}: {with_blood(audit, outcome.scale, own)} for {audit.by} "
                f"“{arm}”, against {with_blood(audit, outcome.scale, control)} for “{trial.reference}”. "
            )
            if effect.ratio.known:
                text += f"That is {abs(effect.ratio.value - 1):.0%} {'more' if own > control else 'less'}. "
            estimates = [
                one.estimate for one in (effect.unadjusted, effect.adjusted) if one and one.estimate.known
            ]
            clear = all(one.low > 0 for one in estimates) or all(one.high < 0 for one in estimates)
            verdict = (
                "The difference is unlikely to be chance."
                if clear
                else "The difference may be chance or case mix."
            )
            if summary.all_units:
                verdict = (
                    "It counts none of the red cells, whose timing is unknown: the Trial sheet also counts "
                    "all."
                )
            yield Action(text + verdict, f"{arm} against {trial.reference}", summary, True)


def _groups(audit: Audit) -> Iterator[Action]:
    flags: dict[str, list[tuple[Summary, ComparedGroup]]] = {}
    for summary in sorted(audit.measures, key=lambda one: _rank(audit, one)):
        for group in summary.compared:
            if summary.is_worse(group.flag) or (group.flag != "none" and not summary.scale.better):
                flags.setdefault(group.group, []).append((summary, group))
    for name, own in sorted(flags.items(), key=lambda item: -max(_distance(group) for _, group in item[1])):
        labels = [in_sentence(name_of(audit, summary)) for summary, _ in own]
        text = f"{name} stands out. " + " ".join(_flag(audit, *pair) for pair in own[:_WITH_FIGURES])
        text += f" Also: {listed(labels[_WITH_FIGURES:], everything=True)}." if labels[_WITH_FIGURES:] else ""
        yield Action(text, f"{name} ({listed(labels[:_WITH_FIGURES])})", own[0][0], True)


def _rank(audit: Audit, summary: Summary) -> int:
    key = summary.scale.key
    return -1 if key not in audit.summaries else _ORDER.index(key) if key in _ORDER else len(_ORDER)


def _distance(group: ComparedGroup) -> float:
    return float(np.nan_to_num(group.difference.value / group.limits[group.flag == "high"], nan=1))


def _flag(audit: Audit, summary: Summary, group: ComparedGroup) -> str:
    scale, name, tally = summary.scale, name_of(audit, summary), summary.groups[group.group]
    if not group.difference.known:
        return f"{name}: {'higher' if group.flag == 'high' else 'lower'} than the others."
    if scale.kind == "mean":
        share = f", or {abs(relative(group)):.0%}," if np.isfinite(relative(group)) else ""
        more = "more" if group.flag == "high" else "less"
        size = with_blood(audit, scale, abs(group.difference.value))
        return f"{name}: {size}{share} {more} for each operation than the others."
    own = f"{name}: {plain_value(scale, tally.figure.value)} ({out_of(scale, tally)})"
    if scale.kind == "ratio":
        return f"{own}, against {plain_value(scale, summary.overall.figure.value)} in the hospital."
    expected = max(group.mean.value - group.difference.value, 0)
    expected = 100 * expected if scale.kind == "per 100" else min(expected, 1)
    return f"{own}, where the others would have {plain_value(scale, expected)}."


def _hospital(audit: Audit, summary: Summary, verdict: str, brief: str) -> Action:
    scale, overall, name = summary.scale, summary.overall, name_of(audit, summary)
    text = (
        f"{name}: {with_blood(audit, scale, overall.figure.value)} overall ({out_of(scale, overall)}), "
        f"{verdict}."
    )
    return Action(text, f"{in_sentence(name)} ({brief})", summary)


def falls_short(summary: Summary, mark: float, *, clearly: bool) -> bool:
    figure = summary.overall.figure
    low, high = (figure.low, figure.high) if clearly else (figure.value, figure.value)
    return high < mark if summary.scale.better == "higher" else low > mark


def _targets(audit: Audit) -> Iterator[Action]:
    missed = [
        (one, mark)
        for one in audit.measures
        if (mark := audit.target(one)) and falls_short(one, mark, clearly=False)
    ]
    for summary, target in sorted(missed, key=lambda pair: -abs(pair[0].overall.figure.value / pair[1] - 1)):
        verdict = f"which misses the target of {plain_value(summary.scale, target)}"
        yield _hospital(audit, summary, verdict, "target missed")


def _worsened(audit: Audit) -> Iterator[Action]:
    for summary in sorted(audit.measures, key=lambda one: _rank(audit, one)):
        if summary.is_worse(summary.course) and summary.previous and summary.change.known:
            before = with_blood(audit, summary.scale, summary.previous.figure.value)
            yield _hospital(audit, summary, f"worse than the {before} of the previous period", "worse")


def _comparators(audit: Audit) -> Iterator[Action]:
    for key, summary in sorted(audit.summaries.items(), key=lambda item: _rank(audit, item[1])):
        mark = BY_KEY[key].comparator
        if mark and not audit.target(summary) and falls_short(summary, mark.value, clearly=True):
            verdict = f"against {plain_value(summary.scale, mark.value)} ({mark.label})"
            yield _hospital(audit, summary, verdict, "short of its comparator")


def _runs(audit: Audit) -> Iterator[Action]:
    trend = audit.loss.trend if audit.loss else None
    for cusum in trend.cusums if trend and audit.loss and not audit.trial else ():
        if cusum.signal and not cusum.group:
            what = "higher blood loss" if cusum.measure == "loss" else "more transfusion"
            text = (
                f"There was a run of {what} than the mix of patients explains. It first showed in "
                f"{cusum.signal}."
            )
            summary = (
                audit.loss.summary
                if audit.loss and cusum.measure == "loss"
                else audit.summaries["transfused"]
            )
            yield Action(text, f"a run of {what}", summary)
