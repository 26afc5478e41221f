"""`xlcalc.hb_loss`."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from xlcalc.api.choosing import choose_calculator
from xlcalc.api.indexes import aligned, is_single
from xlcalc.core.calculator import Calculator
from xlcalc.core.cells import Cells, read_cells
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.files import PathLike
from xlcalc.core.inputs import Input
from xlcalc.core.site import Site
from xlcalc.core.steps import Output, Status
from xlcalc.core.units import Unit

_WORDS = ("status", "notes")


class LossResults(Mapping[str, Any]):
    """The outputs, `status` and `notes`, as attributes or by key.

    Each is a plain value for one patient, a Series where the inputs had an index, and otherwise an array.
    """

    def __init__(self, evaluation: Evaluation, single: bool, index: Any = None) -> None:
        self._evaluation, self._single, self._index = evaluation, single, index

    @cached_property
    def _outputs(self) -> dict[str, Output]:
        return {output.name: output for output in self._evaluation.outputs}

    def __getitem__(self, name: str) -> Any:
        if name in _WORDS:
            values = getattr(self._evaluation, name)
        else:
            values = self._evaluation.shown(self._outputs[name])
        if self._index is not None:
            import pandas as pd

            return pd.Series(values, self._index, name=name)
        return values.item() if self._single else values

    def to_frame(self) -> Any:
        """A DataFrame with a row for each patient."""
        import pandas as pd

        return pd.DataFrame(self._evaluation.columns(), self._index)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (name not in self._outputs and name not in _WORDS):
            raise AttributeError(f"There is no result called {name!r}.")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter((*self._outputs, *_WORDS))

    def __len__(self) -> int:
        return len(self._outputs) + len(_WORDS)

    def __dir__(self) -> list[str]:
        return [*self, "to_frame"]

    def __repr__(self) -> str:
        if self._single:
            shown = (
                f"{name}={v:.1f}" if isinstance(v, float) else f"{name}={v!r}" for name, v in self.items()
            )
            return f"LossResults({', '.join(shown)})"
        counts = ", ".join(f"{(self._evaluation.codes == status).sum():,} {status.word}" for status in Status)
        return f"<LossResults: {counts}. Its to_frame() gives the table.>"

    def _repr_html_(self) -> str | None:
        return self.to_frame()._repr_html_()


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
) -> LossResults:
    """Haemoglobin lost in surgery with its 90% interval, and the comparison formulas.

    Each input is one value or a sequence, matched by position; Series are matched by their index.
    Any other input goes by its column's name, in any convertible unit: `rbc_units=2`, `hb_pre_g_dl=14.2`.
    A patient with a blank or impossible value gets NaN, the status "refused" and a note that says why.
    """
    calculator = choose_calculator("hb-loss", model, site)
    named = {
        "height_cm": height_cm,
        "weight_kg": weight_kg,
        "hb_pre_g_l": hb_pre_g_l,
        "hb_post_g_l": hb_post_g_l,
    }
    present = {name: value for name, value in named.items() if value is not None}
    given, index = aligned({"sex": sex, **present, **others})
    cells = _cells(calculator, given)
    for name in named.keys() - given:
        cells.setdefault(calculator.input(name).name, Cells(np.array([np.nan]), origin=name))
    return LossResults(evaluate(calculator, cells), all(map(is_single, given.values())), index)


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
