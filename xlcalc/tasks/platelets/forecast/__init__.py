"""A day's forecast from a fitted model, and its workbook."""
