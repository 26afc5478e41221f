"""XlsxWriter's worksheet, with formulas that are filled down held and rendered a column at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import CellBlankTuple, CellFormulaTuple, Worksheet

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


@dataclass(eq=False)
class _FilledDown:
    """Stands in each of its cells of XlsxWriter's table."""

    top: int
    column: int
    formula: str
    values: Sequence[Any]
    look: Any
    shared_index: int | None
    escape: Callable[[str], str]

    @cached_property
    def cells(self) -> list[str]:
        letters, style, count = xl_col_to_name(self.column), self.look._get_xf_index(), len(self.values)
        rows = range(self.top + 1, self.top + count + 1)
        if self.shared_index is None:
            formulas = [f"<f>{in_row(self.formula, row - 1)}</f>" for row in rows]
        else:
            shared, span = f't="shared" si="{self.shared_index}"', f"{letters}{rows[0]}:{letters}{rows[-1]}"
            formulas = [f"<f {shared}/>"] * count
            formulas[0] = f'<f {shared} ref="{span}">{in_row(self.formula, self.top)}</f>'
        escape = lru_cache(None)(self.escape)
        return [
            f'<c r="{letters}{row}" s="{style}" t="str">{formula}<v>{escape(value)}</v></c>'
            if isinstance(value, str)
            else f'<c r="{letters}{row}" s="{style}" t="b">{formula}<v>{value:d}</v></c>'
            if isinstance(value, bool)
            else f'<c r="{letters}{row}" s="{style}">{formula}<v>{value!r}</v></c>'
            for row, formula, value in zip(rows, formulas, self.values, strict=True)
        ]


class FillingWorksheet(Worksheet):
    shared_formulas = 0

    def write_filled_down(self, top: int, column: int, formula: str, values: list[Any], look: Any) -> None:
        """Each value is a finite float, an int, a bool or a text."""

        def write(row: int) -> None:
            self.write_formula(row, column, in_row(formula, row), look, values[row - top])

        rows = range(top, top + len(values))
        write(top)
        # XlsxWriter renames some functions, and makes array formulas of others.
        as_given = self.table[top][column] == CellFormulaTuple(in_row(formula, top), look, values[0])
        if len(rows) == 1 or not as_given:
            for row in rows[1:]:
                write(row)
            return
        write(rows[-1])  # which widens the sheet's extent
        shared_index = None
        if is_shareable(formula):
            shared_index, self.shared_formulas = self.shared_formulas, self.shared_formulas + 1
        filled = _FilledDown(
            top, column, self._escape_data(formula), values, look, shared_index, self._escape
        )
        for row in rows:
            self.table[row][column] = filled

    def write_blanks(self, top: int, column: int, count: int, look: Any) -> None:
        blank = CellBlankTuple(look)
        for row in range(top, top + count):
            self.table[row][column] = blank
        for row in (top, top + count - 1) if count else ():
            self.write_blank(row, column, None, look)  # which widens the sheet's extent

    def _escape(self, text: str) -> str:
        return self._escape_data(self._escape_control_characters(text))

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        if type(cell) is _FilledDown:
            self.fh.write(cell.cells[row - cell.top])
        elif type(cell) is CellBlankTuple:
            self.fh.write(f'<c r="{xl_col_to_name(col)}{row + 1}" s="{cell.format._get_xf_index()}"/>')
        else:
            super()._write_cell(row, col, cell)

    def _get_range_data(self, row_start: int, col_start: int, row_end: int, col_end: int) -> list[Any]:
        """What a chart stores of its cells."""
        data = super()._get_range_data(row_start, col_start, row_end, col_end)
        places = (
            (row, col) for row in range(row_start, row_end + 1) for col in range(col_start, col_end + 1)
        )
        for at, (row, col) in zip(range(len(data)), places, strict=False):
            if type(cell := self.table.get(row, {}).get(col)) is _FilledDown:
                data[at] = cell.values[row - cell.top]
        return data

    def _xml_formula_element(self, formula: str, result: Any, attributes: Any = ()) -> None:
        # XlsxWriter stores "" as no value at all, which a preview may show as 0.
        super()._xml_formula_element(
            formula, result, [*attributes, ("t", "str")] if result == "" else attributes
        )
