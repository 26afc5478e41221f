"""`xlcalc fit`."""

import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.cli.options import CaseOptions, OptionalOutputPath
from xlcalc.core.errors import XlcalcError


def fit(
    name: str,
    data: str,
    /,
    *,
    output: OptionalOutputPath = None,
    report: Path | None = None,
    json: Path | None = None,
    title: str = "",
    population: str = "",
    outcome: str | None = None,
    patient: str | None = None,
    features: str = "",
    family: str | None = None,
    seed: int = 0,
    date: str | None = None,
    sensitivity: float | None = None,
    time_budget: float | None = None,
    trials: int | None = None,
    resume: Path | None = None,
    list_codes: Annotated[bool, Parameter(negative=())] = False,
    options: CaseOptions | None = None,
) -> None:
    """Fit a model on your hospital's own data.

    Parameters
    ----------
    name
        hb-loss, transfusion, bypass, citrate or platelets.
    data
        Past cases with their outcome. For platelets, a FHIR export or server.
    output
        The model file to write, ending in .xlmodel.
    report
        An .xlsx report on the data, the choice of model and its validation.
    json
        A .json file with the report's figures.
    title
        A name for the model, which heads its workbook and its report.
    population
        Who the patients are, as "women giving birth in our unit". The workbook shows it.
    outcome
        The column with the outcome, if it does not have the usual name.
    patient
        The column that identifies patients, so that none is both trained and tested on.
    features
        Columns to offer the model, as COL,COL.
    family
        The kind of model to fit, in place of the best by cross-validation.
    seed
        The same data and seed give the same model.
    date
        The column with each case's date, to validate on the latest period too.
    sensitivity
        The share of transfused patients that the threshold should flag, as 0.96.
    time_budget
        Seconds to spend on tuning (platelets).
    trials
        How many settings to try (platelets).
    resume
        A file that keeps the tuning, so that a later run goes on from it (platelets).
    list_codes
        List the likely local codes in a FHIR export, and fit nothing (platelets).
    """
    if output is None and not list_codes:
        raise XlcalcError("Name the model file to write, as in -o ours.xlmodel.")
    from xlcalc.api.fit import fit as fit_model

    fit_model(
        name,
        data,
        output,
        report=report,
        json=json,
        title=title,
        population=population,
        outcome=outcome,
        patient=patient,
        features=features,
        family=family,
        seed=seed,
        date=date,
        sensitivity=sensitivity,
        time_budget=time_budget,
        trials=trials,
        resume=resume,
        list_codes=list_codes,
        **(options or CaseOptions()).reading(),
    )
    if output:
        written = ", ".join(str(path) for path in (output, report, json) if path)
        logging.getLogger("xlcalc").info("Wrote %s.", written)
