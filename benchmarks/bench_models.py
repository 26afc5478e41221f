"""Each model family's workbook: its size, and how long it takes to write and to recalculate."""

import logging
import warnings

import numpy as np

import xlcalc
from benchmarks.harness import SEED, Row, Timing, time_call
from tests.engines import ironcalc_model
from tests.models.families import FAMILIES, cohort, families, outcome_for
from xlcalc.fitting.export import declare_inputs

ROWS, TREES = 401, 100
PREDICTED = ("linear", "forest", "XGBoost", "network 36/24, 3 classes", "SVR", "kNN")


def workbook_rows(name, model, path):
    """The smallest workbook holds the Patient sheet's case, the self-check's three and one Cohort row."""
    xlcalc.workbook(model, path, rows=1)
    job = f"{name}, {model.cells:,} cells a patient"
    one = f"{job}: recalculate one patient's workbook ({path.stat().st_size / 1000:,.0f} kB) in IronCalc"
    yield Row(one, "workbook", time_call(ironcalc_model(path).evaluate), "the limit", Timing(1), 1)
    written = time_call(lambda: xlcalc.workbook(model, path), 1)
    yield Row(
        f"{job}: write with a full Cohort sheet ({path.stat().st_size / 1e6:.1f} MB)", "Python", written
    )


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
            f"{name}: predict {rows:,} {'row' if rows == 1 else 'rows'}",
            "Python",
            time_call(lambda values=values: model.predict(values)),
            "the fitted pipeline",
            time_call(lambda part=part: theirs(part)),
        )


def run(folder):
    table, loss = cohort(ROWS, SEED)
    logging.getLogger("xlcalc").addHandler(logging.NullHandler())
    for name in FAMILIES:
        classes, pipeline = families(TREES)[name]
        outcome = outcome_for(classes, loss)
        with warnings.catch_warnings(action="ignore"):
            pipeline.fit(table, outcome)
        model = xlcalc.export(pipeline, table.assign(loss=outcome), outcome="loss")
        yield from workbook_rows(name, model, folder / "model.xlsx")
        if name in PREDICTED:
            yield from prediction_rows(name, model, pipeline)
