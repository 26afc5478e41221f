"""The report of a fitted model, laid out from its results."""

from xlcalc.reports.model.report import write_report

__all__ = ["write_report"]
