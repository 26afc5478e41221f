"""The names of groups: which spellings are one name, and which only look alike."""

import difflib
import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import DASHES, MISSING_WORDS
from xlcalc.core.inputs import YES_NO, spelling_key
from xlcalc.core.quantities import SEX
from xlcalc.intake.columns.values import read_labels

Labels = NDArray[np.object_]

_NOT_RECORDED = {"", *DASHES, *MISSING_WORDS, "?"} - {"na", "nan"}  # those two may be a surgeon
# Signs that change a name's meaning stay: A+ and A-, <65 and >65.
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|[+<>≤≥=±]|-$|^-")
_TITLES = {"mr", "mrs", "ms", "miss", "dr", "prof", "professor", "doctor", "med", "herr", "frau", "oa", "pd"}
_VOCABULARIES = [
    {word: meaning for meaning, words in choices.items() for word in (meaning, *words)}
    for choices in (YES_NO, SEX.choices or {})
]
_ALIKE = 0.84
_MOST_COMPARED = 200


def _tokens(name: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(re.sub("['’]", "", spelling_key(name)))) or (name,)


def read_names(column: pd.Series) -> tuple[Labels, dict[str, list[str]]]:
    """Each row's name, "" if not recorded, and the other spellings that were merged into each name.

    Case, spacing and punctuation do not make a new name, nor does Y beside Yes.
    """
    places, distinct = pd.factorize(read_labels(column).fillna(""))
    spellings = distinct.tolist()
    keys = [() if spelling_key(name) in _NOT_RECORDED else _tokens(name) for name in spellings]
    for vocabulary in _VOCABULARIES:
        if all(" ".join(key) in vocabulary for key in keys if key):
            keys = [key and (vocabulary[" ".join(key)],) for key in keys]
    usual: dict[tuple[str, ...], str] = {(): ""}
    merged: dict[str, list[str]] = {}
    for place in np.argsort(-np.bincount(places), kind="stable").tolist():
        name = usual.setdefault(keys[place], spellings[place])
        if name and spelling_key(name) != spelling_key(spellings[place]):
            merged.setdefault(name, []).append(spellings[place])
    return np.array([usual[key] for key in keys], object)[places], merged


def near_matches(names: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs that may be one name: with and without a title or an initial, reordered, or mistyped."""
    words = {name: frozenset(_tokens(name)) - _TITLES for name in names[:_MOST_COMPARED] if name}
    return [(one, other) for one, other in combinations(words, 2) if _alike(words[one], words[other])]


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    own = "".join(sorted(one - other)), "".join(sorted(other - one))
    if not one or not other or not "".join(own).isalpha():
        return bool(one) and one == other
    if not all(own):
        return len("".join(own)) == 1 and len(one & other) > 0
    return min(map(len, own)) > 2 and difflib.SequenceMatcher(None, *own).ratio() >= _ALIKE
