"""`python -m validation.lists`: simulated transfusions, written in random layouts and wordings, read back."""

import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import xlcalc

TRIALS, LEAST_READ = 500, 0.95
LAYOUTS = ("rows", "amounts", "wide", "states", "history", "answers", "dates", "returns")
USUAL = {
    "patient": "patient|Patient ID|MRN|Hospital number|Pat.-Nr.|PatientenID|subject_id",
    "time": "time|Date/Time|Transfusion date|Given at|Zeitpunkt|Datum|START_DTTM|Beginn",
    "product": "product|Component|Blood product|Product type|Präparat|Produktart|Type",
    "amount": "units|Qty|Quantity|Number of units|Anzahl|Menge|Einheiten|Bags",
    "state": "status|Fate|Disposition|Unit status|Verbleib|Vorgang|Event",
    "bag": "Unit number|Bag ID|Donation no.|DIN|Konservennr.|Präparatenummer",
    "answer": "Transfused|Given?|Transfused (Y/N)|transfundiert",
    "issue_time": "Issue date|Date issued|Ausgabedatum|Dispensed at",
    "return_time": "Return date|Date returned|Rückgabedatum|Returned",
    "issued": "Units issued|Qty dispensed|Anzahl ausgegeben",
    "returned": "Units returned|Qty wasted|Anzahl retour",
    "place": "Ward|Location|Station|Requested by|Department|Comment",
    "red": "RBC|PRBC|Red cells|Packed red blood cells|EK|Erythrozytenkonzentrat|RCC",
    "other": "FFP|Platelets|Plasma|Cryoprecipitate|TK|Thrombozytenkonzentrat",
    "given": "Transfused|Given|Administered|TRANSFUSED|transfundiert|verabreicht|Completed",
    "before": "Issued|Crossmatched|Dispensed|ausgegeben|gekreuzt|Reserved",
    "not_given": "Returned|Wasted|Cancelled|Not transfused|zurückgegeben|verworfen",
}
ODD = {
    "time": "Wann|T",
    "product": "Sorte|X1",
    "amount": "Wieviel|Q",
    "state": "Kennzeichen|S",
    "answer": "Erledigt|Flag",
    "return_time": "RG-Datum|Fridge again",
    "returned": "RG|Minus",
    "red": "E0336|Blut|04333",
    "other": "E2555|Sonstiges",
    "given": "T|OK|erl.",
    "not_given": "R|zur.|Depot",
}
_HOUR = pd.Timedelta(hours=1)


def operations(random, count):
    """Over one year, each with its samples a day before and a day after."""
    start = pd.Timestamp("2025-01-01 08:00") + pd.to_timedelta(random.integers(0, 365, count), "D")
    same = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}
    times = {"surgery_date": start, "hb_pre_time": start - 24 * _HOUR, "hb_post_time": start + 24 * _HOUR}
    return pd.DataFrame({"patient_id": range(count), **same, **times})


def random_export(random, cases, odd):
    """A list as text, and each case's true units between its samples. `odd` is the share of odd words."""
    word = {
        key: str(random.choice((ODD[key] if key in ODD and random.random() < odd else usual).split("|")))
        for key, usual in USUAL.items()
    }
    layout, truth, rows = random.choice(LAYOUTS), np.zeros(len(cases)), []
    for bag in range(14):
        case, hours = random.integers(len(cases)), random.choice([-60, 2, 9, 20, 30])
        red, given = bag == 0 or random.random() < 0.7, layout in LAYOUTS[:3] or random.random() < 0.6
        units = random.integers(1, 5) if layout in ("amounts", "wide", "returns") else 1
        truth[case] += units * (red and given and abs(hours) < 24)
        time, product = cases["surgery_date"][case] + hours * _HOUR, word["red" if red else "other"]
        state = {"state": word["given" if given else "not_given"]}
        row = {"patient": cases["patient_id"][case], "place": random.choice(["ICU", "4B"])}
        row |= {"issue_time" if layout in ("dates", "returns") else "time": time}
        row |= {"red" if red else "other": units} if layout == "wide" else {"product": product}
        row |= {
            "amounts": {"amount": units},
            "states": state,
            "history": state | {"bag": f"G0725{bag:04}"},
            "answers": {"answer": "yes" if given else "no"},
            "dates": {"return_time": pd.NaT if given else time + 3 * _HOUR},
            "returns": {"issued": units + 1, "returned": 1 if given else units + 1},
        }.get(layout, {})
        rows += [row | {"time": time - _HOUR, "state": word["before"]}] * (layout == "history") + [row]
    table = pd.DataFrame(rows).rename(columns=word).sample(frac=1, random_state=random)
    dates = str(random.choice(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%d %b %Y %I:%M %p"]))
    separator = str(random.choice([",", ";", "\t"]))
    return table[random.permutation(table.columns)].to_csv(
        index=False, sep=separator, date_format=dates
    ), truth


def outcomes(trials, odd, seed):
    """How many lists gave the truth, a stop or a wrong count."""
    random, found = np.random.default_rng(seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(trials):
            cases = operations(random, 5)
            export, truth = random_export(random, cases, odd)
            (path := Path(folder, "given.csv")).write_text(export, "utf-8")
            try:
                right = xlcalc.calc(cases, transfusions=path)["rbc_units"].tolist() == truth.tolist()
            except xlcalc.XlcalcError:
                found["stop"] += 1
            else:
                found["truth" if right else "wrong"] += 1
    return found


if __name__ == "__main__":
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    usual, odd = outcomes(TRIALS, 0, seed=1), outcomes(TRIALS, 0.3, seed=2)
    print(f"Usual words: {dict(usual)}\nWith odd words: {dict(odd)}")
    met = not usual["wrong"] + odd["wrong"] and usual["truth"] >= LEAST_READ * TRIALS
    print("Every target is met." if met else "A target is MISSED.")
    sys.exit(not met)
