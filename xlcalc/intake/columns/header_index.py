"""Which headers name which inputs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from xlcalc.core.inputs import Input
from xlcalc.core.units import BRACKETED, RED_CELL_UNITS, Unit
from xlcalc.intake.columns.headers import meaning, phrases, spelling, unnumbered, words
from xlcalc.intake.columns.periods import Period, period_of
from xlcalc.intake.columns.vocabulary import (
    HINTS,
    INPUT_WORDS,
    OTHER_THINGS,
    RED_CELL_INPUTS,
    SECOND_CHOICE_WORDS,
    STORED_LABELS,
    WORDS_WITH_PRIME,
    WORDS_WITHOUT_HB_POST,
)

_OPPOSITE = {"pre": "post", "post": "pre"}
_RED_CELL_WORDS = {"rbc", "prbc", "units"}


def has_prime(inputs: Iterable[Input]) -> bool:
    return any(wanted.name == "prime" for wanted in inputs)


class Headers:
    """A table's headers, indexed so that each input is looked up in constant time.

    `labels` are what a statistics program's file says of its columns. One counts as much as its header.
    """

    def __init__(
        self, headers: Iterable[str], inputs: Sequence[Input], labels: Mapping[str, str] | None = None
    ) -> None:
        self.headers, self.labels = list(headers), labels or {}
        self.two_samples = any(wanted.name == "hb_post" for wanted in inputs)
        self._has_prime = has_prime(inputs)
        self._places = {header: place for place, header in enumerate(self.headers)}
        self._by_meaning: dict[Unit | None, dict[frozenset[str], list[str]]] = {}

    def described(self, header: str) -> str:
        return f"{header} {self.labels[header]}" if header in self.labels else header

    def _texts(self) -> Iterator[tuple[str, str]]:
        """Each header with itself, and with its label."""
        yield from zip(self.headers, self.headers, strict=True)
        yield from ((header, label) for header, label in self.labels.items() if header in self._places)

    def fitting(self, wanted: Input) -> list[str]:
        """The headers that name this input, in the table's order."""
        also_called = wanted.also_called
        if exact := [header for header in also_called if header in self._places]:
            return exact
        own = [wanted.name, *map(wanted.column_in, wanted.unit.convertible if wanted.unit else ())]
        known = wanted.name in INPUT_WORDS or also_called
        if self.two_samples and wanted.name in RED_CELL_INPUTS:
            found = self._red_cells(wanted, own)
        elif not known and wanted.label in self._places:
            found = {wanted.label}  # a fitted model's feature, labelled with its header
        else:
            found = {h for name in (wanted.label, *own) for h in self._by_spelling.get(spelling(name), ())}
            if known or wanted.unit:
                names = [wanted.label, wanted.name, *also_called, *self._phrases(wanted.name)]
                index = self._index(wanted.unit)
                for choice in (names, phrases(SECOND_CHOICE_WORDS.get(wanted.name, ""))):
                    found.update(header for name in choice for header in index.get(meaning(name), ()))
                    if found:
                        break
        return sorted(found, key=self._places.__getitem__)

    def _red_cells(self, wanted: Input, own: list[str]) -> set[str]:
        """Our own name or label to the letter, or red cells and a period. "RBC units" names no period."""
        own_unit = wanted.unit or RED_CELL_UNITS
        exact = {
            name.casefold() for name in (*own, wanted.label, STORED_LABELS.get(wanted.name, wanted.label))
        }
        period = Period.STAY if wanted.name == RED_CELL_INPUTS[-1] else Period.BETWEEN
        in_units = own_unit == RED_CELL_UNITS
        names = f"rbc, {INPUT_WORDS['rbc_units']}" if in_units else INPUT_WORDS[wanted.name]
        meanings = set(map(meaning, phrases(names)))
        found = set()
        for header, text in self._texts():
            if not words(text) & _RED_CELL_WORDS:
                continue
            bare = _without_legend(unnumbered(text))
            stated, rest = period_of(bare)
            name = BRACKETED.sub(lambda unit: "" if own_unit.find(unit[1]) else unit[0], bare)
            if name.strip().casefold() in exact and period_of(self.described(header))[0] in (None, period):
                found.add(header)
            if stated is period and {meaning(rest), meaning(own_unit.split(rest)[0])} & meanings:
                found.add(header)
        return found

    def _phrases(self, name: str) -> list[str]:
        if self._has_prime and name in WORDS_WITH_PRIME:
            return phrases(WORDS_WITH_PRIME[name])
        extra = "" if self.two_samples else WORDS_WITHOUT_HB_POST.get(name, "")
        return [*phrases(INPUT_WORDS.get(name, "")), *phrases(extra)]

    def means_another(self, key: str, header: str) -> bool:
        """Whether a site's column under `key` was meant for another calculator's input of that name."""
        return key in WORDS_WITH_PRIME and self._has_prime != ("prime" in words(header))

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for header, text in self._texts():
            index[spelling(text)].append(header)
        index.pop("", None)
        return index

    def _index(self, unit: Unit | None) -> dict[frozenset[str], list[str]]:
        """By meaning, with and without a legend such as (1 = male) and a unit of that family."""
        if unit not in self._by_meaning:
            index = self._by_meaning[unit] = defaultdict(list)
            for header, text in self._texts():
                bare = _without_legend(unnumbered(text), "=" if unit else "=/")
                for key in {meaning(text), meaning(unit.split(bare)[0] if unit else bare)} - {frozenset()}:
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
            for header in (self.headers if hints else ())
            if (found := words(self.described(header))) & hints
            and not found & unlike
            and not self.is_result(header)
        ]

    def is_result(self, header: str) -> bool:
        """In a table that `calc` wrote: our own estimate or notes, or a column that a list replaced."""
        name = header.removesuffix("_input")
        ours = "status" in self._places and "hb_loss_g" in self._places
        return ours and (name in ("blood_loss_ml", "notes") or (name != header and name in self._places))


def _without_legend(header: str, signs: str = "=") -> str:
    return BRACKETED.sub(lambda found: " " if set(signs) & set(found[1]) else found[0], header)
