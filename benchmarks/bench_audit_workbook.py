"""Recalculating a full audit workbook, beside hb-loss.xlsx with as many cases."""

import xlcalc
from benchmarks.bench_workbooks import in_libreoffice
from benchmarks.harness import SEED, Row, time_call
from tests.audit_workbook.hospital import hospital
from tests.engines import ironcalc_model

TITLE = "The audit workbook"
BASELINE = "hb-loss.xlsx with the same cases"


def books(folder, rows, groups, procedures):
    cases = hospital(rows, groups, procedures, SEED)
    return [
        xlcalc.workbook(name, folder / f"{name}.xlsx", cases=cases, rows=rows)
        for name in ("audit", "hb-loss")
    ]


def in_ironcalc(job, pair):
    ours, theirs = (time_call(ironcalc_model(path).evaluate, 5) for path in pair)
    return Row(f"{job}: recalculate in IronCalc", "workbook", ours, BASELINE, theirs, 1 / 3)


def run(folder):
    yield in_ironcalc("audit.xlsx, 2,000 cases, 10 groups and procedures", books(folder, 2000, 10, 10))
    job, pair = "audit.xlsx, 2,000 cases, 40 groups and procedures", books(folder, 2000, 40, 40)
    yield in_ironcalc(job, pair)
    ours, theirs = map(in_libreoffice, pair)
    yield Row(f"{job}: open and recalculate in LibreOffice", "workbook", ours, BASELINE, theirs, 1 / 3)


def more(folder):
    for rows in (500, 1000, 4000, 8000):
        yield in_ironcalc(
            f"audit.xlsx, {rows:,} cases, 10 groups and procedures", books(folder, rows, 10, 10)
        )
