"""One sheet of plain values, with a frozen, filterable header."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from xlcalc.sheets import bulk
from xlcalc.sheets.book import new_book
from xlcalc.sheets.csv_output import has_times
from xlcalc.sheets.sheet import Column, Sheet
from xlcalc.sheets.styles import STATUS_COLOURS, number_format

_MEASURED_ROWS = 500
_NARROWEST, _WIDEST = 8, 100
_FILTER_BUTTON = 4  # in characters


def write(frame: pd.DataFrame, path: Path, formats: Mapping[str, str], totals: Mapping[str, float]) -> None:
    with new_book(path, path.stem) as book:
        sheet = book.sheet("Results")
        book.reserved.append(add_table(sheet, 0, frame, formats))
        sheet.raw.hide_gridlines(1)
        if totals:
            book.sheet("Totals", [40, 12], landscape=False).table(
                0, 0, [Column("In all", list(totals)), Column("Number", list(totals.values()), "#,##0")]
            )


def add_table(
    sheet: Sheet, top: int, frame: pd.DataFrame, decimals: Mapping[str, int | str]
) -> bulk.ReservedRows:
    """The header in row `top`, and the rows under it reserved for the frame.

    `decimals` may give a whole number format in place of a count.
    """
    book, bottom = sheet.book, top + len(frame)
    looks = [_look(column, decimals.get(header)) for header, column in frame.items()]
    dates = book.format("plain", num_format="yyyy-mm-dd")
    rows = bulk.reserve(sheet.raw, top + 1, frame, [book.format("plain", **look) for look in looks], dates)
    sheet.set_widths([_width(column, look) for (_, column), look in zip(frame.items(), looks, strict=True)])
    for place, header in enumerate(frame.columns):
        sheet.put(top, place, str(header), "header")
        if header == "status" and len(frame):
            sheet.colour_words(sheet.area(top + 1, place, bottom), STATUS_COLOURS)
    sheet.raw.freeze_panes(top + 1, 1)
    sheet.raw.autofilter(top, 0, bottom, frame.shape[1] - 1)
    sheet.raw.fit_to_pages(0, 0)
    sheet.raw.repeat_rows(top)
    sheet.raw.repeat_columns(0)
    return rows


def _look(column: pd.Series, decimals: int | str | None) -> dict[str, Any]:
    if column.dtype.kind == "M":
        return {"num_format": "yyyy-mm-dd hh:mm" if has_times(column) else "yyyy-mm-dd"}
    if column.dtype.kind in "iu":
        return {"num_format": "0"}  # or a long identifier shows as 1.2E+11
    if column.dtype.kind == "f" and decimals is not None:
        return {"num_format": decimals if isinstance(decimals, str) else number_format(decimals)}
    return {"align": "left", "indent": 1} if isinstance(column.dtype, pd.StringDtype) else {}


def _width(column: pd.Series, look: Mapping[str, Any]) -> float:
    if column.dtype.kind in "fM":
        longest = len(look.get("num_format", ""))
    else:
        sample = column if isinstance(column.dtype, pd.StringDtype) else column.head(_MEASURED_ROWS)
        longest = sample.astype("str").str.len().fillna(0).to_numpy().max(initial=0)
    return min(_WIDEST, max(_NARROWEST, longest + 3, len(str(column.name)) + _FILTER_BUTTON))
