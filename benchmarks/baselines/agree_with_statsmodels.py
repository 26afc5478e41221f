"""Bland-Altman figures with a regression of the differences, as an analyst would get them. Usage: CSV A B"""

import sys

import pandas as pd
import statsmodels.api as sm

table = pd.read_csv(sys.argv[1])
a, b = table[sys.argv[2]], table[sys.argv[3]]
difference = a - b
bias, sd = difference.mean(), difference.std()
print(bias, sd, bias - 1.96 * sd, bias + 1.96 * sd, sm.stats.DescrStatsW(difference).tconfint_mean())
print(sm.OLS(difference, sm.add_constant((a + b) / 2)).fit().params)
