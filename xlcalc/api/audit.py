"""`xlcalc.audit`: the report for a transfusion committee, a benchmark or a trial."""

import datetime
import logging
import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from xlcalc.api.choosing import choose_calculator
from xlcalc.auditing.analysis import analyse
from xlcalc.auditing.anonymising.whole import redacted, with_codes
from xlcalc.auditing.design import AuditDesign
from xlcalc.auditing.facts import gather_facts
from xlcalc.auditing.measures import indicator_measures
from xlcalc.auditing.operations import AuditedOperations, select
from xlcalc.auditing.outcomes import losses, untransfused
from xlcalc.auditing.period import read_day
from xlcalc.auditing.records import read_records
from xlcalc.auditing.report.workbook import COMPARED, write_report
from xlcalc.auditing.result import AuditResult
from xlcalc.auditing.trial import choose_reference
from xlcalc.auditing.worklists import worklists
from xlcalc.core.files import PathLike, check_output, replacing
from xlcalc.intake.cases import appended, with_results
from xlcalc.intake.columns.values import typed_table
from xlcalc.intake.files.tables import Source, name_of
from xlcalc.intake.options import Reading
from xlcalc.reports.document import json_text
from xlcalc.sheets.tables import write_table

logger = logging.getLogger("xlcalc")


def audit(
    cases: Source,
    output: PathLike | None = None,
    *,
    by: str | None = None,
    adjust: str | Sequence[str] = (),
    date: str | None = None,
    outcome: str | Sequence[str] | None = None,
    reference: str | int | None = None,
    start: str | datetime.date | None = None,
    end: str | datetime.date | None = None,
    model: PathLike | None = None,
    anonymise: bool = False,
    json: PathLike | None = None,
    **reading: Unpack[Reading],
) -> AuditResult:
    """Audit a file or DataFrame of operations, and write the .xlsx report and .json file that are named.

    The options are those of `xlcalc audit`; `start` and `end` are its --from and --to. The result has
    `actions` and `findings` as sentences, `indicators`, `groups`, and `tables` and `worklists` as DataFrames.
    """
    for path, suffix in ((output, ".xlsx"), (json, ".json")):
        if path is not None:
            check_output(path, cases, model, *map(reading.get, ("labs", "transfusions")), suffixes=(suffix,))
    design = AuditDesign(
        by=by,
        adjust=_names(adjust),
        date=date,
        outcomes=_names(outcome or ()),
        start=read_day(start, "--from"),
        end=read_day(end, "--to"),
        anonymise=anonymise,
    )
    calculator = choose_calculator("hb-loss", model, reading.get("site"))
    operations = select(read_records(cases, calculator, model is not None, **reading), design)
    control = choose_reference(operations, None if reference is None else str(reference))
    facts = gather_facts(operations)
    operations, codes = with_codes(operations) if anonymise else (operations, {})
    indicators = indicator_measures(facts, operations.current, operations.records.settings)
    figures = analyse(operations, facts, indicators, design, control and codes.get(control, control))
    result = AuditResult(
        **vars(redacted(figures) if anonymise else figures),
        calculator=operations.records.calculator,
        find_worklists=dict if anonymise else partial(worklists, operations, facts, indicators),
    )
    about = {} if anonymise else {"Data": Path(name_of(cases)).name}
    with ExitStack() as files:
        # No file is put in place until the report is, as that one may be open in Excel.
        if codes and (beside := output or json):
            about["Key"] = _write_key(files, codes, Path(beside))
        if json is not None:
            files.enter_context(replacing(json)).write_text(
                json_text(result.as_json() | {"about": about}), "utf-8"
            )
        if output is not None:
            write_report(result, None if anonymise else _listing(operations, result), output, about)
    return result


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, given.split(",")))) if isinstance(given, str) else tuple(given)


def _write_key(files: ExitStack, codes: Mapping[str, str], beside: Path) -> str:
    """Each run has new codes, so its key has a name of its own: an old key would name the wrong people."""
    token = secrets.token_hex(3)
    path = beside.with_name(f"{beside.stem}-key-{token}.csv")
    write_table(
        pd.DataFrame({"code": list(codes.values()), "name": list(codes)}),
        files.enter_context(replacing(path)),
    )
    logger.warning("The key to the codes goes to %s. Keep it in the hospital.", path)
    return f"The codes are in the key file whose name ends in key-{token}.csv, and in no other."


def _listing(operations: AuditedOperations, result: AuditResult) -> pd.DataFrame:
    records = operations.records
    table = typed_table(records.table)
    if not operations.current.all():
        table = appended(table, {"left_out": pd.array(operations.left_out, "str")})
    if result.loss is None:
        return table
    compared = untransfused(records.evaluation, losses(records.calculator)[result.loss.outcome.name])
    table = appended(table, {COMPARED: np.where(operations.current, compared, np.nan)})
    return with_results(replace(records.cases, table=table), records.evaluation)
