"""Platelet demand. No calculator ships: each comes from a hospital's own model."""

from xlcalc.calculators.platelets.ward import from_model

__all__ = ["from_model"]
