"""`xlcalc.verify`."""

from xlcalc.core.files import PathLike
from xlcalc.sheets.verifying import Verification, verify_workbook


def verify(book: PathLike) -> Verification:
    """Which workbook this is a copy of, and which of its formulas and coefficients were altered."""
    return verify_workbook(book)
