"""Which reader serves a calculator."""

from collections.abc import Callable

from xlcalc.intake.cases import Cases, read_cases


def reader_for(calculator: str) -> Callable[..., Cases]:
    """`read_cases`, or its like for a calculator whose cases may come as a long chart."""
    if calculator != "citrate":
        return read_cases
    from xlcalc.intake.chart_pairs import read_checks

    return read_checks
