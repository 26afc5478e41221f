"""The sheets of the daily workbook."""
