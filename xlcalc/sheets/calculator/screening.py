"""The formula that turns a typed cell into a number or the reason why it is none, and its stored value.

Pasting bypasses data validation, so the formula repeats every check.
"""

import math
from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import DASHES, MISSING_WORDS, Problem, read_cell
from xlcalc.core.formula import number_text, quoted
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operations import LIMIT_DECIMALS
from xlcalc.core.screening import impossible, limits_of, tolerates_missing

Entry = float | str | None

# A screened cell holds a number or a phrase that follows the input's label. Only these two let a row compute.
NONE = "none"
NOT_USED = "is missing and was left out"
NO_UNIT = "needs its unit chosen"

# Words that are neither a value nor unreadable, with their kind: 1 is a blank, 2 says that there is no value.
NO_VALUE_WORDS = {**dict.fromkeys(DASHES, 1), **dict.fromkeys(MISSING_WORDS, 2)}


@dataclass(frozen=True)
class Lookup:
    """Two ranges, or array constants, of the same shape: lower-case words and their numbers."""

    words: str
    numbers: str

    def of(self, word: str) -> str:
        """The word's number, or 0. MATCH would take "?" and "*" for wildcards."""
        return f"SUMPRODUCT(({self.words}={word})*{self.numbers})"


def _blank(wanted: Input) -> str:
    return "is blank" if wanted.blank is Blank.REFUSE else NONE


def _missing(wanted: Input) -> str:
    return NOT_USED if tolerates_missing(wanted) else "is missing or an error"


def _unreadable(wanted: Input) -> str:
    return f"is not {wanted.range_text}" if wanted.choices else "is text, not a number"


def _impossible(wanted: Input) -> str:
    if wanted.limits is None:
        return "is too large"
    return f"is outside {wanted.range_text}" + (": check it and its unit" if wanted.unit else "")


def screening_formula(wanted: Input, cell: str, factor: str, no_value: Lookup, choices: Lookup | None) -> str:
    """`factor` converts to the input's unit and is 0 while none is chosen; "" stands for no conversion."""
    word = f'LOWER(TRIM(SUBSTITUTE({cell},"\xa0"," ")))'
    blank, missing = quoted(_blank(wanted)), quoted(_missing(wanted))
    other = "0" if wanted.accepts_other else quoted(_unreadable(wanted))
    text = f"CHOOSE(1+{no_value.of(word)},{other},{blank},{missing})"
    if choices:
        text = f"IF({choices.of(word)}>0,{choices.of(word)},{text})"
    # Most cells without a number are empty, and tidying text is slow.
    text = f'IFERROR(IF({cell}="",{blank},IF({word}="",{blank},{text})),{missing})'
    if choices:
        return text
    value = f"{cell}*{factor}" if factor else cell
    low, high = map(number_text, limits_of(wanted))
    settled = f"ROUND({value},{LIMIT_DECIMALS})"
    number = f"IF(AND({settled}>={low},{settled}<={high}),{value},{quoted(_impossible(wanted))})"
    if factor:
        number = f"IF({factor}=0,{quoted(NO_UNIT)},{number})"
    # LibreOffice counts TRUE as a number.
    return f"IF(AND(ISNUMBER({cell}),NOT(ISLOGICAL({cell}))),{number},{text})"


def screened_value(wanted: Input, entry: Entry, factor: float) -> float | str:
    """What `screening_formula` gives."""
    reading = read_cell(entry, wanted)
    if isinstance(reading, Problem):
        return _missing(wanted) if reading.missing else _unreadable(wanted)
    if math.isnan(reading):
        return _blank(wanted)
    if wanted.choices:
        return reading
    if isinstance(entry, str):
        # Reading digits from text depends on the program's language, so a sheet does not try.
        return _unreadable(wanted)
    if not factor:
        return NO_UNIT
    value, (low, high) = reading * factor, limits_of(wanted)
    return (
        value if low <= value <= high or not impossible(wanted, np.array([value]))[0] else _impossible(wanted)
    )
