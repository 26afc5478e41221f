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

    def found(self, word: str) -> str:
        """The word's number, or an error."""
        return f"ROUND(1/(1/{self.of(word)}),0)"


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


def tidied(cell: str) -> str:
    return f'LOWER(TRIM(SUBSTITUTE({cell},"\xa0"," ")))'


def screening_formula(
    wanted: Input, cell: str, factor: str, no_value: Lookup, choices: Lookup | None, none: str = NONE
) -> str:
    """`factor` converts to the input's unit and is 0 while none is chosen; "" stands for no conversion.

    `none` is what a cell gives that may be blank, and is.
    """
    word, required = tidied(cell), wanted.blank is Blank.REFUSE
    blank, missing = quoted(_blank(wanted) if required else none), quoted(_missing(wanted))
    other = "0" if wanted.accepts_other else quoted(_unreadable(wanted))
    text = f'IF({word}="",{blank},CHOOSE(1+{no_value.of(word)},{other},{blank},{missing}))'
    if choices:
        # Excel spells TRUE and FALSE in its own language when it takes them for text.
        truth = [wanted.codes.get(spelling, other) for spelling in ("true", "false")]
        text = f"IF(ISLOGICAL({cell}),IF({cell},{truth[0]},{truth[1]}),IFERROR({choices.found(word)},{text}))"
    else:
        # LibreOffice counts TRUE as a number.
        text = (
            f"IF(AND(ISNUMBER({cell}),NOT(ISLOGICAL({cell}))),{_within_limits(wanted, cell, factor)},{text})"
        )
    return f'IFERROR(IF({cell}="",{blank},{text}),{missing})'


def _within_limits(wanted: Input, cell: str, factor: str) -> str:
    value = f"{cell}*{factor}" if factor else cell
    low, high = map(number_text, limits_of(wanted))
    settled, impossible = f"ROUND({value},{LIMIT_DECIMALS})", quoted(_impossible(wanted))
    number = f"IF(AND({settled}>={low},{settled}<={high}),{value},{impossible})"
    return f"IF({factor}=0,{quoted(NO_UNIT)},{number})" if factor else number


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
