"""The xlcalc command."""
