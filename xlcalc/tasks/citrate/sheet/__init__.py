"""What citrate adds to the usual workbook."""

from xlcalc.tasks.citrate.sheet.trend import EXTRAS

__all__ = ["EXTRAS"]
