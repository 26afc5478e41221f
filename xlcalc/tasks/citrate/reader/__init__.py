"""Calcium checks, from a flow sheet or from a long chart export."""

from xlcalc.tasks.citrate.reader.pairs import read_checks as read_cases

__all__ = ["read_cases"]
