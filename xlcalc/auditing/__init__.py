"""Benchmarks and comparisons, from checked cases to plain results."""
