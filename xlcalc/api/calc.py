"""`xlcalc.calc`: a calculator's results beside every case."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from xlcalc.api.choosing import choose_calculator
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.plurals import counted
from xlcalc.core.steps import Status
from xlcalc.intake.cases import Cases, reader_for, status_codes, with_results
from xlcalc.intake.columns.values import typed_table
from xlcalc.intake.files.held_settings import as_held
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.sheets import csv_output
from xlcalc.sheets.tables import SUFFIXES, write_table

if TYPE_CHECKING:
    from xlcalc.models import Model

logger = logging.getLogger("xlcalc")

_MOST_REASONS = 10


def calc(
    cases: Source,
    output: PathLike | None = None,
    *,
    calculator: str | None = None,
    model: Model | PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Every row and column of `cases`, then the calculator's outputs, `status` and `notes`.

    `output` is a .csv or .xlsx file to write as well, or "-" for CSV on standard output.
    `reading` says how to read the cases: `columns`, `units`, `values`, `labs`, `site` and so on.
    """
    return _typed(*calculate(cases, output, calculator, model, reading))


def calculate(
    cases: Source,
    output: PathLike | None,
    calculator: str | None,
    model: Model | PathLike | None,
    reading: Reading,
) -> tuple[Cases, Evaluation]:
    """Read, compute, write and report. The command stops here, as it needs no table back."""
    path = None if output is None or str(output) == "-" else Path(output)
    if path:
        check_output(path, cases, model, *map(reading.get, ("labs", "transfusions")), suffixes=SUFFIXES)
    chosen = choose_calculator(calculator, model, reading.get("site"))
    read = reader_for(chosen.name)(cases, chosen.inputs, **reading)
    chosen = as_held(chosen, read.table, chosen=calculator is not None or model is not None)
    evaluation = evaluate(
        chosen, read.cells, steps=[step.name for step in chosen.totals], rows=len(read.table)
    )
    totals = {step.label: float(np.nansum(evaluation.values[step.name])) for step in chosen.totals}
    if totals:
        totals["Cases with no result, not counted"] = int(evaluation.refused.sum())
    if output is not None:
        table = with_results(read, evaluation) if _keeps_text(path) else _typed(read, evaluation)
        if path and path.suffix.lower() == ".xlsx":
            from xlcalc.sheets.results_output import write_results

            write_results(table, path, evaluation, totals)
        else:
            write_table(table, path)
    _report(status_codes(read, evaluation), evaluation, read.simulated, path)
    for label, total in totals.items():
        logger.info("%s: %s", label, f"{total:,.0f}")
    return read, evaluation


def _typed(read: Cases, evaluation: Evaluation) -> pd.DataFrame:
    return with_results(replace(read, table=typed_table(read.table)), evaluation)


def _keeps_text(path: Path | None) -> bool:
    """CSV repeats the cells as typed, except for an Excel with decimal commas: it takes 13.2 for a date."""
    return path is None or (path.suffix.lower() == ".csv" and csv_output.local_marks().decimal == ".")


def _report(statuses: np.ndarray, evaluation: Evaluation, simulated: bool, path: Path | None) -> None:
    counts = np.bincount(statuses, minlength=len(Status))
    summary = ", ".join(f"{counts[status]:,} {status.word}" for status in Status)
    cases = counted(len(statuses), "simulated case" if simulated else "case")
    logger.info("%s: %s.%s", cases, summary, f" Wrote {path}." if path else "")
    reasons = [f"  {count:,}: {reason}" for reason, count in evaluation.refusals().most_common()]
    if reasons:
        more = ["  and others: see the notes"] * (len(reasons) > _MOST_REASONS)
        logger.warning("%s", "\n".join(["Rows refused, by reason:", *reasons[:_MOST_REASONS], *more]))
    if evaluation.calculator.unconfirmed:
        logger.info("%s", evaluation.calculator.unconfirmed)
    if evaluation.calculator.caution:
        logger.warning("%s", evaluation.calculator.caution)
