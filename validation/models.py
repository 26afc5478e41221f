"""`python -m validation.models [ENGINE ...]`: every family's workbook against its model, on simulated data.

Every training row, and rows on the trees' cuts, are typed into the Cohort sheet and recalculated.
The workbook and the model file are then searched for training rows and identifiers.
"""

import logging
import sys
import tempfile
import warnings
from importlib import import_module
from itertools import chain
from pathlib import Path

import pandas as pd

import xlcalc
from tests.engines import ENGINES
from tests.models import checks
from tests.models.families import FAMILIES, NUMBERS
from tests.workbooks import assert_parity
from xlcalc.fitting.preparing import Preparation
from xlcalc.models import save_model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.hb_loss.example import simulate
from xlcalc.tasks.hb_loss.fitting.families import all_families

ROWS, TREES, CUTS = 200, 20, 25

# Each with the columns searched for, and options that keep its fit short.
OTHER_TASKS = {
    "transfusion": (["age", "weight_kg", "hb_pre_g_l"], {}),
    "bypass": (["height_cm", "weight_kg", "hb_pre_g_l"], {}),
    "citrate": (["total_ca_mmol_l", "systemic_ica_mmol_l", "post_filter_ica_mmol_l"], {}),
    "platelets": ([], {"family": "xgboost", "trials": 1}),
}


def pipelines():
    for name in FAMILIES:
        yield f"export: {name}", *checks.exported(name, ROWS, TREES), NUMBERS


def studies():
    cohort = checks.with_identifiers(simulate(ROWS, seed=1), 0).drop(columns=["case", "loss"])
    for family in all_families(Preparation()):
        model = xlcalc.fit("hb-loss", cohort, family=family.name, patient="patient").model
        yield f"fit hb-loss: {family.name}", model, cohort, checks.HB_LOSS_NUMBERS


def other_tasks(folder):
    """Only the search: each task's own tests recalculate its workbook."""
    for task, (columns, options) in OTHER_TASKS.items():
        cases = import_module(f"xlcalc.tasks.{task}.example").simulate(1000, 1)
        numbers = pd.factorize(cases.get("patient", cases.index))[0]
        cases["patient"] = checks.identifiers(numbers)
        model = xlcalc.fit(task, cases, patient=None if task == "platelets" else "patient", **options).model
        found = searched(model, cases, columns, folder)
        print(f"fit {task}: {found[0]} rows and {found[1]} identifiers found", flush=True)
        yield not any(found)


def matches(engine, model, typed, folder):
    try:
        return not assert_parity(engine, calculator_for(model), typed, folder).refused.any()
    except AssertionError as error:
        print(error, file=sys.stderr)
        return False


def searched(model, training, columns, folder):
    """How many training rows, and how many identifiers, the workbook and the model file hold."""
    book = xlcalc.workbook(model, folder / "model.xlsx", rows=2)
    save_model(model, file := folder / "model.xlmodel")
    lines = checks.lines_of_workbook(book) + checks.lines_of_file(file.read_text())
    identifiers = sum(checks.identifiers_found(path, training.patient) for path in (book, file))
    return checks.rows_found(lines, training[columns]) if columns else 0, identifiers


def main(engines, folder):
    print(
        "Model", "Rows on cuts", *engines, "Rows found", "Identifiers found", "RMS from estimator", sep=" | "
    )
    passed = True
    for name, model, training, columns in chain(pipelines(), studies()):
        cuts = checks.on_the_cuts(model, training, CUTS)
        typed = checks.typed(model, pd.concat([training, cuts]))
        matched = [matches(engine, model, typed, folder) for engine in engines]
        found = searched(model, training, columns, folder)
        distance = model.validation.get("Root mean square difference from the pipeline")
        verdicts = ["matches" if match else "DIFFERS" for match in matched]
        print(
            name,
            len(cuts),
            *verdicts,
            *found,
            "" if distance is None else f"{distance:.2g}",
            sep=" | ",
            flush=True,
        )
        passed &= all(matched) and not any(found)
    return all([passed, *other_tasks(folder)])


if __name__ == "__main__":
    logging.getLogger("xlcalc").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        sys.exit(not main(sys.argv[1:] or ENGINES, Path(scratch)))
