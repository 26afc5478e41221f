"""What a workbook must say about the cases that it is issued with."""

from dataclasses import replace

from xlcalc.core.calculator import Calculator
from xlcalc.intake.cases import Cases


def with_cautions(calculator: Calculator, cases: Cases) -> Calculator:
    if cases.simulated:
        caution = f"Issued with simulated cases, not patients. {calculator.caution}"
        calculator = replace(calculator, caution=caution.strip())
    return calculator
