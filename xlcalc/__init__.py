"""Patient blood management calculations that live in the spreadsheet."""

from importlib import import_module
from typing import TYPE_CHECKING

from xlcalc.core.errors import XlcalcError
from xlcalc.core.version import __version__

if TYPE_CHECKING:
    from xlcalc.api.agree import agree
    from xlcalc.api.audit import audit
    from xlcalc.api.calc import calc
    from xlcalc.api.example import example
    from xlcalc.api.export import export
    from xlcalc.api.fit import fit
    from xlcalc.api.forecast import forecast
    from xlcalc.api.hb_loss import hb_loss
    from xlcalc.api.verify import verify
    from xlcalc.api.workbook import workbook

__all__ = [
    "XlcalcError",
    "__version__",
    "agree",
    "audit",
    "calc",
    "example",
    "export",
    "fit",
    "forecast",
    "hb_loss",
    "stock",
    "verify",
    "workbook",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    """Loads a function on first use, so that each pays only for the libraries that it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'xlcalc' has no attribute {name!r}")
    from xlcalc.api.keywords import speaking_python

    globals()[name] = speaking_python(getattr(import_module(f"xlcalc.api.{name}"), name))
    return globals()[name]
