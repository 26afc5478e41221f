"""The add-in's functions: those of every route, and those that need the whole package."""

from collections.abc import Iterator

from xlcalc.addin.functions.declaration import Function
from xlcalc.addin.functions.listing import functions


def addin_functions() -> Iterator[Function]:
    return functions()
