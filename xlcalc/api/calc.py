"""`xlcalc.calc`: a calculator's results beside every case."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from xlcalc.api.choosing import choose_calculator
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.steps import Status
from xlcalc.intake.cases import Cases, read_cases, with_results
from xlcalc.intake.reading import Reading
from xlcalc.intake.tables import Source
from xlcalc.intake.values import typed_table
from xlcalc.sheets import csv_output
from xlcalc.sheets.tables import SUFFIXES, write_table

logger = logging.getLogger("xlcalc")

_MOST_REASONS = 10


def calc(
    cases: Source,
    output: PathLike | None = None,
    *,
    calculator: str | None = None,
    model: PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Every row and column of `cases`, then the calculator's outputs, `status` and `notes`.

    `output` is a .csv or .xlsx file to write as well, or "-" for CSV on standard output.
    `reading` says how to read the cases: `columns`, `units`, `values`, `labs`, `site` and so on.
    """
    path = None if output is None or str(output) == "-" else Path(output)
    if path:
        check_output(path, cases, model, *map(reading.get, ("labs", "transfusions")), suffixes=SUFFIXES)
    chosen = choose_calculator(calculator, model, reading.get("site"))
    read = _reader(chosen.name)(cases, chosen.inputs, **reading)
    evaluation = evaluate(chosen, read.cells, rows=len(read.table))
    table = with_results(replace(read, table=typed_table(read.table)), evaluation)
    if output is not None:
        decimals = {shown.name: shown.decimals for shown in evaluation.outputs}
        write_table(with_results(read, evaluation) if _keeps_text(path) else table, path, decimals)
    _report(table["status"], evaluation, read.simulated, path)
    return table


def _reader(calculator: str) -> Callable[..., Cases]:
    if calculator != "citrate":
        return read_cases
    from xlcalc.intake.chart_pairs import read_checks

    return read_checks


def _keeps_text(path: Path | None) -> bool:
    """CSV repeats the cells as typed, except for an Excel with decimal commas: it takes 13.2 for a date."""
    return path is None or (path.suffix.lower() == ".csv" and csv_output.local_marks().decimal == ".")


def _report(statuses: pd.Series, evaluation: Evaluation, simulated: bool, path: Path | None) -> None:
    counts = statuses.value_counts()
    summary = ", ".join(f"{counts.get(status.word, 0):,} {status.word}" for status in Status)
    cases = f"{len(statuses):,} {'simulated ' * simulated}case{'s' * (len(statuses) != 1)}"
    logger.info("%s: %s.%s", cases, summary, f" Wrote {path}." if path else "")
    reasons = [f"  {count:,}: {reason}" for reason, count in evaluation.refusals().most_common()]
    if reasons:
        more = ["  and others: see the notes"] * (len(reasons) > _MOST_REASONS)
        logger.warning("%s", "\n".join(["Rows refused, by reason:", *reasons[:_MOST_REASONS], *more]))
    if evaluation.calculator.unconfirmed:
        logger.info("%s", evaluation.calculator.unconfirmed)
    if evaluation.calculator.caution:
        logger.warning("%s", evaluation.calculator.caution)
