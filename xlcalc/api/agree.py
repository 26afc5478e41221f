"""`xlcalc.agree`: the agreement between two columns."""

from contextlib import ExitStack
from typing import Unpack

from xlcalc.auditing.report.agreement import AgreementResult
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output, replacing
from xlcalc.intake.cases import is_simulated
from xlcalc.intake.columns.finding import find_column
from xlcalc.intake.columns.values import read_numbers
from xlcalc.intake.files.tables import Source, read_table
from xlcalc.intake.options import Reading
from xlcalc.reports.document import json_text, plain
from xlcalc.stats.agreement import agreement


def agree(
    table: Source,
    a: str,
    b: str,
    output: PathLike | None = None,
    *,
    log: bool = False,
    json: PathLike | None = None,
    **reading: Unpack[Reading],
) -> AgreementResult:
    """Bland-Altman figures for column `a` minus `b`. Writes the .xlsx report and .json file that are named.

    With `log` the figures are of natural logarithms, and `estimates` gives them as ratios.
    """
    for path, suffix in ((output, ".xlsx"), (json, ".json")):
        if path is not None:
            check_output(path, table, suffixes=(suffix,))
    cells = read_table(table, **reading)
    first, second = find_column(cells, str(a)), find_column(cells, str(b))
    if first == second:
        raise XlcalcError(f"Both names mean the column {first}. Name two different columns.")
    found = agreement(read_numbers(cells[first], **reading), read_numbers(cells[second], **reading), log=log)
    result = AgreementResult(**vars(found), a=first, b=second, simulated=is_simulated(cells))
    with ExitStack() as files:
        if json is not None:
            files.enter_context(replacing(json)).write_text(json_text(plain(result) | result.extras), "utf-8")
        if output is not None:
            from xlcalc.reports.layout.page import write_pages
            from xlcalc.reports.layout.summary import SIMULATED
            from xlcalc.sheets.book import new_book

            with new_book(output, "Agreement") as book:
                write_pages(book, result.sections, SIMULATED if result.simulated else "")
    return result
