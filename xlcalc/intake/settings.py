"""The user's options laid over the site file, checked once."""

import codecs
import difflib
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.inputs import Input
from xlcalc.core.site import Site, load_site
from xlcalc.core.units import UNITS
from xlcalc.intake.columns.finding import columns_called, find_column, find_role
from xlcalc.intake.columns.header_index import has_prime
from xlcalc.intake.columns.vocabulary import COLUMN_KEYS, INPUT_WORDS, LIST_KINDS, PRIME_UNITS_KEY
from xlcalc.intake.columns.zones import Clock, checked_timezone
from xlcalc.intake.options import Reading

logger = logging.getLogger("xlcalc")

# Where the site file keeps each keyword.
BY_INPUT = {"columns": "columns", "units": "units", "values": "set", "codes": "codes"}
IN_READ = ("sheet", "date_order", "decimal", "encoding", "timezone")
IN_LABS = {
    "lab_codes": "codes",
    "lab_columns": "columns",
    "transfusion_columns": "transfusion_columns",
    "post_sample": "post_sample",
    "lists_complete": "lists_complete",
}
_SINGLE_IN_LABS = {"post_sample", "lists_complete"}
DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
DATE_ORDERS = ("dmy", "mdy", "ymd")
_OPTIONS = {"columns": "--column", "units": "--unit", "values": "--set", "codes": "--code"}


@dataclass(frozen=True)
class Entry:
    """One thing said about an input. A site file's entry gives way to what a file says itself."""

    key: str  # as typed, perhaps with a unit: prime_ml
    value: Any
    from_site: bool

    @property
    def texts(self) -> list[str]:
        """Its one value or several, without any that is empty."""
        return _texts(self.value)


class Settings:
    def __init__(self, reading: Reading) -> None:
        for keyword in reading.keys() - Reading.__annotations__.keys():
            raise unknown_name("option", keyword, Reading.__annotations__)
        _check_mappings(reading)
        self.given: Mapping[str, Any] = reading
        self.site = load_site(reading.get("site"))
        _check_site(self.site)
        self.date_order = self._choice("date_order", DATE_ORDERS)
        self.decimal = DECIMAL_MARKS.get(self._choice("decimal", DECIMAL_MARKS) or "")
        self.clock = Clock(checked_timezone("timezone", self.single("timezone") or ""))
        self.encoding = self.single("encoding")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise XlcalcError(f"{self.encoding!r} is not an encoding, as cp1250 and mac_roman are.") from None

    def single(self, keyword: str) -> str | None:
        value = self.given.get(keyword) or self.site.section("read" if keyword in IN_READ else "labs").get(
            keyword
        )
        return None if value is None else str(value)

    def _choice(self, keyword: str, choices: Collection[str]) -> str | None:
        value = self.single(keyword)
        if value is not None and value.lower() not in choices:
            raise unknown_name(keyword.replace("_", " "), value, filter(str.isalpha, choices))
        return value and value.lower()

    def entries(self, keyword: str) -> dict[str, Entry]:
        """By key, the site's first."""
        own = self.site.section(BY_INPUT[keyword]) if keyword in BY_INPUT else None
        layers = (
            self.site.section("labs").get(IN_LABS[keyword]) if own is None else own,
            self.given.get(keyword),
        )
        merged: dict[str, Entry] = {}
        for layer, from_site in zip(layers, (True, False), strict=True):
            for key, value in (layer or {}).items():
                merged.pop(key, None)
                merged[key] = Entry(key, value, from_site)
        return merged

    def by_input(self, keyword: str, inputs: Sequence[Input]) -> dict[str, Entry]:
        """By input name, whether the key is that name or the input's column in some unit."""
        entries = self.entries(keyword)
        names = _names_of(inputs) if entries else {}
        winner_last = sorted(entries.values(), key=lambda e: (not e.from_site, e.key == PRIME_UNITS_KEY))
        return {names[entry.key]: entry for entry in winner_last if entry.key in names}

    def header(self, table: pd.DataFrame, role: str) -> str | None:
        """The column for `patient`, `surgery_date` and so on: the one named, or else by its words."""
        entry = self.entries("columns").get(role)
        if entry and (not entry.from_site or set(entry.texts) & set(table.columns)):
            if len(entry.texts) > 1:
                raise XlcalcError(f"--column {role} takes one column, not {len(entry.texts)}.")
            return find_column(table, entry.texts[0]) if entry.texts else None
        return find_role(table.columns, role)

    def ignored(self) -> tuple[list[str], list[str]]:
        """The columns to leave out: those of this run, and the site's."""
        return _texts(self.given.get("ignore")), _texts(self.site.section("read").get("ignore"))

    def ignored_in(self, table: pd.DataFrame) -> set[str]:
        """A site file serves many files, so its columns need not all be in this one."""
        given, usual = self.ignored()
        in_file = (header for name in usual for header in columns_called(table.columns, name))
        return {*(find_column(table, name) for name in given), *in_file}

    def lab_codes(self, name: str) -> list[str]:
        entry = self.entries("lab_codes").get(name)
        return entry.texts if entry else []

    def check_names(self, inputs: Sequence[Input]) -> None:
        """Refuse a mistyped name. One site file serves every calculator, so their names all pass."""
        own = _names_of(inputs)
        for keyword, option in _OPTIONS.items():
            listed = {"columns": COLUMN_KEYS, "units": LIST_KINDS}.get(keyword, ())
            for entry in self.entries(keyword).values():
                if entry.key not in own and entry.key not in listed:
                    place = f"[{BY_INPUT[keyword]}] of {self.site.origin}" if entry.from_site else option
                    _check_stranger(entry, place, inputs)
        units = self.by_input("values", inputs).get("rbc_units")
        if units and units.from_site and sets_red_cells(units.key, units.value):
            raise XlcalcError(
                f"In [set] of {self.site.origin}, {units.key} could mean units transfused or units in a "
                f"bypass prime. For the prime, write {PRIME_UNITS_KEY}. "
                "For units transfused, give --set with each file."
            )
        for key in self.entries("lab_codes"):
            if key not in LIST_KINDS and key not in own and key not in INPUT_WORDS:
                raise unknown_name("lab code", key, LIST_KINDS)


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple | set) else [value]
    return [str(one) for one in values if one is not None and str(one)]


def sets_red_cells(key: str, value: Any) -> bool:
    """Whether a site's `[set]` would give every patient red cells, whichever calculator read it."""
    return key == "rbc_units" and str(value).strip("0.,- ") != ""


def _names_of(inputs: Sequence[Input]) -> dict[str, str]:
    columns = {
        wanted.column_in(unit): wanted.name
        for wanted in inputs
        for unit in (wanted.unit.convertible if wanted.unit else ())
    }
    in_prime = {PRIME_UNITS_KEY: "rbc_units"} if has_prime(inputs) else {}
    return columns | in_prime | {wanted.name: wanted.name for wanted in inputs}


def _check_stranger(entry: Entry, place: str, inputs: Sequence[Input]) -> None:
    shipped = [wanted for calculator in catalogue.calculators() for wanted in calculator.inputs]
    known = [*_names_of([*inputs, *shipped]), *INPUT_WORDS, *COLUMN_KEYS]
    if entry.key in known or _without_unit(entry.key) in INPUT_WORDS:
        if not entry.from_site:
            logger.warning("%s %s is not used here.", place, entry.key)
    elif close := difflib.get_close_matches(entry.key.lower(), known, 1, 0.75):
        raise XlcalcError(f"In {place}, there is no input called {entry.key!r}. Did you mean {close[0]}?")
    elif entry.from_site:
        logger.warning("In %s, %r is no input of a built-in calculator or of this one.", place, entry.key)
    else:
        raise unknown_name("input", entry.key, (wanted.name for wanted in inputs[:40]))


def _without_unit(key: str) -> str:
    return min((key.removesuffix(f"_{unit.suffix}") for unit in UNITS), key=len)


def _check_mappings(reading: Mapping[str, Any]) -> None:
    for keyword in (*BY_INPUT, *IN_LABS.keys() - _SINGLE_IN_LABS):
        if not isinstance(reading.get(keyword) or {}, Mapping):
            raise XlcalcError(f'{keyword} must be a dictionary, as in {{"name": "value"}}.')
    if not all(isinstance(codes, Mapping) for codes in (reading.get("codes") or {}).values()):
        raise XlcalcError('codes must hold a dictionary for each input, as in {"sex": {1: "male"}}.')


def _check_site(site: Site) -> None:
    for section, keys in (("read", (*IN_READ, "ignore")), ("labs", tuple(IN_LABS.values()))):
        for key in site.section(section):
            if key not in keys:
                raise XlcalcError(f"In {site.origin}, [{section}] takes {', '.join(keys)}; not {key!r}.")
    tables = {
        f"labs.{key}": value for key, value in site.section("labs").items() if key not in _SINGLE_IN_LABS
    }
    tables |= {f"codes.{key}": value for key, value in site.section("codes").items()}
    for section in ("columns", "units", "set"):
        for key, value in site.section(section).items():
            if isinstance(value, dict) or (isinstance(value, list) and section != "columns"):
                raise XlcalcError(f"In {site.origin}, {key} under [{section}] must be one value.")
    for key, value in tables.items():
        if not isinstance(value, dict):
            raise XlcalcError(f'In {site.origin}, {key} must be a table, as in {{ name = "value" }}.')
