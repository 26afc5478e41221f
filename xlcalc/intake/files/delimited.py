"""CSV and its relatives. Every cell is read as the text that was typed."""

import csv
import gzip
import itertools
import logging
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.files import limits
from xlcalc.intake.files.layout import TOP_ROWS, Layout, find_layout, header_row
from xlcalc.intake.files.trimming import trimmed

GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel and hospital systems write in Western Europe
# Commas are common inside cells, so they must explain more of the file to win.
_SEPARATORS = {"\t": 1, ";": 1, "|": 0.9, ",": 0.6}
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_SEPARATOR_LINE = re.compile(r"\"?sep=(.)\"?\s*")
BLOCK_BYTES = 8 * limits.MB
_CELLS_AT_ONCE = 500_000
_LONGEST_CELL = 10 * limits.MB


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool  # a space follows each separator
    layout: Layout
    top_lines: int  # above the data
    width: int  # of the header


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as stream:
        packed = stream.peek(2).startswith(GZIP)
        try:
            yield gzip.GzipFile(fileobj=stream) if packed else stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise limits.damaged(path, error) from error


def decoded(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
    allowed = [encoding] if encoding else _ENCODINGS
    match = from_bytes(content, cp_isolation=allowed, threshold=100, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        cause = "has NUL bytes, so it is" if match else "is"
        raise XlcalcError(
            f"{path} {cause} not text in {encoding or 'a usual encoding'}, a workbook or Parquet. "
            "Save it as CSV UTF-8 or xlsx, or give --encoding."
        )
    text = str(match).removeprefix("\ufeff").removesuffix("\x1a")
    if not text.strip():
        raise limits.empty(path)
    if re.match(r'\s*(<[?!a-zA-Z]|[\[{]\s*["{]|%PDF)', text):
        raise XlcalcError(f"{path} holds HTML, XML, JSON or PDF, not a table. Save it as CSV or xlsx.")
    return text, match.encoding


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def dialect_of(path: Path, text: str) -> Dialect:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = list(itertools.islice(_lines(text), TOP_ROWS))
    limits.check(path, max(map(len, lines)), _LONGEST_CELL, "characters in a line")
    if stated := _SEPARATOR_LINE.fullmatch(lines[0]):
        separator, lines[0] = stated[1], "\n"
    else:
        separator = max(_SEPARATORS, key=lambda mark: _SEPARATORS[mark] * _cells_explained(lines, mark))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    limits.check(path, max(map(len, rows)), limits.COLUMNS, "columns")
    layout = find_layout(rows, str(path))
    place = header_row(rows)
    header_line = lines[line_ends[place] - 1]
    spaced = header_line.count(f"{separator} ") == header_line.count(separator) > 0
    width = max(map(len, rows[place : layout.first_row]), default=len(layout.headers))
    return Dialect(separator, spaced, layout, line_ends[min(layout.first_row, len(rows)) - 1], width)


def _cells_explained(lines: list[str], separator: str) -> float:
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    table = rows[header_row(rows) :]
    return sum(len(row) - 1 for row in table if 0 < len(row) <= len(table[0]))


def read_text(path: Path, encoding: str | None) -> pd.DataFrame:
    with opened(path) as stream:
        pieces = []
        while piece := stream.read(BLOCK_BYTES):
            pieces.append(piece)
            limits.check(path, sum(map(len, pieces)), limits.FILE_BYTES, "MB unpacked")
    text, _ = decoded(path, b"".join(pieces), encoding)
    del pieces
    dialect = dialect_of(path, text)
    body = text[sum(map(len, itertools.islice(_lines(text), dialect.top_lines))) :]
    del text
    line_count = max(body.count("\n"), body.count("\r")) + (not body.endswith(("\n", "\r")))
    limits.check_shape(path, line_count, dialect.width)
    table = _regular(body, dialect, line_count) or irregular(path, _lines(body), dialect)
    return trimmed(table.to_pandas(), dialect.layout, path)


def arrow_options(dialect: Dialect, wanted: Sequence[str] = ()) -> Any:
    return pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(dialect.layout.headers, pa.large_string()),
        null_values=[""],
        strings_can_be_null=True,
        include_columns=wanted,
    )


def _regular(body: str, dialect: Dialect, line_count: int) -> Any:
    """Arrow's fast reading, where every line is one full row."""
    if dialect.spaced or dialect.layout.left:
        return None
    names = dialect.layout.headers[: dialect.width]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(BLOCK_BYTES, 10_000 * len(names))),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            arrow_options(dialect),
        )
    except pa.ArrowInvalid:
        return None
    return table if len(table) == line_count else None


def irregular(path: Path, lines: Iterable[str], dialect: Dialect) -> Any:
    names = dialect.layout.headers[: dialect.width - dialect.layout.left]
    schema = pa.schema(dict.fromkeys(names, pa.large_string()))
    rows, batches = _full_rows(path, lines, dialect), []
    while part := list(itertools.islice(rows, max(100, _CELLS_AT_ONCE // dialect.width))):
        columns = list(zip(*part, strict=True))[dialect.layout.left :]
        batches.append(pa.record_batch([[cell or None for cell in cells] for cells in columns], schema))
    return pa.Table.from_batches(batches, schema)


def _full_rows(path: Path, lines: Iterable[str], dialect: Dialect) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True)
    line, short = dialect.top_lines + 1, []
    try:
        for row in reader:
            if "".join(row[dialect.width :]).strip():
                raise XlcalcError(
                    f"Line {line:,} of {path} has {len(row)} cells, but the header has {dialect.width}. "
                    f"Put quotes around any cell that holds “{dialect.separator}”, such as a decimal comma."
                )
            if dialect.width / 2 < len(row) < dialect.width:
                short.append(line)
            yield row[: dialect.width] + [""] * (dialect.width - len(row))
            line = dialect.top_lines + reader.line_num + 1
    except csv.Error as error:
        raise XlcalcError(
            f"Line {line:,} of {path} has a quotation mark that does not enclose a whole cell. "
            "Remove it, or export the file again."
        ) from error
    if short:
        logging.getLogger("xlcalc").warning(
            "Lines with fewer cells than the header: %s, first line %s. Their last cells are taken as blank.",
            f"{len(short):,}",
            f"{short[0]:,}",
        )
