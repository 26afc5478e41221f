"""Columns that are no declared input: dates, numbers and labels."""

from collections import Counter
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from xlcalc.core.cells import DASHES, MISSING_WORDS
from xlcalc.core.errors import XlcalcError
from xlcalc.core.units import UNITS
from xlcalc.intake.columns.dates import parse_dates
from xlcalc.intake.columns.headers import words
from xlcalc.intake.columns.numerals import Numerals, all_matching, distinct_cells, read_numerals
from xlcalc.intake.files.tables import ALL_TEXT, DECIMAL
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

# No sign but a minus, no leading zero, and no more whole digits than a spreadsheet keeps.
_WHOLE_NUMBER = r"-?(0|[1-9][0-9]{0,14})"
_PLAIN_NUMBER = rf"{_WHOLE_NUMBER}([.,][0-9]+(e-?[0-9]+)?)?"
_SCIENTIFIC = r"[1-9]([.,][0-9]{1,14})?[eE]\+[0-9]{2}"
_SHORTEST_ROUNDED = len("1E+11")
# A spreadsheet saves six digits of a long number in CSV, and keeps fifteen in a cell.
_ZEROS_FOR_DIGITS = r"[0-9]{6}0{6,}|[0-9]{15}0+"
_IDENTIFYING = {"id", "case", "patient", "code", "icd", "ops", "mrn", "fall"}


def read_dates(column: pd.Series, **reading: Unpack[Reading]) -> pd.Series:
    """Dates and times, with NaT for a cell that holds none. Asks where day and month could be swapped."""
    settings = Settings(reading)
    return parse_dates(column, settings.date_order, settings.clock)


def read_numbers(column: pd.Series, **reading: Unpack[Reading]) -> pd.Series:
    """Floats, with NaN for a cell that holds none or is in another unit than its column."""
    read = read_numerals(column, Settings(reading).decimal if reading else None, column.attrs.get(DECIMAL))
    if read.doubtful:
        raise read.doubt(str(column.name), read.doubtful[0])
    read.values[_in_other_units(read, str(column.name))] = np.nan
    values = read.values[read.places]
    return pd.Series(np.where(np.isfinite(values), values, np.nan), column.index, name=column.name)


def _in_other_units(read: Numerals, header: str) -> list[int]:
    if not read.units:
        return []
    usual, count = Counter(read.units.values()).most_common(1)[0]
    units = [unit for unit in UNITS if unit.find(usual) == unit]
    mostly = 2 * count > np.isfinite(read.values).sum()
    accepted = any(mostly or unit.named_in(header) == unit for unit in units)
    return [place for place, unit in read.units.items() if not accepted or unit != usual]


def read_labels(column: pd.Series) -> pd.Series:
    """Text without surrounding spaces, missing for a blank cell. The number 7.0 is "7"."""
    cells, places = distinct_cells(column)
    labels = cells.str.strip()
    return labels.mask(labels == "").take(places).set_axis(column.index).rename(column.name)


def read_entries(column: pd.Series) -> pd.Series:
    """As text, and missing where a cell is blank or only says that there is no value."""
    labels = read_labels(column)
    return labels.mask(labels.str.lower().isin([*DASHES, *MISSING_WORDS]))


def read_identifiers(column: pd.Series) -> pd.Series:
    """As `read_labels`, but stops if a spreadsheet has rounded them, which makes several patients one."""
    labels = read_labels(column)
    long = pd.Series(labels[labels.str.len() >= _SHORTEST_ROUNDED].unique())
    digits = long[long.str.fullmatch(r"[0-9]{12,}")]
    lost = long[long.str.fullmatch(_SCIENTIFIC)]
    if lost.empty and digits.str.fullmatch(_ZEROS_FOR_DIGITS).all():
        lost = digits
    if len(lost):
        raise XlcalcError(
            f"“{column.name}” holds identifiers such as “{lost.iloc[0]}”. A spreadsheet has rounded them, so "
            "different patients may look the same. Export the file again, and do not save it from a "
            "spreadsheet unless that column is formatted as text."
        )
    return labels


def typed_table(table: pd.DataFrame) -> pd.DataFrame:
    """With a text file's columns of numbers as numbers. Whatever would lose its spelling stays text."""
    if not table.attrs.get(ALL_TEXT):
        return table
    mark = table.attrs.get(DECIMAL)
    return pd.DataFrame({name: _typed(column, mark) for name, column in table.items()}, table.index)


def _typed(column: pd.Series, mark: str | None) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    if (whole := all_matching(column, f"^{_WHOLE_NUMBER}$")) is not None:
        integers = whole.cast(pa.int64()).to_pandas(
            types_mapper=lambda _: pd.Int64Dtype() if whole.null_count else None
        )
        return integers.set_axis(column.index)
    identifying = bool(words(str(column.name)) & _IDENTIFYING)
    if mark == "." and not identifying and (plain := all_matching(column, rf"^{_WHOLE_NUMBER}(\.[0-9]+)?$")):
        return pd.Series(plain.cast(pa.float64()).to_numpy(zero_copy_only=False), column.index)
    if not column.str.match("-?[0-9]").any():
        return column
    cells, places = distinct_cells(column)
    numeric = cells.str.fullmatch(_PLAIN_NUMBER)
    texts = cells[~numeric].dropna().str.strip().str.lower()
    if not numeric.any() or not (texts.isin([*DASHES, *MISSING_WORDS, ""]) | texts.str.match("[<>]")).all():
        return column
    read = read_numerals(cells.where(numeric), None, mark)
    values = read.values[read.places]
    fractions = cells[numeric].str.contains("[.,]").any()
    if read.doubtful or (fractions and identifying):
        return column
    if len(texts):
        mixed = np.where(numeric, values.astype(object), cells.to_numpy(object))
        return pd.Series(mixed[places], column.index, dtype=object)
    return pd.Series(values[places], column.index)
