"""Where a table's header stands among titles, and what its one, two or three rows say."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.cells import DASHES
from xlcalc.core.errors import XlcalcError
from xlcalc.core.units import UNITS
from xlcalc.intake.columns.headers import meaning, numbered, spelling

TOP_ROWS = 60  # the header is looked for in these
LEFT_COLUMNS = 200  # enough to tell what kind of row it is
UNNAMED = "Unnamed column "
_STARTS_AS_NUMBER = re.compile(r"[-+<>.,]? ?\d")
_SUBHEADS = ({"pre"}, {"post"})
_VAGUE = {"pre", "post", "intraop", "surgery", "ward", "station", "icu", "recovery", "stay", "discharge"}
_VAGUE |= {"pod", "day", "tag", "h", "total", "units", "volume", "ml", "given"}

Row = Sequence[Any]


@dataclass(frozen=True)
class Layout:
    headers: list[str]  # unique
    first_row: int  # of the data
    left: int = 0
    ours: bool = False  # a calculator workbook's cohort or a template
    names: Sequence[str] = ()  # the header's fullest row, as it is written
    rows_above: int = 0  # the header's rows above that one
    titled: bool = False


def text_of(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell).strip()


def is_word(text: str) -> bool:
    return bool(text) and not _STARTS_AS_NUMBER.match(text)


def header_row(rows: Sequence[Row]) -> int:
    """The first row with the most different words: titles have fewer, and so have rows with numbers."""
    counts = [len({text for text in map(text_of, row[:LEFT_COLUMNS]) if is_word(text)}) for row in rows]
    place = counts.index(max(counts))
    # A header may lack its first name, as pandas and R write it.
    unnamed_first = place and counts[place - 1] == counts[place] - 1 > 1 and not text_of(rows[place - 1][0])
    return (
        place - 1
        if unnamed_first and all(map(text_of, rows[place - 1][1:])) and not _names_timing(rows[place - 1])
        else place
    )


def _names_timing(row: Row) -> bool:
    return any(meaning(text_of(cell)) in _SUBHEADS for cell in row[:LEFT_COLUMNS])


def find_layout(top: Sequence[Row], name: str, *, cohort: bool = False) -> Layout:
    """From a sheet's first rows. With `cohort`, our own table ends at the first empty header."""
    width = max(map(len, top))
    place = header_row(top)
    rows = [[*map(text_of, row), *[""] * (width - len(row))] for row in [*top, [], [], []][: place + 4]]
    if ours := _our_layout(rows, cohort):
        return ours
    headers, below, above = rows[place], place + 1, 0
    if not any(headers) or _is_data(headers):
        raise XlcalcError(
            f"{name} has no header row in its first {TOP_ROWS} rows. Put the columns' names above the data."
        )
    starts_later = not rows[below][next(place for place, text in enumerate(headers) if text)]
    if starts_later and _completes(rows[below], headers) and not _holds_units(*rows[below : below + 2]):
        headers, below = _joined(headers, rows[below]), below + 1
    elif place and _completes(headers, rows[place - 1]):
        headers, above = _joined(rows[place - 1], headers), 1
    if _holds_units(*rows[below : below + 2]):
        headers, below = _with_units(headers, rows[below]), below + 1
    titled = any(map(any, rows[: place - above]))
    return Layout(unique(headers), below, names=rows[place], rows_above=above, titled=titled)


def _our_layout(rows: list[list[str]], cohort: bool) -> Layout | None:
    for place, row in enumerate(rows[:-1]):
        if "Case" in row and rows[place + 1][left := row.index("Case")] == "Unit":
            right = [*row, ""].index("", left) if cohort else len(row)
            units = ["", *rows[place + 1][left + 1 : right]]
            return Layout(unique(_with_units(row[left:right], units)), place + 2, left, ours=True)
    return None


def _is_data(row: list[str]) -> bool:
    """Numbered columns may stand beside named ones, but not beside decimals or a mere M or F."""
    words = [text for text in row if is_word(text)]
    numbers = [text for text in row if text and not is_word(text)]
    return len(numbers) > len(words) and (
        all(len(word) < 2 for word in words) or any(re.fullmatch(r"\d+[.,]\d+", text) for text in numbers)
    )


def _completes(lower: list[str], upper: list[str]) -> bool:
    """Whether two rows are one header, as "Hb" above "pre" and "post"."""
    filled = [text for text in lower if text]
    if not filled or not all(map(is_word, filled)) or not any(upper):
        return False
    if sum(map(bool, upper)) == 1 and upper[0]:
        return False  # a title
    repeated = len(set(filled)) < len(filled) and not all(upper)
    interlocked = all(
        any(a and not b for a, b in zip(*pair, strict=True)) for pair in ((upper, lower), (lower, upper))
    )
    under_heading = any(a and _is_vague(b) for a, b in zip(upper, lower, strict=True)) and not all(upper)
    return repeated or interlocked or under_heading or _names_timing(filled)


def _is_vague(text: str) -> bool:
    """Whether it says only when or how much, as "intraop" does under "Transfusion"."""
    return bool(meaning(text)) and {word for word in meaning(text) if not word.isdigit()} <= _VAGUE


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    counts, group, headers = Counter(lower), "", []
    for above, text in zip(upper, lower, strict=True):
        group = above or group
        vague = counts[text] > 1 or _is_vague(text)
        timed_group = meaning(group) in _SUBHEADS and not meaning(group) <= meaning(text)
        headers.append(f"{group} {text}".strip() if text and (vague or timed_group) else text or above)
    return headers


def _holds_units(row: list[str], below: list[str]) -> bool:
    """Not where the next row has units in the same columns, as a lab list does."""
    filled = [place for place, text in enumerate(row[:LEFT_COLUMNS]) if text and text not in DASHES]
    known = [place for place in filled if _is_unit(row[place])]
    if not all(is_word(row[place]) or place in known for place in filled):
        return False
    return 3 * len(known) >= len(filled) > 0 and not any(_is_unit(below[place]) for place in known)


def _is_unit(text: str) -> bool:
    """A lone "m" or "j" is more likely a man or a yes."""
    return not (len(text) == 1 and text.isalpha()) and any(unit.find(text) for unit in UNITS)


def _with_units(headers: list[str], units: list[str]) -> list[str]:
    def joined(header: str, unit: str) -> str:
        unit = unit.strip("()[]")
        said = unit in DASHES or not unit or f" {spelling(header)}".endswith(f" {spelling(unit) or unit}")
        return header if said or not header else f"{header} ({unit})"

    return [joined(header, unit) for header, unit in zip(headers, units, strict=True)]


def unique(headers: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, header in enumerate(headers, start=1):
        name = header or f"{UNNAMED}{place}"
        while name in names:
            repeats[header] += 1
            name = numbered(header, repeats[header] + 1)
        names[name] = None
    return list(names)


def is_blank(column: pd.Series) -> np.ndarray:
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    return (column.astype("str").str.strip().fillna("") == "").to_numpy()
