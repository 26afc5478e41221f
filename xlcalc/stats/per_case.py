"""The rule that keeps patients out of JSON files: a field that holds a value for each case says so."""

from dataclasses import Field
from typing import Any

PER_CASE = {"per_case": True}  # as `field(metadata=PER_CASE)`


def is_per_case(part: Field[Any]) -> bool:
    return "per_case" in part.metadata
