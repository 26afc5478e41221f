"""The report of a fitted model, laid out from its results."""
