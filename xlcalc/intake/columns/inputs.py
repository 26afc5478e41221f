"""Finding and reading every input of a table, and gathering all that is unclear into one message."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core.cells import Cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.screening import cell_notes, impossible
from xlcalc.intake.columns.blood import BloodAccount, says_given
from xlcalc.intake.columns.choices import code_key, read_choices
from xlcalc.intake.columns.codes import refuse_categories
from xlcalc.intake.columns.finding import listed, option
from xlcalc.intake.columns.header_index import Headers
from xlcalc.intake.columns.locating import Locating
from xlcalc.intake.columns.messages import aligned, no_column, other_calculators, unit_text
from xlcalc.intake.columns.numerals import Numerals, at_limits, read_numerals
from xlcalc.intake.columns.periods import other_sample_time
from xlcalc.intake.columns.quantities import Quantity, infer_units
from xlcalc.intake.columns.vocabulary import NEVER_PASSED_OVER, RED_CELL_INPUTS
from xlcalc.intake.files.tables import DECIMAL, LABELS
from xlcalc.intake.settings import Settings

logger = logging.getLogger("xlcalc")

NOTES_ON_READING = "Notes on reading"  # the column that keeps them in a workbook
_BETWEEN, _IN_ML, _STAY = RED_CELL_INPUTS


class Understanding:
    """`elsewhere` names the inputs that lists supply."""

    def __init__(
        self, table: pd.DataFrame, inputs: Sequence[Input], settings: Settings, elsewhere: Collection[str]
    ) -> None:
        self.table, self.settings, self.elsewhere = table, settings, elsewhere
        self.inputs = [wanted for wanted in inputs if wanted.name not in elsewhere]
        ignored = settings.ignored_in(table)
        self.headers = Headers(table.columns.drop(list(ignored)), inputs, table.attrs.get(LABELS))
        self._located = located = Locating(table, self.headers, self.inputs, settings)
        self.found, self.questions, self.remarks = located.found, located.questions, located.remarks
        self.cells: dict[str, Cells] = {}
        self.lines: dict[str, str] = {}
        self.post_sample = ""
        self._notes: list[tuple[NDArray[np.bool_], str]] = []
        self._replaced: list[str] = []  # columns of blood given, where a list supplies it
        self._read_columns()
        self._refuse_second_table()
        self._consider_absent()
        if self.headers.two_samples:
            self._account_for_blood()
            self._note_sample_time()
        self._keep_earlier_notes()
        replaced = [h for wanted in inputs if wanted.name in elsewhere for h in self.headers.fitting(wanted)]
        if replaced := list(dict.fromkeys([*replaced, *self._replaced])):
            self.remarks.append(f"Kept but not used, as the lists supply them: {listed(replaced)}.")

    @property
    def recognised(self) -> dict[str, str]:
        """The headers worth saving: those that are not the input's own."""
        return {
            wanted.name: found.headers[0]
            for wanted in self.inputs
            if (found := self.found.get(wanted.name)) and len(found.headers) == 1
            if found.headers[0] not in (wanted.name, wanted.column)
        }

    @property
    def notes(self) -> NDArray[np.object_] | None:
        """For each row, the doubts that its columns raise, or "". None if no row has any."""
        raised = [(rows, note) for rows, note in self._notes if rows.any()]
        notes = np.full(len(self.table), "", object) if raised else None
        for rows, note in raised:
            assert notes is not None
            notes[rows] = np.where(notes[rows] == "", note, notes[rows] + f" {note}")
        return notes

    def _read_columns(self) -> None:
        said_units, said_codes = (self.settings.by_input(key, self.inputs) for key in ("units", "codes"))
        codes = {name: {code_key(k): v for k, v in entry.value.items()} for name, entry in said_codes.items()}
        quantities: dict[str, list[Quantity]] = {}
        for wanted in (wanted for wanted in self.inputs if wanted.name in self.found):
            own_codes, unit, parts = codes.get(wanted.name, {}), said_units.get(wanted.name), []
            found = self.found[wanted.name]
            try:
                for column in found.columns:
                    label = self.headers.labels.get(str(column.name), "")
                    if wanted.choices is not None:
                        self._keep(wanted, read_choices(column, wanted, own_codes, label), "")
                        continue
                    quantity = Quantity(wanted, str(column.name), self._numerals(wanted, column), label=label)
                    if wanted.unit and unit is None and not quantity.typed_units and not found.is_set:
                        refuse_categories(wanted, quantity.header, label, quantity.bare, own_codes)
                    quantity.take_stated_unit(unit)
                    quantity.settle_thousands()
                    parts.append(quantity)
                quantities[wanted.name] = parts
            except XlcalcError as error:
                self.questions[wanted.name] = str(error)
        doubts = infer_units([part for parts in quantities.values() for part in parts])
        self.questions |= {name: str(error) for name, error in doubts.items()}
        for name, parts in quantities.items():
            if parts and name not in self.questions:
                wanted, cells = parts[0].wanted, [part.cells(codes.get(name, {})) for part in parts]
                self._keep(wanted, _added(wanted, cells), " and ".join(dict.fromkeys(map(unit_text, parts))))
                self.remarks += filter(None, [part.misfit() for part in parts])

    def _numerals(self, wanted: Input, column: pd.Series) -> Numerals:
        marks = self.settings.decimal, self.table.attrs[DECIMAL]
        typed = read_numerals(column, *marks)
        if not typed.others or not wanted.reads_limits:
            return typed
        limited = read_numerals(at_limits(column), *marks)
        rows = np.flatnonzero(
            np.isnan(typed.values[typed.places]) & ~np.isnan(limited.values[limited.places])
        )
        if len(rows):
            self.remarks.append(
                f"In “{column.name}”, a value such as “{column.iloc[rows[0]]}” is read as that limit "
                f"({len(rows):,} in all)."
            )
        return limited

    def _keep(self, wanted: Input, cells: Cells, unit: str) -> None:
        found = self.found[wanted.name]
        source = " + ".join(f"“{header}”" for header in found.headers)
        if found.is_set:
            for _, note, _ in cell_notes(wanted, cells):
                self.questions[wanted.name] = f"The value set for all rows cannot be used. {note}"
                return
            source = f"{found.columns[0].iloc[0]} for all rows"
            cells = replace(cells, values=cells.values.repeat(len(self.table)))
        self.cells[wanted.name] = cells
        self.lines[wanted.name] = f"{source}, {unit}" if unit else source

    def _refuse_second_table(self) -> None:
        """Under a second header in other words, the columns may be in any order."""
        texts = {problem.typed for cells in self.cells.values() for problem in cells.problems.values()}
        if len(texts) < 2:
            return
        index = Headers(texts, self.inputs)
        named = {text for wanted in self.inputs for text in index.fitting(wanted)}
        rows = [
            row for c in self.cells.values() for row, problem in c.problems.items() if problem.typed in named
        ]
        if rows and (counts := np.bincount(rows)).max() > 1:
            self.questions["layout"] = (
                f"Data row {np.argmax(counts > 1) + 1:,} is the header of a second table, with other names. "
                "Give both tables the same headers, or put each in a file of its own."
            )

    def _consider_absent(self) -> None:
        present = {*self.found, *self.questions, *self.elsewhere}
        imputed = []
        for wanted in self.inputs:
            if wanted.name in present or (self.headers.two_samples and wanted.name in RED_CELL_INPUTS):
                continue
            similar = [] if wanted.name in self._located.declined else self.headers.resembling(wanted)
            similar = [h for h in similar if h not in self._located.taken and says_given(self.table[h]).any()]
            offer = option("--column", wanted.name, similar[0] if similar else "")
            if wanted.essential and wanted.alternative not in {*present, *self.questions}:
                self.questions[wanted.name] = no_column(wanted, similar)
            elif similar and wanted.name in NEVER_PASSED_OVER and not wanted.alternative:
                self.questions[wanted.name] = (
                    f"{listed(similar, 5)} may be “{wanted.label}”, which changes the result. "
                    f'Give {offer}, or --ignore "{similar[0]}".'
                )
            elif not (wanted.cohort_only and wanted.blank is Blank.IMPUTE):
                if similar:
                    self.remarks.append(
                        f"Not used: {listed(similar, 5)}. If it is {wanted.name}, give {offer}."
                    )
                self.remarks += filter(None, [wanted.if_absent])
                imputed += [wanted.name] * (wanted.blank is Blank.IMPUTE)
        if imputed:
            self.remarks.append(f"No column, so imputed for every case: {listed(imputed, 12)}.")

    def _account_for_blood(self) -> None:
        account = BloodAccount(self.table, self.headers, self.cells)
        declined, names = self._located.declined, {wanted.name: wanted for wanted in self.inputs}
        unused = [
            h for h in self.headers.headers if h not in self._located.taken and not self.headers.is_result(h)
        ]
        in_use = {name: found.headers for name, found in self.found.items()}
        if _BETWEEN in names:
            left = account.unexplained(account.candidates(unused, salvage=False), RED_CELL_INPUTS)
            if left and declined & {_BETWEEN, _IN_ML}:
                self.remarks.append(f"Not counted as blood given, as you chose: {listed(left, 8)}.")
            elif left:
                account.ask_about_red_cells(left, in_use, _STAY in names)
            elif not self.cells.keys() & {*RED_CELL_INPUTS, "salvaged"}:
                self.remarks += filter(None, [names[_BETWEEN].if_absent])
            if _BETWEEN in self.cells and len(in_use[_BETWEEN]) == 1:
                account.note_units_after_theatre(in_use[_BETWEEN][0])
            account.note_mentions(unused)
        elif _BETWEEN in self.elsewhere:
            self._replaced = account.candidates(unused, salvage=False)
        if "salvaged" in names and "salvaged" not in declined:
            left = account.unexplained(account.candidates(unused, salvage=True), ["salvaged"])
            if left:
                account.ask_about_salvage(left, in_use.get("salvaged", []))
        for name, question in account.questions.items():
            self.questions[name] = f"{self.questions.get(name, '')} {question}".strip()
        self._notes += account.notes

    def _note_sample_time(self) -> None:
        if (cells := self.cells.get("hb_post")) is None:
            return
        self.post_sample = other_sample_time(self.headers.described(cells.origin))
        if self.post_sample:
            note = (
                f"The formula expects the second Hb on day 1, but “{cells.origin}” says {self.post_sample}."
            )
            self._notes.append((np.isfinite(cells.values), note))
            self.remarks.append(note)

    def _keep_earlier_notes(self) -> None:
        """A workbook that we filled carries the doubts of the file that it was filled from."""
        for header in (header for header in self.table if header.startswith(NOTES_ON_READING)):
            notes = self.table[header].astype("str")
            self._notes += [((notes == note).to_numpy(), note) for note in notes.dropna().unique() if note]

    def report(self, source: str) -> None:
        """Say how the columns were understood, or stop with all that is unclear."""
        order = {wanted.name: place for place, wanted in enumerate(self.inputs)}
        understood = aligned({name: self.lines[name] for name in order if name in self.lines})
        if not self.questions:
            if understood:
                logger.info("%s", "\n".join([f"Columns of {source}:", *understood]))
            for remark in self.remarks:
                logger.warning("%s", remark)
            return
        names = sorted(self.questions, key=lambda name: order.get(name, len(order)))
        others = [header for header in self.table.columns if header not in self._located.taken]
        absent = any(w.name in self.questions and not self.headers.fitting(w) for w in self.inputs)
        message = [
            f"{source} cannot be used yet.",
            *(["Understood:", *understood] if understood else []),
            "Still needed:",
            *aligned({name: self.questions[name] for name in names}),
            *[f"Other columns: {listed(others, 12)}."] * bool(others),
            *(other_calculators(self.table.columns, {*order, *self.elsewhere}) if absent else []),
            "Add --save-site site.toml to keep your answers for next time.",
        ]
        raise XlcalcError("\n".join(message))


def _added(wanted: Input, parts: list[Cells]) -> Cells:
    """A blank part adds nothing. One that is unreadable or impossible makes the sum so."""
    if len(parts) == 1:
        return parts[0]
    values = np.array([part.values for part in parts])
    total = np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0))
    for part in parts:
        total = np.where(impossible(wanted, part.values), part.values, total)
    problems = {row: problem for part in parts for row, problem in part.problems.items()}
    total[list(problems)] = np.nan
    return Cells(total, problems, " + ".join(part.origin for part in parts), wanted.unit)
