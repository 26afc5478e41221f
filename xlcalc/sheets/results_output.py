"""`calc`'s results as a workbook."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from xlcalc.core.evaluate import Evaluation
from xlcalc.sheets.book import new_book
from xlcalc.sheets.sheet import Column
from xlcalc.sheets.styles import number_format
from xlcalc.sheets.xlsx_output import add_table


def write_results(
    table: pd.DataFrame, path: Path, evaluation: Evaluation, totals: Mapping[str, float]
) -> None:
    """Where the answer is a word to act on, it and its status stand beside the first column, in view."""
    formats = {shown.name: number_format(shown.decimals, shown.percent) for shown in evaluation.outputs}
    if totals:
        first = [
            table.columns[0],
            *(shown.name for shown in evaluation.calculator.headline if shown.choices),
            "status",
        ]
        table = table[list(dict.fromkeys([*first, *table.columns]))]
    with new_book(path, path.stem) as book:
        sheet = book.sheet("Results")
        book.reserved.append(add_table(sheet, 0, table, formats))
        sheet.raw.hide_gridlines(1)
        if totals:
            book.sheet("Totals", [40, 12], landscape=False).table(
                0, 0, [Column("In all", list(totals)), Column("Number", list(totals.values()), "#,##0")]
            )
