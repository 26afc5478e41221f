"""What a hospital would record of the simulated stays, as a long table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.tasks.platelets.example import courses
from xlcalc.tasks.platelets.example.courses import CHEMOTHERAPY, HEART_SURGERY, LAST_DAY, OTHER_SURGERY

PLATELET_COUNT, PLATELET_TRANSFUSION = "777-3", "12719002"
# Code, usual value. They make the export as cluttered as a real one.
_OTHER_LABS = {"718-7": 115, "6690-2": 7.5, "2160-0": 1.0, "2951-2": 139, "2823-3": 4.1, "1988-5": 3.0}
_DIAGNOSES = ("C92.0", "I25.1", "K57.3", "A41.9", "K74.6", "J18.9")  # for each of courses.KINDS
_OPERATIONS = {"5-361": HEART_SURGERY, "8-851": HEART_SURGERY, "5-455": OTHER_SURGERY, "8-544": CHEMOTHERAPY}


def long_table(stays: courses.Courses, seed: int) -> pd.DataFrame:
    """Columns patient (a number), time, kind, code and value."""
    random = np.random.default_rng([seed, 1])
    parts = [*_of_patients(stays.patients, random), *_of_days(stays, random)]
    return pd.concat(parts, ignore_index=True).sort_values(["patient", "time"], ignore_index=True)


def _rows(
    days: pd.DataFrame, hours: tuple[float, float], random: np.random.Generator, **columns: Any
) -> pd.DataFrame:
    minutes = (random.uniform(*hours, len(days)) * 60).astype("timedelta64[m]")
    rows = pd.DataFrame({"patient": days["patient"], "time": days["date"] + minutes, **columns})
    return rows[(days["date"] <= LAST_DAY).to_numpy()]


def _of_patients(patients: pd.DataFrame, random: np.random.Generator) -> Iterator[pd.DataFrame]:
    first = pd.DataFrame({"patient": patients.index, "date": patients["admitted"]})
    last = first.assign(date=first["date"] + pd.to_timedelta(patients["stay"], "D"))
    yield _rows(first.assign(date=patients["born"]), (0, 0), random, kind="birth", code="")
    yield _rows(first, (0, 0), random, kind="sex", code=np.where(patients["male"], "male", "female"))
    yield _rows(first, (1, 5.5), random, kind="admission", code="")
    yield _rows(first, (8, 20), random, kind="condition", code=np.array(_DIAGNOSES)[patients["kind"]])
    yield _rows(last, (19, 21), random, kind="discharge", code="")


def _of_days(stays: courses.Courses, random: np.random.Generator) -> Iterator[pd.DataFrame]:
    days = stays.days
    kind, day = stays.patients["kind"].to_numpy()[days["patient"]], days["day"]
    drawn, rechecked = days.dropna(subset="morning"), days.dropna(subset="evening")
    yield _rows(drawn, (6, 8), random, kind="observation", code=PLATELET_COUNT, value=drawn["morning"])
    yield _rows(
        rechecked, (17, 19), random, kind="observation", code=PLATELET_COUNT, value=rechecked["evening"]
    )
    for code, usual in _OTHER_LABS.items():
        values = (usual * random.lognormal(0, 0.03 if usual > 130 else 0.15, len(drawn))).round(1)
        yield _rows(drawn, (6, 8), random, kind="observation", code=code, value=values)
    for unit in (1, 2):
        given = days[days["units"] >= unit]
        yield _rows(given, (9, 16.5), random, kind="transfusion", code=PLATELET_TRANSFUSION, value=1.0)
    treated = kind == CHEMOTHERAPY
    drugs = (
        ("L01BC01", treated & day.between(1, 5)),
        ("B01AB05", ~treated & (days["morning"].fillna(100) >= 50)),
        ("J01XX08", (kind == courses.SEPSIS) & (days["patient"] % 4 == 0) & (day < 10)),
        ("A02BC02", day >= 0),
    )
    for code, given_on in drugs:
        yield _rows(days[given_on], (8, 19), random, kind="medication", code=code)
    for code, operated in _OPERATIONS.items():
        yield _rows(days[(kind == operated) & (day == 1)], (8, 9), random, kind="procedure", code=code)
