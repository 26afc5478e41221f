"""The audit and the agreement of two columns, as whole processes and from Python."""

from functools import partial

import numpy as np

import xlcalc
from benchmarks.baselines import agree_with_statsmodels, audit_with_pandas
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from validation.audit_cohorts import alike_surgeons
from xlcalc.sheets.tables import write_table

TITLE = "Audit"
PLAIN = "pandas and statsmodels"
OPTIONS = ("--by", "surgeon", "--adjust", "procedure", "--date", "surgery_date")


def cohort(rows, surgeons):
    random = np.random.default_rng(SEED)
    cases = alike_surgeons(random, random.multinomial(rows, random.dirichlet(np.full(surgeons, 3))))
    measured = (cases["hb_pre_g_l"] - cases["hb_post_g_l"]) * 4 + 50 * cases["rbc_units"]
    cases["measured_hb_loss_g"] = (measured + random.normal(0, 25, rows)).clip(lower=0)
    return cases.round(dict.fromkeys(cases.select_dtypes(float), 1))


def run(folder):
    source, report = folder / "cases.xlsx", folder / "report.xlsx"
    for rows, surgeons, target in ((400, 6, None), (5_000, 20, 2), (100_000, 20, None)):
        write_table(cohort(rows, surgeons), source)
        repeats = 3 if rows <= 5_000 else 1
        ours = time_process(*XLCALC, "audit", source, *OPTIONS, "-o", report, repeats=repeats)
        theirs = time_process(*script("audit_with_pandas"), source, report, repeats=repeats)
        job = f"audit with its report, {rows:,} cases, {surgeons} groups"
        yield Row(job, "command", ours, f"{PLAIN}: two tables, no chart", theirs, target)
    for rows, surgeons in ((400, 6), (100_000, 200)):
        cases = cohort(rows, surgeons)
        ours = time_call(
            partial(xlcalc.audit, cases, by="surgeon", adjust="procedure", date="surgery_date"), 2
        )
        theirs = time_call(partial(audit_with_pandas.audit, cases), 2)
        yield Row(f"audit, {rows:,} cases, {surgeons} groups", "Python", ours, f"{PLAIN}: one table", theirs)
    pairs, columns = folder / "pairs.csv", ("hb_pre_g_l", "hb_post_g_l")
    for rows in (200, 100_000):
        table, job = cases[:rows], f"agree, {rows:,} pairs"
        theirs = time_call(partial(agree_with_statsmodels.agree, *(table[name] for name in columns)))
        yield Row(job, "Python", time_call(partial(xlcalc.agree, table, *columns)), PLAIN, theirs)
        table.to_csv(pairs, index=False)
        ours = time_process(*XLCALC, "agree", pairs, *columns, repeats=3)
        theirs = time_process(*script("agree_with_statsmodels"), pairs, *columns, repeats=3)
        yield Row(job, "command", ours, PLAIN, theirs)
