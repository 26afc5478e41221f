"""Finding a task's parts by name. Tasks plug in here, so the packages below them name none."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError, unknown_name


def tasks() -> Mapping[str, str]:
    return import_module("xlcalc.tasks.registry").TASKS


def tasks_with(part: str) -> list[str]:
    return [name for name, package in tasks().items() if find_spec(f"{package}.{part}")]


def part_of(task: str, part: str, kind: str) -> ModuleType:
    """A task's `calculator`, `example` or `study`. `kind` is what a message calls the thing asked for."""
    if task not in tasks() or not find_spec(f"{tasks()[task]}.{part}"):
        raise unknown_name(kind, task, tasks_with(part))
    return import_module(f"{tasks()[task]}.{part}")


def own(task: str, part: str, name: str, default: Any) -> Any:
    """What a task puts in place of the usual thing, such as its `reader`'s `read_cases`."""
    if task not in tasks() or not find_spec(f"{tasks()[task]}.{part}"):
        return default
    return getattr(import_module(f"{tasks()[task]}.{part}"), name, default)


@cache
def calculator(name: str) -> Calculator:
    shipped = getattr(part_of(name, "calculator", "calculator"), "CALCULATOR", None)
    if shipped is None:
        raise XlcalcError(f"No {name} model ships. Run `xlcalc fit {name}`, then give its model file.")
    return shipped


def shipped() -> list[str]:
    """The tasks whose calculator needs no model of the user's."""
    return [name for name in tasks() if own(name, "calculator", "CALCULATOR", None)]


def calculators() -> list[Calculator]:
    return [calculator(name) for name in shipped()]
