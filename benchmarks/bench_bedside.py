"""Bypass and citrate: `calc` on cases and on long charts, the two fits, and their workbooks."""

import sys
from pathlib import Path

import xlcalc
from benchmarks.harness import SEED, XLCALC, Row, Timing, time_call, time_process
from tests.engines import ironcalc_model
from validation.bedside import CODES, FURTHER, long_chart
from xlcalc.examples import bypass, citrate

SCRIPT = (sys.executable, Path(__file__).parent / "baselines" / "bedside_scripts.py")
LAB_CODES = [word for name, code in CODES.items() for word in ("--lab-code", f"{name}={code}")]
CALCIUM_CODES = LAB_CODES[-6:]


def calc_rows(folder):
    source, out = folder / "in.csv", folder / "out.csv"
    for name, options, tables in (
        ("bypass", [], (bypass.simulate(rows, SEED) for rows in (577, 200_000))),
        ("citrate", CALCIUM_CODES, (long_chart(citrate.simulate(rows, SEED)) for rows in (400, 125_000))),
    ):
        for table in tables:
            table.to_csv(source, index=False)
            yield Row(
                f"calc {name}, {len(table):,} {'cases' if name == 'bypass' else 'rows of a long chart'}",
                "command",
                time_process(*XLCALC, "calc", source, "-o", out, "--calculator", name, *options, repeats=2),
                "pandas script, no checks",
                time_process(*SCRIPT, name, source, out, repeats=2),
            )


def fit_rows(folder):
    source, model, book = folder / "in.csv", folder / "fitted.xlmodel", folder / "book.xlsx"
    for name, size, table, options in (
        ("bypass", "577 cases", bypass.simulate(seed=SEED), ["--features", FURTHER]),
        ("citrate", "1,934 records of a long chart", long_chart(citrate.simulate(seed=SEED)), LAB_CODES),
    ):
        table.to_csv(source, index=False)
        ours = time_process(*XLCALC, "fit", name, source, "-o", model, "--report", book, *options)
        job = f"fit {name}, {size}, with report"
        yield Row(job, "command", ours, "one minute", Timing(60), 1)
        yield Row(
            job,
            "command",
            ours,
            "scikit-learn script, no report",
            time_process(*SCRIPT, f"fit_{name}", source),
        )
        written = time_call(lambda: xlcalc.workbook(model, book, rows=100), 1)
        yield Row(f"fitted {name} workbook, 100 rows: write", "Python", written)
        yield Row(
            f"fitted {name} workbook, 100 rows: recalculate in IronCalc",
            "workbook",
            time_call(ironcalc_model(book).evaluate, 2),
        )


def run(folder):
    yield from calc_rows(folder)
    yield from fit_rows(folder)
