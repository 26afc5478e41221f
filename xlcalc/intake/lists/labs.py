"""Joining a list of operations to lists of lab results and transfusions."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Cells, Problem
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.core.quantities import HB_PRE
from xlcalc.core.units import G_L
from xlcalc.intake.columns.dates import at_time_of_day, parse_dates
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.columns.headers import meaning
from xlcalc.intake.columns.values import read_labels
from xlcalc.intake.lists import samples, transfusions
from xlcalc.intake.lists.long_lists import Kind, LongList, read_times
from xlcalc.intake.lists.samples import NONE, Operations, Places, Rule
from xlcalc.intake.lists.timeline import DAY, HOUR, Timeline, midnight, seconds
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

logger = logging.getLogger("xlcalc")

_HB_NAMES = ("hb", "thb", "cthb", "718 7")  # the last is its LOINC code
_ROLES = {"patient": "each case’s patient", "surgery_date": "the date of surgery"}


def supplied_by_lists(inputs: Sequence[Input], reading: Reading) -> set[str]:
    names = {wanted.name for wanted in inputs}
    supplied = set()
    if reading.get("labs") is not None:
        supplied |= names & {"hb_pre", "hb_post", "hours_post"}
        if not supplied:
            raise XlcalcError("--labs picks Hb before and after surgery, and this calculation needs neither.")
    if reading.get("transfusions") is not None:
        if "hb_post" not in names:
            raise XlcalcError(
                "--transfusions counts what was given between two samples, and only hb-loss has two."
            )
        supplied |= {"rbc_units", "donor_red_cells"}
        supplied |= {"salvaged"} if Settings(reading).lab_codes("salvaged") else set()
    return supplied


class Joining:
    """What the lists add to the cases: columns to show, cells to compute from, and notes."""

    def __init__(self, table: pd.DataFrame, inputs: Sequence[Input], reading: Reading) -> None:
        self.table, self.reading, self.settings = table, reading, Settings(reading)
        self.inputs = {wanted.name: wanted for wanted in inputs}
        self.columns: dict[str, Any] = {}
        self.cells: dict[str, Cells] = {}
        self.notes = np.full(len(table), "", dtype=object)

    def questions(self) -> dict[str, str]:
        """About the cases' own columns, so that they join the one message."""
        needed = ["surgery_date"] if self.reading.get("labs") is not None else ["hb_pre_time", "hb_post_time"]
        return {
            role: f'The lists need {_ROLES.get(role, "that sample’s time")}. Give --column {role}="HEADER".'
            for role in ["patient"] * (not self.settings.header(self.table, "case")) + needed
            if not self.settings.header(self.table, role)
        }

    def _patients(self, long_list: LongList) -> tuple[str, pd.Series]:
        """The role by which both lists identify a patient, and the cases' identifiers."""
        shared = [
            role
            for role in ("patient", "case")
            if role in long_list.roles and self.settings.header(self.table, role)
        ]
        role = (
            shared[0]
            if shared
            else "case"
            if set(long_list.roles) & {"patient", "case"} == {"case"}
            else "patient"
        )
        long_list.require(role)
        header = self.settings.header(self.table, role)
        if long_list.roles[role] in self.table and role not in self.settings.entries("columns"):
            header = long_list.roles[role]
        if header is None:
            raise XlcalcError(f'{long_list.name} is by {role}. For the cases, give --column {role}="HEADER".')
        logger.info(
            "Joining by “%s” of the cases and “%s” of %s.", header, long_list.roles[role], long_list.name
        )
        return role, read_labels(self.table[header])

    def _note(self, rows: NDArray[np.bool_], note: str) -> None:
        self.notes[rows] += f"{note} "

    def _supply(self, name: str, values: Any, problems: dict[int, Problem] | None = None) -> None:
        if (wanted := self.inputs.get(name)) is not None:
            self.columns[wanted.column] = values
            self.cells[name] = Cells(values, problems or {}, wanted.column, wanted.unit)

    def join(self) -> None:
        if (labs := self.reading.get("labs")) is not None:
            self._join_labs(long_list := LongList(labs, self.reading))
            self._check_clock(long_list)
        if (given := self.reading.get("transfusions")) is not None:
            self._join_transfusions(long_list := LongList(given, self.reading, "transfusion_columns"))
            self._check_clock(long_list)
        self.notes = np.array([note.rstrip() for note in self.notes], dtype=object)

    def _check_clock(self, long_list: LongList) -> None:
        """Only once both have been read are their offsets known."""
        self.settings.clock.check_beside("the cases", long_list.settings.clock, long_list.name)

    def _join_labs(self, long_list: LongList) -> None:
        rule = Rule.parse(self.settings.single("post_sample"))
        role, patients = self._patients(long_list)
        start, end = self._surgery_times()
        results = _hb_results(long_list, role)
        labs = Timeline(results, patients)
        if not labs.has_events.any():
            raise XlcalcError(
                f"No case has an Hb in {long_list.name}. "
                f"The cases have {listed(patients.dropna().unique()[:3])}; "
                f"the list has {listed(results['patient'].dropna().unique()[:3])}. "
                'Give --column patient="HEADER" or --lab-column patient="HEADER".'
            )
        timed = (start != start.dt.normalize()).to_numpy() & start.notna().to_numpy() & results["timed"].any()
        operations = Operations(seconds(start), seconds(end), timed)
        known = labs.has_events & start.notna().to_numpy()
        self._note(start.isna().to_numpy(), "The date of surgery is missing or unreadable.")
        self._note(~labs.has_events, "The lab list has no Hb for this patient.")
        before = self._take("hb_pre", labs, np.where(known, samples.last_before(labs, operations), NONE))
        self._note(known & ~before, f"No Hb in the {samples.DAYS_BEFORE} days before surgery.")
        both = before
        if "hb_post" in self.inputs:
            after = self._take("hb_post", labs, np.where(known, rule.pick(labs, operations), NONE))
            for is_timed in (True, False):
                self._note(known & ~after & (timed == is_timed), f"No Hb {rule.describe(is_timed)}.")
            self._take_hours(operations, after)
            both = before & after
        self._note_other_operations(patients, start, both)
        logger.info("Samples found for %s of %s operations.", f"{both.sum():,}", f"{len(both):,}")

    def _surgery_times(self) -> tuple[pd.Series, pd.Series]:
        date, clock, ending = (
            self.settings.header(self.table, f"surgery_{part}") for part in ("date", "time", "end")
        )
        start = read_times(
            self.table[date], self.table[clock] if clock not in (None, date) else None, self.settings
        )
        if start.isna().all():
            raise XlcalcError(f'“{date}” holds no dates. Give --column surgery_date="HEADER".')
        logger.info("Time of surgery: %s.", listed(dict.fromkeys(filter(None, (date, clock, ending)))))
        if not ending:
            return start, start
        by_clock = at_time_of_day(start.dt.normalize(), self.table[ending], self.settings.clock)
        by_clock = start + (by_clock - start) % pd.Timedelta(days=1)
        end = parse_dates(self.table[ending], self.settings.date_order, self.settings.clock).fillna(by_clock)
        return start, end.where((end >= start) & (end - start < pd.Timedelta(days=2)), start)

    def _take(self, name: str, labs: Timeline, places: Places) -> NDArray[np.bool_]:
        picked = labs.events.reindex(places).reset_index(drop=True)
        self._supply(name, picked["value"].to_numpy().round(9))
        self.columns[f"{name}_time"] = picked["time"].to_numpy()
        times = seconds(picked["time"])
        rivals = (places != NONE) & (labs.count(times, times + 1) > 1)
        self._note(rivals, f"Several Hb results have the time of {name}: check which is right.")
        return places != NONE

    def _take_hours(self, operations: Operations, found: NDArray[np.bool_]) -> None:
        taken = seconds(pd.Series(self.columns["hb_post_time"]))
        if operations.timed.any():
            self._supply(
                "hours_post",
                np.where(found & operations.timed, ((taken - operations.end) / HOUR).round(2), np.nan),
            )
        days = (midnight(taken) - midnight(operations.start)) // DAY
        late = found & ~operations.timed & (days > samples.LATEST_HOUR * HOUR // DAY)
        self._note(late, "The second sample is from day 3 or later, and the Hb-loss formula expects day 1.")

    def _note_other_operations(self, patients: pd.Series, start: pd.Series, found: NDArray[np.bool_]) -> None:
        operations = Timeline(pd.DataFrame({"patient": patients, "time": start}), patients)
        own = seconds(start)
        first = seconds(pd.Series(self.columns["hb_pre_time"]))
        last = np.maximum(own, seconds(pd.Series(self.columns.get("hb_post_time", start))))
        # An operation with a date alone stands at midnight, but may be at any time of its day.
        untimed = Timeline(
            pd.DataFrame({"patient": patients, "time": start.where(own == midnight(own))}), patients
        )
        inside = operations.count(first, last + 1) + untimed.count(midnight(first), first)
        self._note(found & (inside > 1), "The patient has another operation between the samples.")

    def _join_transfusions(self, long_list: LongList) -> None:
        role, patients = self._patients(long_list)
        first, last = (
            pd.Series(self.columns[name])
            if name in self.columns
            else read_times(self.table[self.settings.header(self.table, name)], None, self.settings)
            for name in ("hb_pre_time", "hb_post_time")
        )
        for name, events in transfusions.red_cells(long_list, self.inputs, role).items():
            given = transfusions.between(events, patients, first, last)
            self._supply(name, given.amounts, given.problems)
            self._note(
                given.uncertain,
                "Blood given on the day of a sample, with no time to place it, is not counted.",
            )


def _hb_results(long_list: LongList, role: str) -> pd.DataFrame:
    if not long_list.names_tests and "value" not in long_list.roles:
        # A list of Hb alone names the test in the header.
        own = [h for h in long_list.headers if meaning(G_L.split(h)[0]) == {"hb"}]
        long_list.roles |= {"value": own[0]} if len(own) == 1 else {}
    results = long_list.read({"hb": Kind(HB_PRE, _HB_NAMES)}, role)
    usable = results["value"].notna() & results["time"].notna()
    if not usable.all():
        examples = listed(results["typed"][results["value"].isna()].dropna().unique(), 3)
        such = f", such as {examples}" if examples else ""
        logger.warning("Hb results with no readable value or time, left out: %d%s.", (~usable).sum(), such)
    return results[usable].drop_duplicates(["patient", "time", "value"])
