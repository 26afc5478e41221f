"""Finding a column by the name that a user gave, or by its role."""

import difflib
from collections.abc import Collection, Iterable

import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.headers import phrases, spelling, words
from xlcalc.intake.columns.vocabulary import ROLE_WORDS

_MOST_LISTED = 25


def find_column(table: pd.DataFrame, name: str) -> str:
    """The header that the user means by `name`, whatever its case and punctuation."""
    found = columns_called(table.columns, name)
    if len(found) == 1:
        return found[0]
    if found:
        raise XlcalcError(f"{name!r} could be any of the columns {listed(found)}. Type one exactly.")
    headers = [str(header) for header in table.columns]
    close = difflib.get_close_matches(name, headers, 3)
    offer = f"Did you mean {listed(close)}?" if close else f"The columns are {listed(headers)}."
    raise XlcalcError(f"There is no column called {name!r}. {offer}")


def columns_called(headers: Collection[str], name: str) -> list[str]:
    if name in headers:
        return [name]
    wanted = spelling(name).replace(" ", "")
    found = [header for header in headers if wanted and spelling(str(header)).replace(" ", "") == wanted]
    return [header for header in found if header.casefold() == name.casefold()] or found


def find_role(headers: Iterable[str], role: str) -> str | None:
    """The column that best serves as `patient`, `surgery_date` and so on."""
    by_words = {words(header) - {"of", "der"}: header for header in reversed(list(headers))}
    return next((by_words[key] for key in map(words, phrases(ROLE_WORDS[role])) if key in by_words), None)


def listed(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    shown = [f"“{name}”" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def option(name: str, key: str, value: str) -> str:
    """An option as it is typed in any shell."""
    plain = value.replace("_", "").replace(".", "").replace("/", "").isalnum()
    return f"{name} {key}={value}" if plain or not value else f'{name} {key}="{value}"'
