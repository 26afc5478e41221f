"""SPSS, Stata and SAS files, with their labels and codes for missing."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.intake.columns.codes import says_missing
from xlcalc.intake.files import limits

# By their first bytes, or else their names. Each is the end of a function's name in pyreadstat.
SIGNATURES = {b"$FL2": "sav", b"$FL3": "sav", b"<sta": "dta"}
SUFFIXES = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}

_MISSING = "missing"
_OPEN_BAND = re.compile(r"\d.*(or more|oder mehr|\+)|[<>≤≥] ?=? ?\d")  # "4 or more" is not 4
_LARGEST_WHOLE = 1e15


class Labels(dict[str, str]):
    """What the file says of each column."""

    def __deepcopy__(self, _: object) -> "Labels":
        return self  # pandas copies attrs on every operation


def read_labelled(path: Path, kind: str, encoding: str | None) -> tuple[pd.DataFrame, Labels]:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{kind}")
    options: dict[str, Any] = {"encoding": encoding} if encoding and kind != "por" else {}
    try:
        about = read(path, metadataonly=True, **options)[1]
        limits.check_shape(path, about.number_rows or 0, about.number_columns)
        options |= {"user_missing": True} if kind in ("sav", "dta", "sas7bdat") else {}
        table, about = read(path, dates_as_pandas_datetime=True, **options)
        meanings = about.variable_value_labels
        if kind == "sas7bdat" and (catalogue := _catalogue_beside(path)):
            formats = pyreadstat.read_sas7bcat(catalogue)[1].value_labels
            meanings = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise limits.damaged(path, f"{error}; for another encoding, give --encoding") from error
    columns = {
        name: _decoded(
            column,
            meanings.get(name, {}),
            about.missing_ranges.get(name, ()),
            about.missing_user_values.get(name, ()),
        )
        for name, column in table.items()
    }
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    return pd.DataFrame(columns), Labels(labels)


def _catalogue_beside(path: Path) -> Path | None:
    """SAS keeps the meanings of codes in a file of their own."""
    return next(
        filter(Path.is_file, (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))), None
    )


def _decoded(
    column: pd.Series,
    meanings: Mapping[Any, str],
    ranges: Sequence[Mapping[str, Any]],
    letters: Sequence[str],
) -> pd.Series:
    """Codes for missing become the word, never a blank: for blood given, a blank means none."""
    if column.dtype.kind == "M":
        return column.astype("datetime64[us]")
    column = column.mask(column.isin([""]))
    missing = column.isin([*letters, *(code for code, meant in meanings.items() if says_missing(meant))])
    for span in ranges:
        missing |= column.dropna().between(span["lo"], span["hi"]).reindex(column.index, fill_value=False)
    known = column.mask(missing).infer_objects()
    # Where only some values have a label, as 0 for "none", the numbers are amounts.
    if meanings and known.dropna().isin(list(meanings)).all() and not _only_zero(meanings):
        known = known.map(meanings).astype("str")
    elif known.dtype.kind == "f" and ((given := known.dropna()) % 1 == 0).all():
        known = known.astype("Int64") if (np.abs(given) < _LARGEST_WHOLE).all() else known
    bands = {code: meant for code, meant in meanings.items() if _OPEN_BAND.search(meant)}
    if (banded := column.isin(list(bands))).any():
        known = known.astype(object).mask(banded, column.map(bands))
    return known.astype(object).mask(missing, _MISSING) if missing.any() else known


def _only_zero(meanings: Mapping[Any, str]) -> bool:
    return {code for code, meant in meanings.items() if not says_missing(meant)} <= {0}
