"""Following a list of parts: what they need, and what they give for an array of patients."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Floats
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand
from xlcalc.core.program import compute
from xlcalc.models.building import Builder
from xlcalc.models.parts import Part
from xlcalc.models.validity import ModelError

# A model's coefficients are no site's to set.
_NO_SETTINGS = Calculator(name="", title="", purpose="", inputs=(), outputs=(), headline=())


def features_of(parts: Sequence[Part]) -> tuple[str, ...]:
    """The names that are read, but given by no part."""
    given = {name for part in parts for name in part.gives}
    return tuple(dict.fromkeys(name for part in parts for name in part.reads if name not in given))


def needed(parts: Sequence[Part], wanted: Iterable[str]) -> tuple[Part, ...]:
    """Only the parts on which the wanted values depend."""
    names, kept = set(wanted), []
    for part in reversed(parts):
        if not names.isdisjoint(part.gives):
            names.update(part.reads)
            kept.append(part)
    return tuple(reversed(kept))


def operands(parts: Sequence[Part], features: Mapping[str, Operand]) -> dict[str, Operand]:
    """The features, and every value that can be worked out from them."""
    builder = Builder(features)
    for part in parts:
        if all(name in builder.values for name in part.reads):
            for name, value in zip(part.gives, part.build(builder), strict=True):
                builder.give(name, value)
    return builder.values


def needs(parts: Sequence[Part], wanted: Sequence[str]) -> tuple[str, ...]:
    """The features on which the wanted values depend."""
    kept = needed(parts, wanted)
    given = {name for part in kept for name in part.gives}
    return tuple(dict.fromkeys([*features_of(kept), *(name for name in wanted if name not in given)]))


def predict(parts: Sequence[Part], values: Any, wanted: Sequence[str]) -> dict[str, Floats]:
    """From arrays by name, or a DataFrame. NaN is a blank, and a category is its 1-based code."""
    features, roots = _built(tuple(parts), tuple(wanted))
    if absent := [name for name in features if name not in values]:
        raise ModelError(
            f"The model needs values for {', '.join(absent)}. For a table of cases, use xlcalc.calc."
        )
    known: dict[Operand, Any] = {
        feature: np.asarray(values[name], float) for name, feature in features.items()
    }
    columns = known.values() or [values[name] for name in values]
    rows = max((len(column) for column in columns if np.ndim(column)), default=1)
    return dict(zip(wanted, compute(_NO_SETTINGS, roots, known, rows), strict=True))


@lru_cache(maxsize=8)
def _built(parts: tuple[Part, ...], wanted: tuple[str, ...]) -> tuple[dict[str, Input], list[Operand]]:
    """Kept between calls: for one patient, building takes longer than computing."""
    features = {name: Input(name, name) for name in needs(parts, wanted)}
    built = operands(needed(parts, wanted), features)
    return features, [built[name] for name in wanted]
