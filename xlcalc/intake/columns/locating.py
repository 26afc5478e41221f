"""Which columns hold which input: as the user said, or else by their headers."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from xlcalc.core import units
from xlcalc.core.cells import DASHES
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import YES_NO, Blank, Input
from xlcalc.intake.columns.blood import is_in_ml, is_lab_count
from xlcalc.intake.columns.choices import code_key
from xlcalc.intake.columns.codes import NONE_WORDS, says_missing
from xlcalc.intake.columns.finding import columns_called, find_column, listed, option
from xlcalc.intake.columns.header_index import Headers
from xlcalc.intake.columns.numerals import distinct_cells
from xlcalc.intake.columns.vocabulary import PRIME_UNITS_KEY, RED_CELL_INPUTS
from xlcalc.intake.files.layout import is_blank, text_of
from xlcalc.intake.settings import Settings

_BETWEEN, _, _STAY = RED_CELL_INPUTS
_GLANCE = 50  # rows, which settle it for most columns


@dataclass(frozen=True)
class Located:
    columns: list[pd.Series]  # several are added up
    is_set: bool = False  # one cell, set for all rows

    @property
    def headers(self) -> list[str]:
        return [] if self.is_set else [str(column.name) for column in self.columns]


def adds_up(wanted: Input) -> bool:
    return wanted.unit in (units.RED_CELL_UNITS, units.GRAM, *units.ML.convertible)


class Locating:
    def __init__(
        self, table: pd.DataFrame, headers: Headers, inputs: Sequence[Input], settings: Settings
    ) -> None:
        self.table, self.headers = table, headers
        self.found: dict[str, Located] = {}
        self.questions: dict[str, str] = {}
        self.remarks: list[str] = []
        self.named = settings.by_input("columns", inputs)
        self.declined = {name for name, entry in self.named.items() if not entry.texts}
        self._values = settings.by_input("values", inputs)
        self._chosen = {name: self._choose(name) for name in self.named}
        self.taken = {header for chosen in self._chosen.values() for header in chosen or ()}
        if (in_prime := settings.entries("columns").get(PRIME_UNITS_KEY)) and headers.two_samples:
            self.taken.update(in_prime.texts)
        for wanted in inputs:
            self._locate(wanted)
        self.taken |= {header for found in self.found.values() for header in found.headers}
        first, second = (self.found.get(name) for name in ("hb_pre", "hb_post"))
        if first and second and first.headers == second.headers != []:
            self.questions["hb_post"] = (
                f"{listed(first.headers)} is named for both samples. Correct --column."
            )

    def _choose(self, name: str) -> list[str] | None:
        """The columns that the user named: none, for "", and None where the site's are not in this file."""
        entry = self.named[name]
        if not entry.texts:
            return []
        if entry.from_site and any(self.headers.means_another(entry.key, text) for text in entry.texts):
            return None
        present = [columns_called(self.table.columns, text) for text in entry.texts]
        if entry.from_site and not any(present):
            return None
        try:
            return list(dict.fromkeys(find_column(self.table, text) for text in entry.texts))
        except XlcalcError as error:
            self.questions[name] = str(error)
            return []

    def _locate(self, wanted: Input) -> None:
        value, headers = self._values.get(wanted.name), self._chosen.get(wanted.name)
        by_user = headers is not None
        if headers is None:
            # Theatre's units stay those between the samples when they are one part of the stay's sum.
            parts = self._chosen.get(_STAY) or []
            shared = parts if wanted.name == _BETWEEN and len(parts) > 1 else []
            headers = [h for h in self.headers.fitting(wanted) if h not in self.taken or h in shared]
            if wanted.unit == units.RED_CELL_UNITS:
                headers = list(filter(self._may_be_units, headers))
            elif wanted.unit == units.ML:
                headers = [h for h in headers if units.ML.named_in(h) or not _is_yes_or_no(self.table[h])]
        elif wanted.name in self.declined:
            self.taken.update(self.headers.fitting(wanted))
        if not (by_user and len(headers) > 1):
            headers = self._worth_reading(wanted, headers)
        if value and not (value.from_site and headers):
            self.found[wanted.name] = Located([pd.Series([value.value], name=value.key)], is_set=True)
            self.remarks += [f"--set {value.key} replaces the column {listed(headers)}."] * bool(headers)
            self.taken.update(headers)
            self.declined |= set() if value.from_site else {wanted.name}
        elif len(headers) > 1 and not (by_user and adds_up(wanted)):
            offers = " or ".join(option("--column", wanted.name, header) for header in headers[:5])
            adding = " Give several to add them up." if adds_up(wanted) else ""
            self.questions[wanted.name] = f"{len(headers)} columns fit. Give {offers}.{adding}"
            self.taken.update(headers)
        elif headers:
            self.found[wanted.name] = Located([self.table[header] for header in headers])

    def _may_be_units(self, header: str) -> bool:
        column, text = self.table[header], self.headers.described(header)
        return not (is_lab_count(column, text) or is_in_ml(column, text))

    def _worth_reading(self, wanted: Input, headers: list[str]) -> list[str]:
        """Without empty columns, unless one is required, and without copies."""
        filled = [header for header in headers if not _is_empty(self.table[header])]
        if not filled:
            return headers[:1] if wanted.blank is Blank.REFUSE else []
        first = self.table[filled[0]]
        return [filled[0], *(header for header in filled[1:] if not self.table[header].equals(first))]


def _is_yes_or_no(column: pd.Series) -> bool:
    """As under "Drain" or "Cell saver", which may as well hold a volume."""
    yes = {"yes", *YES_NO["yes"]}
    for cells in (column.head(_GLANCE), column):
        answers = {code_key(cell) for cell in distinct_cells(cells)[0].dropna()} - NONE_WORDS - {"", *DASHES}
        if not all(map(says_missing, answers - yes)):
            return False
    return bool(answers & yes)


def _is_empty(column: pd.Series) -> bool:
    return not text_of(column.iloc[0]) and bool(is_blank(column).all())
