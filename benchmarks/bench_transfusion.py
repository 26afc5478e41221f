"""Marking a theatre list, a hospital's whole study, and the hybrid at the paper's size."""

import pickle
from functools import partial

import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error

import xlcalc
from benchmarks.baselines import exact_gp, order_pipeline
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process, within_memory
from benchmarks.wide_cohort import INFORMATIVE, wide_cohort
from xlcalc.fitting.task import Request
from xlcalc.tasks.transfusion.example import ROWS, simulate
from xlcalc.tasks.transfusion.fitting.cohort import read_cohort
from xlcalc.tasks.transfusion.fitting.developing import develop
from xlcalc.tasks.transfusion.fitting.hybrid import HYBRID, fit_hybrid
from xlcalc.tasks.transfusion.study import plan_for

TITLE = "Red-cell ordering"
PIPELINE = "pandas and a scikit-learn pipeline"
PAPER_ROWS, PAPER_FEATURES = 2410, 10_622
TEST_ROWS = 20_000


def run(folder):
    yield from orders(folder)
    yield against_exact()
    yield whole_study(folder, simulate(ROWS, SEED), f"{ROWS:,} cases")
    for rows, features in ((PAPER_ROWS, PAPER_FEATURES), (50_000, INFORMATIVE)):
        yield whole_study(folder, wide_cohort(rows, features, SEED), f"{rows:,} × {features:,}")


def orders(folder):
    source, target, model = (folder / name for name in ("list.csv", "orders.csv", "pipeline.pickle"))
    pipeline = order_pipeline.fit(simulate(ROWS, SEED))
    model.write_bytes(pickle.dumps(pipeline))
    for rows in (50, 200_000):
        simulate(rows, SEED).to_csv(source, index=False)
        cases, job = pd.read_csv(source), f"calc transfusion, {rows:,} cases"
        ours = time_call(partial(xlcalc.calc, cases, calculator="transfusion"))
        yield Row(job, "Python", ours, PIPELINE, time_call(partial(order_pipeline.mark, pipeline, cases)))
        ours = time_process(*XLCALC, "calc", source, "--calculator", "transfusion", "-o", target, repeats=2)
        theirs = time_process(*script("order_pipeline"), model, source, target, repeats=2)
        yield Row(job, "command", ours, PIPELINE, theirs, target=2)


def against_exact():
    """Both sides fit once on all 202 features. Ours includes the forest that sets its length scales."""
    cases = wide_cohort(PAPER_ROWS + TEST_ROWS, INFORMATIVE, SEED)
    train, test, names = cases[:PAPER_ROWS], cases[PAPER_ROWS:], list(cases.columns[:INFORMATIVE])
    request = Request(source=train, features=tuple(names))
    cohort, plan, exact = read_cohort(request)[0], plan_for(request), []
    ours = time_call(lambda: fit_hybrid(cohort.data, plan.choose(cohort.data), HYBRID, plan.seed))
    theirs = time_call(lambda: exact.extend(exact_gp.fit(train[names], train["rbc_units"])), repeats=1)

    found = xlcalc.calc(test, model=develop(cohort, plan).model)
    large, below = test["rbc_units"] >= 4, test[test["rbc_units"] < 4]
    areas = [roc_auc_score(large, p) for p in (found["p_4plus"], exact[0].predict_proba(test[names])[:, 1])]
    units = (found["units_below_4"][~large], exact[1].predict(below[names]))
    errors = [root_mean_squared_error(below["rbc_units"], predicted) for predicted in units]
    verdict = "met" if areas[0] >= areas[1] - 0.01 else "MISSED"
    return Row(
        f"Fit the hybrid, {PAPER_ROWS:,} × {INFORMATIVE}: AUC {areas[0]:.3f} ({verdict}), RMSE "
        f"{errors[0]:.3f}",
        "Python",
        ours,
        f"scikit-learn's exact classifier and regressor: AUC {areas[1]:.3f}, RMSE {errors[1]:.3f}",
        theirs,
        target=20,
    )


def whole_study(folder, cases, size):
    cases.to_csv(source := folder / "study.csv", index=False)
    outputs = ("-o", folder / "study.xlmodel", "--report", folder / "study.xlsx")
    ours = time_process(*XLCALC, "fit", "transfusion", source, *outputs)
    job, theirs = (
        f"fit transfusion, {size} ({within_memory(ours)})",
        time_process(*script("transfusion_study"), source),
    )
    return Row(job, "command", ours, "scikit-learn, the same folds and rivals", theirs)
