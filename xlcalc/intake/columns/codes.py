"""Numbers that are no amounts: codes for missing, and the codes of a yes/no question."""

import re
from collections.abc import Collection

import numpy as np

from xlcalc.core import units
from xlcalc.core.cells import MISSING_WORDS, Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import YES_NO, Blank, Input, spelling_key
from xlcalc.core.screening import limits_of
from xlcalc.intake.columns.finding import option
from xlcalc.intake.columns.headers import spelling, words

NONE_WORDS = frozenset({*YES_NO["no"], "no", "none", "nil", "keine", "kein", "not transfused", "not given"})
LONG_CODES = (999, 999.9, 9999, 99999, -99, -999, -9999)
SMALL_AND_ROUGH = re.compile(
    r"min(imal)?\.?|negligible|scant|nil|none|gering|wenig|keine?r?"
    r"|(<=?|≤|~|ca\.?|approx\.?|about|\d{1,3} ?[-–]) ?\d{1,3} ?(mls?|cc)?"
)
_CODES = (*LONG_CODES, 77, 88, 98, 99, 99.9, 888, 8888, 9998, -1, -9)
_MISSING = re.compile(
    r"[.?]+|n\.? ?[abdkr]\.?|n/[dkr]|k\. ?a\.?|unk"
    r"|not (known|recorded|documented|available|measured|applicable)"
    r"|no data|refused|don.t know|fehlend\w*|keine angaben?|nicht (bekannt|erhoben|dokumentiert|bestimmt)"
)
_CODE_FIRST = re.compile(r"(?<![\w.])(-?\d+) ?[=:] ?([^=,;()\[\]]+?)(?= ?(?:[,;)\]]|$|[ /] ?-?\d+ ?[=:]))")
_CODE_LAST = re.compile(r"([^\W\d]+) ?= ?(-?\d+)\b")
_OWN_LIMITS_SUFFICE = (units.CM, units.KG, units.G_L, units.YEARS)  # 99 is possible, and 999 is refused
_YES_OR_NO = re.compile(r"\b(y n|yes no|no yes|ja nein|nein ja|j n|(?<!pod )(?<!day )0 1|1 0|yn|flag|any)\b")
_SAYS_HOW_MANY = {"units", "count", "u", "n"}
_FEWEST_TO_JUDGE = 5


def says_missing(text: str) -> bool:
    key = spelling_key(text)
    return key in MISSING_WORDS or bool(_MISSING.fullmatch(key))


def legend(header: str) -> dict[str, str]:
    """What a header says of its codes, as in "Sex (1 = male, 2 = female)" or "(yes=1, no=0)"."""
    text = header.lower()
    code_last = {code: meant for meant, code in _CODE_LAST.findall(text)}
    code_first = dict(_CODE_FIRST.findall(text))
    return code_last if len(code_last) > len(code_first) else code_first


def missing_codes(wanted: Input, values: Floats, factor: float) -> list[float]:
    """The values, such as 99 units or 9999 mL, that stand for "not known". `factor` converts them."""
    if wanted.blank is Blank.REFUSE and wanted.unit in _OWN_LIMITS_SUFFICE:
        return []
    present = np.unique(values[np.isin(values, _CODES)]).tolist()
    others = values[np.isfinite(values) & ~np.isin(values, present)] if present else values
    return [code for code in present if _is_code(code, wanted, values, others, factor)]


def _is_code(code: float, wanted: Input, values: Floats, others: Floats, factor: float) -> bool:
    low, high = limits_of(wanted)
    if not low <= code * factor <= high:
        # An impossible 88 or -1 may as well be a slip, which should refuse its row.
        return wanted.blank is not Blank.REFUSE and code in (*LONG_CODES, 99, 99.9, -9)
    if wanted.unit == units.RED_CELL_UNITS:
        return True
    if wanted.unit in units.ML.convertible:
        return code > 1000 or (code in (99, 999) and not _one_of_many(code, values, others))
    return code in LONG_CODES and stands_out(code, others)


def _one_of_many(code: float, values: Floats, others: Floats) -> bool:
    """Among volumes weighed to the millilitre, 999 is a value like any other unless it is frequent."""
    exact = others[others % 5 != 0]
    if len(exact) < max(_FEWEST_TO_JUDGE, np.count_nonzero(others) / 2):
        return False
    return np.count_nonzero(values == code) <= 1 + np.unique(exact, return_counts=True)[1].max()


def stands_out(code: float, others: Floats) -> bool:
    return bool(len(others) and abs(code) > 2 * np.abs(others).max())


def refuse_categories(wanted: Input, header: str, label: str, values: Floats, codes: Collection[str]) -> None:
    """A code for yes, no or a band is no amount. `codes` are those that the user has explained."""
    text = f"{header} {label}"
    bands = {
        code: meant
        for code, meant in legend(text).items()
        if not (says_missing(meant) or code in codes or (code == "0" and meant in NONE_WORDS))
    }
    if bands:
        listing = ", ".join(f"{code} = {meant}" for code, meant in bands.items())
        raise _question(wanted, f"“{header}” holds codes ({listing}), not amounts", bands)
    if wanted.blank is not Blank.NONE_GIVEN or "1" in codes:
        return
    seen = set(np.unique(values[np.isfinite(values) & ~np.isin(values, (9, 99, *LONG_CODES))]).tolist())
    if seen not in ({1}, {0, 1}, {1, 2}):
        return
    telling = "given" in words(text) or np.count_nonzero(values == 1) >= _FEWEST_TO_JUDGE
    two_answers = seen == {0, 1} or (seen == {1, 2} and np.isfinite(values).all())
    asks = _YES_OR_NO.search(spelling(text)) or "?" in text
    if asks or (telling and two_answers and not words(text) & _SAYS_HOW_MANY):
        typed = [f"{code:g}" for code in sorted(seen)]
        raise _question(
            wanted, f"“{header}” holds only {' and '.join(typed)}, which may mean yes and no", typed
        )


def _question(wanted: Input, finding: str, codes: Collection[str]) -> XlcalcError:
    example = ",".join(f"{code}=…" for code in codes)
    return XlcalcError(
        f'{finding}. Name a column of amounts instead, or give --code {wanted.name}="{example}" with an '
        "amount or “missing” for each code. If the numbers are amounts, give "
        f"{option('--unit', wanted.name, wanted.unit.symbol if wanted.unit else '')}."
    )
