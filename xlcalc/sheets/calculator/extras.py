"""What one calculator adds to the workbook that all of them get."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from xlcalc.core.inputs import Input
from xlcalc.intake.reading import Reading
from xlcalc.sheets.calculator.cohort import Cohort
from xlcalc.sheets.calculator.entry import PlainColumn
from xlcalc.sheets.sheet import Sheet

# By calculator name, a module that holds EXTRAS.
_MODULES = {"citrate": "xlcalc.sheets.citrate_trend"}


@dataclass(frozen=True)
class Extras:
    columns: tuple[PlainColumn, ...] = ()  # further entry columns of the Cohort sheet and the template
    sheet_name: str = ""
    write_sheet: Callable[[Sheet, Cohort], None] | None = None
    # Given the cases' columns that are no input and how to read them, puts the one that names the case
    # first, and gives `columns` their headers and types.
    arrange: Callable[[Any, Reading], Any] | None = None
    for_fitting: tuple[Input, ...] = ()  # the template also collects these


def extras_for(name: str) -> Extras:
    return import_module(_MODULES[name]).EXTRAS if name in _MODULES else Extras()
