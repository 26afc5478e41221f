"""Finding the groups and procedures in what was pasted."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from xlcalc.auditing.sheet.ledger import ALWAYS, Ledger, Level, Written
from xlcalc.auditing.sheet.sources import CASE, NO_ROOM, CaseGroup
from xlcalc.auditing.sheet.written import (
    in_every_row,
    nth_smallest,
    number_in,
    overall,
    replaced,
    replaced_formula,
    text_in_row,
    trimmed,
)
from xlcalc.core.operands import MISSING, minimum, where
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.lists import NO_VALUE
from xlcalc.sheets.calculator.screening import NO_VALUE_WORDS

CASE_NUMBER = number_in(CASE)
LONGEST_NAME = 250  # MATCH fails on over 255 characters
_TOP_ROWS = 120
# Names that differ only in these, or in case, are one name. "|" and "=" enclose a key.
_MARKS = tuple((mark, " ") for mark in ".,-_*?~|=")
_SHORT_FORMS = (("|y=", "|yes="), ("|n=", "|no="))
# Names that differ only in these are kept apart, and pointed out.
_SLIGHT = (
    *((f"|{title} ", "|") for title in ("prof", "dr", "mr", "mrs", "ms", "miss", "herr", "frau")),
    *((letter, "") for letter in " 'aeiouy"),
)


def key_of(text: str) -> str:
    if text.lower() in NO_VALUE_WORDS or not text:
        return ""
    return replaced(f"|{trimmed(replaced(text.lower(), _MARKS))}=", _SHORT_FORMS)


class Names:
    """The different names of one column, numbered in the order in which they first appear."""

    def __init__(self, text: Step, noun: str) -> None:
        self.text, self.level = text, Level(f"{noun}s")
        self.key = self._step(CASE, f"{noun}, as matched", self._key_formula, key_of, text)
        opening = self._opening(noun)
        self.number = number_in(self.level)
        self.found = Step(
            "found", minimum(NO_ROOM, overall("COUNT", opening, f"{noun}s").or_else(0)), f"{noun}s found"
        )
        self.level.in_use = in_every_row(where(self.number <= self.found, 1, 0), self.level, "Found")
        first = nth_smallest(opening, self.number, "First case")
        keys = text_in_row(self.key, first, self.level, "As matched")
        self.of_case = self._number(keys, noun)
        self.name = text_in_row(text, first, self.level, "Name")
        self.rows = Step("rows", CaseGroup(self.of_case, self.number).count(self.of_case), "Rows")
        differs = self._differs()
        any_differs = overall("MAX", differs, f"Any {noun.lower()} spelled otherwise") > 0
        own = CaseGroup(self.of_case, self.number).sum(differs)
        self.respelled = Step("respelled", where(any_differs, own, 0), "Other spellings")
        self.alike = self._alike(keys)

    @staticmethod
    def _step(
        level: Level, label: str, formula: Callable[..., str], result: Callable[..., Any], *of: Step
    ) -> Written:
        return Written(
            label,
            MISSING,
            label,
            level=level,
            formula=lambda ledger: formula(*map(ledger.text, of)),
            result=lambda ledger: list(map(result, *map(ledger.values, of))),
        )

    @staticmethod
    def _key_formula(text: str) -> str:
        key = replaced_formula(f'"|"&TRIM({replaced_formula(f"LOWER({text})", _MARKS)})&"="', _SHORT_FORMS)
        return f'IF({text}="","",IF({NO_VALUE.of(f"LOWER({text})")}>0,"",{key}))'

    def _opening(self, noun: str) -> Written:
        """The case's number, where it is the first with its name."""

        def formula(ledger: Ledger) -> str:
            key, keys, own = ledger.text(self.key), ledger.column(self.key), ledger.text(CASE_NUMBER)
            area = ledger.area(self.key)
            top = replace(area, bottom=min(area.bottom, area.top + _TOP_ROWS)).as_range
            # Most names also stand in the row above or near the top, which spares a search of all the rows.
            follows = f"AND({own}>1,INDEX({keys},MAX(1,{own}-1))={key})"
            first = f"IFERROR(MATCH({key},{top},0),MATCH({key},{keys},0))"
            return f'IF({key}="","",IF({follows},"",IF({first}<{own},"",{own})))'

        def result(ledger: Ledger) -> list[float]:
            first = {"": 0}
            keys = enumerate(ledger.values(self.key), start=1)
            return [row if first.setdefault(key, row) == row else np.nan for row, key in keys]

        return Written(
            "opening", MISSING, f"First with its {noun.lower()}", level=CASE, formula=formula, result=result
        )

    def _number(self, keys: Step, noun: str) -> Written:
        def formula(ledger: Ledger) -> str:
            key = ledger.text(self.key)
            return f'IF({key}="","",IFERROR(MATCH({key},{ledger.column(keys)},0),{NO_ROOM}))'

        def result(ledger: Ledger) -> list[float]:
            numbers = {key: number for number, key in enumerate(ledger.values(keys), start=1)} | {"": np.nan}
            return [numbers.get(key, NO_ROOM) for key in ledger.values(self.key)]

        return Written("of_case", MISSING, f"{noun} number", level=CASE, formula=formula, result=result)

    def _differs(self) -> Written:
        def formula(ledger: Ledger) -> str:
            first = f"INDEX({ledger.column(self.name)},{ledger.text(self.of_case)}+0)"
            return f"IFERROR(IF(EXACT({ledger.text(self.text)},{first}),0,1),0)"

        def result(ledger: Ledger) -> Iterable[bool]:
            names = dict(enumerate(ledger.values(self.name), start=1))
            pairs = zip(ledger.values(self.text), ledger.values(self.of_case), strict=True)
            return [text != names.get(number, text) for text, number in pairs]

        return Written(
            "differs", ALWAYS, "Differs from the first", level=CASE, formula=formula, result=result
        )

    def _alike(self, key: Step) -> Written:
        """How many other names look like this one."""
        # The last letter stays, or Surgeon A would look like Surgeon E.
        outline = self._step(
            self.level,
            "Outline",
            lambda text: f"{replaced_formula(text, _SLIGHT)}&RIGHT({text},2)",
            lambda text: replaced(text, _SLIGHT) + text[-2:],
            key,
        )

        def result(ledger: Ledger) -> list[int]:
            counts = Counter(ledger.values(outline))
            return [counts[text] - 1 for text in ledger.values(outline)]

        return Written(
            "alike",
            ALWAYS,
            "Others that look alike",
            level=self.level,
            formula=lambda ledger: f"SUMPRODUCT(--({ledger.column(outline)}={ledger.text(outline)}))-1",
            result=result,
        )
