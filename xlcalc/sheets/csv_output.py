"""CSV that a spreadsheet opens correctly, and in which no text can become a formula."""

import codecs
import logging
import sys
from typing import Any, BinaryIO, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

logger = logging.getLogger("xlcalc")

BYTE_ORDER_MARK = codecs.BOM_UTF8  # without it, Excel reads a legacy code page and garbles accents
_CELLS_AT_ONCE = 500_000
_FORMULA_START = r"^[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-[0-9.,]*[0-9][.,]?([eE][-+]?[0-9]+)?$"


class Marks(NamedTuple):
    separator: str
    decimal: str


STANDARD = Marks(",", ".")


def local_marks() -> Marks:
    """What Excel on this computer expects: on Windows, it follows the regional settings."""
    if sys.platform == "win32":
        import winreg

        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Control Panel\International") as key:
            separator, decimal = (winreg.QueryValueEx(key, name)[0] for name in ("sList", "sDecimal"))
        if decimal == "," or separator == ";":
            return Marks(";", decimal)
    return STANDARD


def write(frame: pd.DataFrame, stream: BinaryIO, marks: Marks) -> None:
    headers, guarded = _text(pd.Series(frame.columns.astype("str")))
    stream.write(f"{marks.separator.join(headers.to_pylist())}\n".encode())
    step = max(1000, _CELLS_AT_ONCE // max(1, frame.shape[1]))
    timed = [has_times(column) for _, column in frame.items()]
    for first in range(0, len(frame), step):
        part = frame.iloc[first : first + step]
        fields = [
            _fields(column, marks, times) for (_, column), times in zip(part.items(), timed, strict=True)
        ]
        guarded += sum(count for _, count in fields)
        rows = pc.binary_join_element_wise(
            *(texts for texts, _ in fields), marks.separator, null_handling="replace"
        )
        lines = pc.binary_join_element_wise(rows, "", "\n")
        stream.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
    if guarded:
        logger.info("Texts given a leading apostrophe, so that no spreadsheet runs them: %s.", f"{guarded:,}")
    if marks != STANDARD:
        logger.info("The CSV has “%s” between cells, as Excel on this computer expects.", marks.separator)


def has_times(column: pd.Series) -> bool:
    return column.dtype.kind == "M" and bool(((column != column.dt.normalize()) & column.notna()).any())


def _fields(column: pd.Series, marks: Marks, timed: bool) -> tuple[Any, int]:
    if column.dtype.kind in "fiu":
        texts = _strings(column)
        return (texts if marks.decimal == "." else pc.replace_substring(texts, ".", marks.decimal)), 0
    if column.dtype.kind == "M":
        moments = pa.array(column.dt.tz_localize(None).dt.floor("s"))
        return moments.cast(pa.timestamp("s") if timed else pa.date32()).cast(pa.string()), 0
    if column.dtype == object and marks.decimal != ".":
        column = column.map(
            lambda cell: str(cell).replace(".", marks.decimal) if isinstance(cell, float) else cell, "ignore"
        )
    return _text(column.astype("str"))


def _text(column: pd.Series) -> tuple[Any, int]:
    """The fields, and how many of them were guarded."""
    texts = _strings(column)
    content = (texts.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if not any(character in content for character in b'=+-@,;\t"\r\n'):
        return texts, 0
    risky = pc.match_substring_regex(texts, _FORMULA_START)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(texts, _NEGATIVE_NUMBER))
        texts = pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
    # Any usual separator is quoted, so that no other setting of Excel's splits a text.
    quoted = pc.match_substring_regex(texts, '[,;\t"\r\n]')
    if pc.any(quoted).as_py():
        doubled = pc.replace_substring(texts, '"', '""')
        texts = pc.if_else(quoted, pc.binary_join_element_wise('"', doubled, '"', ""), texts)
    return texts, pc.sum(risky).as_py() or 0


def _strings(column: pd.Series) -> Any:
    return pa.chunked_array(pa.array(column)).combine_chunks().cast(pa.string())
