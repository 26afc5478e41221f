"""Rows that repeat an earlier one."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from xlcalc.auditing.sheet.ledger import ALWAYS, WHOLE, Ledger, Written
from xlcalc.auditing.sheet.sources import CASE, CASE_TEXT
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.steps import Step

_LAST_LETTERS = 6
# No sum of whole multiples of these is 0, so different rows get different fingerprints.
_WEIGHTS = [math.sqrt(n) for n in range(2, 60) if all(n % d for d in range(2, n))]


def _letters_formula(ledger: Ledger) -> str:
    text = ledger.text(CASE_TEXT)
    ending = f'RIGHT(REPT(" ",{_LAST_LETTERS})&{text},{_LAST_LETTERS})'
    terms = (f"{11**at}*_xlfn.UNICODE(MID({ending},{_LAST_LETTERS - at},1))" for at in range(_LAST_LETTERS))
    return f'IF({text}="","",MOD({"+".join(terms)},9973))'


def _letters(text: str) -> float:
    backwards = text.rjust(_LAST_LETTERS)[::-1][:_LAST_LETTERS]
    return sum(11**at * ord(letter) for at, letter in enumerate(backwards)) % 9973 if text else np.nan


_CASE_CODE = Written(
    "case_code",
    MISSING,
    "The case's name as a number",
    level=CASE,
    formula=_letters_formula,
    result=lambda ledger: list(map(_letters, ledger.values(CASE_TEXT))),
)


def first_copy(values: Sequence[Operand], distinctive: Operand) -> Written:
    """The number of the first case with the same name and values, which may be the case itself.

    A case with no name can be a copy only where it is `distinctive`.
    """
    terms = (
        weight * value.or_else(-1) for weight, value in zip(_WEIGHTS, (_CASE_CODE, *values), strict=False)
    )
    fingerprint = Step(
        "fingerprint", where(_CASE_CODE.given | distinctive, reduce(add, terms), MISSING), "Fingerprint"
    )

    def any_formula(ledger: Ledger) -> str:
        cells = ledger.column(fingerprint)
        return f"IF(COUNT({cells})>1,IFERROR(MIN(1,SUMPRODUCT(--(FREQUENCY({cells},{cells})>1))),1),0)"

    def any_result(ledger: Ledger) -> bool:
        prints = ledger.values(fingerprint)
        return len(np.unique(prints, equal_nan=False)) < len(prints)

    # One sort shows whether there are any, which spares a search for each row.
    any_copy = Written(
        "any_copy", ALWAYS, "Any row repeated", level=WHOLE, formula=any_formula, result=any_result
    )

    def formula(ledger: Ledger) -> str:
        own, mine = f"ROW()-{ledger.top(CASE)}", ledger.text(fingerprint)
        first = f"MATCH({mine},{ledger.column(fingerprint)},0)"
        same_name = f"EXACT(INDEX({ledger.column(CASE_TEXT)},{first}),{ledger.text(CASE_TEXT)})"
        return f"IF(AND({ledger.text(any_copy)}=1,ISNUMBER({mine})),IF({same_name},{first},{own}),{own})"

    def result(ledger: Ledger) -> list[int]:
        first: dict[float, int] = {}
        names = ledger.values(CASE_TEXT)
        places = [first.setdefault(mark, row) for row, mark in enumerate(ledger.values(fingerprint).tolist())]
        return [1 + (at if names[at] == names[row] else row) for row, at in enumerate(places)]

    return Written("first_copy", ALWAYS, "First case like it", level=CASE, formula=formula, result=result)
