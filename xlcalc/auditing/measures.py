"""Anything that an audit compares, row by row: an indicator, a loss, or a column of the user's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.adjusting import column_values
from xlcalc.auditing.facts import Facts
from xlcalc.auditing.indicators.declared import BETWEEN_SAMPLES, INDICATORS
from xlcalc.auditing.indicators.indicator import Indicator, Per
from xlcalc.auditing.indicators.inputs import STAY
from xlcalc.auditing.indicators.settings import AuditSettings
from xlcalc.auditing.records import AuditRecords
from xlcalc.core.cells import Floats, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import YES_NO, Input

BY_KEY = {indicator.key: indicator for indicator in (*INDICATORS, BETWEEN_SAMPLES)}
_YES_OR_NO = Input("outcome", "Outcome", choices=YES_NO)


@dataclass(frozen=True, kw_only=True)
class MeasureScale:
    """What a measure is called, and how its figures are shown."""

    key: str
    label: str
    kind: str = "mean"  # or an indicator's kind
    unit: str = ""
    decimals: int = 1
    better: str = ""  # higher, lower, or "" where xlcalc cannot know
    counts: str = Per.OPERATION.value  # what its denominator counts


@dataclass(frozen=True)
class AuditMeasure:
    scale: MeasureScale
    operations: NDArray[np.intp]  # for each value, its row in the file
    values: Floats
    missing: NDArray[np.intp]  # the same for each value that is lacking
    weights: Floats | None = None  # the denominator of a ratio
    with_all_units: Floats | None = None  # a loss with red cells of unknown timing counted

    def per_operation(self, rows: int) -> Floats:
        values = np.full(rows, np.nan)
        values[self.operations] = self.values
        return values


def of_operations(scale: MeasureScale, values: Floats, with_all_units: Floats | None = None) -> AuditMeasure:
    known = np.isfinite(values)
    upper = None if with_all_units is None else with_all_units[known]
    return AuditMeasure(scale, np.flatnonzero(known), values[known], np.flatnonzero(~known), None, upper)


def indicator_measures(
    facts: Facts, current: NDArray[np.bool_], settings: AuditSettings
) -> dict[str, AuditMeasure]:
    """Those that the data allows."""
    found = {key: _indicator(one, facts, settings) for key, one in BY_KEY.items() if one.per in facts.rows}
    allowed = {key: measure for key, measure in found.items() if current[measure.operations].any()}
    if "transfused" in allowed:
        allowed.pop(BETWEEN_SAMPLES.key, None)
    return allowed


def _indicator(indicator: Indicator, facts: Facts, settings: AuditSettings) -> AuditMeasure:
    weight = () if indicator.weight is None else (indicator.weight,)
    counts, missing, *weights = facts.values(indicator.count, indicator.missing, *weight, per=indicator.per)
    known, operations = np.isfinite(counts), facts.rows[indicator.per].operations
    label = settings.worded(indicator.label)
    if settings.units_given and indicator.key in ("transfused", "units_per_100", "major_bleeding"):
        label = f"{label.removesuffix(' during the stay')} (red cells {settings.units_given} only)"
    scale = MeasureScale(
        key=indicator.key,
        label=label,
        kind=indicator.kind,
        decimals=2 if weights else 1,
        better=indicator.better,
        counts=Per.UNIT.value if weights else indicator.per.value,
    )
    own = weights[0][known] if weights else None
    return AuditMeasure(scale, operations[known], counts[known], operations[missing == 1], own)


def stay_measure(facts: Facts) -> AuditMeasure:
    label = "Stay after surgery" if facts.stay_from == "surgery" else STAY.label
    return of_operations(
        MeasureScale(key=STAY.column, label=label, unit="days", better="lower"), *facts.values(STAY)
    )


def column_measure(records: AuditRecords, header: str) -> AuditMeasure:
    """A column of yes and no, or 1 and 0, is a share. Any other must hold numbers."""
    labels, numbers = column_values(records, header)
    wanted, answers = records.input_in(header), read_cells(labels, _YES_OR_NO)
    said = np.isfinite(answers.values)
    unit = None if wanted is None else wanted.unit
    if not unit and said.any() and not answers.problems:
        values = np.where(said, answers.values == _YES_OR_NO.codes["yes"], np.nan)
        return of_operations(MeasureScale(key=header, label=header, kind="share"), values)
    if numbers is None or np.isnan(numbers).all():
        raise XlcalcError(
            f"The column “{header}” holds neither numbers nor yes and no, so it is no --outcome."
        )
    size = float(np.nanmean(np.abs(numbers)))
    scale = MeasureScale(
        key=header,
        label=header if wanted is None else wanted.label,
        unit=unit.symbol if unit else "",
        decimals=int(np.clip(2 - np.floor(np.log10(size or 1)), 0, 6)),
    )
    return of_operations(scale, numbers)
