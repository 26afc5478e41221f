"""The account of every row, and what the checks on the whole cohort found."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing import repeats
from xlcalc.auditing.design import Count
from xlcalc.auditing.facts import Facts
from xlcalc.auditing.indicators.inputs import EMERGENCY, FURTHER_INPUTS, HB_DISCHARGE, HB_LOWEST_AFTER
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.quantities import HB_PRE, RBC_UNITS, RBC_UNITS_STAY
from xlcalc.core.steps import Status
from xlcalc.tasks.hb_loss.calculator.case import DONOR_RED_CELLS, HB_POST, HOURS_POST, SALVAGED, UNTIMED_HB

_LOOKALIKES = 0.05  # the share of the rows from which it is worth saying
_LATE_START_DAYS = 14


@dataclass(frozen=True)
class CaseFlow:
    read: Count
    left_out: Mapping[str, Count]
    operations: int
    refused: Count  # the rest is about the Hb loss
    refusals: Mapping[str, Count]  # a case may have several reasons
    no_outcome: Count
    analysed: int
    flagged: Count  # analysed, with the status `check`
    checks: Mapping[str, Count]


@dataclass(frozen=True, kw_only=True)
class DataChecks:
    merged: Mapping[str, list[str]]  # a group's other spellings
    near_matches: tuple[tuple[str, str], ...]
    no_group: Count
    lookalikes: Count  # rows that repeat another in all but their identifiers
    namesakes: Count  # rows with an earlier one's patient and day, but another sex, age or height
    unreadable: Mapping[str, Count]  # by column, for the indicators
    from_haematocrit: Count
    untimed_units: Count
    no_later_hb: Count
    units_column: str  # where the stay's red cells, or else those between the samples, were read
    units_known: bool  # those between the samples, or the stay's
    urgency_known: bool
    previous_in_part: bool  # the file starts well after the previous period does
    date_problem: str
    sample_hours: tuple[float, ...]  # the quartiles of the time to the second sample
    sample_day: str  # where only its header says


def count_flow(operations: AuditedOperations, analysed: NDArray[np.intp]) -> CaseFlow:
    records, current = operations.records, operations.current
    evaluation, notes = records.evaluation, records.cases.notes
    refused = int(evaluation.refused[current].sum())
    checks = Counter(
        {
            check.note: int(evaluation.raised[check.name][analysed].sum())
            for check in evaluation.calculator.checks
            if check.status is Status.CHECK
        }
    )
    doubted = np.zeros(len(analysed), bool) if notes is None else notes[analysed] != ""
    checks["The time of a sample, or what was picked from a list, is in doubt."] = int(doubted.sum())
    return CaseFlow(
        read=len(records),
        left_out=dict(Counter(operations.left_out[~current])),
        operations=int(current.sum()),
        refused=refused,
        refusals=dict(_among(evaluation, np.flatnonzero(current)).refusals().most_common())
        if refused
        else {},
        no_outcome=int(current.sum()) - refused - len(analysed),
        analysed=len(analysed),
        flagged=int((doubted | (evaluation.codes[analysed] == Status.CHECK)).sum()),
        checks=dict((+checks).most_common()),
    )


def _among(evaluation: Evaluation, rows: NDArray[np.intp]) -> Evaluation:
    if len(rows) == len(evaluation):
        return evaluation
    place_of = dict(zip(rows.tolist(), range(len(rows)), strict=True))
    cells = {
        name: replace(
            own,
            values=np.broadcast_to(own.values, len(evaluation))[rows],
            problems={place_of[row]: problem for row, problem in own.problems.items() if row in place_of},
        )
        for name, own in evaluation.cells.items()
    }
    return evaluate(evaluation.calculator, cells, rows=len(rows))


def check_data(operations: AuditedOperations, facts: Facts, analysed: NDArray[np.intp]) -> DataChecks:
    records, current, groups = operations.records, operations.current, operations.groups
    untimed, hours, *later = facts.values(UNTIMED_HB, HOURS_POST, HB_POST, HB_DISCHARGE, HB_LOWEST_AFTER)
    hours = hours[analysed][np.isfinite(hours[analysed])]
    unreadable = {
        records.origin(wanted): int((np.isnan(records.sound(wanted)) & ~records.blank(wanted))[current].sum())
        for wanted in (
            HB_PRE,
            RBC_UNITS_STAY if records.has(RBC_UNITS_STAY) else RBC_UNITS,
            SALVAGED,
            *FURTHER_INPUTS,
        )
    }
    units = [wanted for wanted in (RBC_UNITS_STAY, RBC_UNITS, DONOR_RED_CELLS) if records.has(wanted)]
    before = operations.previous_period
    return DataChecks(
        merged=operations.merged,
        near_matches=operations.near_matches,
        no_group=0 if groups is None else int((groups[current] == "").sum()),
        lookalikes=_lookalikes(operations),
        namesakes=_namesakes(operations),
        unreadable={column: count for column, count in unreadable.items() if count},
        from_haematocrit=int(records.from_haematocrit[analysed].sum()),
        untimed_units=int((untimed[analysed] > 0).sum()),
        no_later_hb=int(np.isnan(np.array(later)[:, current]).all(axis=0).sum()),
        units_column=records.origin(units[0])
        if units and records.reading.get("transfusions") is None
        else "",
        units_known=bool(units),
        urgency_known=records.has(EMERGENCY),
        previous_in_part=bool(
            before
            and operations.dates is not None
            and np.nanmin(operations.dates) > before.first + _LATE_START_DAYS
        ),
        date_problem=operations.date_problem,
        sample_hours=tuple(np.quantile(hours, [0.25, 0.5, 0.75]).tolist()) if len(hours) else (),
        sample_day=records.cases.post_sample,
    )


def _namesakes(operations: AuditedOperations) -> int:
    patient, current = operations.records.role("patient"), operations.current
    if patient is None or operations.dates is None:
        return 0
    first = repeats.same_day(operations.records.table[patient][current], operations.dates[current])
    return int((first != np.arange(len(first))).sum())


def _lookalikes(operations: AuditedOperations) -> int:
    """As when a list was pasted twice and then numbered afresh."""
    records = operations.records
    identifiers = list(filter(None, map(records.role, ("patient", "case"))))
    rest = records.table[operations.current].drop(columns=identifiers)
    if not identifiers or rest.columns.empty:
        return 0
    alike = int((repeats.originals(rest, np.zeros(len(rest), bool)) != np.arange(len(rest))).sum())
    return alike if alike > _LOOKALIKES * len(rest) else 0
