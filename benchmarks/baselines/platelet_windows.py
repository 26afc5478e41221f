"""From the example's gzipped NDJSON to the paper's windows, with json and pandas, a patient at a time.

It builds each patient's half-day grid once and slices the windows from it. It checks no status, unit or
duplicate, and makes fewer features than xlcalc.
"""

import gzip
import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

GROUPS = {"L01": "chemotherapy (drug)", "B01AB": "heparin (drug)", "5-": "surgery (procedure)"}
NAMES = [
    *(f"count in slot {n}" for n in range(1, 15)),
    *(f"slot {n} is interpolated" for n in range(1, 15)),
    *(f"units on day {n}" for n in range(1, 8)),
    *(f"slots with {group}" for group in GROUPS.values()),
    "age", "male", "units on day 3 ahead",
]  # fmt: skip


def read(folder):
    people, stays, events = {}, {}, defaultdict(list)
    for path in Path(folder).glob("*.ndjson.gz"):
        with gzip.open(path, "rt") as lines:
            for resource in map(json.loads, lines):
                if resource["resourceType"] == "Patient":
                    people[resource["id"]] = resource
                    continue
                patient = resource["subject"]["reference"].removeprefix("Patient/")
                if resource["resourceType"] == "Encounter":
                    stays[patient] = resource["period"]
                    continue
                code = (resource.get("code") or resource["medicationCodeableConcept"])["coding"][0]["code"]
                time = resource.get("effectiveDateTime") or resource.get("performedDateTime")
                if code in ("777-3", "12719002") or code.startswith(tuple(GROUPS)):
                    events[patient].append(
                        (time[:19], code, resource.get("valueQuantity", {}).get("value", 1))
                    )
    return people, stays, events


def patient_windows(person, stay, events):
    table = pd.DataFrame(events, columns=["time", "code", "value"])
    table = table.set_index(pd.to_datetime(table["time"])).sort_index()
    first = pd.Timestamp(stay["start"][:10])
    end = (
        pd.Timestamp(stay["end"][:10])
        if "end" in stay
        else table.index[-1].normalize() + pd.Timedelta(days=7)
    )
    grid = pd.date_range(
        first - pd.Timedelta(days=6), end + pd.Timedelta(days=4), freq="12h", inclusive="left"
    )
    slots = table.index.floor("12h")

    def by_slot(prefix, how):
        rows = table["code"].str.startswith(prefix).to_numpy()
        return table["value"][rows].groupby(slots[rows]).agg(how).reindex(grid)

    counts = by_slot("777-3", "last").astype(float)
    units = by_slot("12719002", "sum").fillna(0).to_numpy().reshape(-1, 2).sum(axis=1)
    exposed = np.array([by_slot(prefix, "size").notna() for prefix in GROUPS])
    age_at_first = (first - pd.Timestamp(person["birthDate"])).days
    for day in range((end - first).days):
        window = counts.iloc[2 * day : 2 * day + 14]
        if window.notna().any():
            yield [
                *window.interpolate(limit_direction="both").to_numpy(),
                *window.isna().to_numpy(),
                *units[day : day + 7],
                *exposed[:, 2 * day : 2 * day + 14].sum(axis=1),
                (age_at_first + day) // 365.25,
                person["gender"] == "male",
                units[day + 9],
            ]


def windows(folder):
    people, stays, events = read(folder)
    rows = [
        row for name in sorted(people) for row in patient_windows(people[name], stays[name], events[name])
    ]
    return pd.DataFrame(rows, columns=NAMES)


if __name__ == "__main__":
    print(len(windows(sys.argv[1])))
