"""From a file to a table of cells."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd

from xlcalc.core.files import PathLike

Source: TypeAlias = PathLike | pd.DataFrame


def read_table(source: Source, sheet: str | None = None) -> pd.DataFrame:
    """Every data row and column, with text cells as typed."""
    if isinstance(source, pd.DataFrame):
        return source
    if Path(source).suffix == ".xlsx":
        return pd.read_excel(source, sheet_name=sheet or 0, engine="calamine", dtype=object)
    return pd.read_csv(source, dtype=str, keep_default_na=False)
