"""How results are shown, on any sheet."""

from typing import Any

from xlcalc.core.calculator import Calculator
from xlcalc.core.formula import quoted
from xlcalc.core.steps import Output
from xlcalc.sheets.calculator.settings import EDITED, USABLE
from xlcalc.sheets.sheet import Formula
from xlcalc.sheets.styles import number_format

FAILED_CHECKS = "self_checks_failed"


def look_of(output: Output) -> dict[str, Any]:
    return {"num_format": number_format(output.decimals, output.percent)}


def leading_outputs(calculator: Calculator) -> tuple[Output, ...]:
    """The headline outputs, with the interval after the first."""
    limits = (calculator.interval.low, calculator.interval.high) if calculator.interval else ()
    return tuple(dict.fromkeys((calculator.headline[0], *limits, *calculator.headline[1:])))


def warning(calculator: Calculator) -> Formula:
    """What anyone reading a result must know about the workbook itself."""
    unusable = quoted("No results: a value on Settings or Tables is blank or impossible. ")
    edited = quoted("Values on Settings or Tables were edited after this workbook was issued. ")
    failed = quoted("The self-check fails in this program: do not use these results. ")
    state = f'IF(NOT({USABLE}),{unusable},IF({EDITED}>0,{edited},IF({FAILED_CHECKS}>0,{failed},"")))'
    return Formula(f"{state}&{quoted(calculator.caution)}", calculator.caution)
