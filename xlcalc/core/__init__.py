"""Operands, units, cells and the calculator declaration. Standard library and NumPy only."""
