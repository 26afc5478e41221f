"""Exported models: predicting with them, and each family's workbook."""

import pickle
from functools import partial

import numpy as np

import xlcalc
from benchmarks.baselines import plain_model_workbook
from benchmarks.bench_workbooks import PLAIN, recalculation_rows
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from tests.models.families import cohort, families, outcome_for
from xlcalc.core.plurals import counted
from xlcalc.fitting.export.declaring import declare_inputs
from xlcalc.models import save_model

TITLE = "Exported models"
ROWS, TREES, COHORT_ROWS = 401, 100, 100
IN_PLAIN_CELLS = ("linear", "forest", "network 36/24, 3 classes")
PREDICTED = (*IN_PLAIN_CELLS, "XGBoost", "SVR", "kNN")


def exported(name):
    """The model, and the pipeline that it was made from."""
    (table, loss), (classes, pipeline) = cohort(ROWS, SEED), families(TREES)[name]
    outcome = outcome_for(classes, loss)
    return xlcalc.export(pipeline.fit(table, outcome), table.assign(loss=outcome), outcome="loss"), pipeline


def run(folder):
    yield from command_rows("XGBoost", *exported("XGBoost"), folder)


def more(folder):
    for name in PREDICTED:
        yield from prediction_rows(name, *exported(name))
    for name in IN_PLAIN_CELLS:
        cases, (model, pipeline) = cohort(COHORT_ROWS, SEED + 1)[0], exported(name)
        yield from workbook_rows(name, model, cases, pipeline[-1], pipeline[:-1].transform(cases), folder)


def prediction_rows(name, model, pipeline):
    """Both sides are given what they read: the pipeline a table, the model its coded columns."""
    theirs = getattr(pipeline, "predict_proba", pipeline.predict)
    table = cohort(100_000, SEED + 1)[0]
    coded = declare_inputs(table).values
    for rows in (1, len(table)):
        part, values = table[:rows], {key: column[:rows] for key, column in coded.items()}
        if not model.limits:
            ours = np.column_stack(list(model.predict(values).values()))
            np.testing.assert_allclose(ours.ravel(), theirs(part).ravel(), rtol=1e-4)
        yield Row(
            f"{name}: predict {counted(rows, 'row')}",
            "Python",
            time_call(partial(model.predict, values)),
            "the fitted pipeline",
            time_call(partial(theirs, part)),
        )


def command_rows(name, model, pipeline, folder):
    saved, pickled, source, out = (folder / file for file in ("m.xlmodel", "m.pickle", "in.csv", "out.csv"))
    save_model(model, saved)
    pickled.write_bytes(pickle.dumps(pipeline))
    for rows in (100, 100_000):
        cohort(rows, SEED + 1)[0].to_csv(source, index=False)
        ours = time_process(*XLCALC, "calc", source, "--model", saved, "-o", out, repeats=2)
        theirs = time_process(
            *script("predict_with_pandas"), pickled, source, folder / "theirs.csv", repeats=2
        )
        yield Row(
            f"calc with an exported {name} model, {rows:,} cases",
            "command",
            ours,
            "pandas and the pipeline",
            theirs,
        )


def workbook_rows(name, model, cases, estimator, features, folder):
    """The plain workbook is given the `features` ready to use."""
    book, plain, job = folder / "book.xlsx", folder / "plain.xlsx", f"{name}, workbook of {len(cases)} cases"
    ours = time_call(lambda: xlcalc.workbook(model, book, cases=cases, rows=len(cases)), 2)
    theirs = time_call(lambda: plain_model_workbook.write(estimator, features, plain), 2)
    yield Row(f"{job}: write", "Python", ours, f"openpyxl, {PLAIN}", theirs)
    yield from recalculation_rows(job, book, plain)
