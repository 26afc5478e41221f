"""The live sheet that plans for one patient with a procedure's usual loss."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from xlcalc.auditing.usual_loss import (
    LEAST_CHANCE,
    PERCENTILES,
    RESULTS,
    THRESHOLD,
    VOLUMES,
    UsualLoss,
)
from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant
from xlcalc.core.formula import Printer, number_text, quoted
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, walk
from xlcalc.core.program import compute
from xlcalc.core.quantities import HB_PRE, HEIGHT, SEX, WEIGHT
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.results import look_of
from xlcalc.sheets.calculator.screening import NO_VALUE_WORDS, Lookup, screened_value, screening_formula
from xlcalc.sheets.calculator.settings import constant_reference
from xlcalc.sheets.sheet import Area, Column, Formula, Sheet
from xlcalc.sheets.styles import GREY

_EXAMPLE: dict[Input, Any] = {SEX: "female", HEIGHT: 165, WEIGHT: 65, HB_PRE: 125, THRESHOLD: 80}
_PROCEDURE_ROW = 5
_ABOUT = (
    "A planning estimate from this audit's cases, with no transfusion. It is not validated for decisions "
    "on a patient.",
    "Next-day Hb = Hb before × (1 − blood lost / blood volume), with the procedure's median loss.",
    f"The chance comes from the percentiles below, and is never shown under {LEAST_CHANCE:.0%} or over "
    f"{1 - LEAST_CHANCE:.0%}. It leaves out the uncertainty of small samples.",
)


def _lookup(numbers: Mapping[str, float]) -> Lookup:
    words, values = ",".join(map(quoted, numbers)), ",".join(map(number_text, numbers.values()))
    return Lookup(f"{{{words}}}", f"{{{values}}}")


class PlanningSheet:
    def __init__(self, sheet: Sheet, calculator: Calculator, procedures: Sequence[UsualLoss]) -> None:
        """`procedures` are those with percentiles."""
        self._sheet, self._calculator, self._procedures = sheet, calculator, procedures
        self._chosen = max(procedures, key=lambda procedure: procedure.n or 0)
        operands = list(walk(RESULTS))
        self._constants = [operand for operand in operands if isinstance(operand, Constant)]
        steps = [operand for operand in operands if isinstance(operand, Step)]
        known: dict[Operand, Any] = {
            wanted: screened_value(wanted, entry, 1) for wanted, entry in _EXAMPLE.items()
        }
        known |= dict(zip(VOLUMES, self._chosen.volumes, strict=True))
        computed = compute(calculator, steps, known, 1)
        self._values: dict[Any, Any] = known | {
            step: row[0] for step, row in zip(steps, computed, strict=True)
        }
        self._cells: dict[Operand, Area] = {}

    def write(self, caution: str) -> None:
        sheet = self._sheet
        longest = max(len(procedure.name) for procedure in self._procedures)
        sheet.set_widths([44, min(max(longest + 2, 18), 40), *[11] * len(PERCENTILES)])
        sheet.title("Planning estimate", "Type over the shaded cells. They start with a made-up patient.")
        sheet.put(2, 0, caution, "warning", indent=1)
        results = _PROCEDURE_ROW + len(_EXAMPLE) + 2
        about = results + len(RESULTS) + 2
        for row, line in enumerate(_ABOUT, start=about):
            sheet.put(row, 0, line, "quiet")
        names, *volumes = self._write_percentiles(about + len(_ABOUT) + 1)
        self._write_entries(names)
        sheet.raw.print_area(0, 0, names.bottom, len(sheet.widths) - 1)
        fault = self._write_workings(names.bottom + 2, names, volumes)
        self._write_results(results, fault)
        sheet.protect()

    def _write_percentiles(self, top: int) -> list[Area]:
        row = self._sheet.heading(top, "Blood lost in mL, by percentile")
        columns = [
            Column("Procedure", [procedure.name for procedure in self._procedures], wrap=True),
            Column("Cases", [procedure.n for procedure in self._procedures], "#,##0"),
            *(
                Column(f"{percentile}th", [one.volumes[place] for one in self._procedures], "#,##0")
                for place, percentile in enumerate(PERCENTILES)
            ),
        ]
        names, _, *volumes = self._sheet.table(row, 0, columns)
        return [names, *volumes]

    def _write_entries(self, names: Area) -> None:
        sheet = self._sheet
        sheet.heading(_PROCEDURE_ROW - 1, "Patient")
        entries: list[tuple[str, str, Any, str, dict[str, Any]]] = [
            ("procedure", "Procedure", self._chosen.name, "", {"validate": "list", "source": f"={names}"})
        ]
        for wanted, entry in _EXAMPLE.items():
            rule: dict[str, Any] = {"validate": "list", "source": list(wanted.choices or ())}
            if wanted.limits:
                low, high = wanted.limits
                rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
            unit = wanted.unit.symbol if wanted.unit else ""
            entries.append(
                (
                    wanted.name,
                    wanted.label,
                    entry,
                    unit,
                    rule | {"error_message": f"Enter {wanted.range_text}."},
                )
            )
        for row, (name, label, entry, unit, rule) in enumerate(entries, start=_PROCEDURE_ROW):
            sheet.put(row, 0, label, "cell")
            kind = "@" if name == "procedure" else "General"
            sheet.put(row, 1, entry, "entry", align="center", shrink=True, num_format=kind)
            sheet.put(row, 2, unit, indent=1, font_color=GREY)
            sheet.raw.data_validation(row, 1, row, 1, rule)
            sheet.book.define(f"plan_{name}", str(sheet.area(row, 1)))

    def _put_working(self, row: int, label: str, value: Any, unit: str = "") -> Area:
        self._sheet.put(row, 0, label, "cell", font_size=10)
        self._sheet.put(row, 1, value, "cell", font_size=10, shrink=True)
        self._sheet.put(row, 2, unit, "quiet", indent=1)
        return self._sheet.area(row, 1)

    def _write_workings(self, top: int, names: Area, volumes: Sequence[Area]) -> Area:
        """Returns the cell that says what is wrong with the entries, if anything."""
        rows = count(self._sheet.heading(top, "Workings"))
        chosen = f'({names}=plan_procedure&"")'
        fault = f'IF(IFERROR(SUMPRODUCT({chosen}*1),0)=1,"","Choose a procedure from the list.")'
        for wanted in reversed(_EXAMPLE):
            choices = _lookup(wanted.codes) if wanted.choices else None
            text = screening_formula(wanted, f"plan_{wanted.name}", "", _lookup(NO_VALUE_WORDS), choices)
            cell = self._put_working(
                next(rows), f"{wanted.label}, checked", Formula(text, self._values[wanted])
            )
            self._cells[wanted] = cell
            fault = f'IF(ISNUMBER({cell}),{fault},{quoted(wanted.label + " ")}&{cell}&".")'
        wrong = self._put_working(next(rows), "What is wrong", Formula(fault, ""))
        for constant in self._constants:
            cell = self._put_working(
                next(rows), constant.label, self._calculator.value_of(constant), constant.unit
            )
            self._sheet.book.define(constant.name, str(cell))
        printer = Printer(lambda o: constant_reference(o) if isinstance(o, Constant) else str(self._cells[o]))
        picked = {
            wanted: f"SUMPRODUCT({chosen}*{area})" for wanted, area in zip(VOLUMES, volumes, strict=True)
        }
        for item, value in self._values.items():
            if item not in _EXAMPLE:
                formula = Formula(f'IF({wrong}="",{picked.get(item) or printer.step(item)},"")', value)
                unit = item.unit.symbol if item in picked else item.unit
                self._cells[item] = self._put_working(next(rows), item.label, formula, unit)
        return wrong

    def _write_results(self, top: int, fault: Area) -> None:
        sheet = self._sheet
        first = sheet.heading(top, "Planning estimate")
        for row, output in enumerate(RESULTS, start=first):
            sheet.put(row, 0, output.label, "panel", font_size=12)
            value = Formula(str(self._cells[output]), self._values[output])
            sheet.put(row, 1, value, "figure", font_size=18, align="center", **look_of(output))
            sheet.band(row, 2, len(sheet.widths) - 1, output.unit, "panel", indent=1, font_color=GREY)
            sheet.set_height(row, 27)
            sheet.book.define(f"plan_{output.name}", str(sheet.area(row, 1)))
        sheet.put(first + len(RESULTS), 0, Formula(str(fault), ""), "warning")
        sheet.book.define("plan_fault", str(fault))
