"""Long lists with one row for each result or event: patient, time, code, value, unit."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.inputs import Input
from xlcalc.intake.columns.dates import at_time_of_day, parse_dates
from xlcalc.intake.columns.finding import find_column, find_role, listed, option
from xlcalc.intake.columns.headers import meaning, phrases, spelling, words
from xlcalc.intake.columns.numerals import read_numerals
from xlcalc.intake.columns.quantities import Quantity, infer_units
from xlcalc.intake.columns.values import read_labels
from xlcalc.intake.columns.vocabulary import INPUT_WORDS, LIST_WORDS, OTHER_THINGS, VOID_STATUS
from xlcalc.intake.files import limits
from xlcalc.intake.files.layout import text_of
from xlcalc.intake.files.tables import Source, name_of, pieces_of
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

logger = logging.getLogger("xlcalc")

_MOST_TESTS_LISTED = 12
_TEST = ["code", "label", "unit"]
_OPTIONS = {"lab_columns": "--lab-column", "transfusion_columns": "--transfusion-column"}


@dataclass(frozen=True)
class Kind:
    """A test to take from a list, by `--lab-code NAME=CODE` or else by its name there."""

    input: Input
    names: tuple[str, ...] = ()  # beside the input's own and the vocabulary's
    required: bool = True

    def is_named(self, label: str) -> bool:
        """Further words are allowed, as in "Hemoglobin, blood gas", unless they make it another test."""
        names = self.names or (self.input.name, *phrases(INPUT_WORDS.get(self.input.name, "")))
        return any(meaning(name) <= words(label) for name in names) and not words(label) & OTHER_THINGS


def roles_in(headers: Sequence[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role in LIST_WORDS:
        if header := find_role(
            (header for header in headers if header not in roles.values()), role, LIST_WORDS
        ):
            roles[role] = header
    if "result" in words(roles.get("clock", "")) - words(roles.get("time", "")):
        del roles["clock"]  # when it was reported, not when it was drawn
    return roles


def is_long_list(table: pd.DataFrame, **reading: Unpack[Reading]) -> bool:
    named = Settings(reading).entries("lab_columns").items()
    roles = {*roles_in(list(table.columns)), *(role for role, entry in named if entry.value in table)}
    return (
        {"time", "value"} <= roles and bool(roles & {"patient", "case"}) and bool(roles & {"code", "label"})
    )


class LongList:
    def __init__(self, source: Source, reading: Reading, keyword: str = "lab_columns") -> None:
        self.name, self.settings, self._option = name_of(source), Settings(reading), _OPTIONS[keyword]
        self._pieces = pieces_of(source, reading, lambda headers: len(roles_in(headers)))
        self.headers = self._pieces.headers
        self.row_count = 0  # once it has been read
        self.roles = roles_in(self.headers)
        for role, entry in self.settings.entries(keyword).items():
            if role not in LIST_WORDS:
                raise unknown_name("column of a list", role, LIST_WORDS)
            if not entry.value:
                self.roles.pop(role, None)
            elif not entry.from_site or entry.value in self.headers:
                header = find_column(pd.DataFrame(columns=self.headers), str(entry.value))
                self.roles = {other: name for other, name in self.roles.items() if name != header} | {
                    role: header
                }

    def require(self, *roles: str) -> None:
        if missing := [role for role in roles if role not in self.roles]:
            offers = " and ".join(f'{self._option} {role}="HEADER"' for role in missing)
            raise XlcalcError(
                f"{self.name} has no column that is clearly its {' or '.join(missing)}. Give {offers}. "
                f"Its columns are {listed(self.headers)}."
            )

    @property
    def names_tests(self) -> bool:
        return "code" in self.roles or "label" in self.roles

    def columns(self, headers: Sequence[str]) -> Iterator[pd.DataFrame]:
        """In batches of rows."""
        return self._pieces.batches(headers)

    def _batches(self, roles: Collection[str]) -> Iterator[pd.DataFrame]:
        headers, count = {role: self.roles[role] for role in roles if role in self.roles}, 0
        for batch in self.columns(list(dict.fromkeys(headers.values()))):
            part = pd.DataFrame({role: batch[header] for role, header in headers.items()})
            yield part.set_axis(pd.RangeIndex(count, count + len(part)))
            count += len(part)
            limits.check(Path(self.name), count, limits.LIST_ROWS, "rows")
        self.row_count = count

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each code, label and unit, with one of its values and its number of rows, commonest first."""
        parts = []
        for batch in self._batches([*_TEST, "value"]):
            own = batch.assign(**{role: "" for role in (*_TEST, "value") if role not in batch})
            groups = own.groupby(_TEST, dropna=False, observed=True)["value"]
            parts.append(groups.agg(example="first", rows="size").reset_index())
        found = pd.concat(parts, ignore_index=True)
        found = found.assign(**{name: read_labels(found[name]).fillna("") for name in (*_TEST, "example")})
        tests = found.groupby(_TEST).agg({"example": "first", "rows": "sum"})
        return tests.sort_values("rows", ascending=False).reset_index()

    def rows(self, kinds: Mapping[str, Sequence[str]], identifier: str = "patient") -> pd.DataFrame:
        """Those with one of each kind's codes or labels; all, in a list that names no tests."""
        self.require(identifier, "time")
        place_of = {code.strip().casefold(): n for n, codes in enumerate(kinds.values()) for code in codes}
        parts = []
        for batch in self._batches((identifier, "time", "clock", "code", "label", "value", "unit", "status")):
            places = _kind_places(batch, place_of) if self.names_tests else np.zeros(len(batch), int)
            kept = np.flatnonzero(places >= 0)
            parts.append(batch.iloc[kept].assign(kind=pd.array(list(kinds), "str").take(places[kept])))
        rows = self._without_void(pd.concat(parts))
        rows["patient"] = read_labels(rows[identifier])
        rows["code"] = read_labels(rows.get("code", rows.get("label", rows["kind"])))
        rows["unit"] = read_labels(rows["unit"]).fillna("") if "unit" in rows else ""
        rows["time"] = read_times(rows["time"].rename(self.roles["time"]), rows.get("clock"), self.settings)
        self.settings.clock.check(self.name)
        rows["timed"] = rows["time"] != rows["time"].dt.normalize()
        shown = ", ".join(
            f"{role} “{self.roles[role]}”" for role in LIST_WORDS if role in self.roles and role in rows
        )
        logger.info("Columns of %s: %s.", self.name, shown)
        return rows

    def _without_void(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "status" not in rows:
            return rows
        statuses = read_labels(rows["status"])
        void = [status for status in statuses.dropna().unique() if re.search(VOID_STATUS, spelling(status))]
        dropped = statuses.isin(void)
        if void:
            logger.warning("In %s, %d rows are left out as %s.", self.name, dropped.sum(), listed(void))
        return rows[~dropped]

    def codes_of(self, name: str, kind: Kind) -> list[str]:
        """Those given, else the one test that bears the name."""
        if (given := self.settings.lab_codes(name)) or not self.names_tests:
            return given
        found = self.tests[
            np.array(
                [
                    kind.is_named(f"{code} {label}")
                    for code, label in self.tests[["code", "label"]].to_numpy()
                ],
                bool,
            )
        ]
        names = found["code"].mask(found["code"] == "", found["label"])
        codes = list(names[~names.str.casefold().duplicated()])
        if len(codes) == 1:
            logger.info("In %s, taking “%s” as %s.", self.name, codes[0], name)
        if len(codes) == 1 or not (codes or kind.required):
            return codes
        if not codes and kind.input.unit:
            found = self.tests[self.tests["unit"].map(kind.input.unit.find).notna()]
            found = found.sort_values("unit", key=lambda units: units.str.contains("mol"), kind="stable")
        raise self.which_test(
            name,
            found if len(found) else self.tests,
            "Several tests could be" if codes else "No test is named as",
        )

    def which_test(self, name: str, tests: pd.DataFrame, cause: str) -> XlcalcError:
        shown = tests.head(_MOST_TESTS_LISTED)
        lines = [
            f"  {'  '.join(filter(None, texts))}  (rows: {rows:,}{f'; one is {example}' if example else ''})"
            for *texts, example, rows in shown.to_numpy()
        ]
        lines += [f"  and {len(tests) - len(shown):,} more"] * (len(tests) > len(shown))
        ask = f"Give {option('--lab-code', name, 'CODE')} with a code or name; repeat it for several."
        return XlcalcError("\n".join([f"{cause} {name} in {self.name}. The candidates:", *lines, ask]))

    def measured(self, rows: pd.DataFrame, name: str, wanted: Input) -> pd.Series:
        """The rows' values in the input's unit. NaN where a value or its unit cannot be read."""
        values = pd.Series(np.nan, rows.index)
        said = self.settings.entries("units")
        for (code, unit), group in rows.groupby(["code", "unit"]):
            numerals = read_numerals(group["value"], self.settings.decimal, self._pieces.decimal)
            if unit and wanted.unit and not wanted.unit.find(unit):
                logger.warning(
                    "In %s, %s is no unit of %s: %d rows left out.", self.name, unit, name, len(group)
                )
                continue
            header = f"{code} ({unit})" if unit else f"{self.roles['value']}: {code}"
            quantity = Quantity(
                wanted,
                header if self.names_tests or unit else self.roles["value"],
                numerals,
                option_name=name,
            )
            quantity.take_stated_unit(None if unit else said.get(name) or said.get(wanted.name))
            quantity.settle_thousands()
            for question in infer_units([quantity]).values():
                raise question
            values[group.index] = quantity.cells({}).values
        return values

    def read(self, kinds: Mapping[str, Kind], identifier: str = "patient") -> pd.DataFrame:
        self.require(identifier, "time", "value")
        codes = {name: self.codes_of(name, kind) for name, kind in kinds.items()}
        rows = self.rows(codes, identifier)
        values = pd.Series(np.nan, rows.index)
        for name, kind in kinds.items():
            own = rows[rows["kind"] == name]
            if own.empty and kind.required:
                raise self.which_test(
                    name, self.tests, f"No row has the code {listed(codes[name])} given for"
                )
            values[own.index] = self.measured(own, name, kind.input)
        typed = rows.assign(typed=read_labels(rows["value"]), value=values)
        return typed[["patient", "time", "timed", "kind", "code", "value", "unit", "typed"]]


def _kind_places(batch: pd.DataFrame, place_of: Mapping[str, int]) -> np.ndarray:
    """For each row, the place of the kind that its code or label names, or -1."""
    found = np.full(len(batch), -1)
    for role in {"code", "label"} & set(batch.columns):
        rows, names = pd.factorize(batch[role])
        places = [place_of.get(text_of(name).casefold(), -1) for name in names.tolist()]
        found = np.maximum(found, np.array([*places, -1])[rows])
    return found


def read_times(dates: pd.Series, clock: pd.Series | None, settings: Settings) -> pd.Series:
    """With the time of day from a column of its own, where a date has none."""
    times = parse_dates(dates, settings.date_order, settings.clock)
    if clock is None:
        return times
    joined = at_time_of_day(times, clock, settings.clock).fillna(times)
    # A full timestamp there stands by itself. Spreadsheets put a time alone on their day zero.
    stamps = parse_dates(clock, settings.date_order, settings.clock)
    joined = joined.mask(stamps.dt.year > 1904, stamps)
    return times.mask(times.isna() | (times == times.dt.normalize()), joined)
