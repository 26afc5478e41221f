"""Model files and their primitives. Standard library and NumPy only."""
