"""Patient blood management calculations that live in the spreadsheet."""

from importlib import import_module

from xlcalc.core.errors import XlcalcError
from xlcalc.core.version import __version__

_FUNCTIONS = (
    "agree", "audit", "calc", "example", "export", "fit", "forecast", "hb_loss", "verify", "workbook",
)  # fmt: skip
__all__ = ["XlcalcError", "__version__", *_FUNCTIONS]


def __getattr__(name: str) -> object:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module 'xlcalc' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"xlcalc.api.{name}"), name)
    return globals()[name]
