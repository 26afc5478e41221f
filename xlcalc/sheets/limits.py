"""Excel's limits on formulas. Neither XlsxWriter nor LibreOffice enforces them."""

import re

from xlcalc.core.errors import XlcalcError

FORMULA_CHARACTERS = 8192
NESTED_CALLS = 64
ARGUMENTS = 255
LITERAL_CHARACTERS = 255
CELL_CHARACTERS = 32_767
ROWS, COLUMNS = 1_048_576, 16_384

_STRUCTURE = re.compile(r'"(?:[^"]|"")*"|\'(?:[^\']|\'\')*\'|\{(?:"[^"]*"|[^}])*\}|[\w.]\(|[(),]')


class ExcelLimitError(XlcalcError):
    """The workbook would not open whole in Excel."""


def check_formula(formula: str, place: str) -> None:
    if fault := _fault(formula):
        raise ExcelLimitError(f"The formula in {place} would not work in Excel: {fault}.")


def _fault(formula: str) -> str:
    if len(formula) > FORMULA_CHARACTERS:
        return f"it has {len(formula):,} characters, and the limit is {FORMULA_CHARACTERS:,}"
    arguments: list[int] = []  # for each open bracket; 0 where it only groups
    for token in _STRUCTURE.findall(formula):
        if token[0] == '"':
            if len(token[1:-1].replace('""', '"')) > LITERAL_CHARACTERS:
                return f"a text in it has more than {LITERAL_CHARACTERS} characters"
        elif token.endswith("("):
            arguments.append(len(token) - 1)
            if len(arguments) - arguments.count(0) > NESTED_CALLS:
                return f"it nests more than {NESTED_CALLS} calls"
        elif token == ")":
            if not arguments:
                return "its brackets do not match"
            arguments.pop()
        elif token == "," and arguments and arguments[-1]:
            arguments[-1] += 1
            if arguments[-1] > ARGUMENTS:
                return f"a call has more than {ARGUMENTS} arguments"
    return "its brackets do not match" if arguments else ""
