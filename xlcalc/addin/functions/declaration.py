"""An Excel function, as every route sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import Site

PREFIX = "XC_"
CATEGORY = "xlcalc"  # in the function wizard
# The add-in's VBA, and xlwings Lite, turn these two texts into real errors.
REFUSED, NOT_AVAILABLE = "#VALUE!", "#N/A"
TEXT_CHARACTERS = 255  # of a help text, and of a text inside a returned array

Grid = Sequence[Sequence[Any]]  # rows of cells
Given = dict[str, Grid]  # by argument, without those left out


class Failure(IntEnum):
    """What a call gives when it cannot be used at all. The VBA knows these numbers."""

    ERROR = 0
    MESSAGE = 1
    ERROR_AND_MESSAGE = 2


@dataclass(frozen=True)
class Argument:
    name: str
    help: str
    required: bool = False
    choices: str = ""  # where they are too many for the help


@dataclass(frozen=True, kw_only=True)
class Function:
    name: str  # without a route's prefix
    help: str
    arguments: tuple[Argument, ...]
    run: Callable[[Given, Site], Grid]
    failure: Failure = Failure.ERROR_AND_MESSAGE

    @property
    def leading(self) -> int:
        """How many arguments come before the first that may be left out."""
        optional = (place for place, argument in enumerate(self.arguments) if not argument.required)
        return next(optional, len(self.arguments))

    def usage(self) -> str:
        names = (a.name if a.required else f"[{a.name}]" for a in self.arguments)
        return f"{PREFIX}{self.name}({', '.join(names)})"

    def call(self, grids: Sequence[Grid | None], site: Callable[[], Site]) -> Grid:
        """Never raises: xlwings would put an exception in the cell as text, which AVERAGE skips."""
        given = {a.name: grid for a, grid in zip(self.arguments, grids, strict=False) if grid is not None}
        try:
            return self.run(given, site())
        except XlcalcError as error:
            return self._failed(str(error))
        except Exception as error:
            return self._failed(f"A fault in xlcalc, to be reported: {error!r}")

    def _failed(self, message: str) -> Grid:
        if self.failure is Failure.MESSAGE:
            return [[message]]
        return [[REFUSED] if self.failure is Failure.ERROR else [REFUSED, shortened(message)]]


def shortened(text: str, ending: str = "…") -> str:
    return text if len(text) <= TEXT_CHARACTERS else text[: TEXT_CHARACTERS - len(ending)] + ending
