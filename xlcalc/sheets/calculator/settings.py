"""The Settings sheet: every coefficient in a named cell, with its source."""

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant, Table
from xlcalc.core.formula import all_of, number_text, quoted
from xlcalc.sheets.sheet import Formula, Sheet
from xlcalc.sheets.styles import AMBER, GREY, RED

USABLE, EDITED = "settings_usable", "settings_edited"
AS_ISSUED, _CHANGED, _INVALID = "as issued", "edited", "invalid"
_HEADERS = ("Setting", "Value", "Unit", "State", "As issued", "Source", "Name in formulas")
_VALUE, _STATE, _ISSUED = 1, 3, 4
_ROWS_TO_A_PAGE = 28


def constant_reference(constant: Constant) -> str:
    if not constant.choices:
        return constant.name
    return f"MATCH({constant.name},{{{','.join(map(quoted, constant.choices))}}},0)"


def write_settings(sheet: Sheet, calculator: Calculator) -> None:
    sheet.set_widths([42, 12, 8, 10, 11, 52, 26])
    sheet.title(
        "Settings", "Every result follows the shaded cells. While one is blank or impossible, none is given."
    )
    sheet.raw.fit_to_pages(1, 1 + len(calculator.constants) // _ROWS_TO_A_PAGE)
    row = first = 3
    constants = list(calculator.constants.values())
    for heading, group in (
        ("Your hospital's constants", [constant for constant in constants if constant.site]),
        ("Coefficients", [constant for constant in constants if not constant.site]),
        ("Tables, on the next sheet", list(calculator.tables.values())),
    ):
        if not group:
            continue
        row = sheet.heading(row, heading)
        for column, header in enumerate(_HEADERS):
            sheet.put(row, column, header, "header", align="center" if 0 < column <= _ISSUED else "left")
        for item in group:
            row += 1
            if isinstance(item, Constant):
                _write_row(
                    sheet, row, calculator, item, item.unit, _write_constant(sheet, row, calculator, item)
                )
            else:
                _write_row(sheet, row, calculator, item, "", _table_state(sheet, row, calculator, item))
        row += 2
    states = sheet.area(first, _STATE, max(first, row - 1))
    sheet.colour_words(states, {AS_ISSUED: GREY, _CHANGED: AMBER, _INVALID: RED})
    for name, label, formula in (
        (USABLE, "All values can be used", Formula(f"COUNTIF({states.as_range},{quoted(_INVALID)})=0", True)),
        (
            EDITED,
            "Values edited since this workbook was issued",
            Formula(f"COUNTIF({states.as_range},{quoted(_CHANGED)})", 0),
        ),
    ):
        sheet.put(row, 0, label, "cell")
        sheet.put(row, _VALUE, formula, "cell", align="center")
        sheet.book.define(name, str(sheet.area(row, _VALUE)))
        row += 1


def source_of(calculator: Calculator, item: Constant | Table) -> str:
    return (
        f"Set by {calculator.site_name or 'the site file'}"
        if item.name in calculator.settings
        else item.source
    )


def _write_row(
    sheet: Sheet, row: int, calculator: Calculator, item: Constant | Table, unit: str, tests: tuple[str, str]
) -> None:
    valid, same = tests
    state = f'IFERROR(IF({valid},IF({same},"{AS_ISSUED}","{_CHANGED}"),"{_INVALID}"),"{_INVALID}")'
    sheet.put(row, 0, item.label, "wrapped", valign="vcenter")
    sheet.put(row, 2, unit, "cell", align="center")
    sheet.put(row, _STATE, Formula(state, AS_ISSUED), "cell", align="center")
    sheet.put(row, 5, source_of(calculator, item), "wrapped", valign="vcenter", font_size=10)
    sheet.put(row, 6, item.name, "cell", font_size=10, font_color=GREY, shrink=True)
    if isinstance(item, Table):
        sheet.book.define(f"{item.name}_state", str(sheet.area(row, _STATE)))


def _write_constant(sheet: Sheet, row: int, calculator: Calculator, constant: Constant) -> tuple[str, str]:
    """Returns the conditions that it is valid, and that it is as issued."""
    value, name = calculator.value_of(constant), constant.name
    sheet.put(row, _VALUE, value, "entry", align="center")
    sheet.seal_value(row, _VALUE, value)
    sheet.put(row, _ISSUED, value, "cell", align="center", font_color=GREY)
    sheet.book.define(name, str(sheet.area(row, _VALUE)))
    same = f"{name}={xl_rowcol_to_cell(row, _ISSUED)}"
    if constant.choices:
        sheet.raw.data_validation(
            row, _VALUE, row, _VALUE, {"validate": "list", "source": list(constant.choices)}
        )
        return f"OR({','.join(f'{name}={quoted(choice)}' for choice in constant.choices)})", same
    valid = [f"ISNUMBER({name})"]
    if constant.limits:
        valid += [f"{name}>={number_text(constant.limits[0])}", f"{name}<={number_text(constant.limits[1])}"]
    return all_of(tuple(valid)), same


def _table_state(sheet: Sheet, row: int, calculator: Calculator, table: Table) -> tuple[str, str]:
    values = np.asarray(calculator.value_of(table), float)
    # Two sums, as opposite edits cancel in one. `xlcalc verify` compares every cell.
    checksum = float(np.nansum(values) + np.nansum(values**2) + np.isfinite(values).sum())
    sheet.put(row, _VALUE, "see Tables", "cell", align="center")
    sheet.put(row, _ISSUED, None, "cell")
    total = f"SUM({table.name})+SUMSQ({table.name})+COUNT({table.name})"
    tolerance = number_text(float(f"{1e-11 * (1 + abs(checksum)):.0e}"))
    return f'{table.name}_fault=""', f"ABS({total}-{number_text(float(f'{checksum:.15g}'))})<{tolerance}"
