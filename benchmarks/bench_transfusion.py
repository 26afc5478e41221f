"""Marking a theatre list, a hospital's whole study, and the hybrid at the paper's size."""

import pickle
from functools import partial

from sklearn.metrics import roc_auc_score, root_mean_squared_error

import xlcalc
from benchmarks.baselines import exact_gp, order_pipeline
from benchmarks.harness import SEED, XLCALC, Row, script, time_call, time_process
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
    yield marked_list(folder, 50)
    yield whole_study(folder, simulate(ROWS, SEED), f"{ROWS:,} operations")
    yield whole_study(folder, simulate(ROWS, SEED), f"{ROWS:,} operations", report=False)


def more(folder):
    yield marked_list(folder, 200_000)
    pipeline = order_pipeline.fit(simulate(ROWS, SEED))
    for rows in (50, 200_000):
        cases = simulate(rows, SEED)
        ours = time_call(partial(xlcalc.calc, cases, calculator="transfusion"))
        theirs = time_call(partial(order_pipeline.mark, pipeline, cases))
        yield Row(f"Blood orders for {rows:,} cases", "Python", ours, PIPELINE, theirs)
    yield against_exact()
    for rows, features in ((PAPER_ROWS, PAPER_FEATURES), (50_000, INFORMATIVE)):
        yield whole_study(folder, wide_cohort(rows, features, SEED), f"{rows:,} × {features:,}")


def marked_list(folder, rows):
    source, model = folder / "list.csv", folder / "pipeline.pickle"
    model.write_bytes(pickle.dumps(order_pipeline.fit(simulate(ROWS, SEED))))
    simulate(rows, SEED).to_csv(source, index=False)
    ours = time_process(
        *XLCALC, "calc", source, "--calculator", "transfusion", "-o", folder / "ours.csv", repeats=2
    )
    theirs = time_process(*script("order_pipeline"), model, source, folder / "theirs.csv", repeats=2)
    return Row(f"Blood orders for {rows:,} cases", "command", ours, PIPELINE, theirs, target=2)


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


def whole_study(folder, cases, size, report=True):
    """Without a report, neither side fits the rivals."""
    cases.to_csv(source := folder / "study.csv", index=False)
    outputs = ("-o", folder / "study.xlmodel", *("--report", folder / "study.xlsx") * report)
    ours = time_process(*XLCALC, "fit", "transfusion", source, *outputs)
    theirs = time_process(*script("transfusion_study"), source, *["--no-rivals"] * (not report))
    job = f"Fit a transfusion model{' with its report' * report}, {size}"
    return Row(
        job, "command", ours, "scikit-learn, the same folds" + " and rivals" * report, theirs, target=2
    )
