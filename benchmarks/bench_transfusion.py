"""Marking a theatre list with the starter model, and a hospital's whole study."""

import logging
import pickle
import sys
from functools import partial

import pandas as pd

import xlcalc
from benchmarks.baselines import order_pipeline
from benchmarks.harness import SEED, XLCALC, Row, time_call, time_process
from xlcalc.examples.transfusion import ROWS, simulate

BASELINE = "pandas and a scikit-learn pipeline, with no checks"


def run(folder):
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    source, target, model = (folder / name for name in ("list.csv", "orders.csv", "pipeline.pickle"))
    simulate(ROWS, SEED).to_csv(source, index=False)
    pipeline = order_pipeline.fit(pd.read_csv(source))
    model.write_bytes(pickle.dumps(pipeline))
    study = ("fit", "transfusion", source, "-o", folder / "ours.xlmodel", "--report", folder / "ours.xlsx")
    yield Row(f"Whole transfusion study, {ROWS:,} cases", "command", time_process(*XLCALC, *study))
    for rows in (50, 200_000):
        simulate(rows, SEED).to_csv(source, index=False)
        cases, job = pd.read_csv(source), f"Blood orders for {rows:,} cases"
        ours = time_call(partial(xlcalc.calc, cases, calculator="transfusion"))
        yield Row(job, "Python", ours, BASELINE, time_call(partial(order_pipeline.mark, pipeline, cases)))
        ours = time_process(*XLCALC, "calc", source, "--calculator", "transfusion", "-o", target, repeats=2)
        theirs = time_process(sys.executable, order_pipeline.__file__, model, source, target, repeats=2)
        yield Row(job, "command", ours, BASELINE, theirs, target=2)
