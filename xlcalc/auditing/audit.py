"""An audit's results, from its cohort. Fields left out of `repr` hold single cases, and serve charts only."""

from dataclasses import dataclass
from typing import Any

from xlcalc.auditing.cohort import Cohort, Count, Design, Flow
from xlcalc.auditing.formulas import Formulas, compare_formulas
from xlcalc.auditing.outcomes import Outcome, describe
from xlcalc.auditing.trend import Trend, follow
from xlcalc.auditing.trial import TwoGroups, compare_two
from xlcalc.auditing.usual_loss import Procedure, by_procedure
from xlcalc.stats.benchmark import Benchmark, benchmark
from xlcalc.stats.intervals import Figure, mean_interval, median_interval, share_interval


@dataclass(frozen=True)
class Overall:
    mean: Figure
    median: Figure
    balance: Figure
    transfusion_known: bool
    transfused: Count
    transfusion: Figure
    shares: dict[str, float]  # of the cases, as the calculator declares them


@dataclass(frozen=True)
class Comparison:
    """The same groups, in the same order, on each measure."""

    loss: Benchmark
    balance: Benchmark
    transfusion: Benchmark | None
    too_small: tuple[str, ...] = ()  # the groups left out of an anonymised audit


@dataclass(frozen=True)
class Audit:
    outcome: Outcome
    model: str
    by: str | None
    adjusted_for: dict[str, str]  # each column, with how it enters
    procedure_column: str | None
    simulated: bool
    anonymised: bool
    flow: Flow
    overall: Overall
    formulas: Formulas
    comparison: Comparison | None
    two_groups: TwoGroups | None
    trend: Trend | None
    procedures: tuple[Procedure, ...]
    warnings: tuple[str, ...]
    findings: tuple[str, ...] = ()
    methods: str = ""

    @property
    def groups(self) -> list[dict[str, Any]]:
        """A flat row for each group, ready for a DataFrame. `flag` is for the outcome, at 99.8%."""
        if self.comparison is None:
            return []
        rows = [
            {
                "group": group.group,
                "n": group.n,
                "mean": group.mean.value,
                "median": group.median.value,
                "difference": group.difference.value,
                "flag": group.flag,
                "note": group.note,
            }
            for group in self.comparison.loss.groups
        ]
        withheld = {**dict.fromkeys(rows[0]), "flag": "none", "note": "Under 5 cases: withheld."}
        return rows + [{**withheld, "group": name} for name in self.comparison.too_small]


def analyse(cohort: Cohort, design: Design, simulated: bool) -> Audit:
    calculator, comparison = cohort.evaluation.calculator, _compare(cohort)
    return Audit(
        outcome=describe(calculator, design.outcome),
        model=calculator.model,
        by=None if design.by is None else str(design.by),
        adjusted_for={term.name: "amount" if term.codes is None else "categories" for term in cohort.terms},
        procedure_column=cohort.procedure,
        simulated=simulated,
        anonymised=design.anonymise,
        flow=cohort.flow,
        overall=_overall(cohort),
        formulas=compare_formulas(cohort),
        comparison=comparison,
        two_groups=compare_two(cohort),
        trend=follow(cohort, comparison.loss if comparison else None),
        procedures=by_procedure(cohort),
        warnings=cohort.warnings,
    )


def _overall(cohort: Cohort) -> Overall:
    events = None if cohort.transfused is None else int(cohort.transfused.sum())
    steps = cohort.evaluation.calculator.shares
    marks = zip(steps, cohort.values(*steps), strict=True)
    return Overall(
        mean=mean_interval(cohort.loss),
        median=median_interval(cohort.loss),
        balance=mean_interval(cohort.balance),
        transfusion_known=events is not None,
        transfused=events,
        transfusion=Figure() if events is None else share_interval(events, len(cohort.loss)),
        shares={
            step.label: (mark == 1).sum() / (mark >= 0).sum() for step, mark in marks if (mark == 1).any()
        },
    )


def _compare(cohort: Cohort) -> Comparison | None:
    if cohort.groups is None:
        return None
    transfused = cohort.transfused
    return Comparison(
        benchmark(cohort.loss, cohort.groups, cohort.terms),
        benchmark(cohort.balance, cohort.groups, cohort.terms),
        None if transfused is None else benchmark(transfused, cohort.groups, cohort.terms, events=True),
        cohort.small_groups,
    )
