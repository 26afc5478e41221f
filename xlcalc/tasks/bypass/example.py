"""A simulated cohort with about the summary figures of the bypass paper's 577 patients.

Hb on bypass is a made-up function of the recorded columns plus noise. It is set so that the two
formulas err about as the paper found, and says nothing about patients.
"""

import numpy as np
import pandas as pd

from xlcalc.core.cells import Floats
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.red_cells import UNIT_HB, UNIT_VOLUME
from xlcalc.tasks.hb_loss.calculator.blood_volume import NADLER
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR as HB_LOSS

ROWS = 577
NOISE_G_L = 7.3

_PROCEDURES = {
    "CABG": 149,
    "Valve": 215,
    "CABG and valve": 67,
    "CABG and other": 27,
    "Aortic": 91,
    "Other": 28,
}


def simulate(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    cases = _patients(rows, random)
    cases["hb_cpb_g_l"] = (true_mean(cases) + random.normal(0, NOISE_G_L, rows)).round().astype(int)
    return cases.assign(simulated="yes")


def true_mean(cases: pd.DataFrame) -> Floats:
    """The simulated Hb on bypass without its noise: the best that any model could predict."""
    body = {name: cases[name].to_numpy() for name in ("sex", "height_cm", "weight_kg")}
    nadler = evaluate_values(HB_LOSS.narrowed(NADLER), body).values[NADLER.name]
    volume = nadler * (1 - 0.004 * (cases["age"] - 67))
    # An earlier sample only partly tells the Hb at cannulation.
    hb = 110.5 + 0.38 * (cases["hb_pre_g_l"] - 122) - 4 * (cases["dialysis"] == "yes")
    hb += 2.5 * (cases["sex"] == "M") - 3 * (cases["procedure"] == "Aortic")
    units = cases["rbc_units"]
    added = cases["prime_ml"] - cases["withdrawn_ml"] + float(UNIT_VOLUME.value) * units
    return ((hb * volume + 1000 * float(UNIT_HB.value) * units) / (volume + added)).to_numpy()


def _patients(rows: int, random: np.random.Generator) -> pd.DataFrame:
    def sometimes(share: float) -> np.ndarray:
        return np.where(random.random(rows) < share, "yes", "no")

    male = random.random(rows) < 447 / 577
    age = (np.where(male, 66.1, 69.5) + 23 - random.gamma(4, 5.75, rows)).clip(20, 92)
    height = np.where(male, 167, 153) + random.normal(0, 6, rows).clip(-20, 20)
    weight = 23.4 * random.lognormal(0, 0.155, rows).clip(0.65, 1.8) * (height / 100) ** 2
    dialysis = sometimes(0.08)
    hb = np.where(male, 125, 115) - 0.25 * (age - 67) - 10 * (dialysis == "yes")
    hb = (hb + random.normal(0, 12.5, rows)).clip(75, 175)
    shares = np.array(list(_PROCEDURES.values())) / ROWS
    return pd.DataFrame(
        {
            "case": [f"SIM-{number:05d}" for number in range(1, rows + 1)],
            "sex": np.where(male, "M", "F"),
            "age": age.round().astype(int),
            "height_cm": height.round().astype(int),
            "weight_kg": weight.clip(30).round(1),
            "hb_pre_g_l": hb.round().astype(int),
            "prime_ml": random.choice([1000, 1200, 1400, 1700], rows, p=[0.2, 0.3, 0.35, 0.15]),
            "withdrawn_ml": random.choice([0, 300, 500], rows, p=[0.86, 0.08, 0.06]),
            "rbc_units": np.where((hb < 100) & (random.random(rows) < 0.4), 1, 0),
            "procedure": random.choice(list(_PROCEDURES), rows, p=shares),
            "dialysis": dialysis,
            "diabetes": sometimes(0.3),
            "hypertension": sometimes(0.65),
            "smoker": sometimes(0.45),
            "ejection_fraction": random.normal(58, 11, rows).clip(15, 80).round().astype(int),
            "creatinine": (np.where(dialysis == "yes", 7, 0.95) * random.lognormal(0, 0.3, rows)).round(2),
            "potassium": random.normal(4.1, 0.4, rows).round(1),
            "glucose": (115 * random.lognormal(0, 0.2, rows)).round().astype(int),
        }
    )
