"""The Trend sheet's workings: which rows of the cohort are the chosen patient's latest checks."""

from typing import Any

import numpy as np

from xlcalc.core.formula import Printer
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.sheets.calculator.cohort import Cohort
from xlcalc.sheets.calculator.entry import CASE
from xlcalc.sheets.calculator.keys import name_formula, name_value
from xlcalc.sheets.calculator.workings import FIRST_ROW, NameOf
from xlcalc.sheets.sheet import ROW, Area, Formula, Sheet, same_row
from xlcalc.tasks.citrate.calculator.history import PATIENT, TIME

CHECKS_SHOWN = 36
NO_TIME = "no time"
_TIE_BREAK = 1e-9  # days for each row, so that checks at the same time keep their order
_TIMES, _NAME, _ROWS = 0, 1, 2  # columns
NUMBER = Input("chosen", "Patient's number", blank=Blank.OPTIONAL)


class ChosenPatient:
    """Its table has a row for each check shown, in the same row as on the Trend sheet."""

    def __init__(self, sheet: Sheet, cohort: Cohort, top: int) -> None:
        self.sheet, self.cohort, self.top = sheet, cohort, top
        self.next_column = _ROWS
        names, times = cohort.stored.names[PATIENT.name], cohort.stored.screened[TIME.name]
        self.typed = next((case for case, name in zip(cohort.values[CASE], names, strict=True) if name), None)
        self._name = name_value(self.typed)
        self._own = [row for row, name in enumerate(names) if name and name == self._name]
        self.timed = {row: times[row] + (row + FIRST_ROW + 1) * _TIE_BREAK for row in self._own if times[row]}
        self.places = sorted(self.timed, key=self.timed.__getitem__, reverse=True)[:CHECKS_SHOWN]
        self.all_timed = len(self.timed) == len(self._own)
        self.times = sheet.area(FIRST_ROW, _TIMES, FIRST_ROW + len(names) - 1)
        self.rows = sheet.area(top, _ROWS, top + CHECKS_SHOWN - 1)  # their numbers on the Cohort sheet

    def write(self, typed: str) -> None:
        sheet, workings = self.sheet, self.cohort.workings
        name, names = sheet.area(FIRST_ROW, _NAME), workings.column(NameOf(PATIENT))
        number = Formula(f'IF({name}="","",IFERROR(MATCH({name},{names},0),""))', self._number)
        sheet.put(FIRST_ROW - 1, _NAME, "Patient, and their number", "header", align="center")
        sheet.put(FIRST_ROW, _NAME, Formula(name_formula(typed), self._name), align="center", shrink=True)
        sheet.put(FIRST_ROW + 1, _NAME, number, align="center")
        time, chosen = workings.cell(TIME), f"$B${FIRST_ROW + 1}"
        key = f'IF(ISNUMBER({time}),{time}+ROW()*{_TIE_BREAK:G},"{NO_TIME}")'
        values = dict.fromkeys(self._own, NO_TIME) | self.timed
        sheet.put(FIRST_ROW - 1, _TIMES, "Time, in this patient's rows", "header", align="center")
        formula = f'IF(AND({chosen}<>"",{workings.cell(NameOf(PATIENT))}={chosen}),{key},"")'
        sheet.fill(FIRST_ROW, _TIMES, formula, map(values.get, range(workings.rows)), align="center")
        rank, times = f"ROWS($C$1:$C{ROW})-{self.top}", self.times.as_range
        found = f'IF(COUNT({times})>={rank},{FIRST_ROW}+MATCH(LARGE({times},{rank}),{times},0),"")'
        self.add_column("Cohort row", found, [FIRST_ROW + row + 1 for row in self.places])

    @property
    def _number(self) -> int | None:
        return self._own[0] + 1 if self._own else None

    @property
    def row(self) -> str:
        """For a formula in the table of checks: its check's row on the Cohort sheet."""
        return self.sheet.prefix + same_row(_ROWS)

    @property
    def latest_row(self) -> str:
        return str(self.sheet.area(self.top, _ROWS))

    def latest(self, values: list[Any]) -> Any:
        return values[self.places[0]] if self.places else None

    def add_column(self, header: str, formula: str, values: list[Any]) -> Area:
        """A column of the table. Rows beyond `values` show nothing."""
        column, self.next_column = self.next_column, self.next_column + 1
        self.sheet.put(self.top - 1, column, header, "header", align="center")
        self.sheet.fill(self.top, column, formula, padded(values), align="center")
        return self.sheet.area(self.top, column, self.top + CHECKS_SHOWN - 1)

    def holds(self, condition: Operand) -> Formula:
        """A condition on the patient's `NUMBER` and on the steps of every row."""
        cohort, number = self.cohort, str(self.sheet.area(FIRST_ROW + 1, _NAME))
        steps = (step for step in cohort.calculator.steps.values() if step in cohort.calculator.shared)
        known: dict[Operand, Any] = {step: np.array(cohort.stored.steps[step.name], float) for step in steps}
        (value,) = compute(cohort.calculator, [condition], known | {NUMBER: self._number or np.nan}, 1)
        return Formula(Printer(lambda _: number, cohort.workings.column).text(condition), bool(value[0]))


def padded(values: list[Any]) -> list[Any]:
    return values + [None] * (CHECKS_SHOWN - len(values))
