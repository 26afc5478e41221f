"""Codes for the groups before the analysis, and the whole audit redacted after it."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xlcalc.auditing.anonymising.counts import FEWEST_FOR_TAILS, concealed, rounded, safe, safe_median
from xlcalc.auditing.anonymising.loss import redacted_loss
from xlcalc.auditing.anonymising.summaries import redacted_indicators, redacted_outcome
from xlcalc.auditing.audit import ALL_UNITS, Audit
from xlcalc.auditing.design import SMALLEST_COUNT, Count
from xlcalc.auditing.distributions import ByAnaemia, Distribution
from xlcalc.auditing.flow import CaseFlow, DataChecks
from xlcalc.auditing.operations import SMALL_GROUP, AuditedOperations
from xlcalc.auditing.summaries import Summary
from xlcalc.auditing.trial import BaselineRow, InArm, Trial, TrialOutcome
from xlcalc.core.calculator import Calculator
from xlcalc.stats.benchmark import NOT_RECORDED
from xlcalc.stats.intervals import Figure

# In place of texts that hold counts or cells.
_DOUBTED = (
    "These losses may be WRONG: the file as a whole looks mistaken, as when the samples before and after "
    "surgery are swapped. An audit without --anonymise says why."
)
_DATES_UNREAD = "An audit without --anonymise says why."
_WITHHELD_ARM = InArm(None, Figure())


def with_codes(operations: AuditedOperations) -> tuple[AuditedOperations, dict[str, str]]:
    """With a code for each group, and each name's code. Names go no further than this."""
    if operations.groups is None:
        return operations, {}
    names = list({*operations.groups[operations.current].tolist(), *operations.small_groups} - {""})
    # Not seeded: an order that can be repeated could be undone from a list of staff.
    random.SystemRandom().shuffle(names)
    code_of = {name: f"Group {place}" for place, name in enumerate(names, start=1)}
    groups = np.array([code_of.get(name, "") for name in operations.groups.tolist()], object)
    small = (code_of.get(name, NOT_RECORDED) for name in operations.small_groups)
    coded = replace(
        operations,
        groups=groups,
        merged={},
        near_matches=tuple((code_of[one], code_of[other]) for one, other in operations.near_matches),
        small_groups=tuple(sorted(small, key=lambda code: (len(code), code))),
        procedures=groups if operations.procedure == operations.by else operations.procedures,
    )
    return coded, code_of


def redacted(audit: Audit) -> Audit:
    flow, indicators = audit.flow, redacted_indicators(audit.summaries)
    transfused = [
        int(one.overall.numerator or 0)
        for key, one in audit.summaries.items()
        if key.startswith("transfused")
    ]
    anaemic = [int(one.overall.numerator or 0) for key, one in audit.summaries.items() if key == "anaemia"]
    units = indicators.get("units_per_100")
    audit = replace(
        audit,
        hospital="",
        # Otherwise it may be the day of the first and of the last patient's operation.
        period=audit.period if audit.previous_period else re.sub(r"\b\d{1,2} ", "", audit.period),
        model=audit.model if audit.model == Calculator.model else "a locally fitted model",
        flow=_flow(flow, *transfused, *anaemic),
        checks=_checks(audit.checks),
        warnings=(_DOUBTED,) if audit.warnings else (),
        loss=redacted_loss(audit.loss, flow.analysed, units)
        if audit.loss and flow.analysed >= SMALLEST_COUNT
        else None,
        summaries=indicators,
        outcomes=tuple(redacted_outcome(one, units) for one in audit.outcomes),
        distributions=tuple(
            _distribution(one) for one in audit.distributions if (one.n or 0) >= FEWEST_FOR_TAILS
        ),
        by_anaemia=_by_anaemia(audit.by_anaemia, indicators),
    )
    return replace(audit, trial=audit.trial and _trial(audit.trial, audit.measures))


def _reasons(counts: Mapping[str, Count], *totals: Count) -> dict[str, Count]:
    """In the order of the alphabet, as the order of size would bound what is withheld."""
    hidden = concealed([count or 0 for count in counts.values()])
    pairs = zip(counts.items(), hidden, strict=True)
    return dict(sorted((reason, None if hide else safe(count, *totals)) for (reason, count), hide in pairs))


def _flow(flow: CaseFlow, *published: int) -> CaseFlow:
    left_out = {reason: None if reason == SMALL_GROUP else safe(n) for reason, n in flow.left_out.items()}
    refused, no_outcome = safe(flow.refused), safe(flow.no_outcome)
    return replace(
        flow,
        read=None if None in (*left_out.values(), refused, no_outcome) else flow.read,
        left_out=left_out,
        refused=refused,
        refusals=_reasons(flow.refusals, flow.refused),
        no_outcome=no_outcome,
        analysed=flow.analysed if flow.analysed >= SMALLEST_COUNT else 0,
        flagged=safe(flow.flagged, flow.analysed, *published),
        checks=_reasons(flow.checks, flow.flagged, flow.analysed, *published),
    )


def _checks(checks: DataChecks) -> DataChecks:
    return replace(
        checks,
        no_group=safe(checks.no_group),
        lookalikes=safe(checks.lookalikes),
        namesakes=safe(checks.namesakes),
        unreadable={column: safe(count) for column, count in checks.unreadable.items()},
        from_haematocrit=safe(checks.from_haematocrit),
        untimed_units=None if checks.untimed_units else 0,
        no_later_hb=safe(checks.no_later_hb),
        date_problem=checks.date_problem and _DATES_UNREAD,
        sample_hours=rounded(checks.sample_hours, 0),
    )


def _distribution(one: Distribution) -> Distribution:
    """How many episodes had an Hb before them is an indicator's count."""
    counted = not one.label.endswith("transfusion") and safe(one.missing) is not None
    return rounded(one if counted else replace(one, n=None, missing=None), 0)


def _by_anaemia(rows: Sequence[ByAnaemia], indicators: Mapping[str, Summary]) -> tuple[ByAnaemia, ...]:
    if not rows or any(
        key in indicators and not indicators[key].overall.figure.known for key in ("anaemia", "transfused")
    ):
        return ()
    counts = [[row.n or 0 for row in rows]]
    if "transfused" in indicators:
        counts = [[row.transfused or 0 for row in rows], [row.not_transfused or 0 for row in rows]]
    return tuple(
        ByAnaemia(row.patients, None, None, None, Figure(), Figure())
        if hide
        else replace(row, stay=safe_median(row.stay, row.n or 0, 0))
        for row, hide in zip(rows, concealed(*counts), strict=True)
    )


def _trial(trial: Trial, published: Sequence[Summary]) -> Trial:
    lost = {
        one.scale.key: [name for name, tally in one.groups.items() if tally.numerator is None]
        for one in published
    }
    keys = ("units_per_100" if one.scale.key.endswith(ALL_UNITS) else one.scale.key for one in trial.outcomes)
    outcomes = tuple(_outcome(one, lost.get(key, ())) for one, key in zip(trial.outcomes, keys, strict=True))
    variables = dict.fromkeys(row.variable for row in trial.baseline)
    baseline = [
        row for name in variables for row in _variable([r for r in trial.baseline if r.variable == name])
    ]
    return replace(trial, baseline=tuple(baseline), outcomes=outcomes)


def _counts(arms: Sequence[InArm]) -> list[list[int]]:
    if any(arm.events is None for arm in arms):
        return [[arm.n or 0 for arm in arms]]
    return [[arm.events or 0 for arm in arms], [(arm.n or 0) - (arm.events or 0) for arm in arms]]


def _outcome(outcome: TrialOutcome, lost: Sequence[str]) -> TrialOutcome:
    hidden = concealed(*_counts(list(outcome.arms.values())), also=[name in lost for name in outcome.arms])
    arms = {
        name: _WITHHELD_ARM if hide else arm
        for (name, arm), hide in zip(outcome.arms.items(), hidden, strict=True)
    }
    effects = {name: one for name, one in outcome.effects.items() if arms[name].n and not hidden[0]}
    return replace(outcome, arms=arms, effects=effects)


def _variable(rows: Sequence[BaselineRow]) -> list[BaselineRow]:
    """A level that is rare in any arm goes, name and all, with enough others to hide its count."""
    by_arm = [_counts([row.arms[name] for row in rows]) for name in rows[0].arms]
    counts = [vector for own in by_arm for vector in own]
    hidden = concealed(*counts) if len(rows) > 1 else [min(map(min, counts)) < SMALLEST_COUNT]
    return [row for row, hide in zip(rows, hidden, strict=True) if not hide]
