"""How results are shown, on any sheet."""

from typing import Any

from xlcalc.core.calculator import Calculator
from xlcalc.core.formula import quoted
from xlcalc.core.steps import Output
from xlcalc.sheets.calculator.settings import EDITED, USABLE
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.sheets.styles import number_format

FAILED_CHECKS = "self_checks_failed"
ALL_SHOWN, UNITS_ROW = "every_case_has_a_status", "row_of_units"
_LEFT_OUT = (
    "SOME CASES HAVE NO RESULT: they are below the last shaded row, or in a row without formulas. "
    "Move their entries to free shaded rows, or to a second copy of this workbook. "
)
_UNITS_MOVED = (
    "SOME CASES HAVE NO RESULT: the row of units was moved, or sorted with the cases. "
    "Undo that (Ctrl+Z), then sort with the filter buttons in that row. "
)


def look_of(output: Output) -> dict[str, Any]:
    return {"num_format": number_format(output.decimals, output.percent)}


def warning(calculator: Calculator, *, cohort: bool = False) -> Formula:
    """What anyone reading a result must know about the workbook itself, and perhaps about its cohort."""
    unusable = quoted("No results: a value on Settings or Tables is blank or impossible. ")
    edited = quoted("Values on Settings or Tables were edited after this workbook was issued. ")
    failed = quoted("The self-check fails in this program: do not use these results. ")
    state = f'IF(NOT({USABLE}),{unusable},IF({EDITED}>0,{edited},IF({FAILED_CHECKS}>0,{failed},"")))'
    if cohort:
        state = f'IF({ALL_SHOWN},"",IF({UNITS_ROW}=0,{quoted(_UNITS_MOVED)},{quoted(_LEFT_OUT)}))&{state}'
    return Formula(f"{state}&{quoted(calculator.caution)}", calculator.caution)


def write_banner(sheet: Sheet, calculator: Calculator) -> None:
    """The warning of a sheet that shows the cohort, in its third row."""
    sheet.put(2, 0, warning(calculator, cohort=True), "warning", indent=1)
    sheet.highlight(2, f'LEFT($A$3,10)="{_LEFT_OUT[:10]}"')
