"""Plain tables of values, as CSV or xlsx. Text stays text in both."""

import sys
from pathlib import Path

import pandas as pd

from xlcalc.core.files import PathLike, check_output, replacing
from xlcalc.sheets import csv_output

SUFFIXES = (".csv", ".xlsx")


def write_table(frame: pd.DataFrame, path: PathLike | None) -> None:
    """By the path's suffix, or as CSV on standard output."""
    if path is None:
        sys.stdout.flush()
        csv_output.write(frame, sys.stdout.buffer, csv_output.STANDARD)
        sys.stdout.buffer.flush()
    elif check_output(path, suffixes=SUFFIXES).suffix.lower() == ".csv":
        with replacing(path) as temporary, temporary.open("wb") as stream:
            stream.write(csv_output.BYTE_ORDER_MARK)
            csv_output.write(frame, stream, csv_output.local_marks())
    else:
        from xlcalc.sheets.xlsx_output import write

        write(frame, Path(path), {}, {})
