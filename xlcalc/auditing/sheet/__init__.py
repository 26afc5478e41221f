"""The standalone audit workbook: paste the operations, and cell formulas do the audit."""
