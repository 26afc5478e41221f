"""Knowing a test by its name, and reading its results in their unit."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xlcalc.core.cells import Problem, read_cell
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.intake.columns.headers import meaning, phrases, spelling, words
from xlcalc.intake.columns.numerals import at_limits
from xlcalc.intake.columns.quantities import Quantity, infer_units
from xlcalc.intake.columns.vocabulary import INPUT_WORDS, OTHER_THINGS
from xlcalc.intake.lists import value_words
from xlcalc.intake.lists.reader import TimedList, for_each_text

_MORE_TESTS = """ret retic retikulozyten stool stuhl faecal fecal occult okkultes a1 a c e f ag variant mean
    mittlere index receptor rezeptor glycosylated distribution"""
_OTHER_TESTS = OTHER_THINGS | set(_MORE_TESTS.split())
_PLAIN = {"blood", "blut", "whole", "vollblut", "serum", "total", "edta", "b", "p", "mass", "volume", "lab"}
_OTHER_UNITS = r"%|percent|pg|fmol|fl|mg/(dl|l)|mmol/mol|.*/[uµμ]l|.*/hpf"
_FLAGS = r"^[*!↑↓]+ ?|(?<=\d) ?\(?(?:HH?|LL?|[*!↑↓+-]+)\)?$"


@dataclass(frozen=True)
class LabTest:
    """A test to take from a list, by `--lab-code NAME=CODE` or else by its name there."""

    input: Input
    names: tuple[str, ...] = ()  # in place of the input's own and the vocabulary's
    required: bool = True
    censored: bool = False  # "<5" is read as 5
    any_unit: bool = True  # a result in an unknown unit is asked about; otherwise it is another test

    def further_words(self, label: str) -> frozenset[str] | None:
        """Those beside its name, as in "Hemoglobin, blood gas". None where the label names another test."""
        names = self.names or (self.input.name, *phrases(INPUT_WORDS.get(self.input.name, "")))
        own = [meaning(name) for name in names if meaning(name) <= words(label)]
        return meaning(label).difference(_PLAIN, *own) if own and not words(label) & _OTHER_TESTS else None

    def is_named(self, code: str, label: str, unit: str) -> bool:
        measures_another = re.fullmatch(_OTHER_UNITS, unit.lower()) and not self.has_unit(unit)
        return (
            self.further_words(f"{code} {label}") is not None
            and not measures_another
            and self.may_be_in(unit)
        )

    def is_plainly(self, label: str) -> bool:
        bare = self.input.unit.split(label)[0] if self.input.unit else label
        return self.further_words(bare) == frozenset()

    def may_be_in(self, unit: str) -> bool:
        return self.any_unit or not unit or self.has_unit(unit)

    def has_unit(self, unit: str) -> bool:
        return self.input.unit is None or self.input.unit.find(unit) is not None


def values_of(
    source: TimedList, test: LabTest, typed: pd.Series, name: str, header: str, unit: str
) -> tuple[np.ndarray, np.ndarray]:
    """The results in the input's unit, and which of them say that there is no result."""
    units = source.settings.entries("units")
    said = units.get(name) or units.get(test.input.name)
    numerals = source.numerals(typed)
    if numerals.others or numerals.units:
        bare = typed.astype(object).replace(_FLAGS, "", regex=True)
        numerals = source.numerals(at_limits(bare) if test.censored else bare)
    known = bool(unit) and test.has_unit(unit)
    foreign = re.fullmatch(_OTHER_UNITS, unit.lower())
    quantity = Quantity(test.input, f"{header} ({unit})" if known else header, numerals, option_name=name)
    quantity.take_stated_unit(None if known else said)
    values = np.full(len(typed), np.nan)
    if known or not (foreign or test.input.choices):
        if unit and not (known or said) and np.isfinite(numerals.values).any():
            raise XlcalcError(f"“{unit}” is no unit that xlcalc knows for {name}. Give --unit {name}=UNIT.")
        quantity.settle_thousands()
        for question in infer_units([quantity]).values():
            raise question
        values = quantity.cells({}).values
    absent, unread = np.zeros(len(typed), bool), np.isnan(values)
    absent[unread] = for_each_text(typed[unread], lambda text: _says_none(text, test.input), bool)
    return values, absent


def _says_none(typed: str, wanted: Input) -> bool:
    reading = read_cell(typed, wanted)
    if isinstance(reading, Problem):
        return reading.missing or re.fullmatch(value_words.NO_RESULT, spelling(typed)) is not None
    return bool(np.isnan(reading))
