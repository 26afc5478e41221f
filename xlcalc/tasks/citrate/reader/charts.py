"""An intensive-care chart as timed values, from a long export or from a flow sheet with a row a check."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.cells import Cells, Problem, read_cell, read_cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.intake.cases import is_simulated, read_cases
from xlcalc.intake.columns.finding import columns_called, find_column, listed
from xlcalc.intake.columns.header_index import Headers
from xlcalc.intake.columns.values import read_identifiers
from xlcalc.intake.files.tables import Source
from xlcalc.intake.lists.lab_tests import LabTest
from xlcalc.intake.lists.layout import ListColumn, moments_in, roles_in
from xlcalc.intake.lists.reader import RESULTS, TimedList, read_times, texts_of
from xlcalc.intake.lists.results import ResultList
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import BY_INPUT, Settings
from xlcalc.tasks.citrate.calculator.samples import POST_FILTER, SYSTEMIC

logger = logging.getLogger("xlcalc")

_WHEN = ["patient", "time"]
_BED = {"bed": ("(bed|bett)(no|nr|number|nummer|space|platz)?",)}


@dataclass(frozen=True)
class CalciumChart:
    # By input name: patient, time, value and problem, in order of time, with one row for a patient's moment.
    events: Mapping[str, pd.DataFrame]
    rows: int
    simulated: bool

    def of(self, wanted: Input) -> pd.DataFrame:
        return self.events[wanted.name]

    def nearest(self, wanted: Input, anchors: pd.DataFrame, window: pd.Timedelta | None) -> pd.DataFrame:
        """For each anchor, its patient's nearest event within the window; of two as near, the earlier."""
        events = self.of(wanted)
        events = events.assign(event=events.index, charted=events["time"])
        timed = anchors[_WHEN].dropna().astype(events[_WHEN].dtypes).sort_values("time")
        found = pd.merge_asof(timed, events, on="time", by="patient", direction="nearest", tolerance=window)
        return found.assign(time=found["charted"]).set_axis(timed.index).reindex(anchors.index)


def long_list_in(source: Source, reading: Reading) -> TimedList | None:
    found = TimedList(source, reading)
    roles = found.roles.keys()
    return found if "value" in roles and roles & {"patient", "case"} and roles & {"code", "label"} else None


def read_chart(
    source: Source,
    inputs: Sequence[Input],
    reading: Reading,
    patient: str | None = None,
    time: str | None = None,
) -> CalciumChart:
    """`patient` and `time` name their columns, where the headers do not make that clear."""
    named = {role: header for role, header in (("patient", patient), ("time", time)) if header}
    as_list = reading.copy()
    as_list["lab_columns"] = {**reading.get("lab_columns", {}), **named}
    if long_list := long_list_in(source, as_list):
        return long_chart(long_list, inputs, as_list)
    cases = read_cases(source, inputs, **reading)
    when = patient_and_time(cases.table, reading, named)
    if missing := [
        option for role, option in (("patient", "--patient"), ("time", "--date")) if role not in when
    ]:
        raise XlcalcError(
            "Pairing needs each row's patient, and its date and time. "
            f"Name the column with {' and '.join(missing)}. "
            f"The columns are {listed(cases.table.columns)}."
        )
    when = _placed(when)
    events = {wanted.name: _from_cells(when, cases.cells.get(wanted.name)) for wanted in inputs}
    return CalciumChart(events, len(cases.table), cases.simulated)


def patient_and_time(
    table: pd.DataFrame, reading: Reading, named: Mapping[str, str], *, needs_time: bool = True
) -> pd.DataFrame:
    """Of each row of a flow sheet, where it has such columns. Each one's header is in `attrs`."""
    roles = roles_in(table.columns) | {role: find_column(table, name) for role, name in named.items()}
    when = pd.DataFrame(index=pd.RangeIndex(len(table)))
    if header := roles.get("patient") or roles.get("case") or roles_in(table.columns, _BED).get("bed"):
        when["patient"] = read_identifiers(table[header]).array
        when.attrs["patient"] = header
    columns = [ListColumn(str(header), cells) for header, cells in table.items()]
    moments = moments_in(columns, RESULTS.events, RESULTS.times, roles.get("time"))
    if moments and ("time" in roles or moments[0].event in RESULTS.times):
        date, clock, settings = moments[0].date, moments[0].clock, Settings(reading)
        try:
            times = read_times(table[date], table[clock] if clock else None, settings)
            settings.clock.check(date)
        except XlcalcError as error:
            if needs_time:
                raise
            logger.warning("The order of the checks is unknown, so none clears an alert. %s", error)
        else:
            when["time"], when.attrs["time"] = times.array, date
    return when


def long_chart(long_list: TimedList, inputs: Sequence[Input], reading: Reading) -> CalciumChart:
    """An input that is no item of the list may be a further column of it, or one value for all rows."""
    settings = long_list.settings
    settings.check_names(inputs)
    identifier = "patient" if "patient" in long_list.roles else "case"
    spare = [header for header in long_list.headers if header not in long_list.roles.values()]
    named = [text for entry in settings.by_input("columns", inputs).values() for text in entry.texts]
    fitting = {wanted.name: Headers(spare, inputs).fitting(wanted) for wanted in inputs}
    further = [
        *chain(*fitting.values()),
        *chain(*(columns_called(spare, name) for name in (*named, "simulated"))),
    ]
    results = ResultList(long_list, {wanted.name: _test(wanted, reading) for wanted in inputs}, further)
    rows = results.read(
        identifier, lambda own: read_identifiers(own["identifier"].rename(long_list.roles[identifier]))
    )
    rows = _placed(long_list.tally.without(rows, rows["time"].isna(), "no readable time")).reset_index(
        drop=True
    )
    if not rows["test"].isin([SYSTEMIC.name, POST_FILTER.name]).any():
        results.ask_which(SYSTEMIC.name, "No test is clearly")
        long_list.settle()
    results.report(identifier, len(rows))
    places = rows.groupby("test", observed=True).indices
    events = dict.fromkeys((wanted.name for wanted in inputs), _from_cells(rows[_WHEN], None))
    events |= {
        one.name: _from_items(rows.iloc[places[one.name]], one) for one in inputs if one.name in places
    }
    said = {*settings.by_input("columns", inputs), *settings.by_input("values", inputs)}
    others = [
        wanted
        for wanted in inputs
        if events[wanted.name].empty and (wanted.name in said or fitting[wanted.name])
    ]
    columns = results.further_columns(rows)
    if others:
        cases = read_cases(columns.assign(row=rows.index), others, **_only_about(others, reading))
        events |= {wanted.name: _from_cells(rows[_WHEN], cases.cells.get(wanted.name)) for wanted in others}
    return CalciumChart(events, long_list.tally.read, is_simulated(columns))


def _test(wanted: Input, reading: Reading) -> LabTest:
    """A rate goes by its full label: "citrate" alone could be a bolus or a blood level."""
    names = () if wanted.unit_must_be_stated else (wanted.label, wanted.column)
    return LabTest(
        wanted,
        names,
        required=wanted.name in reading.get("lab_codes", {}),
        any_unit=wanted.unit_must_be_stated,
    )


def _only_about(inputs: Sequence[Input], reading: Reading) -> Any:
    settings = Settings(reading)
    own = {
        keyword: {
            entry.key: entry.value
            for entry in settings.by_input(keyword, inputs).values()
            if not entry.from_site
        }
        for keyword in BY_INPUT
    }
    return {**reading, **own, "lab_codes": {}, "save_site": None, "sheet": None}


def _placed(when: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a patient and a time."""
    placed = when.dropna(subset=_WHEN)
    if len(placed) > 1 and (placed["time"] == placed["time"].dt.normalize()).all():
        raise XlcalcError(
            "The chart's times are dates alone, and pairing needs the time of day. Export that too."
        )
    if len(placed) < len(when):
        logger.warning(
            "%s rows have no patient or no readable time, and are left out.", f"{len(when) - len(placed):,}"
        )
    return placed


def _from_cells(when: pd.DataFrame, cells: Cells | None) -> pd.DataFrame:
    """`when` is indexed by the rows of `cells`."""
    if cells is None:
        return _events(when.iloc[:0], np.empty(0), [])
    rows = when.index.to_numpy() * (len(cells.values) > 1)
    problems = pd.Series(cells.problems, dtype=object).reindex(rows).to_numpy() if cells.problems else None
    return _events(when, cells.values[rows], problems)


def _from_items(rows: pd.DataFrame, wanted: Input) -> pd.DataFrame:
    if wanted.choices:
        return _from_cells(rows[_WHEN].reset_index(drop=True), read_cells(texts_of(rows["typed"]), wanted))
    unread = texts_of(rows["typed"][rows["value"].isna()])
    problems = unread.map({typed: _problem(typed, wanted) for typed in unread.unique()})
    return _events(rows[_WHEN], rows["value"].to_numpy(), problems.astype(object).reindex(rows.index))


def _problem(typed: str, wanted: Input) -> Problem | None:
    reading = read_cell(typed, wanted)
    if isinstance(reading, Problem):
        return reading
    return None if np.isnan(reading) else Problem(typed, "cannot be read in its unit")


def _events(when: pd.DataFrame, values: Any, problems: Any) -> pd.DataFrame:
    """A blank, or a word such as "haemolysed", is no event. Two values for one moment are a problem."""
    events = when.astype({"patient": "str", "time": "datetime64[us]"}).assign(value=values, problem=problems)
    events["problem"] = events["problem"].astype(object)
    missing = events["problem"].dropna().map(lambda problem: problem.missing).astype(bool)
    events = events[events["value"].notna() | events.index.isin(missing.index[~missing])]
    events = events.sort_values("time", kind="stable")
    if not events.duplicated(_WHEN).any():
        return events.reset_index(drop=True)
    events = events.drop_duplicates([*_WHEN, "value"])
    clashing = events.duplicated(_WHEN, keep=False)
    if clashing.any():
        texts = (
            events[clashing]
            .groupby(_WHEN)["value"]
            .transform(lambda own: " and ".join(map("{:g}".format, own)))
        )
        events.loc[clashing, "problem"] = texts.map(lambda text: Problem(text, "were charted at one time"))
        events.loc[clashing, "value"] = np.nan
    return events.drop_duplicates(_WHEN).reset_index(drop=True)
