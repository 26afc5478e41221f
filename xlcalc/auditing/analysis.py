"""From the audited operations to an audit's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from xlcalc.auditing.audit import ALL_UNITS, AS_BLOOD, Audit, Loss
from xlcalc.auditing.cohort import loss_cohort
from xlcalc.auditing.design import AuditDesign
from xlcalc.auditing.distributions import by_anaemia, distributions
from xlcalc.auditing.facts import Facts
from xlcalc.auditing.flow import check_data, count_flow
from xlcalc.auditing.formulas import compare_formulas
from xlcalc.auditing.indicators.declared import BETWEEN_SAMPLES, INDICATORS
from xlcalc.auditing.indicators.inputs import STAY
from xlcalc.auditing.measures import BY_KEY, AuditMeasure, column_measure, stay_measure
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.auditing.outcomes import describe, loss_measure, losses
from xlcalc.auditing.summaries import Summariser, Summary
from xlcalc.auditing.trend import follow, transfusion_cusum
from xlcalc.auditing.trial import compare_arms
from xlcalc.auditing.usual_loss import by_procedure
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.quantities import HB_PRE
from xlcalc.stats.intervals import median_interval
from xlcalc.stats.overdispersion import TAIL_998
from xlcalc.tasks.hb_loss.calculator.checks import BALANCE


def analyse(
    operations: AuditedOperations,
    facts: Facts,
    indicators: Mapping[str, AuditMeasure],
    design: AuditDesign,
    reference: str | None,
) -> Audit:
    records, summariser = operations.records, Summariser(operations)
    named = [_outcome(operations, facts, indicators, name) for name in dict.fromkeys(design.outcomes)]
    shown = _losses(operations, named)
    if not (shown or named or indicators):
        raise _nothing_to_audit(operations)
    first = [*named, *shown, *indicators.values()][0]
    main = first.scale.key if named or shown else ""
    others = [
        one for one in named if one.scale.key not in (*indicators, *(own.scale.key for own in shown[:1]))
    ]
    # The first outcome has the 99.8% limits to itself. All the rest together get as many false flags again.
    rest = max(len(indicators) + len(others) + len(shown[:1]) - bool(main), 1)

    def summarised(measure: AuditMeasure) -> Summary:
        return summariser.summarise(measure, TAIL_998 if measure.scale.key == main else TAIL_998 / rest)

    loss = _loss(operations, shown, [*map(summarised, shown)], indicators) if shown else None
    analysed = shown[0].operations[operations.current[shown[0].operations]] if shown else np.empty(0, np.intp)
    lacking = ", ".join(records.lacking_for_loss) or "a case with no input missing or impossible"
    not_computed = {} if shown else {BALANCE.name: lacking}
    not_computed |= {one.key: one.needs for one in INDICATORS if one.key not in indicators}
    endpoints = (
        _endpoints(loss.ml_per_g if loss else 0, facts, named, shown, indicators)
        if reference is not None
        else []
    )
    return Audit(
        hospital=records.hospital,
        period=str(operations.period or ""),
        previous_period=str(operations.previous_period or ""),
        model=records.calculator.model,
        settings=records.settings,
        by=operations.by,
        adjusted_for={
            term.name: "amount" if term.codes is None else "categories" for term in operations.terms
        },
        procedure_column=operations.procedure,
        simulated=records.cases.simulated,
        anonymised=design.anonymise,
        too_small=operations.small_groups,
        flow=count_flow(operations, analysed),
        checks=check_data(operations, facts, analysed),
        warnings=records.cases.warnings,
        loss=loss,
        summaries={key: summarised(measure) for key, measure in indicators.items()},
        outcomes=tuple(map(summarised, others)),
        main=main,
        not_computed=not_computed,
        distributions=distributions(operations, facts),
        by_anaemia=by_anaemia(operations, facts, indicators),
        trial=None if reference is None else compare_arms(operations, reference, endpoints),
    )


def _nothing_to_audit(operations: AuditedOperations) -> XlcalcError:
    reasons = "; ".join(reason for reason, _ in operations.records.evaluation.refusals().most_common(3))
    return XlcalcError(
        f"No case in the file has an Hb loss or any indicator: {reasons}. "
        'Name the columns with options such as --column hb_pre="HEADER".'
    )


def _outcome(
    operations: AuditedOperations, facts: Facts, indicators: Mapping[str, AuditMeasure], name: str
) -> AuditMeasure:
    """A loss, an indicator or a column."""
    records, known = operations.records, losses(operations.records.calculator)
    if name in known:
        measure = loss_measure(records.evaluation, known[name], operations.current)
    elif name in indicators:
        measure = indicators[name]
    elif name == STAY.column:
        measure = stay_measure(facts)
    else:
        try:
            header = records.header(name)
        except XlcalcError:
            if name in BY_KEY:
                raise XlcalcError(f"The outcome {name} needs {BY_KEY[name].needs}.") from None
            raise unknown_name(
                "outcome", name, [*known, *indicators, *map(str, records.table.columns)]
            ) from None
        measure = column_measure(records, header)
    if not operations.current[measure.operations].any():
        raise XlcalcError(f"No case has what {name} needs. Choose another --outcome.")
    return measure


def _losses(operations: AuditedOperations, named: Sequence[AuditMeasure]) -> list[AuditMeasure]:
    """The loss on which groups are compared and the one shown beside it, or none if no case has a loss."""
    records = operations.records
    if records.evaluation.refused[operations.current].all():
        return []
    known = losses(records.calculator)
    own = next((one for one in named if one.scale.key in known), None) or loss_measure(
        records.evaluation, BALANCE, operations.current
    )
    beside = records.calculator.headline[0] if own.scale.key == BALANCE.name else BALANCE
    return [own, loss_measure(records.evaluation, beside, operations.current)]


def _loss(
    operations: AuditedOperations,
    shown: Sequence[AuditMeasure],
    summaries: Sequence[Summary],
    indicators: Mapping[str, AuditMeasure],
) -> Loss:
    rows, calculator, own = len(operations.records), operations.records.calculator, shown[0]
    cohort = loss_cohort(operations, own.per_operation(rows))
    upper = None if own.with_all_units is None else own.with_all_units[operations.current[own.operations]]
    trend = follow(cohort, summaries[0], upper)
    if trend and operations.dates is not None and (given := indicators.get("transfused")):
        among = (operations.current & ~np.isnat(operations.dates))[given.operations]
        dated = given.operations[among]
        more = transfusion_cusum(given.values[among], operations.dates[dated], operations.terms_of(dated))
        trend = replace(trend, cusums=trend.cusums + more)
    hb_pre, *marks = cohort.values(HB_PRE, *calculator.shares)
    return Loss(
        outcome=describe(calculator, losses(calculator)[own.scale.key]),
        summary=summaries[0],
        beside=summaries[1],
        median=median_interval(cohort.loss),
        ml_per_g=float(1000 / hb_pre.mean()),
        shares={
            step.label: (mark == 1).sum() / (mark >= 0).sum()
            for step, mark in zip(calculator.shares, marks, strict=True)
            if (mark == 1).any()
        },
        formulas=compare_formulas(cohort),
        trend=trend,
        procedures=by_procedure(cohort, shown[1].per_operation(rows)[cohort.rows]),
    )


def _endpoints(
    ml_per_g: float,
    facts: Facts,
    named: Sequence[AuditMeasure],
    shown: Sequence[AuditMeasure],
    indicators: Mapping[str, AuditMeasure],
) -> list[AuditMeasure]:
    """A trial's rows: the outcomes named, the two losses and, if none was named, the usual ones."""
    if any(one.scale.kind == "ratio" for one in named):
        raise XlcalcError("crossmatch_ratio has no value for one patient, so it is no --outcome for a trial.")
    usual = [indicators.get("transfused") or indicators.get(BETWEEN_SAMPLES.key), stay_measure(facts)]
    wanted = [*named, *shown, *(one for one in usual if one and len(one.values) and not named)]
    found: dict[str, AuditMeasure] = {}
    for measure in wanted:
        scale = measure.scale
        found.setdefault(scale.key, measure)
        if scale.key == BALANCE.name:
            as_blood = replace(scale, key=AS_BLOOD, label="Hb balance as blood", unit="mL", decimals=0)
            found[AS_BLOOD] = replace(measure, scale=as_blood, values=ml_per_g * measure.values)
        if measure.with_all_units is not None:
            label = f"{scale.label}, with all the stay's red cells counted"
            upper = replace(scale, key=scale.key + ALL_UNITS, label=label)
            found[upper.key] = replace(measure, scale=upper, values=measure.with_all_units)
    return list(found.values())
