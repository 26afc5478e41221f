"""`calc` from file to file, beside pandas scripts that write the same columns."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import xlcalc
from benchmarks.baselines.calc_with_pandas import with_results
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from xlcalc.core.inputs import Input
from xlcalc.intake.cases import read_cases
from xlcalc.sheets.tables import write_table
from xlcalc.tasks.hb_loss.example import simulate

TITLE = "Reading files"
SCRIPT = script("calc_with_pandas")
OPERATIONS, RESULTS_EACH = 20_000, 250


def run(folder):
    yield from workbook(folder, 100_000, "calamine", "xlsxwriter", 2)
    yield from text_file(folder, 100_000, 2)
    yield from lab_list(folder)


def more(folder):
    yield from workbook(folder, 1_000, "openpyxl", "openpyxl")
    yield from workbook(folder, 100_000, "openpyxl", "openpyxl", 5)
    yield from text_file(folder, 100, 3)
    yield from text_file(folder, 1_000_000, 1)
    for frame in (simulate(rows, SEED) for rows in (100, 100_000)):
        ours, theirs = (time_call(partial(function, frame)) for function in (xlcalc.calc, with_results))
        yield Row(f"Hb loss for {len(frame):,} cases in a DataFrame", "Python", ours, "pandas", theirs)
    yield from wide_table(folder)


def workbook(folder, rows, reader, writer, target=None):
    cases = folder / f"{rows}.xlsx"
    simulate(rows, SEED).to_excel(cases, index=False, engine="xlsxwriter")
    ours = time_process(*XLCALC, "calc", cases, "-o", folder / "ours.xlsx", repeats=2)
    theirs = time_process(*SCRIPT, cases, folder / "theirs.xlsx", reader, writer)
    baseline = f"pandas with {' and '.join(dict.fromkeys((reader, writer)))}"
    yield Row(f"Hb loss for {rows:,} cases, xlsx to xlsx", "command", ours, baseline, theirs, target)


def text_file(folder, rows, repeats):
    write_table(simulate(rows, SEED), cases := folder / f"{rows}.csv")
    ours = time_process(*XLCALC, "calc", cases, "-o", folder / "ours.csv", repeats=repeats)
    theirs = time_process(*SCRIPT, cases, folder / "theirs.csv", repeats=repeats)
    yield Row(f"Hb loss for {rows:,} cases, CSV to CSV", "command", ours, "pandas", theirs)


def lab_list(folder):
    random, results = np.random.default_rng(SEED), OPERATIONS * RESULTS_EACH
    cases = simulate(OPERATIONS, SEED).drop(columns=["hb_pre_g_l", "hb_post_g_l"])
    cases = cases.assign(patient=range(OPERATIONS), surgery_date=cases["surgery_date"] + pd.Timedelta("9h"))
    write_table(cases, folder / "operations.csv")
    patients = random.integers(0, OPERATIONS, results)
    offsets = random.integers(-2 * 1440, 3 * 1440, results).astype("timedelta64[m]")
    labs = {
        "patient": patients,
        "time": cases["surgery_date"].to_numpy("datetime64[s]")[patients] + offsets,
        "code": 51222 + random.integers(0, 20, results),
        "value": random.normal(np.where(offsets.astype(int) < 0, 14, 11), 0.8).round(1),
        "unit": pa.repeat("g/dL", results),
    }
    pyarrow.csv.write_csv(pa.table(labs), folder / "labs.csv")
    files = folder / "operations.csv", folder / "labs.csv", folder / "out.csv"
    ours = time_process(
        *XLCALC,
        "calc",
        files[0],
        "--labs",
        files[1],
        "--lab-code",
        "hb=51222",
        "-o",
        folder / "ours.csv",
        repeats=2,
    )
    theirs = time_process(*script("labs_with_pandas"), *files, repeats=2)
    yield Row(
        f"Hb loss from a list of {results:,} lab results", "command", ours, "pandas merge_asof", theirs, 2
    )


def wide_table(folder):
    values = np.random.default_rng(SEED).normal(100, 10, (10_000, 1_000)).round(1)
    pyarrow.csv.write_csv(pa.table({f"lab_{n}": row for n, row in enumerate(values)}), folder / "wide.csv")
    inputs = [Input(f"lab_{n}", f"lab_{n}") for n in range(500)]
    ours = time_call(lambda: read_cases(folder / "wide.csv", inputs), 1)
    theirs = time_call(lambda: pd.read_csv(folder / "wide.csv"), 1)
    yield Row("500 inputs from 1,000 × 10,000 cells", "Python", ours, "pandas.read_csv", theirs)
