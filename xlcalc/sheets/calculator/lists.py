"""The Lists sheet: the words, units and notes that formulas and drop-downs look up."""

from collections.abc import Mapping, Sequence
from typing import Any

from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Input
from xlcalc.core.units import ML, Unit
from xlcalc.sheets.calculator.notes import BULLET
from xlcalc.sheets.calculator.screening import NO_VALUE_WORDS, Lookup
from xlcalc.sheets.sheet import Column, Sheet

NO_VALUE = Lookup("no_value_words", "no_value_kinds")
_TOP = 3


def offered_units(wanted: Input) -> tuple[Unit, ...]:
    """The units that a drop-down offers, if there is a choice. Volumes are always in mL."""
    units = wanted.unit.convertible if wanted.unit and wanted.unit != ML else ()
    return units if len(units) > 1 else ()


def unit_lookup(wanted: Input) -> Lookup:
    return Lookup(f"{wanted.name}_units", f"{wanted.name}_factors")


def choice_lookup(wanted: Input) -> Lookup | None:
    return Lookup(f"{wanted.name}_spellings", f"{wanted.name}_codes") if wanted.choices else None


def choice_list(wanted: Input) -> str:
    return f"{wanted.name}_choices"


def write_lists(sheet: Sheet, calculator: Calculator) -> None:
    lists: dict[str, Sequence[Any]] = {}

    def add(lookup: Lookup, numbers: Mapping[str, float]) -> None:
        lists[lookup.words], lists[lookup.numbers] = list(numbers), list(numbers.values())

    add(NO_VALUE, NO_VALUE_WORDS)
    for wanted in calculator.inputs:
        if choices := choice_lookup(wanted):
            lists[choice_list(wanted)] = list(wanted.choices or ())
            add(choices, wanted.codes)
        if wanted.unit and offered_units(wanted):
            add(
                unit_lookup(wanted),
                {unit.symbol: unit.factor_to(wanted.unit) for unit in offered_units(wanted)},
            )
    lists |= {f"{output.name}_words": output.choices for output in calculator.outputs if output.choices}
    if calculator.checks:
        lists["check_notes"] = [f"{BULLET}{check.note} " for check in calculator.checks]

    sheet.set_widths([max(len(str(item)) for item in (name, *items)) + 3 for name, items in lists.items()])
    sheet.title("Lists", "The words, units and notes that the formulas look up.")
    areas = sheet.table(_TOP, 0, [Column(name, items) for name, items in lists.items()])
    for name, area in zip(lists, areas, strict=True):
        sheet.book.define(name, area.as_range)
    sheet.raw.print_area(0, 0, _TOP + len(NO_VALUE_WORDS), min(len(lists), 8) - 1)
