"""`fit hb-loss` beside a plain GridSearchCV script over the same grids."""

import json

import xlcalc
from benchmarks.baselines import grid_search
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
from xlcalc.fitting.preparing import Preparation
from xlcalc.tasks.hb_loss.fitting.families import all_families

TITLE = "Fitting Hb loss"
GRIDS = {family.name: family.grid for family in all_families(Preparation())}
PARALLEL = "GridSearchCV, the same grids, on all cores"


def cases(folder, rows):
    xlcalc.example("hb-loss", rows=rows, seed=SEED).to_csv(path := folder / f"{rows}.csv", index=False)
    return path


def command(source, *options):
    return time_process(*XLCALC, "fit", "hb-loss", source, "-o", source.with_suffix(".xlmodel"), *options)


def plain(source, jobs, splits=4, grids=GRIDS):
    return time_process(*script("grid_search"), source, json.dumps(grids), jobs, splits)


def with_report(source):
    return command(source, "--report", source.with_suffix(".xlsx"))


def run(folder):
    small = cases(folder, 401)
    yield Row(
        "fit hb-loss with its report, 401 cases", "command", with_report(small), PARALLEL, plain(small, -1), 2
    )


def more(folder):
    small, large = cases(folder, 401), cases(folder, 1500)
    job, ours = "fit hb-loss with its report, 401 cases", with_report(small)
    yield Row(job, "command", ours, "GridSearchCV on one core", plain(small, 1), 2)
    yield Row(job, "command", ours, "one test quarter only: a fifth of the fits", plain(small, 1, splits=1))
    yield Row(
        "fit hb-loss with its report, 1,500 cases", "command", with_report(large), PARALLEL, plain(large, -1)
    )
    ours, theirs = command(small, "--family", "linear"), plain(small, 1, grids={"linear": GRIDS["linear"]})
    yield Row("fit hb-loss --family linear, 401 cases", "command", ours, "GridSearchCV", theirs)
    ours = time_call(lambda: xlcalc.fit("hb-loss", small), 1)
    theirs = time_call(lambda: grid_search.study(small, GRIDS, -1, 4), 1)
    yield Row("fit hb-loss, 401 cases", "Python", ours, PARALLEL, theirs)
