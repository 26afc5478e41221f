"""`fit hb-loss` beside a plain GridSearchCV script over the same grids."""

import json

import xlcalc
from benchmarks.baselines import grid_search
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from xlcalc.fitting.preparing import Preparation
from xlcalc.tasks.hb_loss.example import simulate
from xlcalc.tasks.hb_loss.fitting.families import all_families

TITLE = "Fitting Hb loss"
GRIDS = {family.name: family.grid for family in all_families(Preparation())}
SERIAL, PARALLEL = "GridSearchCV, the same study", "the same on all cores"


def run(folder):
    def command(cases, *options):
        return time_process(*XLCALC, "fit", "hb-loss", cases, "-o", folder / "ours.xlmodel", *options)

    def plain(cases, jobs, splits=4, grids=GRIDS):
        return time_process(*script("grid_search"), cases, json.dumps(grids), jobs, splits)

    small, large, report = folder / "401.csv", folder / "5000.csv", ("--report", folder / "fit.xlsx")
    simulate(401, SEED).to_csv(small, index=False)
    simulate(5000, SEED).to_csv(large, index=False)

    job, ours = "fit hb-loss with its report, 401 cases", command(small, *report)
    yield Row(job, "command", ours, SERIAL, plain(small, 1), 2)
    yield Row(job, "command", ours, PARALLEL, plain(small, -1), 2)
    yield Row(job, "command", ours, "one test quarter only: a fifth of the fits", plain(small, 1, splits=1))
    yield Row(
        "fit hb-loss with its report, 5,000 cases",
        "command",
        command(large, *report),
        f"{SERIAL}, on all cores",
        plain(large, -1),
    )
    theirs = plain(small, 1, grids={"linear": GRIDS["linear"]})
    yield Row(
        "fit hb-loss --family linear, 401 cases",
        "command",
        command(small, "--family", "linear"),
        SERIAL,
        theirs,
    )
    ours = time_call(lambda: xlcalc.fit("hb-loss", small), 1)
    theirs = time_call(lambda: grid_search.study(small, GRIDS, -1, 4), 1)
    yield Row("fit hb-loss, 401 cases", "Python", ours, f"{SERIAL}, on all cores", theirs)
