"""Formulas that are filled down a column: how they name rows, and which can be stored once."""

import re

ROW = "\0"  # in a formula that is filled down, stands for the row's number
AWAY = "\1"  # two of these, around a number, stand for the row that far below; above, if it is negative

_TEXT = r'"(?:[^"]|"")*"'
_CELL = rf"\$?[A-Z]{{1,3}}(?:\$?\d+|{ROW}|{AWAY}-?\d+{AWAY})"
# Excel misreads a shared formula that names another sheet, and forbids arrays, joined ranges and LAMBDA
# in one (MS-XLSB, SharedParsedFormula). So only plain arithmetic and calls on this sheet's cells are shared.
_SHAREABLE = re.compile(rf"(?:{_TEXT}|{_CELL}:{_CELL}|_xlfn\.NORM|(?!_xl)[\w$.,()+\-*/^&<>={ROW}{AWAY}])*+")
# A shared formula moves every relative row, so each must be marked as one.
_OTHER_ROW = re.compile(r"(?<![\w.])\$?[A-Z]{1,3}\d+(?![\w(.])")


def in_row(formula: str, row: int) -> str:
    """As it is spelt in the row, counted from 0."""
    pieces = formula.replace(ROW, str(row + 1)).split(AWAY)
    pieces[1::2] = [str(row + 1 + int(rows)) for rows in pieces[1::2]]
    return "".join(pieces)


def is_shareable(formula: str) -> bool:
    return bool(_SHAREABLE.fullmatch(formula)) and not _OTHER_ROW.search(re.sub(_TEXT, "", formula))
