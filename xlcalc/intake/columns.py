"""Which column holds what."""

import pandas as pd

from xlcalc.core.errors import unknown_name


def find_column(table: pd.DataFrame, name: str) -> str:
    """The header that the user means by `name`."""
    for header in table.columns:
        if str(header).strip().casefold() == name.strip().casefold():
            return header
    raise unknown_name("column", name, map(str, table.columns))
