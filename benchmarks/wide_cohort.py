"""Simulated cases shaped like Wang et al.'s: a quarter given 1 to 3 units, and 6% given 4 or more."""

import numpy as np
import pandas as pd

INFORMATIVE = 202
_FACTORS = 20


def wide_cohort(rows, features, seed):
    """Correlated measurements and yes-or-no codes. Those past the first 202 are rare codes with no effect."""
    random = np.random.default_rng(seed)
    loadings = random.normal(size=(_FACTORS, INFORMATIVE)) * (random.random((_FACTORS, INFORMATIVE)) < 0.1)
    factors = random.normal(size=(rows, _FACTORS))
    x = factors @ loadings + random.normal(size=(rows, INFORMATIVE))
    x /= x.std(axis=0)
    x[:, INFORMATIVE // 2 :] = x[:, INFORMATIVE // 2 :] > 0.8
    risk = factors[:, :6].sum(axis=1) / 3 + x[:, :8] @ random.normal(0, 0.2, 8)
    risk += 0.6 * np.maximum(x[:, 8], 0) + 0.3 * x[:, 9] * x[:, 10] + random.normal(size=rows)
    units = np.digitize(risk, np.quantile(risk, [0.69, 0.81, 0.89, 0.94, 0.965, 0.98, 0.99]))
    codes = random.random((rows, features - INFORMATIVE), np.float32) < 0.03
    table = pd.concat([pd.DataFrame(x.round(3)), pd.DataFrame(codes.astype(np.int8))], axis=1)
    table.columns = [f"x{number}" for number in range(features)]
    return pd.concat([table, pd.DataFrame({"rbc_units": units, "simulated": "yes"})], axis=1)
