"""A blank data-collection workbook that `calc` reads back."""

from dataclasses import replace

from xlcalc.core.calculator import Calculator
from xlcalc.core.files import PathLike
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import INTENDED_USE, describe_input, write_sections
from xlcalc.sheets.calculator.entry import Entries, PlainColumn, grid_widths, with_columns, write_grid
from xlcalc.sheets.calculator.extras import extras_for
from xlcalc.sheets.calculator.lists import write_lists

ROWS = 1000
_HEADER_ROW = 3
_AUDIT_COLUMNS = (
    PlainColumn("Surgery date", 13, "yyyy-mm-dd"),
    PlainColumn("Surgeon", 16),
    PlainColumn("Procedure", 24),
)


def write_template(calculator: Calculator, path: PathLike) -> None:
    extras = extras_for(calculator.name)
    calculator = replace(calculator, inputs=(*calculator.inputs, *extras.for_fitting))
    labels = {wanted.label for wanted in calculator.inputs}
    plain = () if calculator.keys else _AUDIT_COLUMNS
    entries = with_columns(
        Entries(), calculator.keys, [column for column in plain if column.header not in labels]
    )
    with new_book(path, f"{calculator.title}: data collection") as book:
        cases = book.sheet("Cases", grid_widths(calculator.inputs, entries))
        about = book.sheet("About", [28, 92], landscape=False)
        lists = book.sheet("Lists")
        cases.title(
            book.title, "Choose the units, then enter one case in each row. Bold entries are required."
        )
        write_grid(cases, _HEADER_ROW, 0, calculator.inputs, entries, ROWS)
        cases.raw.freeze_panes(_HEADER_ROW + 2, 1)
        cases.raw.repeat_rows(_HEADER_ROW, _HEADER_ROW + 1)
        about.title("About this template")
        usage = [
            ("Purpose", calculator.purpose),
            ("Intended use", INTENDED_USE),
            ("To get results", f"xlcalc calc FILE.xlsx --calculator {calculator.name} -o results.xlsx"),
            (
                "More room",
                "Add rows below, or columns of your own at the right. Both are kept in the results.",
            ),
        ]
        write_sections(
            about,
            {"Use": usage, "Entries": ((item.label, describe_input(item)) for item in calculator.inputs)},
        )
        write_lists(lists, calculator)
        lists.protect()
