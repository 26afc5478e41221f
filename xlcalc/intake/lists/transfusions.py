"""The red cells that a timed list shows between an operation's two samples."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Floats, Problem
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.core.units import ML, RED_CELL_UNITS
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.columns.headers import words
from xlcalc.intake.columns.numerals import read_numerals
from xlcalc.intake.lists.long_lists import LongList
from xlcalc.intake.lists.timeline import DAY, Timeline, midnight, seconds

logger = logging.getLogger("xlcalc")

_RED_CELLS = {"rbc", "prbc", "ec"}
_OTHER_PRODUCTS = {
    "ffp",
    "plasma",
    "platelet",
    "platelets",
    "plt",
    "cryo",
    "cryoprecipitate",
    "albumin",
    "fibrinogen",
}
_OTHER_PRODUCTS |= {"tk", "gfp", "frischplasma", "thrombozyten", "thrombozytenkonzentrat", "pcc", "ppsb"}
_MOST_UNITS_IN_A_ROW, _LEAST_ML = 20, 50


@dataclass(frozen=True)
class Given:
    amounts: Floats
    problems: dict[int, Problem]
    uncertain: NDArray[np.bool_]  # something was given on a sample's day, before or after it


def red_cells(long_list: LongList, inputs: Mapping[str, Input], identifier: str) -> dict[str, pd.DataFrame]:
    """The events, with their `amount`, by the input that they supply."""
    codes = {"rbc": long_list.settings.lab_codes("rbc") or _red_cell_codes(long_list)}
    codes["salvaged"] = long_list.settings.lab_codes("salvaged")
    rows = long_list.rows(codes, identifier)
    donor = rows[rows["kind"] == "rbc"]
    if donor.empty:
        raise long_list.which_test(
            "rbc", long_list.tests, f"No row has the code {listed(codes['rbc'])} given for"
        )
    if "value" not in rows:
        logger.info("%s has no amounts, so each row counts as one unit.", long_list.name)
        return {"rbc_units": donor.assign(amount=1.0)}
    supplied = {"donor_red_cells" if _in_millilitres(long_list, donor) else "rbc_units": donor}
    if codes["salvaged"]:
        supplied["salvaged"] = rows[rows["kind"] == "salvaged"]
    return {
        name: own.assign(amount=long_list.measured(own, name, inputs[name])) for name, own in supplied.items()
    }


def _red_cell_codes(long_list: LongList) -> list[str]:
    if not long_list.names_tests:
        logger.info("%s names no products, so every row counts as red cells.", long_list.name)
        return []
    products = long_list.tests
    named = [words(f"{code} {label}") for code, label in products[["code", "label"]].to_numpy()]
    red = np.array([bool(name & _RED_CELLS) and "salvaged" not in name for name in named])
    other = np.array([bool(name & _OTHER_PRODUCTS) for name in named])
    salvaged = products[["code", "label"]].isin(long_list.settings.lab_codes("salvaged")).any(axis=1)
    if not red.any() or not ((red != other) | salvaged).all():
        raise long_list.which_test(
            "rbc", products[red | ~other] if red.any() else products, "It is unclear which products are"
        )
    names = products["code"].mask(products["code"] == "", products["label"])
    logger.info(
        "Counted as red cells: %s. Not counted: %s.",
        listed(names[red].unique()),
        listed(names[~red].unique()) or "none",
    )
    return list(names[red])


def _in_millilitres(long_list: LongList, rows: pd.DataFrame) -> bool:
    stated = {
        bool(ML.find(unit)) for unit in rows["unit"].unique() if ML.find(unit) or RED_CELL_UNITS.find(unit)
    }
    if len(stated) > 1:
        raise XlcalcError(f"{long_list.name} gives some red cells in units and some in mL. Make them alike.")
    header, said = long_list.roles["value"], long_list.settings.entries("units")
    if stated or ML.named_in(header) or "units" in words(header):
        return stated.pop() if stated else bool(ML.named_in(header))
    if len(named := {"rbc_units", "donor_red_cells"} & said.keys()) == 1:
        return "donor_red_cells" in named
    read = read_numerals(rows["value"])
    amounts = read.values[read.values > 0]
    if (amounts <= _MOST_UNITS_IN_A_ROW).all() or (amounts >= _LEAST_ML).all():
        return bool((amounts >= _LEAST_ML).any())
    raise XlcalcError(
        f"“{header}” of {long_list.name} could be units or mL. "
        "Give --unit rbc_units=units or --unit donor_red_cells=mL."
    )


def between(events: pd.DataFrame, patients: pd.Series, first: pd.Series, last: pd.Series) -> Given:
    """What was given from the first sample until just before the second. Midnight means a date alone."""
    start, stop = seconds(first), seconds(last)
    timed, dated = (Timeline(events[events["timed"] == has_time], patients) for has_time in (True, False))
    undated = Timeline(events[events["time"].isna()].assign(time=pd.Timestamp(0)), patients)
    if not (timed.has_events | dated.has_events).any():
        logger.warning(
            "No case's patient is in the transfusion list. Check that both use the same identifiers."
        )
    next_day, last_day = midnight(start) + DAY, midnight(stop)
    windows = (
        (timed, np.where(start == midnight(start), next_day, start), stop),
        (dated, next_day, last_day),
    )
    amounts, unread, unplaced = np.zeros(len(start)), undated.has_events, np.zeros(len(start), bool)
    for line, begin, end in windows:
        given = line.events["amount"].to_numpy()
        amounts += line.total(np.where(given >= 0, given, 0), begin, end)
        unread = unread | (line.total(1.0 * ~(given >= 0), begin, end) > 0)
        unsure_first = (line is dated) | (start == midnight(start))
        unsure_last = (line is dated) | (stop == last_day)
        unplaced |= unsure_first & (line.count(midnight(start), next_day) > 0)
        unplaced |= unsure_last & (line.count(last_day, last_day + DAY) > 0)
    known = first.notna().to_numpy() & last.notna().to_numpy()
    faults = {
        Problem("?", "has an amount or time in the transfusion list that cannot be read"): known & unread,
        Problem("?", "cannot be counted without the times of both samples"): ~known
        & (timed.has_events | dated.has_events),
    }
    problems = {row: fault for fault, rows in faults.items() for row in np.flatnonzero(rows).tolist()}
    return Given(np.where(known & ~unread, amounts, np.nan), problems, known & unplaced)
