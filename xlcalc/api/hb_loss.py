"""`xlcalc.hb_loss`."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from xlcalc.api.choosing import choose_calculator
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, read_cells
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.files import PathLike
from xlcalc.core.inputs import Input
from xlcalc.core.site import Site
from xlcalc.core.steps import Output
from xlcalc.core.units import Unit

_WORDS = ("status", "notes")


class Results(Mapping[str, Any]):
    """The outputs, `status` and `notes`, as attributes or by key: arrays, or plain values for one patient."""

    def __init__(self, evaluation: Evaluation, single: bool) -> None:
        self._evaluation, self._single = evaluation, single

    @cached_property
    def _outputs(self) -> dict[str, Output]:
        return {output.name: output for output in self._evaluation.outputs}

    def __getitem__(self, name: str) -> Any:
        if name in _WORDS:
            values = getattr(self._evaluation, name)
        else:
            values = self._evaluation.shown(self._outputs[name])
        return values.item() if self._single else values

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (name not in self._outputs and name not in _WORDS):
            raise AttributeError(f"There is no result called {name!r}.")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter((*self._outputs, *_WORDS))

    def __len__(self) -> int:
        return len(self._outputs) + len(_WORDS)

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"Results({', '.join(f'{name}={value!r}' for name, value in self.items())})"


def hb_loss(
    sex: Any,
    height_cm: Any = None,
    weight_kg: Any = None,
    hb_pre_g_l: Any = None,
    hb_post_g_l: Any = None,
    *,
    model: Any = None,
    site: Site | PathLike | None = None,
    **others: Any,
) -> Results:
    """Haemoglobin lost in surgery with its 90% interval, and the comparison formulas.

    Each input is one value or a sequence, matched by position. Any other input goes by its column's name,
    in any convertible unit: `rbc_units=2`, `hb_pre_g_dl=14.2`. A patient with a blank or impossible value
    gets NaN, the status "refused" and a note that says why.
    """
    calculator = choose_calculator("hb-loss", model, site)
    named = {
        "height_cm": height_cm,
        "weight_kg": weight_kg,
        "hb_pre_g_l": hb_pre_g_l,
        "hb_post_g_l": hb_post_g_l,
    }
    given = {"sex": sex, **{name: value for name, value in named.items() if value is not None}, **others}
    cells = _cells(calculator, given)
    for name in named.keys() - given:
        cells.setdefault(calculator.input(name).name, Cells(np.array([np.nan]), origin=name))
    single = all(isinstance(value, str) or not hasattr(value, "__len__") for value in given.values())
    return Results(evaluate(calculator, cells), single)


@lru_cache(maxsize=8)
def _columns(calculator: Calculator) -> dict[str, tuple[Input, Unit | None]]:
    return {
        wanted.column_in(unit): (wanted, unit)
        for wanted in calculator.inputs
        for unit in (wanted.unit.convertible if wanted.unit else (None,))
    }


def _cells(calculator: Calculator, given: Mapping[str, Any]) -> dict[str, Cells]:
    columns = _columns(calculator)
    cells: dict[str, Cells] = {}
    for column, values in given.items():
        if column not in columns:
            raise unknown_name("input", column, (wanted.column for wanted in calculator.inputs))
        wanted, unit = columns[column]
        if wanted.name in cells:
            raise XlcalcError(f"{wanted.label} is given twice, as {cells[wanted.name].origin} and {column}.")
        cells[wanted.name] = read_cells(values, wanted, unit, column)
    return cells
