"""The values from which the indicators are computed: the file's own, filled in from the timed lists."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from xlcalc.auditing import timed
from xlcalc.auditing.indicators import inputs
from xlcalc.auditing.indicators.indicator import Per
from xlcalc.auditing.indicators.inputs import FERRITIN, RECORDED, STAY
from xlcalc.auditing.indicators.settings import AuditSettings
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.auditing.records import AuditRecords
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input, spelling_key
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.core.quantities import RBC_UNITS
from xlcalc.core.red_cells import UNIT_VOLUME
from xlcalc.tasks.hb_loss.calculator.case import DONOR_RED_CELLS, HB_POST, SALVAGED


@dataclass(frozen=True)
class Facts:
    calculator: Calculator  # carries the site's thresholds
    rows: Mapping[Per, timed.TimedRows]  # episodes and units only with both lists
    stay_from: str  # how the length of stay was found, if from dates

    def values(self, *operands: Operand, per: Per = Per.OPERATION) -> list[Floats]:
        rows = self.rows[per]
        return compute(self.calculator, operands, rows.known, len(rows.operations))


def gather_facts(operations: AuditedOperations) -> Facts:
    records = operations.records
    joining, settings = records.cases.joining, records.settings
    known: dict[Operand, Floats] = {
        wanted: records.sound(wanted) for wanted in (*records.inputs, *inputs.FURTHER_INPUTS)
    }
    known |= {flag: _recorded(records, wanted) for wanted, flag in RECORDED.items()}
    _units_from_volume(records, known)
    rows = {Per.OPERATION: timed.TimedRows(np.arange(len(records)), np.empty(0, np.int64), known)}
    if joining:
        listed = timed.operation_values(joining, settings)
        if not records.role("discharge_date"):
            listed.pop(inputs.HB_DISCHARGE, None)
        for operand, values in listed.items():
            own = known.get(operand, values)
            known[operand] = np.fmax(own, values) if operand in RECORDED.values() else _or(own, values)
        if found := timed.episodes_and_units(joining, operations.original, settings):
            rows[Per.EPISODE], rows[Per.UNIT] = found
    # Whoever has no Hb after surgery still counts for major bleeding, by their red cells.
    later = [known.get(one, np.nan) for one in (HB_POST, inputs.HB_DISCHARGE, inputs.HB_LOWEST_AFTER)]
    known[RECORDED[HB_POST]] = np.full(len(records), float(any(np.isfinite(one).any() for one in later)))
    if settings.txa_procedures and records.has(inputs.TXA):
        known[inputs.TXA_EXPECTED] = _txa_expected(operations, settings)
    stay_from = "" if records.has(STAY) else _stay_from_dates(operations, known)
    return Facts(records.calculator, rows, stay_from)


def _or(values: Floats, otherwise: Floats) -> Floats:
    return np.where(np.isnan(values), otherwise, values)


def _recorded(records: AuditRecords, wanted: Input) -> Floats:
    """A blank means none, but not in an empty column, nor where salvage is otherwise typed as 0."""
    values, blank = records.sound(wanted), records.blank(wanted)
    if wanted is FERRITIN and (cells := records.cases.cells.get(wanted.name)):
        not_done = [row for row, cell in cells.problems.items() if spelling_key(cell.typed) == "not done"]
        blank = blank | np.isin(np.arange(len(blank)), not_done)
    blank_is_none = records.has(wanted) and not (wanted is SALVAGED and (values == 0).any())
    return (np.isfinite(values) | (blank & blank_is_none)).astype(float)


def _units_from_volume(records: AuditRecords, known: dict[Operand, Floats]) -> None:
    """Donor red cells in mL stand in for the units between the samples."""
    if records.has(DONOR_RED_CELLS):
        volume = known[DONOR_RED_CELLS]
        units = np.maximum(np.round(volume / records.calculator.value_of(UNIT_VOLUME)), volume > 0)
        known[RBC_UNITS] = _or(known[RBC_UNITS], units)
        by_volume = np.where(records.blank(RBC_UNITS), _recorded(records, DONOR_RED_CELLS), 0)
        known[RECORDED[RBC_UNITS]] = np.where(np.isfinite(records.sound(RBC_UNITS)), 1, by_volume)


def _txa_expected(operations: AuditedOperations, settings: AuditSettings) -> Floats:
    listed = set(map(spelling_key, settings.txa_procedures))
    names = () if operations.procedures is None else operations.procedures
    expected = np.array([spelling_key(name) in listed for name in names], float)
    if not expected.any():
        raise XlcalcError(
            "None of the site file's txa_procedures is in a column called procedure. Spell them as the "
            "file does."
        )
    return expected


def _stay_from_dates(operations: AuditedOperations, known: dict[Operand, Floats]) -> str:
    records = operations.records
    discharge = records.role("discharge_date")
    if not discharge or operations.dates is None:
        return ""
    admission = records.role("admission_date")
    stay = records.days(discharge) - (records.days(admission) if admission else operations.dates)
    days, (least, most) = stay / np.timedelta64(1, "D"), STAY.limits or (0, 0)
    known[STAY] = np.where((least <= days) & (days <= most), days, np.nan)
    return "admission" if admission else "surgery"
