"""What `fit` hands to a task, and what it gets back."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.site import TASK_SECTIONS
from xlcalc.fitting.results import Results
from xlcalc.intake.reading import Reading

if TYPE_CHECKING:
    from xlcalc.intake.tables import Source

_ALWAYS = ("source", "seed", "reading")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The data, and the options of `xlcalc fit` under their own names."""

    source: Source
    seed: int = 0
    reading: Reading = field(default_factory=Reading)
    outcome: str | None = None
    patient: str | None = None
    features: tuple[str, ...] = ()
    family: str | None = None
    date: str | None = None
    sensitivity: float | None = None
    time_budget: float | None = None  # seconds
    trials: int | None = None
    resume: Path | None = None
    list_codes: bool = False

    @property
    def given(self) -> list[str]:
        """The options that only some tasks take, where the user gave them."""
        optional = (option for option in fields(self) if option.name not in _ALWAYS)
        return [option.name for option in optional if getattr(self, option.name) != option.default]


@dataclass(frozen=True)
class Fit:
    model: Any  # None where the request asked for no model
    results: Results


def run_task(name: str, request: Request) -> Fit:
    if name not in TASK_SECTIONS:
        raise unknown_name("model to fit", name, TASK_SECTIONS)
    task = import_module(f"xlcalc.fitting.tasks.{name.replace('-', '_')}")
    for option in request.given:
        if option not in task.OPTIONS:
            raise XlcalcError(f"--{option.replace('_', '-')} does not apply to {name}. Leave it out.")
    return task.run(request)
