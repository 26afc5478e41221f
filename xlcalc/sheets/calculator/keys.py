"""The formulas that read a name or a time, as `core.cells` does."""

from typing import Any

from xlcalc.core.cells import DAYS, label_of
from xlcalc.sheets.calculator.lists import NO_VALUE
from xlcalc.sheets.calculator.screening import tidied

_LONGEST = 200  # MATCH fails on a text of over 255 characters
_WILDCARDS = {"*": "∗", "?": "¿", "~": "∼"}


def name_formula(cell: str) -> str:
    """The text by which rows are matched. The mark keeps "007" apart from 7."""
    word = text = tidied(cell)
    for wildcard, harmless in _WILDCARDS.items():
        text = f'SUBSTITUTE({text},"{wildcard}","{harmless}")'
    return f'IFERROR(IF({word}="","",IF({NO_VALUE.of(word)}>0,"","#"&LEFT({text},{_LONGEST}))),"")'


def name_value(entry: Any) -> str | None:
    label = label_of(entry if isinstance(entry, float | int | None) else str(entry))
    return f"#{label.translate(str.maketrans(_WILDCARDS))[:_LONGEST]}" if label else None


def time_formula(cell: str) -> str:
    return f'IF(ISNUMBER({cell}),IF(AND({cell}>={DAYS[0]},{cell}<={DAYS[1]}),{cell},""),"")'
