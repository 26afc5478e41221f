"""Fitting a model on a hospital's own data."""

import json
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from xlcalc.api.fitted_model import FittedModel
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output, replacing
from xlcalc.fitting.task import Fit, Request, run_task
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.models import SUFFIX, dumps

_log = logging.getLogger("xlcalc")


def fit(
    name: str,
    data: Source,
    output: PathLike | None = None,
    *,
    report: PathLike | None = None,
    json: PathLike | None = None,
    title: str = "",
    population: str = "",
    outcome: str | None = None,
    patient: str | None = None,
    features: str | Sequence[str] = (),
    family: str | None = None,
    seed: int = 0,
    date: str | None = None,
    sensitivity: float | None = None,
    time_budget: float | None = None,
    trials: int | None = None,
    resume: PathLike | None = None,
    list_codes: bool = False,
    **reading: Unpack[Reading],
) -> Fit:
    """Fit the task `name` on a file or DataFrame, and write the model, report and JSON files that are named.

    The options are those of `xlcalc fit`. The result holds the `model`, which `calc` and `workbook` take,
    and the study's `results`.
    """
    names = features.split(",") if isinstance(features, str) else features
    request = Request(
        source=data,
        seed=seed,
        reading=reading,
        title=title,
        population=population,
        outcome=outcome,
        patient=patient,
        features=tuple(dict.fromkeys(name.strip() for name in names if name.strip())),
        family=family,
        date=date,
        sensitivity=sensitivity,
        time_budget=time_budget,
        trials=trials,
        resume=None if resume is None else Path(resume),
        list_codes=list_codes,
    )
    for path, suffix in ((output, SUFFIX), (report, ".xlsx"), (json, ".json")):
        if path is not None:
            check_output(path, data, *reading.values(), resume, suffixes=(suffix,))
    fitted = run_task(name, request)
    fitted = replace(fitted, model=fitted.model and FittedModel.of(fitted.model, reading))
    _write(fitted, output, report, json)
    for finding in (fitted.results if report or json else fitted.summary).findings:
        _log.info("%s", finding)
    return fitted


def _write(fitted: Fit, output: PathLike | None, report: PathLike | None, figures: PathLike | None) -> None:
    """No file is replaced until all are written. The report goes first, as it may be open in Excel."""
    model = fitted.model
    if output is not None and model is None:
        raise XlcalcError("These options fit no model, so leave out -o.")
    fingerprint = model.fingerprint if model else None
    with ExitStack() as files:
        if output is not None and model:
            files.enter_context(replacing(output)).write_bytes(dumps(model).encode())
        if figures is not None:
            content = {"model_fingerprint": fingerprint, **fitted.results.as_json()}
            files.enter_context(replacing(figures)).write_text(json.dumps(content, indent=1) + "\n", "utf-8")
        if report is not None:
            from xlcalc.fitting.report import write_report

            write_report(fitted.results, report, {"Model fingerprint": fingerprint} if fingerprint else {})
