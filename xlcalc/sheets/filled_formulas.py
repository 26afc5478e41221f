"""Formulas that are filled down a column: how they name rows."""

ROW = "\0"  # in a formula that is filled down, stands for the row's number
AWAY = "\1"  # two of these, around a number, stand for the row that far below; above, if it is negative


def in_row(formula: str, row: int) -> str:
    """As it is spelt in the row, counted from 0."""
    pieces = formula.replace(ROW, str(row + 1)).split(AWAY)
    pieces[1::2] = [str(row + 1 + int(rows)) for rows in pieces[1::2]]
    return "".join(pieces)
