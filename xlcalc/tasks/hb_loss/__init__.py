"""Haemoglobin lost in surgery."""
