"""The methods of the hb-loss calculator, one per file."""
