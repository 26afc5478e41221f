"""A fitted model: its parts, the inputs that it declares, and where it came from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Input, spelling_key
from xlcalc.core.version import __version__
from xlcalc.models import validity
from xlcalc.models.entries import checksum, entries_of, input_entries, keys_of, part_entries
from xlcalc.models.parts import Part
from xlcalc.models.running import features_of, predict
from xlcalc.models.validity import NAME_CHARACTERS, ModelError, require, settle

MOST_CELLS = 100_000
MOST_PARTS = 20_000
MOST_INPUTS = 12_000
MOST_CHOICES = 5_000


@dataclass(frozen=True)
class Range:
    """Where a feature, or a value made from features, lay in the cohort that the model was fitted on."""

    name: str
    low: float
    high: float
    label: str = ""
    unit: str = ""

    def __post_init__(self) -> None:
        validity.texts([self.name, self.label, self.unit], "a range's words", NAME_CHARACTERS)
        low, high = validity.numbers([self.low, self.high], "a range's limits", 2).tolist()
        require(low <= high, f"the range of {self.name} ends before it starts")
        settle(self, low=low, high=high)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model:
    task: str
    family: str
    parts: Sequence[Part]
    heads: Sequence[str]  # the values that are its results
    inputs: Sequence[Input] = ()  # features that its task does not know
    ranges: Sequence[Range] = ()
    simulated: bool = False
    name: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)  # its provenance
    validation: Mapping[str, float] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)  # the task's own numbers and words
    limits: Sequence[str] = ()
    made_by: str = f"xlcalc {__version__}"

    def __post_init__(self) -> None:
        for key in ("task", "family", "name", "made_by"):
            validity.text(getattr(self, key), key, NAME_CHARACTERS)
        settle(
            self,
            parts=tuple(self.parts),
            heads=validity.names(self.heads, "heads"),
            inputs=tuple(self.inputs),
            ranges=tuple(self.ranges),
            simulated=validity.flag(self.simulated, "simulated"),
            facts=_checked(self.facts, "facts", validity.text),
            validation=_checked(self.validation, "validation", validity.number),
            extras=_checked(self.extras, "extras", _extra),
            limits=validity.texts(self.limits, "limits"),
        )
        require(len(self.limits) <= 100, "there are more than 100 limits")
        self._check_inputs()
        self._check_parts()

    def __repr__(self) -> str:
        words = (self.name, self.family, self.facts.get("Fitted on"), "SIMULATED DATA" * self.simulated)
        return f"<{self.task} model {self.fingerprint}: {'; '.join(filter(None, words))}>"

    def _check_inputs(self) -> None:
        require(len(self.inputs) <= MOST_INPUTS, f"there are more than {MOST_INPUTS:,} inputs")
        validity.names([declared.name for declared in self.inputs], "the inputs")
        for declared in self.inputs:
            _check_input(declared)

    def _check_parts(self) -> None:
        require(len(self.parts) <= MOST_PARTS, f"there are more than {MOST_PARTS:,} parts")
        require(
            self.cells <= MOST_CELLS,
            f"the model takes {self.cells:,} steps for one patient, and the limit is {MOST_CELLS:,}",
        )
        known = {*self.features, *(declared.name for declared in self.inputs)}
        for part in self.parts:
            require(known.issuperset(part.reads), f"{part.gives[0]} is made from a value that comes later")
            for name in part.gives:
                require(name not in known, f"two values are called {name}")
            known.update(part.gives)
        require(self.heads and known.issuperset(self.heads), "each head must be a value that a part gives")
        ranged = validity.names([span.name for span in self.ranges], "the ranges")
        require(len(ranged) <= MOST_INPUTS, f"there are more than {MOST_INPUTS:,} ranges")

    @cached_property
    def features(self) -> tuple[str, ...]:
        return features_of(self.parts)

    @cached_property
    def cells(self) -> int:
        """At most how many cells its parts take for one patient."""
        return sum(part.cells for part in self.parts)

    @cached_property
    def fingerprint(self) -> str:
        """The start of its file's checksum."""
        return checksum(self.content)[:12]

    @property
    def content(self) -> dict[str, Any]:
        """What its file holds."""
        return {
            **{key: getattr(self, key) for key in keys_of(Model) if key != "parts"},
            "inputs": list(map(input_entries, self.inputs)),
            "ranges": list(map(entries_of, self.ranges)),
            "parts": list(map(part_entries, self.parts)),
        }

    def predict(self, values: Any) -> dict[str, Floats]:
        """Each head, from the features' values. Nothing is screened: `xlcalc.calc` does that."""
        return predict(self.parts, values, self.heads)

    def number(self, key: str) -> float:
        return self._extra(key, validity.number)

    def numbers(self, key: str, count: int | None = None) -> Floats:
        return self._extra(key, lambda value, what: validity.numbers(value, what, count))

    def text(self, key: str) -> str:
        return self._extra(key, validity.text)

    def texts(self, key: str) -> tuple[str, ...]:
        return self._extra(key, validity.texts)

    def _extra(self, key: str, read: Any) -> Any:
        try:
            return read(self.extras.get(key), key)
        except ModelError as error:
            raise ModelError(f"This is not a usable {self.task} model: {error}. Fit it again.") from error


def _checked(entries: Any, what: str, check: Any) -> dict[str, Any]:
    return {key: check(value, f"{key} in {what}") for key, value in validity.mapping(entries, what).items()}


def _extra(value: Any, what: str) -> Any:
    if isinstance(value, str):
        return validity.text(value, what)
    if not isinstance(value, Sequence) and not getattr(value, "ndim", 0):
        return validity.number(value, what)
    if len(value) and isinstance(value[0], str):
        return list(validity.texts(value, what))
    return validity.numbers(value, what, None).tolist()


def _check_input(declared: Input) -> None:
    name = declared.name
    require(re.fullmatch("[a-z][a-z0-9_]*", name), f"the input {name} must be named in a-z, 0-9 and _")
    validity.text(declared.label, f"the label of {name}", NAME_CHARACTERS)
    validity.text(declared.help, f"the help of {name}")
    validity.flag(declared.accepts_other, f"accepts_other of {name}")
    validity.flag(declared.unit_must_be_stated, f"unit_must_be_stated of {name}")
    if declared.limits is not None:
        low, high = validity.numbers(declared.limits, f"the limits of {name}", 2)
        require(low <= high, f"the limits of {name} end before they start")
    if declared.choices is None:
        return
    what = f"the choices of {name}"
    require(validity.mapping(declared.choices, what, MOST_CHOICES), f"{what} are empty")
    require(declared.unit is None and declared.limits is None, f"{name} has choices, so no unit or limits")
    spellings = [
        key
        for choice, others in declared.choices.items()
        for key in set(map(spelling_key, (choice, *validity.texts(others, what, NAME_CHARACTERS))))
    ]
    validity.names(spellings, what)
