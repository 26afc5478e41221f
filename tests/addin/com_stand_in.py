"""Values as COM delivers them, and a direct call for where there is no COM.

`.ci/windows` runs the same tests through xlwings' DLL and Python's COM server.
"""

from importlib import import_module

MISSING = -2147352572  # an argument left out
ERRORS = {
    name: -2146828288 + number
    for name, number in {
        "#NULL!": 2000, "#DIV/0!": 2007, "#VALUE!": 2015, "#REF!": 2023, "#NAME?": 2029, "#NUM!": 2036,
        "#N/A": 2042, "#SPILL!": 2045, "#FIELD!": 2049, "#CALC!": 2050,
    }.items()
}  # fmt: skip


class DirectServer:
    def CallUDF(self, module, name, arguments):
        rows = getattr(import_module(module), name)(*(None if v == MISSING else v for v in arguments))
        return rows if len(rows) > 1 else rows[0] if len(rows[0]) > 1 else rows[0][0]


def column(*cells):
    return tuple((cell,) for cell in cells)


def row(*cells):
    return (cells,)
