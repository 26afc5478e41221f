"""Exported models: predicting with them, and each family's workbook."""

import pickle
from functools import partial

import numpy as np

import xlcalc
from benchmarks.baselines import plain_model_workbook
from benchmarks.bench_workbooks import PLAIN, recalculation_rows
from benchmarks.harness import SEED, XLCALC, Row, Timing, script, time_call, time_process
from tests.engines import ironcalc_model
from tests.models.families import FAMILIES, cohort, families, outcome_for
from xlcalc.core.plurals import counted
from xlcalc.fitting.export import declare_inputs
from xlcalc.models import save_model

TITLE = "Exported models"
ROWS, TREES, COHORT_ROWS = 401, 100, 100
IN_PLAIN_CELLS = ("linear", "forest", "network 36/24, 3 classes")
PREDICTED = (*IN_PLAIN_CELLS, "XGBoost", "SVR", "kNN")


def run(folder):
    table, loss = cohort(ROWS, SEED)
    pipelines, models = {}, {}
    for name in FAMILIES:
        classes, pipelines[name] = families(TREES)[name]
        outcome = outcome_for(classes, loss)
        pipelines[name].fit(table, outcome)
        models[name] = xlcalc.export(pipelines[name], table.assign(loss=outcome), outcome="loss")
    for name in PREDICTED:
        yield from prediction_rows(name, models[name], pipelines[name])
    yield from command_rows("XGBoost", models["XGBoost"], pipelines["XGBoost"], folder)
    for name in IN_PLAIN_CELLS:
        cases, pipeline = cohort(COHORT_ROWS, SEED + 1)[0], pipelines[name]
        yield from workbook_rows(
            name, models[name], cases, pipeline[-1], pipeline[:-1].transform(cases), folder
        )
    for name, model in models.items():
        yield one_patient_row(name, model, folder / "model.xlsx")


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
    exported, pickled, source, out = (
        folder / file for file in ("m.xlmodel", "m.pickle", "in.csv", "out.csv")
    )
    save_model(model, exported)
    pickled.write_bytes(pickle.dumps(pipeline))
    for rows in (100, 100_000):
        cohort(rows, SEED + 1)[0].to_csv(source, index=False)
        ours = time_process(*XLCALC, "calc", source, "--model", exported, "-o", out, repeats=2)
        theirs = time_process(*script("predict_with_pandas"), pickled, source, out, repeats=2)
        yield Row(f"{name}: calc --model, {rows:,} cases", "command", ours, "pandas and the pipeline", theirs)


def workbook_rows(name, model, cases, estimator, features, folder):
    """The plain workbook is given the `features` ready to use."""
    book, plain, job = folder / "book.xlsx", folder / "plain.xlsx", f"{name}, workbook of {len(cases)} cases"
    ours = time_call(lambda: xlcalc.workbook(model, book, cases=cases, rows=len(cases)), 2)
    theirs = time_call(lambda: plain_model_workbook.write(estimator, features, plain), 2)
    yield Row(f"{job}: write", "Python", ours, f"openpyxl, {PLAIN}", theirs)
    yield from recalculation_rows(job, book, plain)


def one_patient_row(name, model, path):
    """The smallest workbook holds the Patient sheet's case, the self-check's three and one Cohort row."""
    full = xlcalc.workbook(model, path).stat().st_size / 1e6
    least = xlcalc.workbook(model, path, rows=1).stat().st_size / 1000
    size = f"{model.cells:,} cells; {least:,.0f} kB, or {full:.1f} MB with a cohort"
    job = f"{name}: one patient in IronCalc ({size})"
    return Row(job, "workbook", time_call(ironcalc_model(path).evaluate), "limit", Timing(1), 1)
