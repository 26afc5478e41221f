"""Which headers name which inputs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from xlcalc.core.inputs import Input
from xlcalc.core.units import BRACKETED, Unit
from xlcalc.intake.columns.headers import meaning, phrases, spelling, unnumbered, words
from xlcalc.intake.columns.vocabulary import (
    HINTS,
    INPUT_WORDS,
    OTHER_THINGS,
    WORDS_WITH_PRIME,
    WORDS_WITHOUT_HB_POST,
)

_OPPOSITE = {"pre": "post", "post": "pre"}


def on_bypass(inputs: Iterable[Input]) -> bool:
    return any(wanted.name == "prime" for wanted in inputs)


class Headers:
    """A table's headers, indexed so that each input is looked up in constant time."""

    def __init__(self, headers: Iterable[str], inputs: Sequence[Input]) -> None:
        self.headers = list(headers)
        self.two_samples = any(wanted.name == "hb_post" for wanted in inputs)
        self._on_bypass = on_bypass(inputs)
        self._places = {header: place for place, header in enumerate(self.headers)}
        self._by_meaning: dict[Unit | None, dict[frozenset[str], list[str]]] = {}

    def fitting(self, wanted: Input) -> list[str]:
        """The headers that name this input, in the table's order."""
        own = [
            wanted.label,
            wanted.name,
            *map(wanted.column_in, wanted.unit.convertible if wanted.unit else ()),
        ]
        if wanted.name not in INPUT_WORDS and wanted.label in self._places:
            return [wanted.label]  # a fitted model's feature, labelled with its header
        found = {header for name in own for header in self._by_spelling.get(spelling(name), ())}
        if wanted.name in INPUT_WORDS or wanted.unit:
            names = [wanted.label, wanted.name, *self._phrases(wanted.name)]
            index = self._index(wanted.unit)
            found.update(header for name in names for header in index.get(meaning(name), ()))
        return sorted(found, key=self._places.__getitem__)

    def _phrases(self, name: str) -> list[str]:
        if self._on_bypass and name in WORDS_WITH_PRIME:
            return phrases(WORDS_WITH_PRIME[name])
        extra = "" if self.two_samples else WORDS_WITHOUT_HB_POST.get(name, "")
        return [*phrases(INPUT_WORDS.get(name, "")), *phrases(extra)]

    def means_another(self, key: str, header: str) -> bool:
        """Whether a site's column under `key` was meant for another calculator's input of that name."""
        return key in WORDS_WITH_PRIME and self._on_bypass != ("prime" in words(header))

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for header in self.headers:
            index[spelling(header)].append(header)
        index.pop("", None)
        return index

    def _index(self, unit: Unit | None) -> dict[frozenset[str], list[str]]:
        """By meaning, with and without a unit of that family, or else a legend such as (1 = male)."""
        if unit not in self._by_meaning:
            index = self._by_meaning[unit] = defaultdict(list)
            for header in self.headers:
                bare = unit.split(unnumbered(header))[0] if unit else _without_legend(header)
                for key in {meaning(header), meaning(bare)} - {frozenset()}:
                    index[key].append(header)
        return self._by_meaning[unit]

    def resembling(self, wanted: Input) -> list[str]:
        """The headers to offer when none fits."""
        hints = set(HINTS.get(wanted.name, "").split())
        unlike = OTHER_THINGS - hints - words(wanted.label)
        unlike |= {_OPPOSITE[word] for word in words(wanted.name) & _OPPOSITE.keys()}
        if wanted.name == "rbc_units":
            unlike |= {"pre", "salvaged"}
        return [
            header
            for header in self.headers
            if hints and words(header) & hints and not words(header) & unlike and not self._is_result(header)
        ]

    def _is_result(self, header: str) -> bool:
        """In a table that `calc` wrote, the blood loss is our own estimate, not one that was seen."""
        return (
            header.startswith("blood_loss_ml")
            and header.replace("blood_loss_ml", "hb_loss_g") in self._places
        )


def _without_legend(header: str) -> str:
    return BRACKETED.sub(lambda found: " " if "=" in found[1] or "/" in found[1] else found[0], header)
