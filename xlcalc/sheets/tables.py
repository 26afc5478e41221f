"""Plain tables of values, as CSV or xlsx."""

import sys
from pathlib import Path

import pandas as pd

from xlcalc.core.files import PathLike, check_output, replacing

SUFFIXES = (".csv", ".xlsx")


def write_table(frame: pd.DataFrame, path: PathLike | None) -> None:
    """By the path's suffix, or as CSV on standard output."""
    if path is None:
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    check_output(path, suffixes=SUFFIXES)
    with replacing(path) as temporary:
        if Path(path).suffix.lower() == ".csv":
            frame.to_csv(temporary, index=False, encoding="utf-8-sig")
        else:
            options = {"strings_to_formulas": False, "strings_to_urls": False}
            frame.to_excel(temporary, index=False, engine="xlsxwriter", engine_kwargs={"options": options})
