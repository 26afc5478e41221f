"""Workbook building blocks, calculator workbooks, and verifying a copy."""
