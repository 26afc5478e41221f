"""`xlcalc.audit`: formulas, surgeons and hospitals compared."""

import logging
import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from xlcalc.api.choosing import choose_calculator
from xlcalc.auditing.anonymising import redacted, with_codes
from xlcalc.auditing.audit import Audit, analyse
from xlcalc.auditing.cohort import Cohort, Design, gather, headers
from xlcalc.auditing.findings import findings
from xlcalc.auditing.methods import methods
from xlcalc.auditing.outcomes import choose_outcome
from xlcalc.auditing.report.report import COMPARED, write_report
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate
from xlcalc.core.files import PathLike, check_output, replacing
from xlcalc.intake.cases import Cases, appended, read_cases, with_results
from xlcalc.intake.columns.values import typed_table
from xlcalc.intake.files.held_settings import as_held
from xlcalc.intake.files.tables import Source, name_of
from xlcalc.intake.options import Reading
from xlcalc.reports.document import json_text, plain
from xlcalc.sheets.tables import write_table

logger = logging.getLogger("xlcalc")

MOST_CASES = 1_000_000


def audit(
    cases: Source,
    output: PathLike | None = None,
    *,
    by: str | None = None,
    adjust: str | Sequence[str] = (),
    date: str | None = None,
    outcome: str | None = None,
    model: PathLike | None = None,
    anonymise: bool = False,
    json: PathLike | None = None,
    **reading: Unpack[Reading],
) -> Audit:
    """Audit a file or DataFrame of operations, and write the .xlsx report and .json file that are named.

    The options are those of `xlcalc audit`. The result's `findings` are sentences, and its `groups` a table.
    """
    for path, suffix in ((output, ".xlsx"), (json, ".json")):
        if path is not None:
            check_output(path, cases, model, *map(reading.get, ("labs", "transfusions")), suffixes=(suffix,))
    calculator = choose_calculator("hb-loss", model, reading.get("site"))
    chosen = choose_outcome(calculator, outcome)
    read = read_cases(cases, calculator.inputs, **reading)
    if len(read.table) > MOST_CASES:
        raise XlcalcError(
            f"An audit takes up to {MOST_CASES:,} cases, not {len(read.table):,}. Split the file."
        )
    calculator = as_held(calculator, read.table, chosen=model is not None)
    evaluation = evaluate(calculator, read.cells, rows=len(read.table))
    names = (
        [name.strip() for name in adjust.split(",") if name.strip()] if isinstance(adjust, str) else adjust
    )
    group, day = (headers(read.table, evaluation, [name])[0] if name else None for name in (by, date))
    design = Design(chosen, group, headers(read.table, evaluation, names), day, anonymise)
    cohort = gather(read, evaluation, design, **reading)
    cohort, key = with_codes(cohort, group) if anonymise else (cohort, {})
    result = analyse(cohort, design, read.simulated)
    result = redacted(result) if anonymise else result
    result = replace(result, findings=findings(result), methods=methods(result, calculator))
    about = {} if anonymise else {"Data": Path(name_of(cases)).name}
    with ExitStack() as files:
        # No file is put in place until the report is, as that one may be open in Excel.
        if key and (beside := output or json):
            about["Key"] = _write_key(files, key, Path(beside))
        if json is not None:
            content = {"groups": result.groups, **plain(result), "about": about}
            files.enter_context(replacing(json)).write_text(json_text(content), "utf-8")
        if output is not None:
            write_report(result, calculator, None if anonymise else _listing(read, cohort), output, about)
    return result


def _write_key(files: ExitStack, key: Mapping[str, str], beside: Path) -> str:
    """Each run has new codes, so its key has a name of its own: an old key would name the wrong people."""
    token = secrets.token_hex(3)
    path = beside.with_name(f"{beside.stem}-key-{token}.csv")
    write_table(
        pd.DataFrame({"code": list(key), "name": list(key.values())}), files.enter_context(replacing(path))
    )
    logger.warning("The key to the codes goes to %s. Keep it in the hospital.", path)
    return f"The codes are in the key file whose name ends in key-{token}.csv, and in no other."


def _listing(read: Cases, cohort: Cohort) -> pd.DataFrame:
    compared = np.full(len(read.table), np.nan)
    compared[cohort.rows] = cohort.loss
    table = appended(typed_table(read.table), {COMPARED: compared})
    return with_results(replace(read, table=table), cohort.evaluation)
