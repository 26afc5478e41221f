"""From a hospital's export to the cases and features of a transfusion model."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Cells, Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.plurals import counted
from xlcalc.core.quantities import RBC_UNITS, VOLUME_LIMITS
from xlcalc.core.screening import cell_notes, impossible, refusing
from xlcalc.core.units import ML, RED_CELL_UNITS
from xlcalc.fitting.cohort import header_of, repeated_rows, with_columns
from xlcalc.fitting.data import Data, Feature, Rows, patient_codes
from xlcalc.fitting.size import require
from xlcalc.fitting.task import Request
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.columns.finding import find_column, listed
from xlcalc.intake.columns.values import read_dates
from xlcalc.tasks.transfusion.calculator.inputs import (
    AGE,
    ANTIBODIES,
    ASA,
    ASA_GRADES,
    CATEGORIES,
    HB,
    KNOWN,
    MEASURES,
    PROCEDURE,
    PROCEDURE_GROUP,
    SPECIALTY,
)
from xlcalc.tasks.transfusion.fitting import columns, screen
from xlcalc.tasks.transfusion.fitting.screen import Reason
from xlcalc.tasks.transfusion.fitting.selection import group_of

ALWAYS_KEPT = tuple(role.name for role in (SPECIALTY, PROCEDURE_GROUP, PROCEDURE, HB, AGE))
FEWEST_TRANSFUSED = 50  # at 96% sensitivity, the threshold is then the second lowest of them

_UNITS = replace(RBC_UNITS, label="Red-cell units given in theatre", if_absent="")
LOSS = Input("theatre_loss", "Blood lost in theatre", ML, VOLUME_LIMITS, blank=Blank.OPTIONAL)
CROSSMATCHED = Input(
    "crossmatched_units", "Units crossmatched", RED_CELL_UNITS, RBC_UNITS.limits, blank=Blank.OPTIONAL
)
_RESERVED = {
    LOSS.name: Reason.AFTERWARDS,
    CROSSMATCHED.name: Reason.ORDER,
    ANTIBODIES.name: Reason.RULE,
    _UNITS.name: Reason.OUTCOME,
}
_MOST_LOGGED = 5
_COLUMNS_COMPARED = 100

_log = logging.getLogger("xlcalc")


@dataclass(frozen=True, eq=False)
class Operations:
    data: Data  # y is the units given
    inputs: Mapping[str, Input]  # for each feature
    headers: Mapping[str, str]  # those that the known quantities had, by name
    recorded: Mapping[str, Floats]  # as entered, whether features or not: measures, antibodies, loss, order
    simulated: bool

    def take(self, rows: Rows) -> Operations:
        recorded = {name: values[rows] for name, values in self.recorded.items()}
        return replace(self, data=self.data.take(rows), recorded=recorded)

    @property
    def by_group(self) -> Data:
        """For folds that share out the transfused evenly."""
        return replace(self.data, y=group_of(self.data.y), classes=3)

    @cached_property
    def values(self) -> dict[str, Floats]:
        return dict(zip(self.data.places, self.data.x.T, strict=True))

    @property
    def procedures(self) -> tuple[str, ...]:
        """By code from 1; none without a procedure column."""
        return tuple(self.inputs[PROCEDURE.name].choices or ()) if PROCEDURE.name in self.inputs else ()

    @cached_property
    def procedure_codes(self) -> NDArray[np.intp]:
        """0 for one that is blank or rare."""
        return np.nan_to_num(self.values.get(PROCEDURE.name, np.zeros(len(self.data)))).astype(np.intp)


@dataclass(frozen=True)
class Account:
    """What became of the rows and columns."""

    flow: Sequence[tuple[str, int]]
    refused: Sequence[tuple[int, str]]  # the data row, from 1, and why
    left_out: Mapping[str, Reason]  # by header
    notes: Sequence[str]

    @property
    def by_reason(self) -> dict[str, list[str]]:
        grouped = {why.value: [h for h, reason in self.left_out.items() if reason is why] for why in Reason}
        return {why: headers for why, headers in grouped.items() if headers}


def read_cohort(request: Request) -> tuple[Operations, Account]:
    cases = _read(request)
    table = cases.table
    headers = {name: cells.origin for name, cells in cases.cells.items() if cells.origin in table}
    patient = header_of(table, "patient", request.patient, request.reading)
    date = header_of(table, "surgery_date", request.date, request.reading)
    reserved = {headers.get(name): reason for name, reason in _RESERVED.items()}
    reserved |= {patient: Reason.IDENTIFIER, date: Reason.TIME}
    known = {headers[name]: wanted for name, wanted in KNOWN.items() if name in headers}
    asked = [headers.get(name) or find_column(table, name) for name in request.features]
    chosen, left_out = screen.choose_columns(list(table), asked, reserved, known)

    units, notes = _units(cases.cells[_UNITS.name])
    rows, flow, refused = _usable_rows(cases, units, [w for w in (HB, AGE) if headers.get(w.name) in chosen])
    patients = (patient_codes(table[patient]) if patient else _unnamed_patients(table))[rows]
    _require_enough(units[rows], patients)
    if not patient:
        notes.append(
            "No patient column was found, so each different row counts as a patient. Name it with --patient."
        )

    recorded = {w.name: cases.sound(w)[rows] for w in (*MEASURES, ANTIBODIES, LOSS, CROSSMATCHED)}
    notes += _unusable_cells(cases, rows)
    measures = {h: (w, recorded[w.name]) for h, w in known.items() if h in chosen and w in MEASURES}
    if (header := headers.get(ASA.name)) in measures:
        measures[header] = replace(ASA, choices=ASA_GRADES), (recorded[ASA.name] - 1) % len(ASA_GRADES) + 1
    others = [header for header in chosen if header not in measures]
    categories = {header: wanted for header, wanted in known.items() if wanted in CATEGORIES}
    found, unusable = columns.declare(table.iloc[rows], others, categories, patients, request.reading)
    found |= measures
    data = _data([found[header] for header in chosen if header in found], units[rows], patients)
    if not asked:
        unusable |= {h: Reason.SELDOM for h, column in found.items() if _seldom_recorded(*column)}
    inputs = {found[header][0].name: found[header][0] for header in chosen if header not in unusable}
    if not inputs:
        raise XlcalcError(
            "No column is left to fit on. Add what is known before surgery, such as the procedure and Hb."
        )
    operations = Operations(
        data=replace(data.only(inputs), dates=_dates(table, date, request, rows)),
        inputs=inputs,
        headers={wanted.name: header for header, wanted in known.items()},
        recorded=recorded,
        simulated=cases.simulated,
    )
    return operations, Account(flow, refused, left_out | unusable, notes)


def _seldom_recorded(wanted: Input, values: Floats) -> bool:
    """As a feature it would be blank for most patients, and each blank counts against them."""
    return wanted.blank is Blank.IMPUTE and wanted.name not in ALWAYS_KEPT and np.isnan(values).mean() > 0.5


def _unusable_cells(cases: Cases, rows: Rows) -> Iterator[str]:
    for wanted in MEASURES:
        cells = cases.cells.get(wanted.name)
        if cells and (count := np.broadcast_to(refusing(wanted, cells), len(cases.table))[rows].sum()):
            yield f"Taken as blank in {cells.origin}: {counted(count, 'value')} not {wanted.range_text}."


def _unnamed_patients(table: pd.DataFrame) -> NDArray[np.intp]:
    """Repeated rows are one patient, unless the table says so little that strangers' rows are alike too."""
    compared = table.iloc[:, :_COLUMNS_COMPARED]
    if compared.nunique().nlargest(3).prod() < len(table):
        return np.arange(len(table))
    return repeated_rows(compared)


def _data(found: Sequence[tuple[Input, Floats]], units: Floats, patients: NDArray[np.intp]) -> Data:
    features = tuple(Feature(wanted.name, wanted.label, tuple(wanted.choices or ())) for wanted, _ in found)
    data = Data(np.array([values for _, values in found]).T, features, units, patients)
    screen.stop_on_leaks(data, ALWAYS_KEPT[:3])
    return data


def _read(request: Request) -> Cases:
    reading = with_columns(request.reading, {_UNITS.name: request.outcome or None})
    optional = [replace(wanted, blank=Blank.IMPUTE, cohort_only=True) for wanted in KNOWN.values()]
    wanted = [_UNITS, *optional, replace(ANTIBODIES, if_absent=""), LOSS, CROSSMATCHED]
    cases = read_cases(request.source, wanted, **reading)
    if _UNITS.name not in cases.cells:
        raise XlcalcError(
            "No column gives the red-cell units transfused in theatre. Name it with --outcome. "
            f"The columns are {listed(cases.table.columns)}."
        )
    return cases


def _units(cells: Cells) -> tuple[Floats, list[str]]:
    """A blank means none only in a column that never says 0."""
    if (cells.values == 0).any():
        return cells.values, []
    note = f"{cells.origin} is never 0, so its {cells.blank.sum():,} blanks count as no red cells given."
    return np.where(cells.blank, 0, cells.values), [note]


def _usable_rows(
    cases: Cases, units: Floats, scales: Sequence[Input]
) -> tuple[Rows, list[tuple[str, int]], list[tuple[int, str]]]:
    faults: dict[int, tuple[str, str]] = {}
    outcome = replace(cases.cells[_UNITS.name], values=units)
    checked = [(replace(_UNITS, blank=Blank.REFUSE), outcome), *((w, cases.cells[w.name]) for w in scales)]
    for wanted, cells in checked:
        for row, note, fault in cell_notes(wanted, cells):
            if fault:
                faults.setdefault(row, (fault, note))
    if impossible(_UNITS, units).sum() > np.count_nonzero(units > 0) / 4:
        raise XlcalcError(
            f"Much of {outcome.origin} is outside {_UNITS.range_text}. Give units, not millilitres."
        )
    refused = [(row + 1, note) for row, (_, note) in sorted(faults.items())]
    for row in [row for row in sorted(faults) if faults[row][0].startswith(outcome.origin)][:_MOST_LOGGED]:
        _log.warning("Data row %d is refused. %s", row + 1, faults[row][1])
    rows = np.setdiff1d(np.arange(len(units)), list(faults))
    counts = Counter(fault for fault, _ in faults.values())
    flow = [
        ("Rows read", len(units)),
        *((f"Left out: {f}", n) for f, n in counts.items()),
        ("Rows used", len(rows)),
    ]
    return rows, flow, refused


def _require_enough(units: Floats, patients: NDArray[np.intp]) -> None:
    for rows, what in ((units > 0, "transfused patients"), (units == 0, "patients not transfused")):
        require(len(np.unique(patients[rows])), FEWEST_TRANSFUSED, what)
    if units.max() <= 1:
        raise XlcalcError(
            "The outcome is never over 1, so it looks like yes or no. Give the number of units."
        )


def _dates(
    table: pd.DataFrame, header: str | None, request: Request, rows: Rows
) -> NDArray[np.datetime64] | None:
    if header is None:
        return None
    dates = read_dates(table[header], **request.reading).to_numpy("datetime64[s]")[rows]
    if request.date and np.isnat(dates).all():
        raise XlcalcError(f"{header} holds no dates. Name another column with --date, or leave that out.")
    return dates
