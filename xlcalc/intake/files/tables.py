"""From a file to a table of cells."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import pandas as pd
import pyarrow as pa

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.intake.columns.numerals import decimal_mark
from xlcalc.intake.files import delimited, labelled, limits
from xlcalc.intake.files.layout import unique
from xlcalc.intake.files.streamed import TextList
from xlcalc.intake.files.workbooks import Fitness, read_workbook
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

Source: TypeAlias = PathLike | pd.DataFrame

# Keys of a table's `attrs`.
DECIMAL = "decimal"  # the decimal mark that its cells show, if they do
ALL_TEXT = "all_text"  # its file does not tell numbers from text
LABELS = "labels"  # what a statistics program's file says of each column

_SIGNATURES = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_NEVER_TEXT = (".xlsx", ".xlsm", ".ods", ".parquet")
_STREAMED_FROM_BYTES = 8 * limits.MB
_GZIP_RATIO = 10


@dataclass(frozen=True)
class Pieces:
    """A table of any length, of which some columns are read a piece at a time."""

    headers: list[str]
    batches: Callable[[Sequence[str]], Iterator[pd.DataFrame]]
    decimal: str | None = None
    first_rows: Callable[[], pd.DataFrame] | None = None  # where that is quicker than the first batch


def read_table(source: Source, sheet: str | None = None, **reading: Any) -> pd.DataFrame:
    """Every data row and column under unique headers, with text cells as typed and blanks missing."""
    return table_of(source, Settings(cast(Reading, {**reading, "sheet": sheet})))


def table_of(source: Source, settings: Settings, fitness: Fitness | None = None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        table = source.set_axis(unique(map(str, source.columns)), axis=1)
    else:
        table = _read_file(_path_of(source), settings, fitness)
    if not len(table):
        raise XlcalcError(
            f"There is a header but no data row in {name_of(source)}. Fill it in, or check the export."
        )
    table.attrs[DECIMAL] = settings.decimal or table.attrs.get(DECIMAL) or decimal_mark(table)
    return table


def pieces_of(source: Source, reading: Reading, fitness: Fitness | None = None) -> Pieces:
    """A long list. The options' sheet is that of the cases, so it does not apply."""
    settings = Settings({**reading, "sheet": None})
    if not isinstance(source, pd.DataFrame):
        path = _path_of(source)
        kind, size = _format_of(path), path.stat().st_size
        limits.check(path, size, limits.LIST_BYTES, "MB")
        if kind == "parquet":
            with _parquet(path) as file:
                return Pieces(file.schema_arrow.names, lambda wanted: _parquet_batches(path, wanted))
        if kind == "text" and size * (_GZIP_RATIO if path.suffix == ".gz" else 1) > _STREAMED_FROM_BYTES:
            text = TextList(path, settings.encoding)
            return Pieces(text.headers, text.batches, settings.decimal, text.first_rows)
    table = table_of(source, settings, fitness)
    return Pieces(list(table.columns), lambda wanted: iter([table[list(wanted)]]), table.attrs[DECIMAL])


def name_of(source: Source) -> str:
    return "the table" if isinstance(source, pd.DataFrame) else str(source)


def _path_of(source: Any) -> Path:
    try:
        return Path(source)
    except TypeError:
        raise XlcalcError(f"Give a file's path or a DataFrame, not a {type(source).__name__}.") from None


def _format_of(path: Path) -> str:
    """By its first bytes: exports are often named .xls whatever they hold."""
    if not path.is_file():
        cause = (
            "is a folder" if path.is_dir() else "is not a regular file" if path.exists() else "does not exist"
        )
        raise XlcalcError(f"{path} {cause}. Check the file's name.")
    try:
        with path.open("rb") as stream:
            signature = stream.read(4)
    except OSError as error:
        raise XlcalcError(
            f"Cannot read {path}: {error.strerror}. Close it if it is open elsewhere."
        ) from error
    if not signature:
        raise limits.empty(path)
    if kind := labelled.SIGNATURES.get(signature) or labelled.SUFFIXES.get(path.suffix.lower()):
        return kind
    if signature not in _SIGNATURES and path.suffix.lower() in _NEVER_TEXT:
        raise limits.damaged(path, f"its content is not {path.suffix[1:]}")
    return _SIGNATURES.get(signature, "text")


def _read_file(path: Path, settings: Settings, fitness: Fitness | None) -> pd.DataFrame:
    kind = _format_of(path)
    limits.check(path, path.stat().st_size, limits.FILE_BYTES, "MB")
    if kind == "workbook":
        return read_workbook(path, settings.given.get("sheet"), settings.single("sheet"), fitness)
    if settings.given.get("sheet") is not None:
        raise XlcalcError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if kind == "parquet":
        return _read_parquet(path)
    if kind != "text":
        table, labels = labelled.read_labelled(path, kind, settings.encoding)
        table.attrs[LABELS] = labels
        return table
    table = delimited.read_text(path, settings.encoding)
    table.attrs[ALL_TEXT] = True
    return table


@contextmanager
def _parquet(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise limits.damaged(path, error) from error


def _read_parquet(path: Path) -> pd.DataFrame:
    with _parquet(path) as file:
        about = file.metadata
        limits.check_shape(path, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        limits.check(path, unpacked, limits.UNPACKED_BYTES, "MB unpacked")
        # Whole numbers with gaps would become floats, and long identifiers lose digits.
        table = file.read().to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    table = table.reset_index(drop=not any(table.index.names))
    return table.set_axis(unique(map(str, table.columns)), axis=1)


def _parquet_batches(path: Path, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
    with _parquet(path) as file:
        for batch in file.iter_batches(500_000, columns=list(wanted)):
            yield batch.to_pandas(ignore_metadata=True, types_mapper={pa.int64(): pd.Int64Dtype()}.get)
