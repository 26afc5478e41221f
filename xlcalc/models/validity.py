"""What a model may hold. The same rules apply to one just fitted and one read from a file."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.errors import XlcalcError

NAME_CHARACTERS = 200
TEXT_CHARACTERS = 2_000
LARGEST_MAGNITUDE = 1e100

# Control codes would act on a terminal, and the rest cannot be written to a workbook.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class ModelError(XlcalcError):
    """A model that is ill-formed, or past a limit."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ModelError(fault)


def text(value: object, what: str, longest: int = TEXT_CHARACTERS) -> str:
    if not isinstance(value, str) or len(value) > longest or _UNWRITABLE.search(value):
        raise ModelError(f"{what} must be plain text of at most {longest:,} characters")
    return str(value)


def texts(values: Any, what: str, longest: int = TEXT_CHARACTERS) -> tuple[str, ...]:
    require(isinstance(values, Iterable) and not isinstance(values, str | Mapping), f"{what} must be a list")
    return tuple(text(value, f"each of {what}", longest) for value in values)


def names(values: object, what: str) -> tuple[str, ...]:
    checked = texts(values, what, NAME_CHARACTERS)
    require(all(checked) and len(set(checked)) == len(checked), f"{what} must be names, each used once")
    return checked


def flag(value: object, what: str) -> bool:
    require(isinstance(value, bool | np.bool_), f"{what} must be true or false")
    return bool(value)


def number(value: object, what: str) -> float:
    return float(numbers(value, what))


def numbers(values: object, what: str, *shape: int | None) -> NDArray[np.float64]:
    """Finite numbers in the given shape, where None stands for any length."""
    try:
        array = np.asarray(values, None if isinstance(values, np.ndarray) else object)
        fits = array.ndim == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
        )
        if fits and _holds_numbers(array):
            array = array.astype(float)
            if (np.abs(array) <= LARGEST_MAGNITUDE).all():
                return array
    except (ValueError, OverflowError):
        pass
    count = " × ".join("some" if size is None else str(size) for size in shape)
    raise ModelError(f"{what} must be {f'{count} finite numbers' if shape else 'a finite number'}")


def _holds_numbers(array: NDArray[Any]) -> bool:
    if array.dtype.kind != "O":
        return array.dtype.kind in "fiu"
    return all(kind in (int, float) or issubclass(kind, np.number) for kind in set(map(type, array.flat)))


def places(values: object, what: str, size: int | None, below: int) -> NDArray[np.intp]:
    """Whole numbers from -1, which stands for none, to under `below`."""
    array = numbers(values, what, size)
    valid = (array == array.round()) & (array >= -1) & (array < below)
    require(valid.all(), f"{what} must be whole numbers from -1 to {below - 1}")
    return array.astype(np.intp)


def one_of(value: Any, what: str, choices: Iterable[str]) -> str:
    require(isinstance(value, str) and value in choices, f"{what} must be one of {', '.join(choices)}")
    return value


def mapping(value: Any, what: str, most: int = 500) -> Mapping[str, Any]:
    require(
        isinstance(value, Mapping) and len(value) <= most, f"{what} must be at most {most:,} named entries"
    )
    names(list(value), f"the names in {what}")
    return value


def settle(instance: object, **fields: object) -> None:
    """Put the checked form of each field on a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
