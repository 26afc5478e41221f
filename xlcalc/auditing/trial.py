"""Arms against a control, as a trial or a before-and-after study reports them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.adjusting import choice_labels, column_values
from xlcalc.auditing.design import Count
from xlcalc.auditing.labels import Labels
from xlcalc.auditing.measures import AuditMeasure, MeasureScale
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.inputs import spelling_key
from xlcalc.core.quantities import AGE, HB_PRE, HEIGHT, SEX, WEIGHT
from xlcalc.stats import two_groups
from xlcalc.stats.amounts import mean_amount
from xlcalc.stats.case_mix import coded
from xlcalc.stats.intervals import Figure, share_interval
from xlcalc.stats.two_groups import Difference

_FEWEST_CASES, _MOST_ARMS, _MOST_LEVELS = 2, 8, 10
_CONTROL_WORDS = {
    "control", "controls", "placebo", "no", "n", "none", "non", "without", "before", "pre", "baseline",
    "standard", "usual", "saline", "old", "false", "kontrolle", "nein", "ohne", "vorher",
}  # fmt: skip


@dataclass(frozen=True)
class InArm:
    """A mean with its SD, or a share with its count."""

    n: Count
    figure: Figure
    sd: float = np.nan
    events: Count = None


@dataclass(frozen=True)
class BaselineRow:
    label: str
    variable: str  # rows of one variable add up to the arm
    is_share: bool
    arms: Mapping[str, InArm]
    standardised: Mapping[str, float]  # each other arm against the reference


@dataclass(frozen=True)
class Effect:
    """An arm against the reference."""

    unadjusted: Difference
    adjusted: Difference | None
    ratio: Figure  # of risks, or of means


@dataclass(frozen=True)
class TrialOutcome:
    scale: MeasureScale
    arms: Mapping[str, InArm]
    effects: Mapping[str, Effect]


@dataclass(frozen=True)
class Trial:
    reference: str
    sizes: Mapping[str, int]  # the reference first
    baseline: tuple[BaselineRow, ...]
    outcomes: tuple[TrialOutcome, ...]


def choose_reference(operations: AuditedOperations, named: str | None) -> str | None:
    """The control arm: the one named or, of exactly two groups, the one that reads like a control."""
    if operations.groups is None:
        if named is not None:
            raise XlcalcError("--reference names one of the groups, so it needs --by with their column.")
        return None
    names, _ = coded(operations.groups[operations.current & (operations.groups != "")])
    if named is None:
        controls = [
            name for name in names if _CONTROL_WORDS & set(spelling_key(name).replace("-", " ").split())
        ]
        return (controls or names)[0] if len(names) == 2 else None
    for name in names:
        if spelling_key(named) in map(spelling_key, (name, *operations.merged.get(name, ()))):
            if not 2 <= len(names) <= _MOST_ARMS:
                raise XlcalcError(
                    f"--reference compares 2 to {_MOST_ARMS} arms, and there are {len(names):,}."
                )
            return name
    raise unknown_name("reference group", named, names)


def compare_arms(operations: AuditedOperations, reference: str, measures: Sequence[AuditMeasure]) -> Trial:
    """Cases with no group are left out."""
    assert operations.groups is not None
    arms = np.where(operations.current, operations.groups, "")
    names = [reference, *(name for name in coded(arms)[0] if name not in ("", reference))]
    members = {name: arms == name for name in names}
    return Trial(
        reference,
        {name: int(own.sum()) for name, own in members.items()},
        tuple(_baseline(operations, members)),
        tuple(_outcome(operations, members, measure) for measure in measures),
    )


def _in_arm(values: Floats, is_share: bool) -> InArm:
    if is_share:
        return InArm(len(values), share_interval(values.sum(), len(values)), events=int(values.sum()))
    return InArm(len(values), mean_amount(values), float(values.std(ddof=1)) if len(values) > 1 else np.nan)


def _outcome(
    operations: AuditedOperations, members: Mapping[str, NDArray[np.bool_]], measure: AuditMeasure
) -> TrialOutcome:
    is_share = measure.scale.kind == "share"
    values = measure.values * (100 if measure.scale.kind == "per 100" else 1)
    own = {name: among[measure.operations] for name, among in members.items()}
    (_, control), *others = own.items()
    effects = {}
    for name, arm in others:
        if min(arm.sum(), control.sum()) >= _FEWEST_CASES:
            both = arm | control
            pair, first, terms = values[both], arm[both], operations.terms_of(measure.operations[both])
            effects[name] = Effect(
                Difference(two_groups.risk_difference(pair, first))
                if is_share
                else two_groups.welch(pair, first),
                two_groups.adjusted(pair, first, terms) if terms else None,
                two_groups.ratio_of_means(pair, first, events=is_share),
            )
    return TrialOutcome(
        measure.scale, {name: _in_arm(values[arm], is_share) for name, arm in own.items()}, effects
    )


def _baseline(
    operations: AuditedOperations, members: Mapping[str, NDArray[np.bool_]]
) -> Iterator[BaselineRow]:
    records = operations.records
    usual = [wanted for wanted in (AGE, SEX, HEIGHT, WEIGHT, HB_PRE) if records.has(wanted)]
    for wanted in usual:
        if wanted.unit:
            yield _row(f"{wanted.label}, {wanted.unit.symbol}", wanted.label, records.sound(wanted), members)
        elif records.origin(wanted) != operations.by:
            yield from _levels(wanted.label, choice_labels(records, wanted), members)
    amounts = {term.name for term in operations.terms if term.codes is None}
    for header in dict.fromkeys(filter(None, (operations.procedure, *operations.adjust))):
        if header != operations.by and records.input_in(header) not in usual:
            labels, numbers = column_values(records, header)
            if header in amounts and numbers is not None:
                yield _row(header, header, numbers, members)
            else:
                yield from _levels(header, labels, members)


def _levels(variable: str, labels: Labels, members: Mapping[str, NDArray[np.bool_]]) -> Iterator[BaselineRow]:
    """The commonest, and then all others together."""
    names, codes = coded(labels)
    counts = np.bincount(codes, np.any(list(members.values()), axis=0) & (labels != ""))
    commonest = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts))])
    levels = {names[place]: codes == place for place in commonest}
    if np.count_nonzero(counts) > _MOST_LEVELS:
        levels["all others"] = ~np.isin(codes, commonest)
    for name, has in levels.items():
        yield _row(
            f"{variable}: {name}", variable, np.where(labels == "", np.nan, has), members, is_share=True
        )


def _row(
    label: str,
    variable: str,
    values: Floats,
    members: Mapping[str, NDArray[np.bool_]],
    is_share: bool = False,
) -> BaselineRow:
    own = {name: values[among & np.isfinite(values)] for name, among in members.items()}
    (_, control), *others = own.items()
    standardised = {
        name: two_groups.standardised_difference(arm, control, events=is_share)
        for name, arm in others
        if min(len(arm), len(control)) >= _FEWEST_CASES
    }
    arms = {name: _in_arm(arm, is_share) for name, arm in own.items()}
    return BaselineRow(label, variable, is_share, arms, standardised)
