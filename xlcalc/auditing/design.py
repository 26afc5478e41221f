"""What the user asked an audit to compare."""

from dataclasses import dataclass

import numpy as np

Count = int | None  # None where it is withheld

SMALLEST_COUNT = 5  # in an anonymised report


@dataclass(frozen=True, kw_only=True)
class AuditDesign:
    """Columns are named as the user typed them."""

    by: str | None = None
    adjust: tuple[str, ...] = ()
    date: str | None = None
    outcomes: tuple[str, ...] = ()
    start: np.datetime64 | None = None
    end: np.datetime64 | None = None
    anonymise: bool = False
