"""The hybrid against exact Gaussian processes at the paper's size, and the whole study at its limits."""

from sklearn.metrics import roc_auc_score, root_mean_squared_error

import xlcalc
from benchmarks.baselines import exact_gp
from benchmarks.harness import SEED, XLCALC, Row, time_call, time_process
from benchmarks.wide_cohort import INFORMATIVE, wide_cohort
from xlcalc.fitting.task import Request
from xlcalc.fitting.tasks.transfusion.cohort import read_cohort
from xlcalc.fitting.tasks.transfusion.developing import develop
from xlcalc.fitting.tasks.transfusion.hybrid import HYBRID, fit_hybrid
from xlcalc.fitting.tasks.transfusion.study import plan_for

PAPER_ROWS, PAPER_FEATURES = 2410, 10_622
TEST_ROWS = 20_000
MOST_MB = 4000


def run(folder):
    yield from against_exact()
    for rows, features in ((PAPER_ROWS, PAPER_FEATURES), (50_000, INFORMATIVE)):
        yield whole_study(folder, rows, features)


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
    yield Row(
        f"Fit the hybrid, {PAPER_ROWS:,} × {INFORMATIVE}: AUC {areas[0]:.3f} ({verdict}), RMSE "
        f"{errors[0]:.3f}",
        "Python",
        ours,
        f"scikit-learn's exact classifier and regressor: AUC {areas[1]:.3f}, RMSE {errors[1]:.3f}",
        theirs,
        target=20,
    )


def whole_study(folder, rows, features):
    wide_cohort(rows, features, SEED).to_csv(folder / "wide.csv", index=False)
    outputs = ("-o", folder / "wide.xlmodel", "--report", folder / "wide.xlsx")
    timing = time_process(*XLCALC, "fit", "transfusion", folder / "wide.csv", *outputs)
    verdict = "met" if timing.peak_mb < MOST_MB else "MISSED"
    return Row(f"Transfusion study, {rows:,} × {features:,} (under 4 GB: {verdict})", "command", timing)
