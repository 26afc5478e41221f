"""One sheet of plain values, with a frozen, filterable header."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook

from xlcalc.core.files import replacing
from xlcalc.sheets import bulk
from xlcalc.sheets.book import Book
from xlcalc.sheets.csv_output import has_times
from xlcalc.sheets.styles import STATUS_COLOURS, number_format

_MEASURED_ROWS = 500
_NARROWEST, _WIDEST = 8, 100
_FILTER_BUTTON = 4  # in characters


def write(frame: pd.DataFrame, path: Path, decimals: Mapping[str, int]) -> None:
    package = BytesIO()
    book = Book(Workbook(package, {"in_memory": True}), path.stem, None)
    looks = [_look(column, decimals.get(header)) for header, column in frame.items()]
    widths = [_width(column, look) for (_, column), look in zip(frame.items(), looks, strict=True)]
    sheet = book.sheet("Results", widths)
    dates = book.format("plain", num_format="yyyy-mm-dd")
    rows = bulk.reserve(sheet.raw, 1, frame, [book.format("plain", **look) for look in looks], dates)
    for place, header in enumerate(frame.columns):
        sheet.put(0, place, str(header), "header")
        if header == "status" and len(frame):
            sheet.colour_words(sheet.area(1, place, len(frame)), STATUS_COLOURS)
    sheet.raw.hide_gridlines(0)
    sheet.raw.freeze_panes(1, 1)
    sheet.raw.autofilter(0, 0, len(frame), frame.shape[1] - 1)
    sheet.raw.fit_to_pages(0, 0)
    sheet.raw.repeat_rows(0)
    sheet.raw.repeat_columns(0)
    book.raw.close()
    with replacing(path) as temporary:
        bulk.splice(package, [rows], temporary)


def _look(column: pd.Series, decimals: int | None) -> dict[str, Any]:
    if column.dtype.kind == "M":
        return {"num_format": "yyyy-mm-dd hh:mm" if has_times(column) else "yyyy-mm-dd"}
    if column.dtype.kind in "iu":
        return {"num_format": "0"}  # or a long identifier shows as 1.2E+11
    if column.dtype.kind == "f" and decimals is not None:
        return {"num_format": number_format(decimals)}
    return {}


def _width(column: pd.Series, look: Mapping[str, Any]) -> float:
    if column.dtype.kind in "fM":
        longest = len(look.get("num_format", ""))
    else:
        sample = column if isinstance(column.dtype, pd.StringDtype) else column.head(_MEASURED_ROWS)
        longest = sample.astype("str").str.len().fillna(0).to_numpy().max(initial=0)
    return min(_WIDEST, max(_NARROWEST, longest + 2, len(str(column.name)) + _FILTER_BUTTON))
