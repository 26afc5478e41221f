"""`fit hb-loss` beside a plain GridSearchCV script over the same grids."""

import json
import sys
from pathlib import Path

import xlcalc
from benchmarks.harness import SEED, XLCALC, Row, time_call, time_process
from xlcalc.examples.hb_loss import simulate
from xlcalc.fitting.preparing import Recipe
from xlcalc.fitting.tasks.hb_loss.study import all_families

SCRIPT = Path(__file__).parent / "baselines" / "grid_search.py"
GRIDS = json.dumps({family.name: family.grid for family in all_families(Recipe())})


def run(folder):
    def command(cases, *options):
        return time_process(*XLCALC, "fit", "hb-loss", cases, "-o", folder / "ours.xlmodel", *options)

    def script(cases, jobs, splits):
        return time_process(sys.executable, "-W", "ignore", SCRIPT, cases, GRIDS, jobs, splits)

    small, large, report = folder / "401.csv", folder / "5000.csv", ("--report", folder / "fit.xlsx")
    simulate(401, SEED).to_csv(small, index=False)
    simulate(5000, SEED).to_csv(large, index=False)

    job, ours = "Fit hb-loss with its report, 401 cases", command(small, *report)
    yield Row(job, "command", ours, "GridSearchCV script, same study", script(small, 1, 4), 2)
    yield Row(job, "command", ours, "the same with n_jobs=-1", script(small, -1, 4), 2)
    yield Row(
        job, "command", ours, "the script on one test quarter only (a fifth of the fits)", script(small, 1, 1)
    )
    yield Row("Fit hb-loss, 401 cases", "Python", time_call(lambda: xlcalc.fit("hb-loss", small), 1))
    yield Row("Fit hb-loss --family linear, 401 cases", "command", command(small, "--family", "linear"))
    yield Row("Fit hb-loss with its report, 5,000 cases", "command", command(large, *report))
