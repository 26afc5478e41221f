"""Bland-Altman figures with a regression of the differences, as an analyst would get them. Usage: CSV A B"""

import sys

import pandas as pd
import statsmodels.api as sm


def agree(a, b):
    difference = a - b
    bias, sd = difference.mean(), difference.std()
    interval = sm.stats.DescrStatsW(difference).tconfint_mean()
    return (
        bias,
        sd,
        bias - 1.96 * sd,
        bias + 1.96 * sd,
        interval,
        sm.OLS(difference, sm.add_constant((a + b) / 2)).fit().params,
    )


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1])
    print(agree(table[sys.argv[2]], table[sys.argv[3]]))
