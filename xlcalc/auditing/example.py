"""A simulated hospital with its three lists: operations, lab results and transfusions.

Its rates are made up, so they say nothing about patients. With `faults`, Surgeon B transfuses liberally,
Surgeon D seldom gives tranexamic acid, Surgeon F loses more blood, and iron is given less from July.
"""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from xlcalc.core.files import PathLike, check_output
from xlcalc.sheets.tables import write_table

ROWS = 1600
FIRST_DAY, LAST_QUARTER = np.datetime64("2025-04-01"), ("2025-07-01", "2025-09-30")

_DAYS, _HOUR = 183, 60
_PROCEDURES = np.array(["Knee replacement", "Hip replacement", "Spinal fusion", "Hip revision"])
_TYPICAL_LOSS_G = np.array([85, 110, 135, 170])
_UNIT_G = 50
_LIBERAL, _NO_TXA, _BLEEDS = 1, 3, 5


class Hospital(NamedTuple):
    operations: pd.DataFrame
    labs: pd.DataFrame
    transfusions: pd.DataFrame


def hospital(rows: int = ROWS, seed: int = 0, *, surgeons: int = 6, faults: bool = True) -> Hospital:
    random = np.random.default_rng(seed)

    def chance(p: np.ndarray | float) -> np.ndarray:
        return random.random(rows) < p

    surgeon = random.choice(surgeons, rows, p=random.dirichlet(np.full(surgeons, 25)))
    liberal, no_txa, bleeds = (faults & (surgeon == one) for one in (_LIBERAL, _NO_TXA, _BLEEDS))
    procedure = random.binomial(len(_PROCEDURES) - 1, 0.25 + 0.3 * surgeon / surgeons)
    male, emergency, day = chance(0.45), chance(0.08), np.sort(random.integers(0, _DAYS, rows))
    height = np.where(male, 1.76, 1.63) + random.normal(0, 0.06, rows)
    weight = height**2 * random.lognormal(np.log(27), 0.13, rows)
    litres = weight * np.where(male, 0.066, 0.061)
    deficient = chance(0.17)
    hb_pre = np.where(male, 143, 131) - 20 * deficient + random.normal(0, 10, rows)
    anaemic = hb_pre.round() < np.where(male, 130, 120)
    iron = deficient & anaemic & chance(np.where(faults & (day > 90), 0.3, 0.75))
    txa = chance(np.where(no_txa, 0.3, 0.85))
    salvaged = np.where(chance(0.08 * procedure), random.integers(15, 45, rows) * 10, 0)
    lost = _TYPICAL_LOSS_G[procedure] * random.lognormal(0, 0.3, rows) * (1 + 0.1 * ~txa) + 45 * bleeds
    start = day * 24 * _HOUR + random.integers(8 * 4, 15 * 4, rows) * 15
    end = start + 60 + 30 * procedure + random.integers(0, 4, rows) * 15
    labs: list[tuple[np.ndarray, np.ndarray, str, np.ndarray]] = []
    bags: list[tuple[np.ndarray, np.ndarray]] = []

    def draw(who: np.ndarray, minutes: np.ndarray, hb: np.ndarray) -> None:
        labs.append((who, minutes, "Hb", (hb + random.normal(0, 2, rows)).round().clip(35)))

    screened = start - random.integers(22, 60, rows) * 24 * _HOUR
    draw(~emergency & chance(0.7), screened, hb_pre)
    ferritin = np.where(deficient, random.uniform(5, 29, rows), random.uniform(35, 300, rows)).round()
    labs.append((chance(np.where(anaemic, 0.8, 0.2)), screened, "Ferritin", ferritin))
    labs.append((chance(1), start - 18 * _HOUR, "Hb", hb_pre.round()))
    hb = hb_pre - (lost - salvaged * 0.55 / 2.87) / litres
    for unit, in_theatre in enumerate((hb < 68, hb < 58, hb < 48)):
        bags.append((in_theatre, start + 30 + 10 * unit))
        hb = hb + in_theatre * _UNIT_G / litres
    for ward_day in (1, 2, 3):
        sampled = end + (24 * ward_day - 2) * _HOUR + random.integers(0, 8, rows) * 15
        # Hb goes on falling for two days, as fluid shifts.
        hb = hb - (ward_day > 1) * random.gamma(3, 1.6, rows)
        given = (hb < np.where(liberal, 93, 76) + random.normal(0, 3, rows)) & (ward_day < 3)
        draw(chance(0.98 if ward_day == 1 else 0.7) | (given & chance(0.8)), sampled, hb)
        second = given & chance(np.where(liberal, 0.75, 0.15))
        bags += [(given, sampled + 3 * _HOUR), (second, sampled + 5 * _HOUR)]
        hb = hb + (given.astype(int) + second) * _UNIT_G / litres
        draw(given & chance(0.6), sampled + 10 * _HOUR, hb)
    patients = np.array([f"SIM-{number:06d}" for number in range(1, rows + 1)])
    transfused = np.sum([who for who, _ in bags], axis=0)
    operations = {
        "patient": patients,
        "surgery_start": _times(start),
        "surgery_end": _times(end),
        "discharge_date": FIRST_DAY + day + 4 + random.poisson(0.6 * procedure + anaemic + (transfused > 0)),
        "surgeon": np.array([f"Surgeon {chr(65 + n) if surgeons <= 26 else n + 1}" for n in range(surgeons)])[
            surgeon
        ],
        "procedure": _PROCEDURES[procedure],
        "emergency": _yes_no(emergency),
        "sex": np.where(male, "M", "F"),
        "age": random.normal(69, 9, rows).clip(30, 95).astype(int),
        "height_cm": (100 * height).round().astype(int),
        "weight_kg": weight.round(1),
        "iron_given": _yes_no(iron),
        "txa": np.where(chance(0.02), None, _yes_no(txa)),  # type: ignore[call-overload]
        "salvaged_ml": salvaged,
        "crossmatched_units": np.maximum(transfused, 2 * chance(0.04 + 0.08 * procedure)),
    }
    results = [
        {
            "patient": patients[who],
            "time": _times(minutes[who]),
            "test": test,
            "value": values[who].astype(int),
            "unit": "g/L" if test == "Hb" else "µg/L",
        }
        for who, minutes, test, values in labs
    ]
    units = [{"patient": patients[who], "time": _times(minutes[who])} for who, minutes in bags]
    listed = [
        pd.concat(map(pd.DataFrame, own)).sort_values("time", kind="stable", ignore_index=True)
        for own in (results, units)
    ]
    listed[1] = listed[1].assign(
        product="Red cells", unit_id=[f"BAG-{n + 1:06d}" for n in listed[1].index], status="transfused"
    )
    return Hospital(*(table.assign(simulated="yes") for table in (pd.DataFrame(operations), *listed)))


def _times(minutes: np.ndarray) -> np.ndarray:
    return (FIRST_DAY + minutes.astype("timedelta64[m]")).astype("datetime64[s]")


def _yes_no(flags: np.ndarray) -> np.ndarray:
    return np.where(flags, "yes", "no")


def simulate(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    return hospital(rows, seed).operations


def list_paths(output: PathLike) -> tuple[Path, Path, Path]:
    """The operations, and beside them the lab and transfusion lists."""
    path = Path(output)
    return path, path.with_stem(f"{path.stem}-labs"), path.with_stem(f"{path.stem}-transfusions")


def write(output: PathLike, rows: int = ROWS, seed: int = 0) -> None:
    paths = list_paths(output)
    for path in paths:
        check_output(path, suffixes=(".csv", ".xlsx"))
    for table, path in zip(hospital(rows, seed), paths, strict=True):
        write_table(table, path)
    logging.getLogger("xlcalc").info(
        "Give its lists to the audit with --labs %s --transfusions %s.", *paths[1:]
    )
