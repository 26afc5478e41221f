"""A file of operations as the audit reads it: no input is required, and a bad cell is a missing one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.auditing.indicators.inputs import FURTHER_INPUTS
from xlcalc.auditing.indicators.settings import CONSTANTS, AuditSettings, audit_settings
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.quantities import HB_PRE
from xlcalc.core.red_cells import RED_CELLS_PER_G
from xlcalc.core.site import load_site
from xlcalc.core.steps import Step
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.columns.finding import find_column
from xlcalc.intake.columns.values import read_dates
from xlcalc.intake.files.held_settings import as_held
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings
from xlcalc.tasks.hb_loss.calculator.case import HB_POST, HCT_POST, HCT_PRE

MOST_CASES = 1_000_000


@dataclass(frozen=True)
class AuditRecords:
    """Arrays have one entry for each row of the file."""

    cases: Cases
    calculator: Calculator  # of the Hb loss; its settings hold the indicators' thresholds too
    inputs: tuple[Input, ...]
    reading: Reading
    hospital: str
    settings: AuditSettings

    def __len__(self) -> int:
        return len(self.cases.table)

    @property
    def table(self) -> pd.DataFrame:
        return self.cases.table

    def sound(self, wanted: Input) -> Floats:
        return self.cases.sound(wanted)

    def blank(self, wanted: Input) -> NDArray[np.bool_]:
        cells = self.cases.cells.get(wanted.name)
        return np.broadcast_to(cells.blank if cells else True, len(self))

    def has(self, wanted: Input) -> bool:
        return not np.isnan(self.sound(wanted)).all()

    def origin(self, wanted: Input) -> str:
        cells = self.cases.cells.get(wanted.name)
        return cells.origin if cells else ""

    def input_in(self, header: str) -> Input | None:
        return next((wanted for wanted in self.inputs if self.origin(wanted) == header), None)

    def header(self, name: str) -> str:
        """The column that the user means, by its header or by the name of the input that it holds."""
        for wanted in self.inputs if name not in self.table else ():
            if name in (wanted.name, wanted.column) and self.origin(wanted) in self.table:
                return self.origin(wanted)
        return find_column(self.table, name)

    def role(self, role: str) -> str | None:
        return Settings(self.reading).header(self.table, role)

    def days(self, header: str) -> NDArray[np.datetime64]:
        dates = read_dates(self.table[header], **self.reading)
        return dates.dt.tz_localize(None).to_numpy().astype("datetime64[D]")

    @cached_property
    def from_haematocrit(self) -> NDArray[np.bool_]:
        """The rows whose loss rests on two haematocrits, for want of two Hb values."""
        return (self.blank(HB_PRE) | self.blank(HB_POST)) & np.isfinite(
            self.sound(HCT_PRE) + self.sound(HCT_POST)
        )

    @cached_property
    def evaluation(self) -> Evaluation:
        """The Hb loss of every row. It is refused where an input that it needs is missing."""
        cells = {
            wanted.name: self.cases.cells.get(wanted.name) or Cells(np.full(len(self), np.nan))
            for wanted in self.calculator.inputs
            if wanted.blank is Blank.REFUSE or wanted.name in self.cases.cells
        }
        for hb, hct in ((HB_PRE, HCT_PRE), (HB_POST, HCT_POST)) if self.from_haematocrit.any() else ():
            derived = 10 * self.sound(hct) / self.calculator.value_of(RED_CELLS_PER_G)
            own = cells[hb.name]
            cells[hb.name] = replace(own, values=np.where(self.from_haematocrit, derived, own.values))
        return evaluate(self.calculator, cells, rows=len(self))

    @property
    def lacking_for_loss(self) -> list[str]:
        """The columns without which no row has an Hb loss."""
        cells: Mapping[str, Any] = self.evaluation.cells
        return [
            wanted.column
            for wanted in self.calculator.inputs
            if wanted.blank is Blank.REFUSE
            and np.isnan(cells[wanted.name].values).all()
            and not cells[wanted.name].problems
        ]


def none_required(inputs: Sequence[Input]) -> list[Input]:
    return [replace(one, blank=Blank.OPTIONAL) if one.blank is Blank.REFUSE else one for one in inputs]


def read_records(
    source: Source, calculator: Calculator, chosen: bool, **reading: Unpack[Reading]
) -> AuditRecords:
    """`chosen` says that the user named the model."""
    site = load_site(reading.get("site"))
    settings, own = audit_settings(site), {wanted.name for wanted in calculator.inputs}
    inputs = (*calculator.inputs, *(wanted for wanted in FURTHER_INPUTS if wanted.name not in own))
    cases = read_cases(source, none_required(inputs), **reading)
    if not 0 < len(cases.table) <= MOST_CASES:
        raise XlcalcError(f"An audit takes from 1 to {MOST_CASES:,} cases, not {len(cases.table):,}.")
    # The audit workbook holds the constants of the loss and of the indicators on one sheet.
    both = replace(calculator, shares=tuple(Step(name, one) for name, one in CONSTANTS.items()))
    values = {**settings.values, **as_held(both, cases.table, chosen=chosen).settings}
    settings = replace(settings, values={name: values[name] for name in values.keys() & CONSTANTS.keys()})
    return AuditRecords(cases, replace(calculator, settings=values), inputs, reading, site.name, settings)
