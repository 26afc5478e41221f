"""A simulated blood bank's daily use of platelets, with quiet weekends and busy spells."""

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError

ROWS = 730
LAST_DAY = "2026-12-14"
_MOST_ROWS = 36_500
_SHARES = np.array([1.2, 1.1, 1.15, 1.1, 1.25, 0.6, 0.6])  # from Monday
_LASTING = 0.85  # of a spell, from one day to the next


def simulate(rows: int = ROWS, seed: int = 0, mean: float = 12, spells: float = 0.25) -> pd.DataFrame:
    """`spells` is the SD of the log of the level. At 0, demand has no memory."""
    if rows > _MOST_ROWS:
        raise XlcalcError(f"--rows counts days here, and can be at most {_MOST_ROWS:,}.")
    random, dates = np.random.default_rng(seed), pd.date_range(end=LAST_DAY, periods=rows)
    shocks = random.normal(0, spells * np.sqrt(1 - _LASTING**2), rows)
    level = np.exp(np.convolve(shocks, _LASTING ** np.arange(100))[:rows] - spells**2 / 2)
    used = random.poisson(mean * _SHARES[dates.day_of_week] * level)
    return pd.DataFrame({"date": dates, "used": used, "simulated": "yes"})
