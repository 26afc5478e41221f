"""`xlcalc.calc`: a calculator's results beside every case."""

import logging
from collections import Counter
from typing import Unpack

import numpy as np
import pandas as pd

from xlcalc.api.choosing import choose_calculator
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.steps import Status
from xlcalc.intake.cases import read_cases
from xlcalc.intake.reading import Reading
from xlcalc.intake.tables import Source
from xlcalc.sheets.tables import SUFFIXES, write_table

logger = logging.getLogger("xlcalc")


def calc(
    cases: Source,
    output: PathLike | None = None,
    *,
    calculator: str | None = None,
    model: PathLike | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Every row and column of `cases`, then the calculator's outputs, `status` and `notes`."""
    if output is not None:
        check_output(output, cases, model, *reading.values(), suffixes=SUFFIXES)
    chosen = choose_calculator(calculator, model, reading.get("site"))
    read = read_cases(cases, chosen.inputs, **reading)
    evaluation = evaluate(chosen, read.cells, rows=len(read.table))
    results = pd.DataFrame(evaluation.columns(), index=read.table.index)
    kept = read.table.rename(columns={name: f"{name}_input" for name in results})
    table = pd.concat([kept, results], axis=1)
    _report(evaluation)
    if output is not None:
        write_table(table, output)
    return table


def _report(evaluation: Evaluation) -> None:
    counts = np.bincount(evaluation.codes, minlength=len(Status))
    logger.info("%s", ", ".join(f"{counts[status]:,} {status.word}" for status in Status))
    for reason, count in Counter(evaluation.refusals()).most_common():
        logger.warning("  %s: %s", f"{count:,}", reason)
