"""A simulated cohort with the summary figures of Hahn-Klimroth's marrow donors.

The measured loss is the published formula plus noise, so the formula's scores here say nothing
about patients. Surgeons differ in case mix only.
"""

import numpy as np
import pandas as pd

from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.quantities import ADULT_AGE
from xlcalc.tasks.hb_loss.calculator.hahn_klimroth import ESTIMATE, OLDEST_DONOR
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR

ROWS = 401

_PROCEDURES = np.array(["Knee replacement", "Hip replacement", "Spinal fusion", "Hip revision"])
_RELATIVE_FALL = np.array([0.82, 0.96, 1.1, 1.26])
_SURGEONS = np.array([f"Surgeon {letter}" for letter in "ABCDEF"])
_CASELOAD = [0.26, 0.22, 0.18, 0.15, 0.12, 0.07]


def simulate(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    male = random.random(rows) < 2 / 3
    height = np.where(male, 181.5, 168).astype(float) + random.normal(0, 6.8, rows)
    bmi = np.where(male, 25.3, 23.5) * random.lognormal(0, 0.145, rows)
    surgeon = random.choice(len(_SURGEONS), rows, p=_CASELOAD)
    procedure = random.binomial(len(_PROCEDURES) - 1, 0.3 + 0.07 * surgeon)
    hb_pre = np.where(male, 153, 135) + random.normal(0, 8, rows).clip(-25, 25)
    fall = np.where(male, 26, 27) * _RELATIVE_FALL[procedure] * random.gamma(10.5, 1 / 10.5, rows)
    inputs = {
        "sex": np.where(male, "M", "F"),
        "age": np.minimum(ADULT_AGE + random.lognormal(2.36, 0.92, rows), OLDEST_DONOR).round().astype(int),
        "height_cm": height.round().astype(int),
        "weight_kg": (bmi * (height / 100) ** 2).round(1),
        "hb_pre_g_l": hb_pre.round().astype(int),
        "hb_post_g_l": (hb_pre - np.minimum(fall, 55)).round().astype(int),
    }
    expected = evaluate_values(CALCULATOR, inputs).values["hb_loss_g"]
    least, most = ESTIMATE.studied_range
    # Cut equally on both sides, so that the formula stays the true mean.
    room = np.minimum(expected - least, most - expected).clip(0)
    noise = random.normal(0, 25.8 * (expected / 115) ** 0.3).clip(-room, room)
    measured = (expected + noise).clip(least, most)
    return pd.DataFrame(
        {
            "case": [f"SIM-{number:05d}" for number in range(1, rows + 1)],
            "surgery_date": np.datetime64("2025-01-01") + np.sort(random.integers(0, 730, rows)),
            "surgeon": _SURGEONS[surgeon],
            "procedure": _PROCEDURES[procedure],
            **inputs,
            "measured_hb_loss_g": measured.round(1),
            "simulated": "yes",
        }
    )
