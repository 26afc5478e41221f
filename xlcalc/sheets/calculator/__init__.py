"""The standalone workbook of any calculator: one file for each sheet."""
