"""CSV and its relatives. Every cell is read as the text that was typed."""

import csv
import gzip
import io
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
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.files import limits
from xlcalc.intake.files.layout import TOP_ROWS, Layout, find_layout, header_row, trimmed

GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel and hospital systems write in Western Europe
# Commas are common inside cells, so they must explain more of the file to win.
_SEPARATORS = {"\t": 1, ";": 1, "|": 0.9, ",": 0.6}
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_SEPARATOR_LINE = re.compile(r"\"?sep=(.)\"?\s*")
_SAMPLE_BYTES = 4 * limits.MB
_BLOCK_BYTES = 8 * limits.MB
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
def _opened(path: Path) -> Iterator[Any]:
    with path.open("rb") as stream:
        packed = stream.peek(2).startswith(GZIP)
        try:
            yield gzip.GzipFile(fileobj=stream) if packed else stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise limits.damaged(path, error) from error


def _decoded(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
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


def _dialect(path: Path, text: str) -> Dialect:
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
    with _opened(path) as stream:
        pieces = []
        while piece := stream.read(_BLOCK_BYTES):
            pieces.append(piece)
            limits.check(path, sum(map(len, pieces)), limits.FILE_BYTES, "MB unpacked")
    text, _ = _decoded(path, b"".join(pieces), encoding)
    del pieces
    dialect = _dialect(path, text)
    body = text[sum(map(len, itertools.islice(_lines(text), dialect.top_lines))) :]
    del text
    line_count = max(body.count("\n"), body.count("\r")) + (not body.endswith(("\n", "\r")))
    limits.check_shape(path, line_count, dialect.width)
    table = _regular(body, dialect, line_count) or _irregular(path, _lines(body), dialect)
    return trimmed(table.to_pandas(), dialect.layout)


def _arrow_options(dialect: Dialect, wanted: Sequence[str] = ()) -> Any:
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
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(_BLOCK_BYTES, 10_000 * len(names))),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            _arrow_options(dialect),
        )
    except pa.ArrowInvalid:
        return None
    return table if len(table) == line_count else None


def _irregular(path: Path, lines: Iterable[str], dialect: Dialect) -> Any:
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


class _LineCounter(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream, self._feeds, self._ends_open = stream, 0, False

    @property
    def lines(self) -> int:
        return self._feeds + self._ends_open

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if block := self._stream.read(size):
            self._feeds += block.count(b"\n")
            self._ends_open = not block.endswith(b"\n")
        return block


class TextList:
    """A file too long to hold in memory, read a few columns at a time."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        with _opened(path) as stream:
            sample = stream.read(_SAMPLE_BYTES)
        end = len(sample) - 2
        while end > 0 and sample[end] >= 0x80:  # a character must not be cut in two
            end -= 2
        text, self.encoding = _decoded(path, sample[:end], encoding)
        self.path, self.dialect = path, _dialect(path, text)
        self.headers = self.dialect.layout.headers[: self.dialect.width]
        self._line_count = 0

    def batches(self, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        odd: list[str] = []
        rows = 0
        for batch in self._arrow_batches(wanted, odd):
            rows += len(batch)
            yield batch.to_pandas()
        if rows + len(odd) + self.dialect.top_lines < self._line_count:
            self._refuse_swallowed_rows()
        if odd:
            yield self._short_rows(odd)[list(wanted)]

    def _refuse_swallowed_rows(self) -> None:
        """Arrow reads on after an unclosed quotation mark, and takes the rows that follow for one cell."""
        row = rf"[\r\n](?:[^\r\n]*?{re.escape(self.dialect.separator)}){{{min(self.dialect.width - 1, 100)}}}"
        for batch in self._arrow_batches(self.headers, []):
            if any(pc.any(pc.match_substring_regex(column, row)).as_py() for column in batch.columns):
                raise limits.damaged(self.path, "an unclosed quotation mark hides the rows after it")

    def _arrow_batches(self, wanted: Sequence[str], odd: list[str]) -> Iterator[Any]:
        """Lines with too few or too many cells go to `odd`."""

        def set_aside(row: Any) -> str:
            odd.append(row.text)
            return "skip"

        start = pyarrow.csv.ReadOptions(
            column_names=self.headers,
            skip_rows=self.dialect.top_lines,
            encoding=self.encoding.replace("utf_8", "utf8"),
            block_size=_BLOCK_BYTES,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.separator, newlines_in_values=True, invalid_row_handler=set_aside
        )
        with _opened(self.path) as stream:
            try:
                counted = _LineCounter(stream)
                yield from pyarrow.csv.open_csv(counted, start, parsing, _arrow_options(self.dialect, wanted))
                self._line_count = counted.lines
            except (pa.ArrowInvalid, UnicodeDecodeError) as error:
                raise limits.damaged(self.path, f"{error}; for another encoding, give --encoding") from error

    def _short_rows(self, lines: list[str]) -> pd.DataFrame:
        try:
            return _irregular(self.path, io.StringIO("\n".join(lines)), self.dialect).to_pandas()
        except XlcalcError as error:
            cause = "a line has more cells than the header, or an unclosed quotation mark"
            raise limits.damaged(self.path, cause) from error
