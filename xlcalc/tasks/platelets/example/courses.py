"""Simulated hospital stays: chemotherapy nadirs, surgery, sepsis, and the response to transfusion.

Every number here is made up to look plausible. None is an estimate from patients.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

LAST_DAY = np.datetime64("2025-12-15")
KINDS = ("chemotherapy", "heart surgery", "other surgery", "sepsis", "liver disease", "medical")
CHEMOTHERAPY, HEART_SURGERY, OTHER_SURGERY, SEPSIS, LIVER, MEDICAL = range(len(KINDS))

# One entry for each of KINDS.
_SHARE = np.array([0.2, 0.14, 0.18, 0.12, 0.08, 0.28])
_STAY_DAYS = np.array([25, 11, 8, 15, 11, 6])
_USUAL_COUNT = np.array([150, 220, 250, 190, 70, 240])
_NADIR_FALL = np.array([3.5, 0.95, 0.4, 1.7, 0.45, 0.12])  # in natural logarithms
_DAYS_TO_NADIR = np.array([11, 2, 2.5, 5, 5, 3])
_DAYS_AT_NADIR = np.array([7, 0.7, 0.5, 2.5, 3, 1])
_TRIGGER = np.array([14, 50, 45, 22, 25, 12])
_BLEEDS_ON_FIRST_DAY = np.array([0, 0.25, 0.05, 0.02, 0.08, 0.004])
_PLANNED = np.array([True, True, True, False, False, False])

_LONGEST_STAY = 50
_ADMISSIONS_A_DAY = 5.5
_PLANNED_BY_WEEKDAY = np.array([0.27, 0.23, 0.22, 0.2, 0.02, 0.01, 0.05])  # from Monday
_TRIGGER_BY_WEEKDAY = np.array([1.05, 1, 1, 1, 1.18, 0.88, 0.88])  # wards top up before the weekend


@dataclass(frozen=True)
class Courses:
    """`patients` has a row for each; `days` a row for each day in hospital, up to LAST_DAY."""

    patients: pd.DataFrame
    days: pd.DataFrame


def simulate_courses(rows: int, seed: int) -> Courses:
    random = np.random.default_rng(seed)
    patients = _patients(rows, random)
    return Courses(patients, _days(patients, random))


def _weekday(days: Any) -> Any:
    return (days.astype("datetime64[D]").astype(np.int64) + 3) % 7


def _patients(rows: int, random: np.random.Generator) -> pd.DataFrame:
    kind = random.choice(len(KINDS), rows, p=_SHARE)
    span = int(np.clip(rows / _ADMISSIONS_A_DAY, 120, 5 * 365))
    calendar = LAST_DAY - np.arange(span)
    planned_share = _PLANNED_BY_WEEKDAY[_weekday(calendar)]
    planned = random.choice(calendar, rows, p=planned_share / planned_share.sum())
    admitted = np.where(_PLANNED[kind], planned, random.choice(calendar, rows))
    severity = random.lognormal(0, 0.25, rows)
    stay = (_STAY_DAYS[kind] * severity**0.6 * random.lognormal(0, 0.22, rows)).clip(2, _LONGEST_STAY - 3)
    stay = stay.round().astype(int)
    stay += (7 - _weekday(admitted + stay)) % 7 * (_weekday(admitted + stay) == 6)  # nobody leaves on Sunday
    age = random.normal(np.where(kind == CHEMOTHERAPY, 55, 66), 14).clip(18, 97)
    patients = {
        "kind": kind,
        "admitted": admitted,
        "stay": stay,
        "severity": severity,
        "male": random.random(rows) < 0.58,
        "born": admitted - (age * 365.25).astype(int),
    }
    return pd.DataFrame(patients).sort_values("admitted", kind="stable", ignore_index=True)


def _own_platelets(patients: pd.DataFrame, random: np.random.Generator) -> Any:
    """What each patient's marrow keeps up, by day of the stay."""
    kind, rows = patients["kind"].to_numpy(), len(patients)
    severity = patients["severity"].to_numpy()[:, None]
    since_start = np.arange(_LONGEST_STAY) - _PLANNED[kind][:, None].astype(int)
    falling, low = (
        days[kind][:, None] * random.lognormal(0, spread, (rows, 1))
        for days, spread in ((_DAYS_TO_NADIR, 0.18), (_DAYS_AT_NADIR, 0.35))
    )
    fall = (since_start / falling).clip(0, 1) ** np.where(kind == CHEMOTHERAPY, 1.7, 0.7)[:, None]
    recovery = np.exp(-(((since_start - falling - low * severity).clip(0) / 4) ** 1.5))
    wander = random.normal(0, 0.045, (rows, _LONGEST_STAY)).cumsum(axis=1)
    usual = _USUAL_COUNT[kind][:, None] * random.lognormal(0, 0.33, (rows, 1))
    return usual * np.exp(wander - _NADIR_FALL[kind][:, None] * severity * fall * recovery)


def _days(patients: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    kind, rows = patients["kind"].to_numpy(), len(patients)
    admitted = patients["admitted"].to_numpy().astype("datetime64[D]")
    own = _own_platelets(patients, random)
    rise = random.lognormal(np.log(24), 0.35, rows) * np.where(random.random(rows) < 0.12, 0.3, 1)
    survival = np.where(kind == SEPSIS, 0.45, 0.62)
    donated = np.zeros(rows)
    # Shared by all patients: a busy week in theatre, or a shortage.
    pressure = np.exp(np.convolve(random.normal(0, 0.05, 2000), np.ones(7), "same"))
    parts = []
    for day in range(_LONGEST_STAY):
        date = admitted + day
        count = ((own[:, day] + donated) * random.lognormal(0, 0.07, rows)).clip(1, 1500).round()
        usually_drawn = np.where(_weekday(date) >= 5, 0.45, 0.8)
        drawn = (day == 0) | (count < 60) | (random.random(rows) < usually_drawn)
        trigger = _TRIGGER[kind] * _TRIGGER_BY_WEEKDAY[_weekday(date)]
        trigger *= pressure[(LAST_DAY - date).astype(int).clip(0)]
        bleeds = _BLEEDS_ON_FIRST_DAY[kind] * (day == _PLANNED[kind]) + 0.025 * (count < 50)
        given = (random.random(rows) < 1 / (1 + (count / trigger) ** 7)) | (random.random(rows) < bleeds)
        units = given * (1 + (random.random(rows) < np.where(kind == HEART_SURGERY, 0.5, 0.15)))
        donated += units * rise
        rechecked = given & (random.random(rows) < 0.5)
        state = {
            "patient": np.arange(rows),
            "day": day,
            "date": date,
            "morning": np.where(drawn, count, np.nan),
            "units": units,
            "evening": np.where(rechecked, (own[:, day] + donated).clip(1, 1500).round(), np.nan),
        }
        parts.append(pd.DataFrame(state)[(day <= patients["stay"].to_numpy()) & (date <= LAST_DAY)])
        donated *= survival
    return pd.concat(parts, ignore_index=True)
