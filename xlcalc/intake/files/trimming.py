"""The rows under a header that are no data: blank ones, further headers, totals and notes."""

import logging
import re

import numpy as np
import pandas as pd

from xlcalc.core.cells import DASHES
from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.columns.headers import spelling
from xlcalc.intake.files.layout import LEFT_COLUMNS, UNNAMED, Layout, find_layout, is_blank, is_word, text_of

logger = logging.getLogger("xlcalc")

_BOTTOM_ROWS = 60
_TELLING_COLUMNS = 3  # in which a further header is looked for
_MANY_PAGES = 50  # of a printed report, whose headers are all alike and need no closer look
_HEADER_ROWS = 5  # enough to hold one, with a row of data
_TOTAL = re.compile(
    r"(grand |sub ?)?totals?|sum|summe|(ins)?gesamt(summe|ergebnis)?|mean|average|avg|mittelwert|durchschnitt"
    r"|median|sd|min(imum)?|max(imum)?|count|anzahl"
)
_NOTE = re.compile(r"^[*#`(†]|:( |$)|\S+ \S+ \S|^(notes?|end|ende)\b", re.IGNORECASE)


def trimmed(table: pd.DataFrame, layout: Layout, name: object) -> pd.DataFrame:
    """The data rows alone, without unnamed blank columns. Tables one under another become one."""
    left_out: list[str] = []
    if layout.ours:
        table = table.iloc[_filled_rows(table)]
    else:
        blocks = _blocks(table, layout, name)
        blocks = [
            _above_footer(block, left_out, title_follows=layout.titled and block is not blocks[-1])
            for block in blocks
        ]
        table = pd.concat(blocks) if len(blocks) > 1 else blocks[0]
    if left_out:
        logger.info("Left out below the table, as totals or notes: %s.", listed(reversed(left_out), 5))
    unused = [name for name in table.columns if name.startswith(UNNAMED) and is_blank(table[name]).all()]
    return table.drop(columns=unused).reset_index(drop=True)


def _filled_rows(table: pd.DataFrame) -> np.ndarray:
    blank = np.arange(len(table))
    for _, column in table.items():
        blank = blank[is_blank(column.iloc[blank])]
        if not len(blank):
            break
    return np.delete(np.arange(len(table)), blank)


def _blocks(table: pd.DataFrame, layout: Layout, name: object) -> list[pd.DataFrame]:
    """The rows under each header, as where monthly exports were pasted together, in the first one's order."""
    blocks, start, order = [], 0, list(table.columns)
    places = _header_rows(table, layout)
    if len(places) > _MANY_PAGES and (table.iloc[places] == order).all(axis=None):
        return [table.drop(table.index[places])]
    for row in places:
        top = max(row - layout.rows_above, start)
        if row < start:
            continue
        blocks.append(table.iloc[start:top].set_axis(order, axis=1))
        rows = [list(map(text_of, cells)) for cells in table.iloc[top : top + _HEADER_ROWS].to_numpy(object)]
        found = find_layout(rows, str(name))
        if found.titled and top < row:  # the row above was data
            blocks[-1] = table.iloc[start:row].set_axis(order, axis=1)
        alone = found.first_row - 1 == row - top and not found.rows_above
        same = alone and rows[row - top] == list(layout.names[: table.shape[1]])
        order = list(table.columns) if same else _matched(found.headers, list(table.columns), name)
        start = top + found.first_row
    if not blocks:
        return [table]
    return [block[table.columns] for block in (*blocks, table.iloc[start:].set_axis(order, axis=1))]


def _header_rows(table: pd.DataFrame, layout: Layout) -> list[int]:
    names = {
        form for name in layout.names if name for form in (name, name.lower(), name.upper(), name.title())
    }
    telling = [place for place, name in enumerate(layout.names[: table.shape[1]]) if name][:_TELLING_COLUMNS]
    columns = [table.iloc[:, place] for place in telling]
    hits = sum(
        (column.isin(names).to_numpy() for column in columns if column.dtype.kind == "O"),
        np.zeros(len(table), np.int8),
    )
    return np.flatnonzero(hits > 1).tolist()


def _matched(later: list[str], first: list[str], name: object) -> list[str]:
    """The first header's name for each column of a later one."""
    by_spelling = {spelling(header): header for header in first}
    names = [header if header in first else by_spelling.get(spelling(header), header) for header in later]
    if sorted(names) != sorted(first):
        odd = [header for header in (*names, *first) if (header in first) != (header in names)]
        raise XlcalcError(
            f"{name} has a second table under the first, and only one of them has {listed(odd or later, 6)}. "
            "Give both the same columns and units, or put each in a file of its own."
        )
    return names


def _above_footer(table: pd.DataFrame, left_out: list[str], *, title_follows: bool) -> pd.DataFrame:
    kept, left = _filled_rows(table), table.iloc[:, :LEFT_COLUMNS]
    end = len(kept)
    while end > max(1, len(kept) - _BOTTOM_ROWS):
        first, row = (list(map(text_of, left.iloc[kept[place]])) for place in (0, end - 1))
        apart = kept[end - 1] - kept[max(0, end - 4)] > min(3, end - 1)  # a blank row is just above
        is_title = title_follows and sum(map(bool, row)) == 1 < len(row) - 1
        if not (is_title or _is_note(row, first, apart) or _is_total(row, left, kept[: end - 1])):
            break
        left_out.append(" ".join(filter(None, row))[:60])
        end -= 1
    return table if end == len(table) else table.iloc[kept[:end]]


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
    return apart and is_word(filled[0]) and not any(map(str.isdigit, filled[0])) and " " in filled[0]


def _is_total(row: list[str], table: pd.DataFrame, above: np.ndarray) -> bool:
    labels = [(place, text) for place, text in enumerate(row) if is_word(text) and text not in DASHES]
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
