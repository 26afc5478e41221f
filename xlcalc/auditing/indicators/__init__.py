"""The indicators of a transfusion committee, each declared once over operands. They need NumPy alone."""
