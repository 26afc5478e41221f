"""XC_PREDICT and XC_MODEL_INFO: a model file or a calculator, over a table with headers."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from xlcalc.addin.functions import units
from xlcalc.addin.functions.declaration import Argument, Function, Given, Grid, shortened
from xlcalc.addin.functions.generated import fitted_notes, input_help, shown
from xlcalc.addin.functions.listing import wrapped
from xlcalc.addin.functions.ranges import WHOLE_LINE, Lines, single
from xlcalc.calculators import catalogue
from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate
from xlcalc.core.inputs import Blank
from xlcalc.core.site import Site, user_site_path

_SUFFIX = ".xlmodel"


def _calculator(given: Given, site: Site) -> Calculator:
    name = str(single(given, "model") or "").strip().strip('"')
    if name.lower() in catalogue.MODULES:
        return site.applied_to(catalogue.calculator(name.lower()))
    if not name.lower().endswith(_SUFFIX):
        raise XlcalcError(
            f"model must be a file ending in {_SUFFIX}, or one of: {', '.join(catalogue.MODULES)}."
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
    from xlcalc.calculators.fitted import calculator_for
    from xlcalc.models import load_model

    return calculator_for(load_model(path))


def _predict(given: Given, site: Site) -> Grid:
    import pandas as pd

    from xlcalc.intake.cases import read_cases

    calculator = _calculator(given, site)
    headers, *rows = given.get("cases", [[None]])
    filled = [place for place, row in enumerate(rows) if any(cell is not None for cell in row)]
    if not filled:
        raise XlcalcError("cases must be a table: a row of headers, then one row for each case.")
    table = pd.DataFrame([rows[place] for place in filled], columns=list(headers), dtype=object)
    stated = units.stated_units(single(given, units.NAME), calculator, site)
    symbols = {wanted.name: unit.symbol for wanted, unit in stated.items()}
    cells = read_cases(table, calculator.inputs, units=symbols, site=site).cells
    result = evaluate(calculator, cells, rows=len(filled))
    columns = [shown(result, output, result.refused) for output in result.outputs]
    lines = Lines({}, filled[-1] + 1 if len(rows) + 1 >= WHOLE_LINE else len(rows), across=False)
    spread = np.full((len(columns) + 2, lines.length), "", dtype=object)
    spread[:, filled] = [*columns, result.status, fitted_notes(result.notes)]
    assumed = (w.if_absent for w in calculator.inputs if w.blank is Blank.NONE_GIVEN and w.name not in cells)
    remarks = " ".join(filter(None, (calculator.caution, *assumed)))
    notes = shortened(f"notes. {remarks}") if remarks else "notes"
    return lines.grid(list(spread), [*(output.name for output in result.outputs), "status", notes])


def _model_info(given: Given, site: Site) -> Grid:
    calculator = _calculator(given, site)
    entries = [
        ("Calculator", calculator.title),
        ("Model", calculator.model),
        ("Caution", calculator.caution),
        *calculator.facts.items(),
        *(
            (f"Column {wanted.column}", input_help(wanted, wanted.blank is Blank.REFUSE))
            for wanted in calculator.inputs
            if not wanted.cohort_only
        ),
        *(("Limit", limit) for limit in calculator.limits),
        *(("Source", source) for source in calculator.sources),
    ]
    return [row for label, text in entries for row in wrapped(label, text)]


_MODEL = Argument(
    "model",
    f"A {_SUFFIX} file from xlcalc fit: its full path, or its name if it is beside the site file. "
    f"Or a calculator: {', '.join(catalogue.MODULES)}.",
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
