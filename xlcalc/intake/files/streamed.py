"""A text file too long to hold in memory."""

import io
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.files import limits
from xlcalc.intake.files.delimited import arrow_options, decoded, dialect_of, irregular, opened

_SAMPLE_BYTES = 4 * limits.MB
_BLOCK_BYTES = limits.MB  # Arrow parses small blocks twice as fast, and reads up to 32 ahead
_BLOCKS_IN_A_BATCH = 8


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
            self._feeds += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            self._ends_open = not block.endswith(b"\n")
        return block


class TextList:
    """A file too long to hold in memory, read a few columns at a time."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        with opened(path) as stream:
            sample = stream.read(_SAMPLE_BYTES)
        end = len(sample) - 2
        while end > 0 and sample[end] >= 0x80:  # a character must not be cut in two
            end -= 2
        text, self.encoding = decoded(path, sample[:end], encoding)
        self.path, self.dialect = path, dialect_of(path, text)
        self.headers = self.dialect.layout.headers[: self.dialect.width]
        self._start, self._line_count = text[: _BLOCK_BYTES // 2], 0

    def first_rows(self) -> pd.DataFrame:
        """Enough to see what each column holds."""
        names = pyarrow.csv.ReadOptions(column_names=self.headers, skip_rows=self.dialect.top_lines)
        parsing = self._parsing(lambda row: "skip")
        start = pa.py_buffer(self._start.encode())
        return pyarrow.csv.read_csv(start, names, parsing, arrow_options(self.dialect)).to_pandas()

    def _parsing(self, odd_row: Callable[[Any], str]) -> Any:
        return pyarrow.csv.ParseOptions(
            delimiter=self.dialect.separator, newlines_in_values=True, invalid_row_handler=odd_row
        )

    def batches(self, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        odd: list[str] = []
        rows = 0
        blocks = self._arrow_batches(wanted, odd)

        def parsed() -> Any:
            some = list(islice(blocks, _BLOCKS_IN_A_BATCH))
            return pa.Table.from_batches(some) if some else None

        with closing(blocks), ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(parsed)
            while (batch := coming.result()) is not None:
                coming = ahead.submit(parsed)
                rows += len(batch)
                yield self._without_headers(batch)
        if rows + len(odd) + self.dialect.top_lines < self._line_count:
            self._refuse_swallowed_rows()
        if odd:
            yield self._short_rows(odd)[list(wanted)]

    def _without_headers(self, batch: Any) -> pd.DataFrame:
        """As where exports were joined. One in another order would put its values in the wrong columns."""
        rows = batch.to_pandas()
        first = min(batch.columns, key=lambda column: column.nbytes)
        if not pc.any(pc.is_in(first, pa.array(self.headers, first.type))).as_py():
            return rows
        named = rows[rows.iloc[:, 0].isin(self.headers)]
        headers = named[named.isin(self.headers).all(axis=1)]
        if (headers != list(rows.columns)).any(axis=None):
            raise XlcalcError(
                f"{self.path} has a second table under the first, with its columns in another order. "
                "Export both with the same columns."
            )
        return rows.drop(headers.index).reset_index(drop=True) if len(headers) else rows

    def _refuse_swallowed_rows(self) -> None:
        """Arrow reads on after an unclosed quotation mark, and takes the rows that follow for one cell."""
        row = rf"[\r\n](?:[^\r\n]*?{re.escape(self.dialect.separator)}){{{min(self.dialect.width - 1, 100)}}}"
        for batch in self._arrow_batches(self.headers, []):
            if any(pc.any(pc.match_substring_regex(column, row)).as_py() for column in batch.columns):
                raise limits.damaged(self.path, "an unclosed quotation mark hides the rows after it")

    def _arrow_batches(self, wanted: Sequence[str], odd: list[str]) -> Generator[Any, None, None]:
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
        parsing = self._parsing(set_aside)
        with opened(self.path) as stream:
            try:
                counted = _LineCounter(stream)
                yield from pyarrow.csv.open_csv(counted, start, parsing, arrow_options(self.dialect, wanted))
                self._line_count = counted.lines
            except (pa.ArrowInvalid, UnicodeDecodeError) as error:
                raise limits.damaged(self.path, f"{error}; for another encoding, give --encoding") from error

    def _short_rows(self, lines: list[str]) -> pd.DataFrame:
        try:
            return irregular(self.path, io.StringIO("\n".join(lines)), self.dialect).to_pandas()
        except XlcalcError as error:
            cause = "a line has more cells than the header, or an unclosed quotation mark"
            raise limits.damaged(self.path, cause) from error
