"""How large an input may be, and the refusals of files that cannot be used."""

from pathlib import Path

from xlcalc.core.errors import XlcalcError

MB = 1_000_000

FILE_BYTES = 1_000 * MB  # of a table that is read whole, before and after gunzip
UNPACKED_BYTES = 2_000 * MB  # of a workbook or a Parquet file
ROWS = 2_000_000
COLUMNS = 20_000
CELLS = 100_000_000
LIST_BYTES = 20_000 * MB  # of a long list, which is read in pieces
LIST_ROWS = 200_000_000


def check(path: Path, amount: int, limit: int, what: str) -> None:
    if amount > limit:
        most = f"{limit // MB:,} {what}" if what.startswith("MB") else f"{limit:,} {what}"
        raise XlcalcError(f"{path} is over the limit of {most}. Split it, or export only what is needed.")


def check_shape(path: Path, rows: int, columns: int) -> None:
    check(path, rows, ROWS, "rows")
    check(path, columns, COLUMNS, "columns")
    check(path, rows * columns, CELLS, "cells")


def damaged(path: Path, cause: object) -> XlcalcError:
    return XlcalcError(f"{path} is damaged or incomplete ({str(cause)[:200]}). Export or copy it again.")


def protected(path: Path) -> XlcalcError:
    return XlcalcError(f"{path} is password-protected. Open it and save a copy without the password.")


def empty(name: object) -> XlcalcError:
    return XlcalcError(f"{name} is empty. Check the export that made it.")
