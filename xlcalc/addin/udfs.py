"""The xlwings UDF module. Each function is made when it is first asked for, so that Excel waits little."""

import inspect
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import xlwings as xw

from xlcalc.addin.com_values import as_grid
from xlcalc.addin.functions.declaration import CATEGORY, PREFIX, Function, Grid
from xlcalc.addin.offered import addin_functions
from xlcalc.core.site import NO_SITE, Site, load_site, user_site_path


def __getattr__(name: str) -> Callable[..., Grid]:
    if name.startswith(PREFIX):
        for function in addin_functions():
            if PREFIX + function.name == name:
                globals()[name] = _udf(function)
                return globals()[name]
    raise AttributeError(f"xlcalc has no Excel function {name!r}. Run `xlcalc addin install` again.")


def __dir__() -> Iterator[str]:
    # xlwings' "Import Functions" looks here.
    return (PREFIX + function.name for function in addin_functions())


def _udf(function: Function) -> Callable[..., Grid]:
    def udf(*values):  # type: ignore[no-untyped-def]  # xlwings would convert by any hint
        return function.call(list(map(as_grid, values)), _current_site)

    made: Any = udf
    made.__name__, made.__doc__ = PREFIX + function.name, function.help
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    made.__signature__ = inspect.Signature(
        [
            inspect.Parameter(argument.name, kind, default=required if place < function.leading else None)
            for place, argument in enumerate(function.arguments)
        ]
    )
    for argument in function.arguments:
        made = xw.arg(argument.name, "raw", doc=argument.help)(made)
    # Results are plain floats and texts already; xlwings' check of each would take most of the time.
    return xw.func(category=CATEGORY)(xw.ret("raw")(made))


def _current_site() -> Site:
    path = user_site_path()
    try:
        status = path.stat()
    except FileNotFoundError:
        return NO_SITE
    return _site_as_of(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _site_as_of(path: Path, *_version: int) -> Site:
    return load_site(path)
