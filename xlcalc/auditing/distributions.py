"""Hb along the pathway and the length of stay, and how anaemic patients fared."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from xlcalc.auditing.design import Count
from xlcalc.auditing.facts import Facts
from xlcalc.auditing.indicators.declared import ANAEMIC
from xlcalc.auditing.indicators.indicator import Per
from xlcalc.auditing.indicators.inputs import HB_BEFORE_EPISODE, HB_DISCHARGE
from xlcalc.auditing.measures import AuditMeasure, stay_measure
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.core.cells import Floats
from xlcalc.core.quantities import HB_PRE
from xlcalc.stats.intervals import Figure, median_interval, share_interval

PERCENTILES = (10, 25, 50, 75, 90)


@dataclass(frozen=True)
class Distribution:
    label: str
    unit: str
    n: Count
    missing: Count
    percentiles: tuple[float, ...]
    previous_median: float


@dataclass(frozen=True)
class ByAnaemia:
    patients: str
    n: Count
    transfused: Count
    not_transfused: Count
    transfusion: Figure
    stay: Figure  # the median


def distributions(operations: AuditedOperations, facts: Facts) -> tuple[Distribution, ...]:
    rows, stay = np.arange(len(operations.records)), stay_measure(facts)
    before, discharge = facts.values(HB_PRE, HB_DISCHARGE)
    wanted = [(HB_PRE.label, "g/L", before, rows)]
    if Per.EPISODE in facts.rows:
        (trigger,) = facts.values(HB_BEFORE_EPISODE, per=Per.EPISODE)
        wanted.append(("Hb before transfusion", "g/L", trigger, facts.rows[Per.EPISODE].operations))
    wanted += [
        (HB_DISCHARGE.label, "g/L", discharge, rows),
        (stay.scale.label, "days", stay.per_operation(len(rows)), rows),
    ]
    found = []
    for label, unit, values, owners in wanted:
        current = operations.current[owners]
        now, earlier = _known(values[current]), _known(values[operations.previous[owners]])
        if len(now):
            percentiles = tuple(np.percentile(now, PERCENTILES).tolist())
            previous = float(np.median(earlier)) if len(earlier) >= 5 else np.nan
            found.append(
                Distribution(label, unit, len(now), int(current.sum()) - len(now), percentiles, previous)
            )
    return tuple(found)


def _known(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def by_anaemia(
    operations: AuditedOperations, facts: Facts, indicators: Mapping[str, AuditMeasure]
) -> tuple[ByAnaemia, ...]:
    rows, (anaemic,) = len(operations.records), facts.values(ANAEMIC)
    stay = stay_measure(facts).per_operation(rows)
    transfused = indicators["transfused"].per_operation(rows) if "transfused" in indicators else stay * np.nan
    if "anaemia" not in indicators or np.isnan(np.fmax(stay, transfused)).all():
        return ()
    found = []
    for name, among in (
        ("Anaemic", anaemic == 1),
        ("Not anaemic", anaemic == 0),
        ("Not known", np.isnan(anaemic)),
    ):
        if (own := among & operations.current).any():
            events = _known(transfused[own])
            yes, no = (int((events == value).sum()) if len(events) else None for value in (1, 0))
            rate = share_interval(events.sum(), len(events))
            found.append(ByAnaemia(name, int(own.sum()), yes, no, rate, median_interval(_known(stay[own]))))
    return tuple(found)
