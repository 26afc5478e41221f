"""What a workbook must say about the cases that it is issued with."""

from dataclasses import replace

from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Blank, Holds, Input
from xlcalc.core.steps import Check
from xlcalc.intake.cases import Cases

NOTES = Input("reading_notes", "Notes on reading", blank=Blank.OPTIONAL, holds=Holds.LABEL)
_NOTED = Check("noted_on_reading", NOTES.given, f"Read this case's entry under “{NOTES.label}”.")


def with_cautions(calculator: Calculator, cases: Cases) -> Calculator:
    """A doubt about how a row was read makes it `check` in the sheet too, until the note is deleted."""
    if cases.notes is not None and any(cases.notes):
        calculator = replace(calculator, keys=(*calculator.keys, NOTES), checks=(*calculator.checks, _NOTED))
    if cases.simulated:
        caution = f"Issued with simulated cases, not patients. {calculator.caution}"
        calculator = replace(calculator, caution=caution.strip())
    return calculator
