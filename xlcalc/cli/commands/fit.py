"""`xlcalc fit`."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.cli.options import CaseOptions, OptionalOutputPath
from xlcalc.core.errors import XlcalcError


@Parameter(name="*")
@dataclass(kw_only=True)
class FitOptions:
    report: Path | None = None
    """An .xlsx report on the data, the choice of model and its validation."""
    json: Path | None = None
    """A .json file with the report's figures."""
    title: str = ""
    """A name for the model, which heads its workbook and its report."""
    population: str = ""
    """Who the patients are, as "women giving birth in our unit". The workbook shows it."""
    outcome: str | None = None
    """The column with the outcome, if it does not have the usual name."""
    patient: str | None = None
    """The column that identifies patients, so that none is both trained and tested on."""
    features: str = ""
    """Columns to offer the model, as COL,COL."""
    family: str | None = None
    """The kind of model to fit, in place of the best by cross-validation."""
    seed: int = 0
    """The same data and seed give the same model."""
    date: str | None = None
    """The column with each case's date, to validate on the latest period too."""
    sensitivity: float | None = None
    """The share of transfused patients that the threshold should flag, as 0.96."""
    time_budget: float | None = None
    """Seconds to spend on tuning, where settings are searched for."""
    trials: int | None = None
    """How many settings that search may try."""
    resume: Path | None = None
    """A file that keeps that search, so that a later run goes on from it."""
    list_codes: Annotated[bool, Parameter(negative=())] = False
    """List the likely local codes in a FHIR export, and fit nothing."""


def fit(
    name: str,
    data: str,
    /,
    *,
    output: OptionalOutputPath = None,
    study: FitOptions | None = None,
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
    """
    study = study or FitOptions()
    if output is None and not study.list_codes:
        raise XlcalcError("Name the model file to write, as in -o ours.xlmodel.")
    from xlcalc.api.fit import fit as fit_model

    fit_model(name, data, output, **asdict(study), **(options or CaseOptions()).reading())
    if output:
        written = ", ".join(str(path) for path in (output, study.report, study.json) if path)
        logging.getLogger("xlcalc").info("Wrote %s.", written)
