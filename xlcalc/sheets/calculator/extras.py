"""What one calculator adds to the workbook that all of them get."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xlcalc.core import catalogue
from xlcalc.core.inputs import Input
from xlcalc.intake.options import Reading
from xlcalc.sheets.calculator.cohort import Cohort
from xlcalc.sheets.sheet import Sheet


@dataclass(frozen=True)
class Extras:
    sheet_name: str = ""
    write_sheet: Callable[[Sheet, Cohort], None] | None = None
    # Given the cases' columns that are no input and how to read them, puts the one that names the case
    # first, and gives the columns of keys their headers and types.
    arrange: Callable[[Any, Reading], Any] | None = None
    for_fitting: tuple[Input, ...] = ()  # the template also collects these


def extras_for(name: str) -> Extras:
    return catalogue.own(name, "sheet", "EXTRAS", Extras())
