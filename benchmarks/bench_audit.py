"""The audit and the agreement of two columns, as whole processes and from Python."""

from functools import partial

import numpy as np
import pandas as pd

import xlcalc
from benchmarks.baselines import agree_with_statsmodels, audit_with_pandas
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from validation.audit_cohorts import alike_surgeons
from xlcalc.auditing.example import hospital
from xlcalc.sheets.tables import write_table

TITLE = "Audit"
PLAIN = "pandas and statsmodels"
OPTIONS = ("--by", "surgeon", "--adjust", "procedure")


def cohort(rows, surgeons):
    random = np.random.default_rng(SEED)
    cases = alike_surgeons(random, random.multinomial(rows, random.dirichlet(np.full(surgeons, 3))))
    measured = (cases["hb_pre_g_l"] - cases["hb_post_g_l"]) * 4 + 50 * cases["rbc_units"]
    cases["measured_hb_loss_g"] = (measured + random.normal(0, 25, rows)).clip(lower=0)
    return cases.round(dict.fromkeys(cases.select_dtypes(float), 1))


def three_lists(folder, rows, lab_rows):
    """Other tests fill the lab list, as in a hospital's export."""
    operations, labs, transfusions = hospital(rows, SEED, surgeons=20)
    random = np.random.default_rng(SEED)
    others = labs.sample(lab_rows - len(labs), replace=True, random_state=SEED)
    others = others.assign(
        test=random.choice(["Sodium", "Potassium", "Urea", "Glucose", "Calcium", "Chloride"], len(others)),
        time=others["time"] + pd.to_timedelta(random.integers(0, 3000, len(others)), "min"),
        unit="mmol/L",
    )
    paths = [folder / f"{name}.csv" for name in ("operations", "labs", "transfusions")]
    for table, path in zip(
        (operations, pd.concat([labs, others]).sort_values("time"), transfusions), paths, strict=True
    ):
        table.to_csv(path, index=False)
    return paths


def one_list(folder, rows, surgeons):
    source, repeats = folder / f"cases-{rows}.xlsx", 3 if rows <= 5_000 else 1
    write_table(cohort(rows, surgeons), source)
    ours = time_process(*XLCALC, "audit", source, *OPTIONS, "-o", folder / "ours.xlsx", repeats=repeats)
    theirs = time_process(*script("audit_with_pandas"), source, folder / "theirs.xlsx", repeats=repeats)
    return Row(f"audit, {rows:,} operations", "command", ours, f"{PLAIN}: two tables, no chart", theirs)


def run(folder):
    operations, labs, transfusions = three_lists(folder, 5_000, 500_000)
    lists = "--labs", labs, "--transfusions", transfusions
    ours = time_process(*XLCALC, "audit", operations, *lists, *OPTIONS, "-o", folder / "ours.xlsx", repeats=5)
    theirs = time_process(
        *script("quarterly_audit_with_pandas"),
        operations,
        labs,
        transfusions,
        folder / "theirs.xlsx",
        repeats=5,
    )
    yield Row(
        "audit, 5,000 operations with 500,000 lab rows",
        "command",
        ours,
        f"{PLAIN}: the tables, no chart",
        theirs,
        2,
    )
    yield one_list(folder, 400, 6)
    yield one_list(folder, 5_000, 20)


def more(folder):
    yield one_list(folder, 30_000, 20)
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
