"""A simulated hospital's operations, with every column that the audit workbook counts."""

import numpy as np
import pandas as pd


def hospital(rows, groups=6, procedures=5, seed=1):
    """The third surgeon's patients bleed more, and the second transfuses more."""
    random = np.random.default_rng(seed)
    group, procedure = np.arange(rows) % groups, random.integers(procedures, size=rows)
    male = random.random(rows) < 0.45
    before = random.normal(128 + 12 * male, 13).round()
    fall = random.gamma(6, 2 + procedure % 5 / 2 + 2.5 * (group == 2)).round().clip(max=60)
    stay = (random.random(rows) < 0.05 + 0.4 * (group == 1)) * random.integers(1, 4, rows)
    return pd.DataFrame(
        {
            "case": [f"C{row:05}" for row in range(rows)],
            "surgeon": [f"Surgeon {number + 101}" for number in group],
            "procedure": [f"Procedure {number + 1}" for number in procedure],
            "surgery_date": pd.Timestamp("2026-01-01")
            + pd.to_timedelta(random.integers(365, size=rows), "D"),
            "sex": np.where(male, "male", "female"),
            "height_cm": random.normal(165 + 12 * male, 6).round(),
            "weight_kg": random.normal(70 + 12 * male, 9).round(),
            "hb_pre_g_l": before,
            "hb_post_g_l": before - fall,
            "rbc_units": (random.random(rows) < 0.3) * stay,
            "rbc_units_stay": stay,
            "txa": np.where(random.random(rows) < 0.7, "yes", "no"),
            "iron_given": np.where(random.random(rows) < 0.3, "yes", "no"),
            "ferritin_ug_l": np.where(random.random(rows) < 0.6, random.gamma(2, 20, rows).round(), np.nan),
            "salvaged_ml": np.where(random.random(rows) < 0.1, 200, 0),
            "stay_days": random.integers(1, 9, rows),
            "crossmatched_units": stay + random.integers(0, 3, rows),
            "simulated": "yes",
        }
    )
