"""A model's inputs and parts as the plain entries that its file holds."""

import hashlib
import json
from dataclasses import fields
from typing import Any

import numpy as np

from xlcalc.core.inputs import Input
from xlcalc.models.formulas import FormulaPart
from xlcalc.models.parts import Affine, Curve, Impute, LookupPart, Part, Scale
from xlcalc.models.trees import Trees

KINDS = {
    "affine": Affine, "scale": Scale, "impute": Impute, "lookup": LookupPart, "curve": Curve, "trees": Trees,
    "formula": FormulaPart,
}  # fmt: skip
_KIND_NAMES = {kind: name for name, kind in KINDS.items()}
INPUT_KEYS = (
    "name", "label", "unit", "limits", "blank", "choices", "accepts_other", "unit_must_be_stated", "help",
)  # fmt: skip


def checksum(content: dict[str, Any]) -> str:
    """Of the content alone, so that other line endings or indentation leave it the same."""
    return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()


def keys_of(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def entries_of(instance: object) -> dict[str, Any]:
    values = {key: getattr(instance, key) for key in keys_of(instance)}
    return {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in values.items()}


def input_entries(declared: Input) -> dict[str, Any]:
    return {
        **{key: getattr(declared, key) for key in INPUT_KEYS},
        "unit": declared.unit and [declared.unit.family, declared.unit.symbol],
        "limits": declared.limits and list(map(float, declared.limits)),
        "blank": declared.blank.name.lower(),
        "choices": declared.choices and dict(declared.choices),
    }


def part_entries(part: Part) -> dict[str, Any]:
    return {"kind": _KIND_NAMES[type(part)], **entries_of(part)}
