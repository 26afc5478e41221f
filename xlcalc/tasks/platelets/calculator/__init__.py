"""Platelet demand. No calculator ships: each comes from a hospital's own model."""

from xlcalc.tasks.platelets.calculator.ward import from_model

__all__ = ["from_model"]
