"""The add-in's functions: those of every route, and those that need more than NumPy."""

from collections.abc import Iterator

from xlcalc.addin.comparing import AGREEMENT, BENCHMARK
from xlcalc.addin.functions.declaration import Function
from xlcalc.addin.functions.listing import functions
from xlcalc.addin.predicting import MODEL_INFO, PREDICT


def addin_functions() -> Iterator[Function]:
    return functions(AGREEMENT, BENCHMARK, PREDICT, MODEL_INFO)
