"""From a long chart export to calcium checks: each total and post-filter value beside its systemic one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from xlcalc.core.cells import Cells, read_cells
from xlcalc.core.inputs import Input
from xlcalc.intake.cases import Cases, read_cases
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings
from xlcalc.tasks.citrate.calculator.features import LASTING
from xlcalc.tasks.citrate.calculator.history import PATIENT, TIME
from xlcalc.tasks.citrate.calculator.samples import POST_FILTER, SYSTEMIC, TOTAL
from xlcalc.tasks.citrate.reader.charts import CalciumChart, long_chart, long_list_in, patient_and_time

logger = logging.getLogger("xlcalc")

HOUR = pd.Timedelta(hours=1)
SYSTEMIC_WINDOW = HOUR

_CALCIUM = (TOTAL, SYSTEMIC, POST_FILTER)


def read_checks(source: Source, inputs: Sequence[Input], **reading: Unpack[Reading]) -> Cases:
    """A flow sheet as it stands, or a long export as one row a check, in order of patient and time."""
    long_list = long_list_in(source, reading)
    if long_list is None:
        cases = read_cases(source, inputs, **reading)
        return _with_keys(cases, _order_of(cases.table, reading))
    chart = long_chart(long_list, inputs, reading)
    checks = _checks(chart)
    table, cells = checks[["patient", "time"]].copy(), {}
    for wanted in inputs:
        if chart.of(wanted).empty:
            continue
        if wanted in _CALCIUM:
            events = chart.of(wanted).reindex(checks[wanted.name]).set_axis(checks.index)
            table[f"{wanted.name}_time"] = events["time"]
        else:
            events = chart.nearest(wanted, checks, None if wanted in LASTING else HOUR)
        cells[wanted.name] = Cells(
            events["value"].to_numpy(float), events["problem"].dropna().to_dict(), wanted.column
        )
        table[wanted.column] = _shown(wanted, cells[wanted.name])
    if chart.simulated:
        table["simulated"] = "yes"
    counts = (
        f"{len(chart.of(wanted)):,} {wanted.label.lower()}" for wanted in _CALCIUM if wanted.name in cells
    )
    logger.info("Paired %s values into %s checks, within an hour.", " and ".join(counts), f"{len(table):,}")
    return _with_keys(Cases(table, cells, chart.simulated), table)


def _with_keys(cases: Cases, when: pd.DataFrame) -> Cases:
    """With each row's patient and time, by which an alert is carried to later checks."""
    keys = {
        key.name: read_cells(when[key.name].to_numpy(), key) for key in (PATIENT, TIME) if key.name in when
    }
    return replace(cases, cells=cases.cells | keys)


def _order_of(sheet: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Without the times if they leave the order of a patient's checks open. No row then clears an alert."""
    entries = Settings(reading).entries("columns")
    named = {
        role: entry.texts[0] for role, entry in entries.items() if role in ("patient", "time") and entry.texts
    }
    named = {role: header for role, header in named.items() if not entries[role].from_site or header in sheet}
    when = patient_and_time(sheet, reading, named, needs_time=False)
    dates_alone = "time" in when and not (when["time"] > when["time"].dt.normalize()).any()
    return when.drop(columns="time") if dates_alone and when.duplicated().any() else when


def _checks(chart: CalciumChart) -> pd.DataFrame:
    """The patient, the time, and which event of each calcium belongs to the check.

    A systemic value that several samples of one kind are nearest to has a check for each of them, and each
    keeps the other kind's nearest, so that no advice is given without the alert that goes with it.
    """
    systemic = chart.of(SYSTEMIC)
    paired, alone = pd.DataFrame({SYSTEMIC.name: systemic.index, "rank": 0}), []
    for wanted in (TOTAL, POST_FILTER):
        own = chart.of(wanted)
        nearest = chart.nearest(SYSTEMIC, own, SYSTEMIC_WINDOW)
        links = pd.DataFrame(
            {
                wanted.name: own.index,
                SYSTEMIC.name: nearest["event"],
                "gap": (nearest["time"] - own["time"]).abs(),
            }
        )
        alone.append(links.loc[links["gap"].isna(), [wanted.name]])
        links = links.dropna().sort_values("gap", kind="stable").drop(columns="gap").astype(int)
        paired = paired.merge(
            links.assign(rank=links.groupby(SYSTEMIC.name).cumcount()), "outer", [SYSTEMIC.name, "rank"]
        )
    others = [TOTAL.name, POST_FILTER.name]
    paired[others] = paired[others].fillna(paired.groupby(SYSTEMIC.name)[others].transform("first"))
    checks = pd.concat([paired, *alone], ignore_index=True)
    events = [chart.of(wanted).reindex(checks[wanted.name]).set_axis(checks.index) for wanted in _CALCIUM]
    checks["patient"] = events[0]["patient"].fillna(events[1]["patient"]).fillna(events[2]["patient"])
    checks["time"] = pd.concat([found["time"] for found in events], axis=1).max(axis=1)
    return checks.sort_values(["patient", "time"], kind="stable", ignore_index=True)


def _shown(wanted: Input, cells: Cells) -> Any:
    if not wanted.choices:
        return cells.values
    words = np.array(["other", *wanted.choices, None], object)
    return words[np.nan_to_num(cells.values, nan=-1).astype(int)]
