"""Bypass and citrate: `calc` on cases and on long charts, the two fits, and their workbooks."""

from functools import partial

import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier

import xlcalc
from benchmarks.baselines import bedside_scripts
from benchmarks.bench_models import COHORT_ROWS, workbook_rows
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from validation.bedside import CODES, FURTHER, long_chart
from xlcalc.tasks.bypass import example as bypass
from xlcalc.tasks.citrate import example as citrate

TITLE = "Bypass and citrate"
SCRIPT = script("bedside_scripts")
CALC_CODES = {"bypass": {}, "citrate": dict(list(CODES.items())[-3:])}


def run(folder):
    yield from fit_rows(folder)
    yield command_row("citrate", long_chart(citrate.simulate(125_000, SEED)), folder)


def more(folder):
    tables = [("bypass", bypass.simulate(rows, SEED)) for rows in (577, 200_000)]
    tables += [("citrate", long_chart(citrate.simulate(rows, SEED))) for rows in (400, 125_000)]
    for name, table in tables:
        ours = time_call(partial(xlcalc.calc, table, calculator=name, lab_codes=CALC_CODES[name]))
        theirs = time_call(partial(getattr(bedside_scripts, name), table))
        yield Row(calc_job(name, table), "Python", ours, "pandas", theirs)
    for name, table in tables[:-1]:
        yield command_row(name, table, folder)
    yield from fitted_workbook_rows(folder)


def options_for(codes):
    return [word for name, code in codes.items() for word in ("--lab-code", f"{name}={code}")]


def calc_job(name, table):
    return f"calc {name}, {len(table):,} {'rows of a long chart' if name == 'citrate' else 'cases'}"


def command_row(name, table, folder):
    table.to_csv(source := folder / "in.csv", index=False)
    options = ("--calculator", name, *options_for(CALC_CODES[name]))
    ours = time_process(*XLCALC, "calc", source, "-o", folder / "ours.csv", *options, repeats=2)
    theirs = time_process(*SCRIPT, "calc", name, source, folder / "theirs.csv", repeats=2)
    return Row(calc_job(name, table), "command", ours, "pandas", theirs)


def fit_rows(folder):
    source, model, book = folder / "in.csv", folder / "fitted.xlmodel", folder / "book.xlsx"
    for name, size, table, options in (
        ("bypass", "577 cases", bypass.simulate(seed=SEED), ["--features", FURTHER]),
        (
            "citrate",
            "1,934 records of a long chart",
            long_chart(citrate.simulate(seed=SEED)),
            options_for(CODES),
        ),
    ):
        table.to_csv(source, index=False)
        ours = time_process(*XLCALC, "fit", name, source, "-o", model, "--report", book, *options)
        theirs = time_process(*SCRIPT, f"fit_{name}", source)
        yield Row(
            f"fit {name} with its report, {size}", "command", ours, "GridSearchCV, the same grids", theirs, 2
        )


def fitted_workbook_rows(folder):
    cases = bypass.simulate(seed=SEED)
    model, x = (
        xlcalc.fit("bypass", cases, family="glm"),
        cases[["weight_kg", "hb_pre_g_l", "prime_ml", "age"]].to_numpy(float),
    )
    linear = LinearRegression().fit(x, cases["hb_cpb_g_l"])
    yield from workbook_rows(
        "fitted bypass, linear", model, cases[:COHORT_ROWS], linear, x[:COHORT_ROWS], folder
    )
    records = citrate.simulate(seed=SEED)
    model, x = xlcalc.fit("citrate", records, family="network"), records.loc[:, "age":"replacement_ph"]
    x = (
        x.assign(sex=x["sex"] == "M")
        .astype(float)
        .apply(lambda v: (v - v.mean()) / v.std())
        .fillna(0)
        .to_numpy()
    )
    network = MLPClassifier((36, 24), max_iter=20).fit(
        x, pd.qcut(records["post_filter_ica_mmol_l"], 4, labels=False)
    )
    yield from workbook_rows(
        "fitted citrate, network", model, records[:COHORT_ROWS], network, x[:COHORT_ROWS], folder
    )
