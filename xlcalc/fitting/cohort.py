"""The cases of a study: whose each is, and when it was."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.fitting.data import Data, patient_codes
from xlcalc.fitting.flow import Flow
from xlcalc.fitting.task import Request
from xlcalc.intake.columns.finding import find_column
from xlcalc.intake.columns.values import read_dates
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class StudyCohort:
    data: Data
    flow: Flow
    simulated: bool
    entered: Mapping[Input, Floats]  # what the cases have for each input
    inputs: tuple[Input, ...] = ()  # those from --features, which the calculator does not know


def with_columns(reading: Reading, headers: Mapping[str, str | None]) -> Reading:
    """As if --column had named those that are given."""
    given = {name: header for name, header in headers.items() if header is not None}
    return {**reading, "columns": {**reading.get("columns", {}), **given}}


def header_of(table: pd.DataFrame, role: str, named: str | None, reading: Reading) -> str | None:
    """The column that an option such as --patient names, or --column or the site file, or a usual header."""
    return find_column(table, named) if named else Settings(reading).header(table, role)


def repeated_rows(table: pd.DataFrame) -> NDArray[np.intp]:
    """A number for each row, which those that repeat each other share."""
    return pd.factorize(pd.util.hash_pandas_object(table.astype(str), index=False))[0]


def patients_of(table: pd.DataFrame, request: Request) -> tuple[NDArray[np.intp], str | None]:
    """A number for each row's patient, and the column that says so.

    Without such a column each row is a patient, but rows that repeat each other are the same one.
    """
    header = header_of(table, "patient", request.patient, request.reading)
    if header is None:
        return repeated_rows(table), None
    if str(header).casefold() in map(str.casefold, request.features):
        raise XlcalcError(
            f"{header} identifies patients, so it cannot be a feature. Leave it out of --features."
        )
    if request.patient is None:
        logging.getLogger("xlcalc").info("Taking the column %s to identify patients.", header)
    return patient_codes(table[header]), str(header)


def dates_of(table: pd.DataFrame, named: str | None, reading: Reading) -> NDArray[np.datetime64] | None:
    if named is None:
        return None
    dates = read_dates(table[find_column(table, named)], **reading)
    if dates.isna().all():
        raise XlcalcError(f"The column {named} holds no dates. Name another with --date.")
    return dates.to_numpy("datetime64[s]")
