"""From a table to the checked cells of a calculator's inputs."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.core import catalogue
from xlcalc.core.cells import Cells, Floats
from xlcalc.core.evaluate import Evaluation
from xlcalc.core.inputs import YES_NO, Input
from xlcalc.core.screening import impossible
from xlcalc.core.steps import Status
from xlcalc.intake.columns.finding import columns_called
from xlcalc.intake.columns.header_index import Headers, has_prime
from xlcalc.intake.columns.inputs import Understanding
from xlcalc.intake.columns.locating import adds_up
from xlcalc.intake.columns.values import read_labels
from xlcalc.intake.files.records import one_row_a_record
from xlcalc.intake.files.tables import Source, name_of, table_of
from xlcalc.intake.lists.joining import Joining
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings

_FEWEST_PAIRS, _MOST_RISING = 5, 0.75


@dataclass(frozen=True)
class Cases:
    table: pd.DataFrame  # every row and column of the source, then what was picked from lists
    cells: dict[str, Cells]  # by input name, one value a row; an input's `origin` is its header
    simulated: bool = False  # the source says that it is simulated
    notes: NDArray[np.object_] | None = None  # for each row, doubts about how it was put together, or ""
    joining: Joining | None = None  # the timed lists, where any were given
    post_sample: str = ""  # "day 3", where the second Hb's header names another time than day 1

    def sound(self, wanted: Input) -> Floats:
        """For each row; NaN where the cell is absent, blank, unreadable or impossible."""
        cells = self.cells.get(wanted.name)
        values = np.broadcast_to(cells.values if cells else np.nan, len(self.table))
        return np.where(impossible(wanted, values), np.nan, values)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Doubts about the whole file, which no single row shows."""
        return tuple(
            filter(None, [_swapped(self.cells, "hb", "Hb"), _swapped(self.cells, "hct", "Haematocrit")])
        )


def _swapped(cells: Mapping[str, Cells], name: str, label: str) -> str:
    before, after = cells.get(f"{name}_pre"), cells.get(f"{name}_post")
    if before is None or after is None:
        return ""
    rise = after.values - before.values
    pairs, rising = np.count_nonzero(np.isfinite(rise)), np.count_nonzero(rise > 0)
    if pairs < _FEWEST_PAIRS or rising < _MOST_RISING * pairs:
        return ""
    return (
        f"{label} ROSE in {rising:,} of {pairs:,} cases. Check that “{before.origin}” (before) and "
        f"“{after.origin}” (after) are not swapped, or these losses are wrong."
    )


def reader_for(calculator: str) -> Callable[..., Cases]:
    """`read_cases`, or the task's own where its cases may come in another form."""
    return catalogue.own(calculator, "reader", "read_cases", read_cases)


def read_cases(source: Source, inputs: Sequence[Input], **reading: Unpack[Reading]) -> Cases:
    """Logs how each column was understood. Raises one error with everything that is missing or unclear."""
    settings = Settings(reading)
    settings.check_names(inputs)
    table = table_of(source, settings, lambda headers: _fitness(headers, inputs, settings))
    table = one_row_a_record(table, lambda headers: _holds_cases(headers, inputs))
    joining = Joining(table, inputs, reading)
    from_lists = joining.supplies
    understanding = Understanding(table, inputs, settings, from_lists)
    if from_lists:
        understanding.questions |= joining.questions()
    understanding.report(name_of(source))
    cases = Cases(
        table, understanding.cells, is_simulated(table), understanding.notes, None, understanding.post_sample
    )
    if from_lists:
        joining.join()
        cases = replace(
            cases,
            table=appended(table, joining.columns),
            cells=cases.cells | joining.cells,
            notes=joining.notes if cases.notes is None else _joined(cases.notes, joining.notes),
            joining=joining,
        )
    if path := reading.get("save_site"):
        from xlcalc.intake.saving import save_reading

        save_reading(path, reading, understanding.recognised, has_prime(inputs))
    for warning in cases.warnings:
        logging.getLogger("xlcalc").warning("%s", warning)
    return cases


def _fitness(headers: Sequence[str], inputs: Sequence[Input], settings: Settings) -> int:
    """How many required or named inputs a sheet has, then whether it has others."""
    index = Headers(headers, inputs)
    names = [text for entry in settings.entries("columns").values() for text in entry.texts]
    named = sum(bool(columns_called(headers, name)) for name in names)
    none_required = not any(wanted.essential for wanted in inputs)
    found = [wanted.essential or none_required for wanted in inputs if index.fitting(wanted)]
    return 2 * (named + sum(found)) + bool(found)


def _holds_cases(headers: Sequence[str], inputs: Sequence[Input]) -> bool:
    """Whether these columns are of one case each, rather than amounts that add up over a case."""
    index = Headers(headers, inputs)
    found = [wanted for wanted in inputs if not adds_up(wanted) and index.fitting(wanted)]
    return {"hb_pre", "hb_post"} <= {wanted.name for wanted in found} if index.two_samples else len(found) > 1


def is_simulated(table: pd.DataFrame) -> bool:
    marks = (table[header].drop_duplicates() for header in table.columns if header.casefold() == "simulated")
    return any(not read_labels(one).dropna().str.lower().isin(["no", *YES_NO["no"]]).all() for one in marks)


def appended(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """With further columns. One that already bears such a name is kept with the suffix `_input`."""
    names = {}
    for name in columns.keys() & set(table.columns):
        names[name] = f"{name}_input"
        while names[name] in table:
            names[name] += "_input"
    joined = pd.concat([table.rename(columns=names), pd.DataFrame(columns, table.index)], axis=1)
    joined.attrs = table.attrs
    return joined


def status_codes(cases: Cases, evaluation: Evaluation) -> NDArray[np.int8]:
    """A note from the reading makes an `ok` row `check`."""
    if cases.notes is None:
        return evaluation.codes
    return np.where((cases.notes != "") & ~evaluation.refused, np.int8(Status.CHECK), evaluation.codes)


def with_results(cases: Cases, evaluation: Evaluation) -> pd.DataFrame:
    """The table, then the outputs, `status` and `notes`."""
    results = evaluation.columns(lambda texts, places: pd.array(texts, "str").take(places))
    if cases.notes is not None:
        results["status"] = replace(evaluation, codes=status_codes(cases, evaluation)).status
        results["notes"] = _joined(cases.notes, np.asarray(results["notes"]))
    if caution := evaluation.calculator.caution:
        cautions = np.where(evaluation.refused, "", caution).astype(object)
        results["notes"] = _joined(np.asarray(results["notes"]), cautions)
    return appended(cases.table, results)


def _joined(first: NDArray[np.object_], second: NDArray[np.object_]) -> NDArray[np.object_]:
    return first + np.where((first != "") & (second != ""), " ", "").astype(object) + second
