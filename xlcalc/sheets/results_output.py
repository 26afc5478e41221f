"""`calc`'s results as a workbook."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from xlcalc.core.evaluate import Evaluation
from xlcalc.sheets.styles import number_format
from xlcalc.sheets.xlsx_output import write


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
    write(table, path, formats, totals)
