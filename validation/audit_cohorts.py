"""Simulated cohorts in which the truth about each surgeon is known."""

import numpy as np
import pandas as pd

PROCEDURES = np.array(["Arthroscopy", "Knee replacement", "Hip replacement", "Spinal fusion", "Hip revision"])
TYPICAL_LOSS_G = np.array([45, 90, 120, 160, 220])
UNIT_G = 50


def lognormal(random, mean, sd, size):
    variance = np.log1p((sd / mean) ** 2)
    return random.lognormal(np.log(mean) - variance / 2, np.sqrt(variance), size)


def _patients(random, sizes):
    surgeon = np.repeat(np.arange(len(sizes)), sizes)
    male = random.random(len(surgeon)) < random.uniform(0.2, 0.8, len(sizes))[surgeon]
    height = np.where(male, 1.78, 1.65) + random.normal(0, 0.06, len(male))
    weight = height**2 * lognormal(random, 26, 3.5, len(male))
    table = pd.DataFrame(
        {
            "surgeon": [f"Surgeon {number + 1}" for number in surgeon],
            "surgery_date": np.datetime64("2025-01-01") + random.integers(0, 730, len(male)),
            "sex": np.where(male, "M", "F"),
            "height_cm": 100 * height,
            "weight_kg": weight,
            "hb_pre_g_l": np.where(male, 146, 132) + random.normal(0, 10, len(male)),
            "simulated": "yes",
        }
    )
    return table, surgeon, male, height, weight


def _nadler(male, height, weight):
    return np.where(
        male, 0.3669 * height**3 + 0.03219 * weight + 0.6041, 0.3561 * height**3 + 0.03308 * weight + 0.1833
    )


def alike_surgeons(random, sizes, extra_g=0.0, triggers=(70, 110)):
    """Bleeding depends on the procedure alone, but for `extra_g` (one value, or one a surgeon).

    Each surgeon has their own mix of procedures and sexes, and their own transfusion trigger.
    """
    table, surgeon, male, height, weight = _patients(random, sizes)
    mix = random.dirichlet(np.ones(len(PROCEDURES)), len(sizes)).cumsum(axis=1)[:, :-1]
    procedure = (random.random(len(male))[:, None] > mix[surgeon]).sum(axis=1)
    lost = TYPICAL_LOSS_G[procedure] * lognormal(random, 1, 0.5, len(male))
    lost += np.broadcast_to(extra_g, len(sizes))[surgeon]
    nadler = _nadler(male, height, weight)
    untransfused = table["hb_pre_g_l"] - lost / nadler
    trigger = random.uniform(*triggers, len(sizes))[surgeon]
    units = np.ceil(np.maximum(trigger - untransfused, 0) * nadler / UNIT_G)
    measured = untransfused + units * UNIT_G / nadler + random.normal(0, 3, len(male))
    return table.assign(procedure=PROCEDURES[procedure], hb_post_g_l=measured, rbc_units=units)


def one_transfuses_more(random, sizes, early):
    """All bleed alike. The first surgeon gives half their patients two more units.

    The share `early` of those come before the second sample.
    """
    table = alike_surgeons(random, sizes, triggers=(75, 75))
    more = 2 * ((table["surgeon"] == "Surgeon 1") & (random.random(len(table)) < 0.5))
    between = more * (random.random(len(table)) < early)
    litres = _nadler(table["sex"] == "M", table["height_cm"] / 100, table["weight_kg"])
    return table.assign(
        hb_post_g_l=table["hb_post_g_l"] + between * UNIT_G / litres,
        rbc_units=table["rbc_units"] + between,
        rbc_units_stay=table["rbc_units"] + more,
    )


def one_outlier(random, sizes, extra_g=30):
    """The published formula gives lognormal estimates (mean 115, SD 40); the first surgeon's are higher."""
    table, surgeon, male, height, weight = _patients(random, sizes)
    estimate = lognormal(random, 115, 40, len(male)) + extra_g * (surgeon == 0)
    fall = np.where(
        male,
        (estimate - 61.767) / (0.165 * height**3 + 0.015 * weight + 0.272),
        (estimate - 42.212) / (0.160 * height**3 + 0.015 * weight + 0.083),
    )
    return table.assign(hb_post_g_l=table["hb_pre_g_l"] - fall)
