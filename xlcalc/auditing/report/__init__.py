"""The audit report, laid out from its results."""
