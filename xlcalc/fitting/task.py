"""What `fit` hands to a task, and what it gets back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.results import Results
from xlcalc.fitting.workers import working
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.models import Model
from xlcalc.models.as_calculator import POPULATION, example_extras

LARGEST_SEED = 2**31 - 1
_ALWAYS = ("source", "seed", "reading", "title", "population")
_USUAL_OPTIONS = ("outcome", "patient", "features", "family", "date")  # unless a study has its own OPTIONS
_LONGEST = {"title": 80, "population": 120}  # characters; each must fit on a line of the workbook


@dataclass(frozen=True, kw_only=True)
class Request:
    """The data, and the options of `xlcalc fit` under their own names."""

    source: Source
    seed: int = 0
    reading: Reading = field(default_factory=Reading)
    title: str = ""
    population: str = ""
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

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed <= LARGEST_SEED:
            raise XlcalcError(f"--seed must be a whole number from 0 to {LARGEST_SEED:,}.")
        for option, longest in _LONGEST.items():
            words = getattr(self, option)
            if not isinstance(words, str) or len(words) > longest or not words.isprintable():
                raise XlcalcError(f"--{option} must be one line of text, of at most {longest} characters.")
        if self.sensitivity is not None and not 0 < self.sensitivity < 1:
            raise XlcalcError("--sensitivity must lie between 0 and 1, as in 0.96.")
        if self.time_budget is not None and not 0 < self.time_budget < math.inf:
            raise XlcalcError("--time-budget must be a positive number of seconds.")
        if self.trials is not None and self.trials < 1:
            raise XlcalcError("--trials must be 1 or more.")

    @property
    def given(self) -> list[str]:
        """The options that only some tasks take, where the user gave them."""
        optional = (option for option in fields(self) if option.name not in _ALWAYS)
        return [option.name for option in optional if getattr(self, option.name) != option.default]


@dataclass(frozen=True, repr=False)
class Fit:
    model: Model | None  # None where the request asked for no model
    summary: Results  # with the findings that the command prints
    example: Mapping[str, float | str] = field(default_factory=dict)  # from `typical_patient`
    completing: Callable[[Results], Results] | None = None  # slow work that only a report needs

    @cached_property
    def results(self) -> Results:
        with working():
            return self.completing(self.summary) if self.completing else self.summary

    @property
    def tables(self) -> dict[str, Any]:
        return self.results.tables

    def __repr__(self) -> str:
        return repr(self.summary).replace(".findings and .tables", ".model, .results and .tables")

    def _repr_html_(self) -> str:
        return self.results._repr_html_()


def run_task(name: str, request: Request) -> Fit:
    task = catalogue.part_of(name, "study", "model to fit")
    for option in request.given:
        if option not in getattr(task, "OPTIONS", _USUAL_OPTIONS):
            raise XlcalcError(f"--{option.replace('_', '-')} does not apply to {name}. Leave it out.")
    with working():
        fit = task.run(request)
    if fit.model is None:
        return fit
    about = {POPULATION: request.population} if request.population else {}
    model = replace(
        fit.model,
        name=request.title or fit.model.name,
        facts={**about, **fit.model.facts},
        extras={**fit.model.extras, **example_extras(fit.example)},
    )
    summary = replace(
        fit.summary, title=request.title or fit.summary.title, about={**about, **fit.summary.about}
    )
    return replace(fit, model=model, summary=summary)
