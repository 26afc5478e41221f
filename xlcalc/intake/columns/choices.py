"""From a column of words or codes to the cells of an input with choices."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.cells import MISSING_WORDS, Cells, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import YES_NO, Input, spelling_key
from xlcalc.intake.columns.codes import legend, says_missing
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.columns.headers import meaning
from xlcalc.intake.columns.numerals import distinct_cells

_OFTEN = 3


def code_key(code: object) -> str:
    """One spelling for "1" and "1.0", and for "männlich." however its letters are encoded."""
    text = spelling_key(unicodedata.normalize("NFKC", str(code)).replace("\u200b", ""))
    return re.sub(r"^(\d+)[.,]0+$|^([^\W\d]+)\.$", r"\1\2", text)


def read_choices(column: pd.Series, wanted: Input, codes: Mapping[str, Any], label: str = "") -> Cells:
    """By the user's `codes`, or else a legend in the header, as in "Sex (1 = male, 2 = female)"."""
    header = str(column.name)
    codes = codes or _legend(f"{header} {label}", wanted)
    distinct, places = distinct_cells(column)
    codes = codes or _answers(header, wanted, distinct)
    for meant in codes.values():
        if str(meant) and spelling_key(str(meant)) not in wanted.codes and not says_missing(str(meant)):
            raise XlcalcError(f"A code for {wanted.name} must stand for {wanted.range_text}, not {meant!r}.")
    texts = [_meant(cell, wanted, codes) for cell in distinct.to_numpy(object, na_value=None)]
    read = read_cells(texts, wanted, origin=header)
    if not codes and len(wanted.choices or ()) == 2:
        _ask_about_codes(read, np.bincount(places, minlength=len(texts)), wanted)
    rows = np.flatnonzero(np.isin(places, list(read.problems))).tolist()
    return Cells(read.values[places], {row: read.problems[places[row]] for row in rows}, header)


def _meant(cell: str | None, wanted: Input, codes: Mapping[str, Any]) -> str | None:
    if cell is None:
        return None
    key = code_key(cell)
    if key in codes:
        return "missing" if says_missing(str(codes[key])) else str(codes[key])
    if key not in wanted.codes and says_missing(cell) and spelling_key(cell) not in MISSING_WORDS:
        return "missing"
    return key if key in wanted.codes and spelling_key(cell) not in wanted.codes else cell


def _legend(header: str, wanted: Input) -> dict[str, str]:
    entries = legend(header)
    return entries if all(meant in wanted.codes or says_missing(meant) for meant in entries.values()) else {}


def _answers(header: str, wanted: Input, cells: pd.Series) -> dict[str, str]:
    """A column called "female" that holds 1 and 0, or yes and no."""
    choices = list(wanted.choices or ())
    named = [choice for choice in choices if meaning(header) - {"is", wanted.name} == {choice}]
    if len(choices) != 2 or not named or "2" in map(code_key, cells.dropna()):
        return {}
    meant = {"yes": named[0], "no": choices[1 - choices.index(named[0])]}
    return {word: meant[answer] for answer, others in YES_NO.items() for word in (answer, *others)}


def _ask_about_codes(read: Cells, rows: np.ndarray, wanted: Input) -> None:
    """In a scheme of its own, even a code that we know may mean something else: 1 beside 2, M beside H."""
    unknown = {place: problem.typed for place, problem in read.problems.items() if not problem.missing}
    known = set(read.values[np.isfinite(read.values)])
    if not unknown or len(known) == 2:
        return
    numeric = all(code_key(typed).isdigit() for typed in unknown.values())
    if max(rows[place] for place in unknown) >= _OFTEN or (numeric and (not known or "1" in wanted.codes)):
        seen = sorted({code_key(typed) for typed in unknown.values()})
        example = ",".join(f"{code}=…" for code in seen[:4])
        raise XlcalcError(
            f"“{read.origin}” holds {listed(seen, 6)}, and only you know what such codes mean. "
            f'Give --code {wanted.name}="{example}", with {wanted.range_text} for each code.'
        )
