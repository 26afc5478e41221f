"""Finding the groups and procedures in what was pasted, in one pass down the rows."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

import numpy as np

from xlcalc.auditing.sheet.ledger import ALWAYS, Ledger, Level, Written
from xlcalc.auditing.sheet.sources import CASE, MOST_NAMES, NO_ROOM, CaseGroup
from xlcalc.auditing.sheet.written import (
    in_every_row,
    number_in,
    overall,
    replaced,
    replaced_formula,
    text_in_row,
    trimmed,
)
from xlcalc.core.operands import MISSING, where
from xlcalc.core.steps import Step
from xlcalc.sheets.calculator.lists import NO_VALUE
from xlcalc.sheets.calculator.screening import NO_VALUE_WORDS

LONGEST_NAME = 250
# Names that differ only in these, or in case, are one name. "|" and "=" enclose a key.
_MARKS = tuple((mark, " ") for mark in ".,-_|=")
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


def _with_key(met: str, key: str) -> str:
    count = int(met[-2:] or 0)
    return met if key in met or count == MOST_NAMES else f"{met}{key}{count + 1:02}"


def _number(met: str, key: str) -> float:
    if not key:
        return np.nan
    return int(met[met.index(key) + len(key) :][:2]) if key in met else NO_ROOM


class Names:
    """The different names of one column, numbered in the order in which they first appear."""

    def __init__(self, text: Step, noun: str) -> None:
        self.text, self.level = text, Level(f"{noun}s")
        self.key = self._step(CASE, f"{noun}, as matched", self._key_formula, key_of, text)
        self._met = Written(
            "met",
            MISSING,
            f"{noun}s met so far",
            level=CASE,
            formula=self._met_formula,
            result=lambda ledger: list(accumulate(ledger.values(self.key), _with_key, initial=""))[1:],
            every_row=True,
        )
        self.of_case = self._step(CASE, f"{noun} number", self._number_formula, _number, self._met, self.key)
        self.number = number_in(self.level)
        self.found = Step("found", overall("MAX", self.of_case, f"Highest {noun.lower()} number").or_else(0))
        self.level.in_use = in_every_row(where(self.number <= self.found, 1, 0), self.level, "Found")
        first = Written(
            "first",
            ALWAYS,
            "First case",
            level=self.level,
            formula=lambda ledger: f"MATCH({ledger.text(self.number)},{ledger.column(self.of_case)},0)",
            result=lambda ledger: (
                (ledger.values(self.of_case) == ledger.values(self.number)[:, None]).argmax(1) + 1
            ),
        )
        self.name = text_in_row(text, first, self.level, "Name")
        self.rows = Step("rows", CaseGroup(self.of_case, self.number).count(self.of_case), "Rows")
        self.respelled = Step(
            "respelled", CaseGroup(self.of_case, self.number).sum(self._differs()), "Other spellings"
        )
        self.alike = self._alike(text_in_row(self.key, first, self.level, "As matched"))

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

    def _met_formula(self, ledger: Ledger) -> str:
        key, met = ledger.text(self.key), ledger.above()
        count = f'RIGHT("0"&{met},2)'
        known = f'OR({key}="",ISNUMBER(FIND({key},{met})),{count}="{MOST_NAMES}")'
        return f'IF({known},{met}&"",{met}&{key}&RIGHT(101+VALUE({count}),2))'

    @staticmethod
    def _number_formula(met: str, key: str) -> str:
        return f'IF({key}="","",IFERROR(VALUE(MID({met},FIND({key},{met})+LEN({key}),2)),{NO_ROOM}))'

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
