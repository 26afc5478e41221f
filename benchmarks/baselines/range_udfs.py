"""The xlwings UDFs that a user would write over whole ranges, with no checks."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import xlwings as xw
from scipy import stats

from benchmarks.baselines import order_pipeline


@cache
def _pipeline(path):
    return pickle.loads(Path(path).read_bytes())


@xw.func
@xw.arg("cases", pd.DataFrame, index=False)
def PREDICT(path, cases):
    return _pipeline(path).predict(cases)[:, None]


@xw.func
@xw.arg("cases", ndim=2)
@xw.ret(index=False, header=False)
def TRANSFUSION(path, cases):
    table = pd.DataFrame(cases, columns=order_pipeline.CATEGORIES + order_pipeline.NUMBERS)
    return order_pipeline.mark(_pipeline(path), table).iloc[:, -4:]


@xw.func
@xw.arg("a", np.array)
@xw.arg("b", np.array)
def AGREEMENT(a, b):
    difference = a - b
    bias, sd = difference.mean(), difference.std(ddof=1)
    slope = stats.linregress((a + b) / 2, difference).slope
    interval = stats.ttest_1samp(difference, 0).confidence_interval()
    return [[figure] for figure in (bias, *interval, bias - 1.96 * sd, bias + 1.96 * sd, sd, slope)]


@xw.func
def BENCHMARK(outcome, groups, adjuster):
    import statsmodels.formula.api as smf

    cases = pd.DataFrame({"outcome": outcome, "group": groups, "adjuster": adjuster})
    fit = smf.ols("outcome ~ 0 + C(group) + C(adjuster)", cases).fit()
    table = cases.groupby("group")["outcome"].agg(["count", "mean", "sem"])
    table[["adjusted", "low", "high"]] = np.column_stack([fit.params, fit.conf_int()])[: len(table)]
    return table
