"""Many rows of plain values on a sheet, fast.

XlsxWriter makes the workbook, with its styles and charts, and marks the rows' corners. Arrow then
renders the rows' XML a column at a time, and it is spliced in while the package is zipped.
"""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from xlcalc.sheets import limits
from xlcalc.sheets.library_internals import style_index

_CELLS_AT_ONCE = 200_000
_EPOCH = pd.Timestamp("1899-12-30")
_FIRST_DATE = pd.Timestamp("1900-03-01")  # before it, Excel's calendar is wrong
_LARGEST_EXACT = 10**15  # Excel keeps 15 digits
_UNWRITABLE = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
_ESCAPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class ReservedRows:
    frame: pd.DataFrame
    sheet_number: int
    top: int
    styles: list[int]
    date_style: int

    @property
    def part(self) -> str:
        return f"xl/worksheets/sheet{self.sheet_number}.xml"

    @property
    def most_bytes(self) -> int:
        return 60 * self.frame.size + int(self.frame.memory_usage(deep=True).sum())

    def filled(self, xml: bytes) -> Iterator[Any]:
        frame, top = self.frame, self.top
        if not len(frame):
            yield xml
            return
        start = xml.index(b'<row r="%d"' % (top + 1))
        end = xml.index(b"</row>", xml.index(b'<row r="%d"' % (top + len(frame)))) + len(b"</row>")
        yield xml[:start]
        step = max(1000, _CELLS_AT_ONCE // len(self.styles))
        for first in range(0, len(frame), step):
            yield _rows_xml(frame.iloc[first : first + step], top + first, self.styles, self.date_style)
        yield xml[end:]


def reserve(
    sheet: Any, top: int, frame: pd.DataFrame, formats: Sequence[Any], date_format: Any
) -> ReservedRows:
    """Keep the rows from `top` of an XlsxWriter sheet for `frame`. Write nothing else in those rows.

    `formats` has one for each column; `date_format` serves dates that stand among other values.
    """
    if top + len(frame) > limits.ROWS or frame.shape[1] >= limits.COLUMNS:
        raise limits.ExcelLimitError(
            f"A sheet holds {limits.ROWS:,} rows and {limits.COLUMNS:,} columns, "
            f"too few for {len(frame):,} by {frame.shape[1]:,}. Write a .csv file instead."
        )
    for row in {top, top + len(frame) - 1} if len(frame) else ():
        for column in (0, frame.shape[1] - 1):
            sheet.write_blank(row, column, None, formats[column])
    *styles, date_style = map(style_index, (*formats, date_format))
    return ReservedRows(frame, sheet.index + 1, top, styles, date_style)


def _rows_xml(frame: pd.DataFrame, top: int, styles: list[int], date_style: int) -> Any:
    numbers = pa.array(np.arange(top + 1, top + len(frame) + 1)).cast(pa.string())
    cells = []
    for place, (_, column) in enumerate(frame.items()):
        for style, content in _contents(column, styles[place], date_style):
            cells.append(_joined(f'<c r="{xl_col_to_name(place)}', numbers, f'" s="{style}"', content))
    rows = pc.binary_join_element_wise('<row r="', numbers, '">', *cells, "</row>", "", null_handling="skip")
    return rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()]


def _joined(*pieces: Any) -> Any:
    """Null where any piece is null, so that a blank writes no cell."""
    return pc.binary_join_element_wise(*pieces, "")


def _contents(column: pd.Series, style: int, date_style: int) -> Iterator[tuple[int, Any]]:
    """For each kind of value in the column: its style, and what follows the cell's attributes."""
    kind = column.dtype.kind
    if kind == "b":
        yield style, _joined(' t="b"><v>', pa.array(column).cast(pa.int8()).cast(pa.string()), "</v></c>")
    elif kind == "f" or (kind in "iu" and not (column.abs() >= _LARGEST_EXACT).any()):
        values = column.to_numpy(float, na_value=np.nan)
        yield (
            style,
            _joined("><v>", pa.array(values, mask=~np.isfinite(values)).cast(pa.string()), "</v></c>"),
        )
    elif kind == "M" and not (column.dt.tz_localize(None) < _FIRST_DATE).any():
        yield from _contents((column.dt.tz_localize(None) - _EPOCH) / pd.Timedelta(days=1), style, style)
    elif kind != "O" or pd.api.types.infer_dtype(column) in ("string", "empty"):
        yield style, _text(column)
    else:
        cells = column.astype(object)
        dtypes = cells.map(_dtype_of, na_action="ignore")
        for dtype in dtypes.dropna().unique():
            alike = cells.where(dtypes == dtype, None).astype(dtype)
            yield from _contents(alike, date_style if alike.dtype.kind == "M" else style, date_style)


def _dtype_of(cell: object) -> str:
    if isinstance(cell, bool | np.bool_):
        return "boolean"
    if isinstance(cell, float) or (isinstance(cell, Real | Decimal) and abs(float(cell)) < _LARGEST_EXACT):
        return "float64"
    if isinstance(cell, datetime.date) and cell.year > _FIRST_DATE.year and not getattr(cell, "tzinfo", None):
        return "datetime64[us]"
    return "str"


def _text(column: pd.Series) -> Any:
    text = column.astype("str")
    if text.str.len().max() > limits.CELL_CHARACTERS:
        raise limits.ExcelLimitError(
            f"A text in {column.name} is over Excel's {limits.CELL_CHARACTERS:,} characters. "
            "Write a .csv file instead."
        )
    if text.str.contains(_UNWRITABLE).any():
        text = text.str.replace(_ESCAPED, lambda found: f"_x{ord(found[0]):04X}_", regex=True)
    array = pa.chunked_array(pa.array(text.mask(text == ""))).combine_chunks().cast(pa.string())
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
        array = pc.replace_substring(array, character, entity)
    return _joined(' t="inlineStr"><is><t xml:space="preserve">', array, "</t></is></c>")
