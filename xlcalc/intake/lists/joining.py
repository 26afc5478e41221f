"""Joining a list of operations to lists of lab results and transfusions."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Cells, Problem
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.plurals import counted
from xlcalc.core.quantities import HB_LIMITS, HB_PRE
from xlcalc.core.units import FERRITIN_UG_L
from xlcalc.intake.lists import coverage, samples, windows
from xlcalc.intake.lists.lab_tests import LabTest
from xlcalc.intake.lists.operations import CaseIdentities, PatientLink, operations_of
from xlcalc.intake.lists.reader import BAGS, TimedList, read_times
from xlcalc.intake.lists.results import ResultList
from xlcalc.intake.lists.timeline import DAY, Timeline, seconds
from xlcalc.intake.lists.transfusions import TransfusionList
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

CROSSMATCH_DAYS = 7  # before the stay
# The numbers are LOINC codes.
_HB = LabTest(HB_PRE, ("hb", "thb", "cthb", "718 7"))
_FERRITIN = LabTest(
    Input("ferritin", "Ferritin", FERRITIN_UG_L),
    ("ferritin", "ferr", "2276 4"),
    required=False,
    censored=True,
)
_NEEDS = {"patient": "each case’s patient", "surgery_date": "the date of surgery"}
_SAMPLE_TIMES = ("hb_pre_time", "hb_post_time")
_RESULT = ["patient", "time", "timed", "value"]


class Joining:
    """What the lists add to the cases: columns to show, cells to compute from, notes, and their events.

    `questions` reads the lists, and `join` then uses them. In the tables, a patient is a number from zero.
    """

    operations: pd.DataFrame  # patient, start, end, timed, has_end, stay_start, stay_end
    hb: pd.DataFrame | None = None  # patient, time, timed, value
    ferritin: pd.DataFrame | None = None  # the same, where an input has that name and the list has any
    units: pd.DataFrame | None = None  # patient, time, timed, units, operation
    crossmatched: pd.DataFrame | None = None  # the same, where the list records it

    def __init__(self, table: pd.DataFrame, inputs: Sequence[Input], reading: Reading) -> None:
        self.table, self.reading, self.settings = table, reading, Settings(reading)
        self.inputs = {wanted.name: wanted for wanted in inputs}
        self.columns: dict[str, Any] = {}
        self.cells: dict[str, Cells] = {}
        self.notes = np.full(len(table), "", dtype=object)
        self._has_labs, self._has_bags = (reading.get(key) is not None for key in ("labs", "transfusions"))
        self._needs_samples = "hb_post" in self.inputs and self.inputs["hb_post"].blank is Blank.REFUSE
        self._links: list[PatientLink] = []
        self._reports: list[Callable[[], None]] = []

    @property
    def supplies(self) -> set[str]:
        """The inputs that the cases need no column for."""
        supplied = self.inputs.keys() & {"hb_pre", "hb_post", "hours_post"} if self._has_labs else set()
        if self._has_labs and not supplied:
            raise XlcalcError("--labs picks Hb before and after surgery, and this calculation needs neither.")
        if not self._has_bags:
            return supplied
        if not self.inputs.keys() & {"hb_post", "rbc_units_stay"}:
            raise XlcalcError(
                "--transfusions counts what was given between two samples, and only hb-loss has two."
            )
        if self._counts_between:
            supplied |= {
                "rbc_units",
                "donor_red_cells",
                *["salvaged"] * bool(self.settings.lab_codes("salvaged")),
            }
        return supplied | (
            {"rbc_units_stay"} if self._header("surgery_date") or not self._counts_between else set()
        )

    @property
    def _counts_between(self) -> bool:
        timed = self._has_labs or self._needs_samples or all(map(self._header, _SAMPLE_TIMES))
        return timed and "hb_post" in self.inputs

    def _header(self, role: str) -> str | None:
        return self.settings.header(self.table, role)

    def questions(self) -> dict[str, str]:
        """All that is unclear in the lists and in the cases' columns for them, to join the one message."""
        identities = CaseIdentities(self.table, self.settings)
        needed = ["surgery_date"] if self._has_labs or not self._counts_between else _SAMPLE_TIMES
        questions = {
            role: f'The lists need {_NEEDS.get(role, "that sample’s time")}. Give --column {role}="HEADER".'
            for role in (*["patient"] * (not identities.headers), *needed)
            if not self._header(role)
        }
        if questions:
            return questions
        try:
            self.operations = operations_of(self.table, self.settings, identities.patients)
        except XlcalcError as error:
            return {"surgery_date": error.for_command}
        for keyword, read in (("labs", self._read_labs), ("transfusions", self._read_transfusions)):
            try:
                if (source := self.reading.get(keyword)) is not None:
                    read(source, identities)
                    self._settle(self._links[-1].source)
            except XlcalcError as error:
                questions[f"--{keyword}"] = error.for_command
        return questions

    @property
    def _checks_coverage(self) -> bool:
        return self.settings.single("lists_complete") != "True"

    def _settle(self, source: TimedList) -> None:
        """Only once both have been read are their offsets known."""
        self.settings.clock.check_beside("the cases", source.settings.clock, source.name)
        source.settle()

    def _read_labs(self, source: Any, identities: CaseIdentities) -> None:
        self._rule = samples.SampleRule.parse(self.settings.single("post_sample"))
        self._links.append(link := identities.link(TimedList(source, self.reading)))
        tally = link.source.tally
        results = ResultList(
            link.source, {"hb": _HB} | ({"ferritin": _FERRITIN} if "ferritin" in self.inputs else {})
        )
        rows = results.read(link.role, link.owners)
        self._unread = rows[(rows["test"] == "hb") & rows[["time", "value"]].isna().any(axis=1)]
        rows = tally.without(rows, rows["time"].isna(), "no readable time")
        rows = tally.without(rows, rows["value"].isna(), "no readable value").astype({"patient": int})
        self._reports.append(lambda: results.report(link.role, len(rows)))
        self._labs, ferritin = (
            Timeline(rows[rows["test"] == name], link.patients) for name in ("hb", "ferritin")
        )
        if self._checks_coverage:
            coverage.check_results(link, self._labs, self.operations)
        hb = self._labs.events
        self.hb = hb.loc[hb["value"].between(*HB_LIMITS), _RESULT].reset_index(drop=True)
        self.ferritin = ferritin.events[_RESULT] if len(ferritin.events) else None

    def _read_transfusions(self, source: Any, identities: CaseIdentities) -> None:
        known = self._links[0].listed if self._links else pd.Series(dtype="str")
        self._links.append(link := identities.link(TimedList(source, self.reading, BAGS)))
        bags = TransfusionList(link.source, link.role)
        self._given = bags.read(link.owners)
        self._reports.append(bags.report)
        if self._checks_coverage:
            starts = self.operations["start"] if self._header("surgery_date") else self._sample_times()[1]
            doubtful = coverage.check_transfusions(link, self._given.everyone, starts, known)
            self._note(
                doubtful,
                "The transfusion list has no rows for a long time around this operation: is it whole?",
            )
        self.units = windows.with_operation(self._given.given, self.operations)
        if self._given.crossmatched is not None:
            self.crossmatched = windows.with_operation(
                self._given.crossmatched, self.operations, CROSSMATCH_DAYS
            )

    def join(self) -> None:
        for link, report in zip(self._links, self._reports, strict=True):
            logging.getLogger("xlcalc").info(
                "Joining by “%s” of the cases and “%s” of %s.",
                link.identifiers.name,
                link.source.roles[link.role],
                link.source.name,
            )
            report()
        if self._has_labs:
            picked = samples.PickedSamples(
                self._labs, self._unread, self.operations, self._rule if "hb_post" in self.inputs else None
            )
            for name, column in picked.columns.items():
                self._supply(name, column)
            for rows, note in picked.notes:
                self._note(rows, note)
        if self._has_bags:
            self._join_transfusions(self._links[-1].patients)
        self.notes = np.array([note.rstrip() for note in self.notes], dtype=object)

    def _note(self, rows: NDArray[np.bool_], note: str) -> None:
        self.notes[rows] += f"{note} "

    def _supply(self, name: str, values: Any, problems: dict[int, Problem] | None = None) -> None:
        if name in _SAMPLE_TIMES:
            self.columns[name] = values
        elif (wanted := self.inputs.get(name)) is not None:
            self.columns[wanted.column] = values
            self.cells[name] = Cells(values, problems or {}, wanted.column, wanted.unit)

    def _sample_times(self) -> list[pd.Series]:
        return [
            pd.Series(self.columns[name])
            if name in self.columns
            else read_times(self.table[self._header(name)].reset_index(drop=True), None, self.settings)
            for name in _SAMPLE_TIMES
        ]

    def _join_transfusions(self, patients: np.ndarray) -> None:
        given = self._given
        if self._counts_between:
            first, last = self._sample_times()
            for name, events in (
                ("donor_red_cells" if given.in_ml else "rbc_units", given.given),
                ("salvaged", given.salvaged),
            ):
                if events is not None:
                    found = windows.between(events, patients, first, last)
                    self._supply(name, found.amounts, found.problems)
                    self._note(
                        found.uncertain,
                        "Blood given on the day of a sample, with no time to place it, is not counted.",
                    )
            unowned = Timeline(pd.DataFrame({"patient": 0, "time": given.of_nobody}), np.zeros(len(first)))
            near = (unowned.count(seconds(first) // DAY * DAY, seconds(last)) > 0) & first.notna()
            self._note(
                near, "The transfusion list has red cells given to an unnamed patient between the samples."
            )
            if self._checks_coverage:
                self._note(
                    coverage.ends_before(given.everyone, last),
                    "The transfusion list ends before the second sample.",
                )
        if "rbc_units_stay" in self.supplies:
            stay = windows.in_stay(given.given, patients, self.operations)
            week = np.minimum(self.operations["stay_end"], self.operations["start"] + pd.Timedelta(days=7))
            if self._checks_coverage and (cut := coverage.ends_before(given.everyone, week).sum()):
                logging.getLogger("xlcalc").warning(
                    "The transfusion list ends within a week of %s, so their stays may have had more units.",
                    counted(cut, "operation"),
                )
            # A loss needs only what came between the samples, so an unknown total does not refuse it.
            self._supply("rbc_units_stay", stay.amounts, None if self._needs_samples else stay.problems)
