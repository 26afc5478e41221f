"""Audit, model and forecast reports, laid out from plain results."""
