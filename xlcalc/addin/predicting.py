"""XC_PREDICT and XC_MODEL_INFO: a model file or a calculator, over a table with headers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.addin.functions import units
from xlcalc.addin.functions.declaration import PREFIX, Argument, Function, Given, Grid, shortened
from xlcalc.addin.functions.generated import fitted_notes, input_argument, shown
from xlcalc.addin.functions.listing import wrapped
from xlcalc.addin.functions.ranges import WHOLE_LINE, CaseLines, single
from xlcalc.core import catalogue
from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation, evaluate
from xlcalc.core.inputs import Input
from xlcalc.core.site import Site, user_site_path

if TYPE_CHECKING:
    from xlcalc.intake.cases import Cases

_SUFFIX = ".xlmodel"
_PLACE = "xlcalc place"  # a column that shows whether the reader kept each row where it was


def _calculator(given: Given, site: Site) -> Calculator:
    name = str(single(given, "model") or "").strip().strip('"')
    if name.lower() in catalogue.shipped():
        return site.applied_to(catalogue.calculator(name.lower()))
    if not name.lower().endswith(_SUFFIX):
        raise XlcalcError(
            f"model must be a file ending in {_SUFFIX}, or one of: {', '.join(catalogue.shipped())}."
        )
    if name.replace("/", "\\").startswith(("\\\\", "\\??\\")):
        # Otherwise any workbook could make Windows sign in to a server of its author's choice.
        raise XlcalcError("A model is not read from a network address. Copy it here, or use a drive letter.")
    # Never the current folder, which changes as Excel opens files.
    path = user_site_path().parent / name
    try:
        status = path.stat()
    except OSError as error:
        raise XlcalcError(f"Cannot read the model file {path}: {error.strerror}.") from error
    return site.applied_to(_fitted(path, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _fitted(path: Path, *_version: int) -> Calculator:
    from xlcalc.models import load_model
    from xlcalc.models.as_calculator import calculator_for

    return calculator_for(load_model(path))


def _predict(given: Given, site: Site) -> Grid:
    calculator = _calculator(given, site)
    headers, *rows = given.get("cases", [[None]])
    filled = [place for place, row in enumerate(rows) if any(cell is not None for cell in row)]
    if not filled:
        raise XlcalcError("cases must be a table: a row of headers, then one row for each case.")
    read = _read([rows[place] for place in filled], headers, single(given, units.NAME), calculator, site)
    result = evaluate(calculator, read.cells, rows=len(filled))
    columns = [shown(result, output, result.refused) for output in result.outputs]
    lines = CaseLines({}, filled[-1] + 1 if len(rows) + 1 >= WHOLE_LINE else len(rows), across=False)
    spread = np.full((len(columns) + 2, lines.length), "", dtype=object)
    spread[:, filled] = [*columns, *_status_and_notes(read, result)]
    notes = shortened(" ".join(["notes.", *_remarks(calculator, read)]).removesuffix("."))
    return lines.grid(list(spread), [*(output.name for output in result.outputs), "status", notes])


def _read(rows: Grid, headers: Sequence[Any], said: Any, calculator: Calculator, site: Site) -> Cases:
    import pandas as pd

    from xlcalc.intake.cases import reader_for

    symbols = {
        wanted.name: unit.symbol for wanted, unit in units.stated_units(said, calculator, site).items()
    }
    table = pd.DataFrame(rows, columns=list(headers), dtype=object)
    table[_PLACE] = places = [f"row {place}" for place in range(len(rows))]
    try:
        read = reader_for(calculator.name)(table, calculator.inputs, units=symbols, site=site)
    except XlcalcError as error:
        # The reader's own remedies are options of the command.
        remedy = f"Head the columns as {PREFIX}MODEL_INFO lists them, or give units."
        lacking = str(error).rpartition("Still needed:")[2]  # a cell has no room for what was understood
        raise XlcalcError(f"{remedy} {' '.join(lacking.split())}") from error
    if list(read.table.get(_PLACE, ())) != places:
        raise XlcalcError("This table has several rows for one case. Run xlcalc calc on it instead.")
    return read


def _status_and_notes(read: Cases, result: Evaluation) -> tuple[NDArray[Any], NDArray[Any]]:
    """With the reader's doubts about each row, as `calc` gives them."""
    from xlcalc.intake.cases import status_codes

    if read.notes is None:
        return result.status, fitted_notes(result.notes)
    notes = np.array([" ".join(pair).strip() for pair in zip(read.notes, result.notes, strict=True)], object)
    return replace(result, codes=status_codes(read, result)).status, fitted_notes(notes)


def _remarks(calculator: Calculator, read: Cases) -> Iterator[str]:
    """What `calc` would say once, in the terminal."""
    yield from read.warnings
    if calculator.caution:
        yield calculator.caution
    for wanted in calculator.inputs:
        if (cells := read.cells.get(wanted.name)) and cells.unit and cells.unit != wanted.unit:
            yield f"{cells.origin} is read in {cells.unit.symbol}."
        elif not cells and wanted.if_absent:
            yield wanted.if_absent


def _model_info(given: Given, site: Site) -> Grid:
    calculator = _calculator(given, site)
    entries = [
        ("Calculator", calculator.title),
        ("Model", calculator.model),
        ("Caution", calculator.caution),
        *calculator.facts.items(),
        *(entry for wanted in calculator.inputs if not wanted.cohort_only for entry in _column(wanted)),
        *(("Limit", limit) for limit in calculator.limits),
        *(("Source", source) for source in calculator.sources),
    ]
    return [row for label, text in entries for row in wrapped(label, text)]


def _column(wanted: Input) -> list[tuple[str, str]]:
    argument = input_argument(wanted, wanted.essential)
    return [(f"Column {wanted.column}", argument.help), ("Choices", argument.choices)]


_MODEL = Argument(
    "model",
    f"A {_SUFFIX} file from xlcalc fit: its full path, or its name if it is beside the site file. "
    'Or the name of a calculator, such as "hb-loss".',
    True,
)
PREDICT = Function(
    name="PREDICT",
    help="Every result of a fitted model or a calculator, for a table whose columns are found by their "
    "headers. Type it in the header row, beside the table.",
    arguments=(
        _MODEL,
        Argument("cases", "The table, with its row of headers.", True),
        Argument(units.NAME, 'Only where the headers do not say: "g/dL", or "hb_pre=g/dL, weight=lb".'),
    ),
    run=_predict,
)
MODEL_INFO = Function(
    name="MODEL_INFO",
    help="What a model was fitted on, how well it did, which columns it needs, and its limits.",
    arguments=(_MODEL,),
    run=_model_info,
)
