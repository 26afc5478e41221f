"""The figures on fitting: `python -m validation.study [donors] [intervals] [noise] [zurich]`."""

import logging
import sys
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import mean_absolute_error

import xlcalc
from tests.real_data import DATA
from xlcalc.fitting.folds import folds
from xlcalc.fitting.measured import EstimateRanges
from xlcalc.fitting.procedure import develop
from xlcalc.fitting.sections.regression import thirds
from xlcalc.fitting.task import Request
from xlcalc.fitting.tuning import absolute_error
from xlcalc.fitting.workers import run_all, working
from xlcalc.stats.scores import coverage, interval_score
from xlcalc.tasks.hb_loss.example import simulate
from xlcalc.tasks.hb_loss.fitting.cohort import read_cohort
from xlcalc.tasks.hb_loss.fitting.families import GROUPS, families_for
from xlcalc.tasks.hb_loss.fitting.minimal import published_form

TRUTH = {"intercept_women": 42.212, "intercept_men": 61.767, "slope": 0.4505}
RESULTS = ["hb_loss_g", "hb_loss_low_g", "hb_loss_high_g"]


def within(label, value, low=-np.inf, high=np.inf):
    met = low <= value <= high
    print(f"{label}: {value:.4g} (target {low:g} to {high:g}){'' if met else ' MISSED'}", flush=True)
    return met


def cohort_of(table):
    return read_cohort(Request(source=table))


def exact_donors(seed):
    """The simulated noise around TRUTH. The printed formula's rounding makes its own slope 1.5% steeper."""
    data = cohort_of(simulate(401, seed)).data
    intercepts = np.where(data.column("male") == 1, TRUTH["intercept_men"], TRUTH["intercept_women"])
    mean = intercepts + TRUTH["slope"] * data.column("nadler_x_fall_g")
    return replace(data, y=mean + data.y - data.column("published_loss_g"))


def donors():
    fits = [published_form(exact_donors(seed)) for seed in range(200)]
    for name, truth in TRUTH.items():
        values = np.array([fit[name].value for fit in fits])
        print(f"Donors, {name}: mean {values.mean():.4f}, truth {truth}")
        yield within(
            "  bias, in standard errors", (values.mean() - truth) / values.std(ddof=1) * 200**0.5, -3, 3
        )
        covered = np.mean([fit[name].low <= truth <= fit[name].high for fit in fits])
        yield within("  coverage of the 95% interval", covered, 0.92, 0.98)


def intervals():
    """Least squares, which the default procedure usually chooses here, and recalibration."""
    fresh = simulate(5000, 10_000)
    measured, men = fresh.measured_hb_loss_g.to_numpy(), (fresh.sex == "M").to_numpy()
    for rows, family in ((401, "linear"), (40, "recalibrated")):
        shares = []
        for seed in range(40):
            model = xlcalc.fit("hb-loss", simulate(rows, seed), family=family).model
            estimate, low, high = xlcalc.calc(fresh, model=model)[RESULTS].to_numpy(float).T
            groups = {"All": men | ~men, **thirds(estimate), "Women": ~men, "Men": men}
            shares.append({name: coverage(measured[r], low[r], high[r]) for name, r in groups.items()})
        for name, share in pd.DataFrame(shares).mean().items():
            if rows > 100 or name == "All":
                yield within(f"Coverage, {rows} simulated donors, {name}", share, 0.87, 0.94)


def noise():
    found = []
    for seed in range(5):
        cases = simulate(401, seed)
        cases["measured_hb_loss_g"] = np.random.default_rng(seed + 1).permutation(cases.measured_hb_loss_g)
        found.append(xlcalc.fit("hb-loss", cases, seed=seed).results.figures)
    yield within("Noise, cohorts of 5 said to show skill", sum(one["has_skill"] for one in found), high=0)
    yield within("Noise, largest R²", max(one["r_squared"] for one in found), high=0.02)


def zurich():
    """The default procedure, choice of family included, on each training part."""
    cohort = cohort_of(pd.read_csv(DATA / "zurich-postpartum" / "cases.csv"))
    data, families = cohort.data, families_for(cohort, None)

    def tested(seed, train, test):
        developed = develop(families, data.take(train), absolute_error, seed, groups=GROUPS)
        found = EstimateRanges(developed.predict(data.x), *developed.limits(data.x))
        zeroed = replace(cohort, small_falls=0).as_shown(found).low
        return developed.family.name, np.array([cohort.measured, *cohort.as_shown(found), zeroed])[:, test]

    jobs = [partial(tested, seed, *split) for seed, split in enumerate(folds(data, 10, repeats=5))]
    chosen, pooled = zip(*run_all(jobs, "Folds", processes=True), strict=True)
    measured, estimate, low, high, zeroed = np.hstack(pooled)
    print(f"Zurich, {len(data)} cases; families chosen: {dict(Counter(chosen))}")
    yield within("  mean absolute error, g", mean_absolute_error(measured, estimate), high=22)
    yield within("  coverage", coverage(measured, low, high), 0.88, 0.92)
    for name, rows in thirds(estimate).items():
        yield within(
            f"  coverage, {name.lower()}", coverage(measured[rows], low[rows], high[rows]), 0.85, 0.95
        )
    yield within("  interval score", interval_score(measured, low, high), high=127)
    print(
        f"  the same, with a lower limit of 0 for small falls: {interval_score(measured, zeroed, high):.1f}"
    )
    estimate, low, high = (cohort.outputs[name] for name in RESULTS)
    by_third = [round(coverage(cohort.measured[r], low[r], high[r]), 3) for r in thirds(estimate).values()]
    print(
        f"  published formula: error {mean_absolute_error(cohort.measured, estimate):.1f} g, "
        f"coverage {coverage(cohort.measured, low, high):.3f}, by third {by_third}, "
        f"interval score {interval_score(cohort.measured, low, high):.1f}"
    )


if __name__ == "__main__":
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    studies = {study.__name__: study for study in (donors, intervals, noise, zurich)}
    with working():
        met = [result for name in sys.argv[1:] or studies for result in studies[name]()]
    sys.exit(not all(met))
