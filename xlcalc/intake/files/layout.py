"""Where the table stands among titles, unit rows, totals and notes."""

import logging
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
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.columns.headers import meaning, numbered, spelling

logger = logging.getLogger("xlcalc")

TOP_ROWS = 60  # the header is looked for in these
_BOTTOM_ROWS = 60
_LEFT_COLUMNS = 200  # enough to tell what kind of row it is
_UNNAMED = "Unnamed column "
_STARTS_AS_NUMBER = re.compile(r"[-+<>.,]? ?\d")
_TOTAL = re.compile(
    r"(grand |sub ?)?totals?|sum|summe|(ins)?gesamt(summe|ergebnis)?|mean|average|avg|mittelwert|durchschnitt"
    r"|median|sd|min(imum)?|max(imum)?|count|anzahl"
)
_NOTE = re.compile(r"^[*#`(†]|:( |$)|\S+ \S+ \S|^(notes?|end|ende)\b", re.IGNORECASE)
_SUBHEADS = ({"pre"}, {"post"})

Row = Sequence[Any]


@dataclass(frozen=True)
class Layout:
    headers: list[str]  # unique
    first_row: int  # of the data
    left: int = 0
    ours: bool = False  # a calculator workbook's cohort or a template


def text_of(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell).strip()


def _is_word(text: str) -> bool:
    return bool(text) and not _STARTS_AS_NUMBER.match(text)


def header_row(rows: Sequence[Row]) -> int:
    """The first row with the most different words: titles have fewer, and so have rows with numbers."""
    counts = [len({text for text in map(text_of, row[:_LEFT_COLUMNS]) if _is_word(text)}) for row in rows]
    place = counts.index(max(counts))
    # A header may lack its first name, as pandas and R write it.
    unnamed_first = place and counts[place - 1] == counts[place] - 1 > 1 and not text_of(rows[place - 1][0])
    return (
        place - 1
        if unnamed_first and all(map(text_of, rows[place - 1][1:])) and not _names_timing(rows[place - 1])
        else place
    )


def _names_timing(row: Row) -> bool:
    return any(meaning(text_of(cell)) in _SUBHEADS for cell in row[:_LEFT_COLUMNS])


def find_layout(top: Sequence[Row], name: str, *, cohort: bool = False) -> Layout:
    """From a sheet's first rows. With `cohort`, our own table ends at the first empty header."""
    width = max(map(len, top))
    place = header_row(top)
    rows = [[*map(text_of, row), *[""] * (width - len(row))] for row in [*top, [], [], []][: place + 4]]
    if ours := _our_layout(rows, cohort):
        return ours
    headers, below = rows[place], place + 1
    if not any(headers) or _is_data(headers):
        raise XlcalcError(
            f"{name} has no header row in its first {TOP_ROWS} rows. Put the columns' names above the data."
        )
    starts_later = not rows[below][next(place for place, text in enumerate(headers) if text)]
    if starts_later and _completes(rows[below], headers) and not _holds_units(*rows[below : below + 2]):
        headers, below = _joined(headers, rows[below]), below + 1
    elif place and _completes(headers, rows[place - 1]):
        headers = _joined(rows[place - 1], headers)
    if _holds_units(*rows[below : below + 2]):
        headers, below = _with_units(headers, rows[below]), below + 1
    return Layout(unique(headers), below)


def _our_layout(rows: list[list[str]], cohort: bool) -> Layout | None:
    for place, row in enumerate(rows[:-1]):
        if "Case" in row and rows[place + 1][left := row.index("Case")] == "Unit":
            right = [*row, ""].index("", left) if cohort else len(row)
            units = ["", *rows[place + 1][left + 1 : right]]
            return Layout(unique(_with_units(row[left:right], units)), place + 2, left, ours=True)
    return None


def _is_data(row: list[str]) -> bool:
    """Numbered columns may stand beside named ones, but not beside decimals or a mere M or F."""
    words = [text for text in row if _is_word(text)]
    numbers = [text for text in row if text and not _is_word(text)]
    return len(numbers) > len(words) and (
        all(len(word) < 2 for word in words) or any(re.fullmatch(r"\d+[.,]\d+", text) for text in numbers)
    )


def _completes(lower: list[str], upper: list[str]) -> bool:
    """Whether two rows are one header, as "Hb" above "pre" and "post"."""
    filled = [text for text in lower if text]
    if not filled or not all(map(_is_word, filled)) or not any(upper):
        return False
    if sum(map(bool, upper)) == 1 and upper[0]:
        return False  # a title
    repeated = len(set(filled)) < len(filled) and not all(upper)
    interlocked = all(
        any(a and not b for a, b in zip(*pair, strict=True)) for pair in ((upper, lower), (lower, upper))
    )
    return repeated or interlocked or _names_timing(filled)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    counts, group, headers = Counter(lower), "", []
    for above, text in zip(upper, lower, strict=True):
        group = above or group
        vague = counts[text] > 1 or meaning(text) in _SUBHEADS
        timed_group = meaning(group) in _SUBHEADS and not meaning(group) <= meaning(text)
        headers.append(f"{group} {text}".strip() if text and (vague or timed_group) else text or above)
    return headers


def _holds_units(row: list[str], below: list[str]) -> bool:
    """Not where the next row has units in the same columns, as a lab list does."""
    filled = [place for place, text in enumerate(row[:_LEFT_COLUMNS]) if text and text not in DASHES]
    known = [place for place in filled if _is_unit(row[place])]
    if not all(_is_word(row[place]) or place in known for place in filled):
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
        name = header or f"{_UNNAMED}{place}"
        while name in names:
            repeats[header] += 1
            name = numbered(header, repeats[header] + 1)
        names[name] = None
    return list(names)


def trimmed(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Without blank rows and unnamed blank columns, repeated headers, and the totals and notes below."""
    unused = [name for name in table.columns if name.startswith(_UNNAMED) and is_blank(table[name]).all()]
    table = table.drop(columns=unused)
    blank = np.arange(len(table))
    for _, column in table.items():
        blank = blank[is_blank(column.iloc[blank])]
        if not len(blank):
            break
    kept = np.setdiff1d(np.arange(len(table)), [*blank, *_repeated_headers(table)], assume_unique=True)
    if not layout.ours:
        kept = _above_footer(table, kept)
    return (table if len(kept) == len(table) else table.iloc[kept]).reset_index(drop=True)


def is_blank(column: pd.Series) -> np.ndarray:
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    return (column.astype("str").str.strip().fillna("") == "").to_numpy()


def _repeated_headers(table: pd.DataFrame) -> np.ndarray:
    """As where monthly exports were pasted one under another."""
    same = np.full(len(table), table.shape[1] > 1)
    for name in table.columns[:3]:
        same &= table[name].isin([name]).to_numpy()
    return np.flatnonzero(same)


def _above_footer(table: pd.DataFrame, kept: np.ndarray) -> np.ndarray:
    end, left_out, left = len(kept), list[str](), table.iloc[:, :_LEFT_COLUMNS]
    while end > 1 and len(left_out) < _BOTTOM_ROWS:
        first, row = (list(map(text_of, left.iloc[kept[place]])) for place in (0, end - 1))
        apart = kept[end - 1] - kept[max(0, end - 4)] > min(3, end - 1)  # a blank row is just above
        if not (_is_note(row, first, apart) or _is_total(row, left, kept[: end - 1])):
            break
        left_out.append(" ".join(filter(None, row))[:60])
        end -= 1
    if left_out:
        logger.info("Left out below the table, as totals or notes: %s.", listed(reversed(left_out), 5))
    return kept[:end]


def _is_note(row: list[str], first: list[str], apart: bool) -> bool:
    filled = [text for text in row if text]
    if len(filled) > max(2, len(row) // 3) or len(filled) >= sum(map(bool, first)):
        return False
    # A case with only its name filled in is no note.
    usual = first[row.index(filled[0])]
    if len(filled) > 1 and not apart and not re.search(r"^[*#]|:", filled[0]):
        return False
    if _NOTE.search(filled[0]):
        return not _NOTE.search(usual) or apart
    return apart and _is_word(filled[0]) and not any(map(str.isdigit, filled[0])) and " " in filled[0]


def _is_total(row: list[str], table: pd.DataFrame, above: np.ndarray) -> bool:
    labels = [(place, text) for place, text in enumerate(row) if _is_word(text) and text not in DASHES]
    if len(labels) == 1 and _TOTAL.fullmatch(re.sub(r"( n)? \d+.*", "", spelling(labels[0][1]))):
        place, label = labels[0]
        return not table.iloc[above, place].isin([label]).any()
    if labels or all(row) or len(above) < 3:
        return False
    filled = [place for place, text in enumerate(row) if text]
    return len(filled) > 1 and all(_is_sum(table.iloc[above, place], row[place]) for place in filled)


def _is_sum(column: pd.Series, text: str) -> bool:
    numbers = pd.to_numeric(pd.Series([text, *column]).astype("str").str.replace(",", "."), errors="coerce")
    return bool(numbers[0] > numbers[1:].max() and np.isclose(numbers[0], numbers[1:].sum()))
