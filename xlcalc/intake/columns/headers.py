"""Reducing a header to the words that say what it holds."""

import re
import unicodedata
from functools import lru_cache

from xlcalc.intake.columns.vocabulary import FILLERS, SYNONYMS

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z][a-z])(?=[A-Z][a-z]|POD)")
_WORD = re.compile(r"a1c|a2|[^\W\d_]+|\d+")
_GLUED = re.compile(r"\b(hb|hgb|hct|hkt)(?=pre|prae|post|pod)|\b((?:pre|prae|post)(?:op)?)(?=hb|hgb|hct|hkt)")
# "Day -1" and "D-1" are before surgery. "Day-1" could be either, unless the header also says "post".
_MINUS = re.compile(r"(?<![a-z])(?:(pod|day|tag|d)(?:[ _(]+[-–] ?| ?− ?)|(d)-)(?=\d)")
_DASHED = re.compile(r"(?<![a-z])(day|tag)-(?=1)")
_REPEAT = re.compile(r" #\d+$")
# "Post filter" must be tried before "post", and "red cell concentrate" before "red cell".
_ORDER = sorted(SYNONYMS, key=lambda word: word not in ("postfilter", "prbc", "ica", "units", "salvaged"))
_SYNONYM = re.compile("|".join(rf"\b(?P<{word}>{SYNONYMS[word]})\b" for word in _ORDER))


def numbered(header: str, occurrence: int) -> str:
    """The name of a header's second or later column."""
    return f"{header} #{occurrence}"


def unnumbered(header: str) -> str:
    return _REPEAT.sub("", header)


@lru_cache(50_000)
def spelling(header: str) -> str:
    """Its words in order, without case or punctuation."""
    plain = _HUMP.sub(" ", unicodedata.normalize("NFKC", unnumbered(header))).casefold()
    plain = _MINUS.sub(r"\1\2 minus ", plain)
    if "post" not in plain:
        plain = _DASHED.sub(r"\1 dash ", plain)
    return " ".join(_WORD.findall(plain.translate(_UMLAUTS)))


@lru_cache(50_000)
def words(header: str) -> frozenset[str]:
    """Its words, with one word for all that mean the same."""
    apart = _GLUED.sub(r"\g<0> ", spelling(header))
    return frozenset(_SYNONYM.sub(lambda found: found.lastgroup or "", apart).split())


def meaning(header: str) -> frozenset[str]:
    return words(header) - FILLERS


def phrases(listed: str) -> list[str]:
    return listed.split(", ") if listed else []
