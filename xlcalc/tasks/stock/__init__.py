"""Platelet stock: from daily totals to today's order."""
