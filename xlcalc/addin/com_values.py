"""Arguments as COM delivers them, turned into grids as xlwings Lite delivers them.

xlwings' own reader takes three times as long as the whole calculation, and leaves #SPILL! a number.
"""

from itertools import chain
from typing import Any

from xlcalc.addin.functions.declaration import REFUSED, Grid

_FIRST_ERROR = -2146826288  # COM's number for #NULL!, which is Excel's error 2000
_ERRORS = {
    0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A",
    45: "#SPILL!", 50: "#CALC!",
}  # fmt: skip
_ERROR_NUMBERS = range(_FIRST_ERROR, _FIRST_ERROR + 100)


def as_grid(value: Any) -> Grid | None:
    """From one value, a flat row or rows. Empty text becomes None, and an error its name."""
    if value is None:
        return None
    if not isinstance(value, tuple | list):
        value = (value,)
    rows = value if isinstance(value[0], tuple | list) else (value,)
    kinds = set(map(type, chain.from_iterable(rows)))
    if int in kinds or (str in kinds and "" in chain.from_iterable(rows)):
        return [tuple(map(_cell, row)) for row in rows]
    return rows


def _cell(cell: Any) -> Any:
    if type(cell) is int and cell in _ERROR_NUMBERS:
        return _ERRORS.get(cell - _FIRST_ERROR, REFUSED)
    return None if cell == "" else cell
