"""A simulated flow sheet with about the citrate paper's numbers of patients, records and bands.

Each post-filter calcium is a made-up function of the row four hours earlier, plus noise. The rates
wander at random, unlike a ward's, which follow the results. Nothing here says anything about patients.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from xlcalc.core.cells import Floats

_PATIENTS, _RECORDS = 312 + 81, 1503 + 431
ROWS = _RECORDS + _PATIENTS  # a patient's first check has no earlier rate, so it makes no record

_HOURS_APART = 4
_PATIENT_SD, _SAMPLE_SD = 0.08, 0.135  # of log post-filter calcium
_EDGES = np.array([0.245, 0.355, 0.505])  # of the bands, before rounding to 2 decimals


def simulate(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    count = max(1, round(rows * _PATIENTS / ROWS))
    patient = np.sort(np.concatenate([np.arange(count), random.integers(0, count, max(0, rows - count))]))[
        :rows
    ]
    check = np.arange(rows) - np.searchsorted(patient, patient)

    def varying(mean: float, between: float, within: float) -> Floats:
        return mean + random.normal(0, between, count)[patient] + random.normal(0, within, rows)

    start = np.sort(random.integers(0, 7 * 365 * 24, count))[patient] * 60
    minutes = check * _HOURS_APART * 60 + np.where(check > 0, random.integers(-12, 13, rows), 0)
    sheet = pd.DataFrame(
        {
            "patient": [f"SIM-{number + 1:04d}" for number in patient],
            "time": np.datetime64("2019-01-01T00:00:00") + (start + minutes).astype("timedelta64[m]"),
            "hours_on_citrate": (minutes / 60).round(1),
            "age": varying(60, 15, 0).clip(19, 95).round().astype(int),
            "sex": np.where(random.random(count) < 0.6, "M", "F")[patient],
            "citrate_ml_h": 5 * (varying(200, 22, 14).clip(100, 320) / 5).round().astype(int),
            "bicarbonate_ml_h": 5 * (varying(60, 22, 10).clip(0) / 5).round().astype(int),
            "replacement_ml_h": 100 * (varying(2000, 350, 120).clip(800) / 100).round(),
            "temperature_c": varying(36.8, 0.5, 0.4).round(1),
            "replacement_ph": varying(7.4, 0.045, 0.035).round(2),
        }
    )
    centre = _log_centre(sheet)
    noise = varying(0, _PATIENT_SD, _SAMPLE_SD)
    post_filter = np.exp(np.where(check > 0, np.roll(centre, 1), centre) + noise)
    ratio = np.exp(varying(0.71, 0.08, 0.04) - 0.14 * np.log(post_filter / 0.4))
    systemic = varying(1.08, 0.07, 0.07).clip(0.7, 1.6)
    for column in ("replacement_ml_h", "temperature_c"):
        sheet.loc[random.random(rows) < 0.02, column] = np.nan
    return sheet.assign(
        total_ca_mmol_l=(ratio * systemic).round(2),
        systemic_ica_mmol_l=systemic.round(2),
        post_filter_ica_mmol_l=post_filter.clip(0.1, 1).round(2),
        calcium_product="gluconate-10",
        simulated="yes",
    )


def true_probabilities(sheet: pd.DataFrame) -> Floats:
    """The chance of each band four hours after each complete row: the best that any model could predict."""
    spread = np.hypot(_PATIENT_SD, _SAMPLE_SD)
    below = ndtr((np.log(_EDGES) - _log_centre(sheet)[:, None]) / spread)
    return np.diff(below, prepend=0, append=1)


def _log_centre(sheet: pd.DataFrame) -> Floats:
    dose = np.log(sheet["citrate_ml_h"] / 200)
    acidity = (7.4 - sheet["replacement_ph"]) / 0.057
    shift = -1.2 * dose + 0.15 * np.tanh(acidity) + 0.1 * dose * acidity
    shift += -0.002 * (sheet["bicarbonate_ml_h"] - 60) + 0.00005 * (sheet["replacement_ml_h"] - 2000)
    shift += -0.002 * (sheet["age"] - 60) + 0.03 * (sheet["temperature_c"] - 36.8)
    shift += 0.02 * (sheet["sex"] == "M")
    return (np.log(0.41) + shift - 0.9 * shift**2).to_numpy()
