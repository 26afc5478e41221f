"""Columns that may record blood given. It hides loss, so each is used, accounted for or asked about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import DASHES, Cells, Floats
from xlcalc.intake.columns.codes import LONG_CODES, NONE_WORDS, legend, says_missing
from xlcalc.intake.columns.finding import listed, option
from xlcalc.intake.columns.header_index import Headers
from xlcalc.intake.columns.headers import spelling, words
from xlcalc.intake.columns.numerals import distinct_cells, read_numerals
from xlcalc.intake.columns.periods import IN_THEATRE
from xlcalc.intake.columns.vocabulary import (
    BESIDE_BLOOD,
    BLOOD_ABBREVIATIONS,
    BLOOD_WORDS,
    LOOSE_BLOOD_WORDS,
    NOT_GIVEN,
    OTHER_MEANINGS,
    OTHER_PRODUCTS,
    RED_CELL_INPUTS,
)

_BETWEEN, _IN_ML, _STAY = RED_CELL_INPUTS
_REMARKS = re.compile(
    r"\b(comments?|notes?|remarks?|complications?|bemerkung|kommentar|komplikation|freitext)"
)
_MENTION = r"transfus|transfund|\b\d* ?(?:p?rbcs?|eks?)\b|konserve|units? (?:of )?(?:blood|red cells)"
_DENIAL = r"\b(?:no|not|nil|without|refus\w*|declin\w*|keine?|nicht|ohne)\b[^.,;]*"
_PLAIN_COUNT = {"units", "given", "rbc", "prbc", "blood", "total"}
_WHETHER = {"given", "blood", "rbc", "any", "salvaged", "used", "y", "n", "yes", "no", "id", "0", "1"}
_AFTER_THEATRE = {"post", "ward", "station", "icu", "itu", "its", "hdu", "recovery", "pacu", "awr"}
_MOST_NAMED = 8
_MOST_UNITS = 100

Rows = NDArray[np.bool_]


def may_record_blood(text: str) -> bool:
    """By a header's words alone. Salvaged blood counts too."""
    found, spelt = words(text), spelling(text)
    counts_given = {"units", "given"} <= found or bool(found & {"between", "zwischen"})
    if (found & NOT_GIVEN and not counts_given) or (found & OTHER_PRODUCTS and not found & {"rbc", "prbc"}):
        return False
    if found & {"rbc", "prbc", "salvaged"} or re.search(BLOOD_WORDS, spelt):
        return True
    if found & BLOOD_ABBREVIATIONS:
        return {word for word in found if not word.isdigit()} <= BLOOD_ABBREVIATIONS | BESIDE_BLOOD
    own_volume = "volume" in found and found <= {"blood", "volume", "total", "pre", "ml", "l", "patient"}
    return bool(re.search(LOOSE_BLOOD_WORDS, spelt)) and not (own_volume or found & OTHER_MEANINGS)


@dataclass
class BloodAccount:
    """What the columns that were not used say, against the `cells` of those that were."""

    table: pd.DataFrame
    headers: Headers
    cells: Mapping[str, Cells]
    questions: dict[str, str] = field(default_factory=dict)
    notes: list[tuple[Rows, str]] = field(default_factory=list)

    def candidates(self, unused: Sequence[str], *, salvage: bool) -> list[str]:
        return [
            header
            for header in unused
            if may_record_blood(text := self.headers.described(header))
            and ("salvaged" in words(text)) == salvage
            and (says_given(self.table[header]).any() or self._denies_units(header))
            and not is_lab_count(self.table[header], text)
        ]

    def _denies_units(self, header: str) -> bool:
        """A plain "Units transfused" of 0 beside 3 in theatre: one of them is not what it seems."""
        if _BETWEEN not in self.cells or not words(self.headers.described(header)) <= _PLAIN_COUNT:
            return False
        return bool(((_numbers(self.table[header]) == 0) & (self.cells[_BETWEEN].values > 0)).any())

    def unexplained(self, candidates: list[str], names: Sequence[str]) -> list[str]:
        """Those that neither repeat the inputs `names`, nor add up to one, nor only answer yes or no."""
        used = [self.cells[name].values for name in names if name in self.cells]
        if not used:
            return candidates
        amounts = {header: _numbers(self.table[header]) for header in candidates}
        for header in candidates:
            if self._only_says_whether(header, amounts[header]):
                self._compare_answers(header, used)
                del amounts[header]
        if any((np.isnan(values) & says_given(self.table[h])).any() for h, values in amounts.items()):
            return list(amounts)
        totals = [np.nan_to_num(values) for values in used]
        left = {header: np.nan_to_num(values) for header, values in amounts.items()}
        # A row that is refused anyway, or that holds a code, proves nothing.
        sound = np.ones(len(self.table), bool)
        sound[[row for name in names if name in self.cells for row in self.cells[name].problems]] = False

        def is_used(values: Floats) -> bool:
            return bool(sound.any()) and any(np.allclose(values[sound], total[sound]) for total in totals)

        left = {header: values for header, values in left.items() if not is_used(values)}
        parts = sum(left.values(), np.zeros(len(self.table)))
        adds_up = parts.any() and (is_used(parts) or is_used(parts + totals[0]))
        return [] if adds_up else list(left)

    def _only_says_whether(self, header: str, values: Floats) -> bool:
        """Yes and no, or the date of a transfusion."""
        column, found = self.table[header], words(self.headers.described(header))
        if column.dtype.kind in "Mb" or found & {"date", "datum", "time", "zeit"}:
            return True
        given = values[np.isfinite(values)]
        if not len(given):
            return not distinct_cells(column)[0].str.contains(r"\d").any()
        return found <= _WHETHER and set(np.unique(given)) <= {0, 1}

    def _compare_answers(self, header: str, used: list[Floats]) -> None:
        none = ~np.any([values > 0 for values in used], axis=0)
        if "salvaged" in words(self.headers.described(header)):
            none &= np.isnan(used[0])  # a cell saver that is set up often returns nothing
        note = f"“{header}” says that blood was given, but no amount is recorded, so the loss may be too low."
        self.notes.append((none & says_given(self.table[header]), note))

    def ask_about_red_cells(
        self, headers: list[str], in_use: Mapping[str, Sequence[str]], stay: bool
    ) -> None:
        """`in_use` has each input's columns so far. `stay`: the calculator takes the whole stay's units."""
        first = headers[0]
        values = _numbers(self.table[first])
        in_ml = is_in_ml(self.table[first], self.headers.described(first))

        def adding(name: str, others: Sequence[str]) -> str:
            return " ".join(option("--column", name, header) for header in (*others, first))

        between = _IN_ML if in_ml else _BETWEEN
        offers = [f"if between the two Hb samples, {adding(between, in_use.get(between, ()))}"]
        if stay and not in_ml:
            # Units on the ward are a part of the stay, and theatre's are another.
            is_part = words(self.headers.described(first)) & _AFTER_THEATRE
            parts = in_use.get(_STAY) or (in_use.get(_BETWEEN, ()) if is_part else ())
            offers.append(f"if at any time in the stay, {adding(_STAY, parts)}")
        question = (
            f"{listed(headers, _MOST_NAMED)} may record blood given, which hides loss. "
            f"Say when {'it' if len(headers) == 1 else 'each'} was given: {'; '.join(offers)}. "
            f'To leave a column out, give --ignore "{first}".'
        )
        if not np.isfinite(values).any():
            question += " It holds no amounts, so naming it refuses the cases that were transfused."
        elif codes := legend(self.headers.described(first)):
            example = ",".join(f"{code}=…" for code in codes)
            question += f' Its codes need an amount or “missing” each: --code {between}="{example}".'
        if len(headers) > 1 or in_use.get(between) or in_use.get(_STAY):
            question += " Columns named for the same input are added up."
        self.questions[between] = question

    def ask_about_salvage(self, headers: list[str], in_use: Sequence[str]) -> None:
        adding = " ".join(option("--column", "salvaged", header) for header in (*in_use, headers[0]))
        self.questions["salvaged"] = (
            f"{listed(headers, _MOST_NAMED)} may record blood given back, which hides loss. "
            "If it is the volume returned between the two Hb samples, "
            f'give {adding}. If not, give --ignore "{headers[0]}".'
        )

    def note_units_after_theatre(self, header: str) -> None:
        """Theatre's units fall between the samples, but so may some of the stay's others."""
        if _STAY in self.cells and IN_THEATRE.search(spelling(self.headers.described(header))):
            more = self.cells[_STAY].values > np.nan_to_num(self.cells[_BETWEEN].values)
            note = f"Only “{header}” is counted. If the stay's other units came before the second sample, "
            self.notes.append((more, f"{note}the loss is too low."))

    def note_mentions(self, unused: Sequence[str]) -> None:
        """A remark such as "2 units of blood on the ward", beside no amount."""
        given = [self.cells[name].values > 0 for name in (*RED_CELL_INPUTS, "salvaged") if name in self.cells]
        for header in unused:
            if _REMARKS.search(spelling(header)) and self.table[header].dtype.kind == "O":
                cells, places = distinct_cells(self.table[header])
                stated = cells.str.lower().str.replace(_DENIAL, "", regex=True)
                rows = stated.str.contains(_MENTION).to_numpy(bool)[places] & ~np.any(given, axis=0)
                self.notes.append((rows, f"“{header}” mentions blood given, but no amount is recorded."))


def _numbers(column: pd.Series) -> Floats:
    read = read_numerals(column)
    return read.values[read.places]


def is_lab_count(column: pd.Series, text: str) -> bool:
    """The red cells in a blood count are about 4.5, and never 0."""
    if words(text) & {"prbc", "units", "given", "salvaged"}:
        return False
    values = _numbers(column)
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and np.mean(values % 1 != 0) > 0.5)


def is_in_ml(column: pd.Series, text: str) -> bool:
    if words(text) & {"ml", "units"}:
        return "ml" in words(text)
    values = _numbers(column)
    given = values[(values > 0) & ~np.isin(values, LONG_CODES)]
    return bool(len(given) and np.median(given) > _MOST_UNITS)


def says_given(column: pd.Series) -> Rows:
    cells, places = distinct_cells(column)
    texts = cells.fillna("").str.strip().str.lower()
    nothing = texts.isin([*NONE_WORDS, *DASHES, "", "'-"]) | texts.str.fullmatch(r"0+([.,]0*)?( ?[a-z]+)?")
    said = (~nothing).to_numpy(bool, copy=True)
    said[said] = [not says_missing(text) for text in texts[said]]
    return said[places]
