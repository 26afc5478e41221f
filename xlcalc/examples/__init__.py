"""Simulated cohorts, one file per task. None describes a real patient."""
