"""The audit and the agreement of two columns, as whole processes and from Python."""

import logging
import sys
from pathlib import Path

import numpy as np

import xlcalc
from benchmarks.harness import SEED, XLCALC, Row, time_call, time_process
from validation.audit_cohorts import alike_surgeons
from xlcalc.sheets.tables import write_table

BASELINES = Path(__file__).parent / "baselines"
OPTIONS = ("--by", "surgeon", "--adjust", "procedure", "--date", "surgery_date")


def cohort(rows, surgeons):
    random = np.random.default_rng(SEED)
    cases = alike_surgeons(random, random.multinomial(rows, random.dirichlet(np.full(surgeons, 3))))
    measured = (cases["hb_pre_g_l"] - cases["hb_post_g_l"]) * 4 + 50 * cases["rbc_units"]
    cases["measured_hb_loss_g"] = (measured + random.normal(0, 25, rows)).clip(lower=0)
    return cases.round(dict.fromkeys(cases.select_dtypes(float), 1))


def run(folder):
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    source, report = folder / "cases.xlsx", folder / "report.xlsx"
    for rows, surgeons, target in ((400, 6, None), (5_000, 20, 2), (25_000, 20, None), (100_000, 20, None)):
        write_table(cohort(rows, surgeons), source)
        repeats = 3 if rows <= 5_000 else 1
        ours = time_process(*XLCALC, "audit", source, *OPTIONS, "-o", report, repeats=repeats)
        job = f"Audit report, {rows:,} cases, {surgeons} groups"
        if rows > 25_000:
            yield Row(job, "command", ours)
            continue
        theirs = time_process(
            sys.executable, BASELINES / "audit_with_pandas.py", source, report, repeats=repeats
        )
        yield Row(
            job, "command", ours, "pandas, statsmodels and openpyxl: two tables, no chart", theirs, target
        )
    cases = cohort(100_000, 200)
    ours = time_call(lambda: xlcalc.audit(cases, by="surgeon", adjust="procedure", date="surgery_date"), 1)
    yield Row("Audit figures, 100,000 cases, 200 groups", "Python", ours)
    pairs, columns = folder / "pairs.csv", ("hb_pre_g_l", "hb_post_g_l")
    for rows in (200, 100_000):
        cases[:rows].to_csv(pairs, index=False)
        ours = time_process(*XLCALC, "agree", pairs, *columns, repeats=3)
        theirs = time_process(
            sys.executable, BASELINES / "agree_with_statsmodels.py", pairs, *columns, repeats=3
        )
        yield Row(f"Agreement, {rows:,} pairs", "command", ours, "pandas and statsmodels", theirs)
