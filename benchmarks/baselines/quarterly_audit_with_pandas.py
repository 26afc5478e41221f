"""What an analyst would write for a committee: the indicators overall, by surgeon and by month, an adjusted
comparison of the surgeons, the worklists and the cases.

It draws no chart and sets no funnel limit. Usage: OPERATIONS.csv LABS.csv TRANSFUSIONS.csv REPORT.xlsx
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from statsmodels.stats.proportion import proportion_confint

HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)


def nearest(rows, time, results, direction, within):
    found = pd.merge_asof(
        rows[["patient"]].assign(at=time).reset_index().sort_values("at"),
        results[["patient", "time", "value"]],
        left_on="at",
        right_on="time",
        by="patient",
        direction=direction,
        tolerance=within,
    )
    return found.set_index("index").reindex(rows.index)


def per_operation(cases, hb, ferritin, units):
    start, end, male = cases["surgery_start"], cases["surgery_end"], cases["sex"] == "M"
    pre, post = (
        nearest(cases, start, hb, "backward", 90 * DAY),
        nearest(cases, end + DAY, hb, "nearest", 12 * HOUR),
    )
    iron = nearest(cases, start, ferritin, "backward", 90 * DAY)["value"]
    given = units.merge(cases[["patient"]].assign(first=pre["time"], second=post["time"]))
    between = given[given["time"].between(given["first"], given["second"])].groupby("patient").size()
    stay = cases["patient"].map(units.groupby("patient").size()).fillna(0)
    results = hb.merge(cases[["patient", "surgery_start"]])
    days = (results["surgery_start"].dt.normalize() - results["time"].dt.normalize()).dt.days
    lowest = results[results["time"] > results["surgery_start"]].groupby("patient")["value"].min()
    height, weight = cases["height_cm"] / 100, cases["weight_kg"]
    litres = np.where(
        male, 0.3669 * height**3 + 0.03219 * weight + 0.6041, 0.3561 * height**3 + 0.03308 * weight + 0.1833
    )
    added = 50 * cases["patient"].map(between).fillna(0) + cases["salvaged_ml"] * 0.55 / 2.87
    anaemic = pre["value"] < np.where(male, 130, 120)
    measures = {
        "loss": litres * (pre["value"] - post["value"]) + added,
        "anaemia": anaemic,
        "hb_under_130": pre["value"] < 130,
        "screened_in_time": cases["patient"]
        .isin(results["patient"][days.between(21, 90)])
        .where(cases["emergency"] == "no"),
        "iron_studies": iron.notna().where(anaemic),
        "iron_treated": (cases["iron_given"] == "yes").where(anaemic & (iron < 30)),
        "txa": cases["txa"].map({"yes": 1, "no": 0}),
        "salvage": cases["salvaged_ml"] > 0,
        "transfused": stay > 0,
        "units": stay,
        "major_bleeding": (stay > 0) | (cases["patient"].map(lowest) < 70),
        "crossmatched": cases["crossmatched_units"],
    }
    return pd.DataFrame(measures).astype(float)


def per_episode(cases, hb, units):
    units = (
        units.merge(cases[["patient", "surgery_end"]])
        .query("time > surgery_end")
        .sort_values(["patient", "time"])
    )
    following = units.groupby("patient")["time"].shift(-1)
    units["rechecked"] = nearest(units, units["time"], hb, "forward", None)["time"] <= following.fillna(
        units["time"] + DAY
    )
    ends = units["rechecked"] | ~(following - units["time"] < 6 * HOUR)
    runs = units.groupby(ends.cumsum() - ends)
    episodes = runs.agg(
        patient=("patient", "first"), first=("time", "first"), last=("time", "last"), n=("time", "size")
    )
    episodes = episodes[episodes["n"] < 4].reset_index(drop=True)
    before = nearest(episodes, episodes["first"], hb, "backward", DAY)["value"]
    after = nearest(episodes, episodes["last"], hb, "forward", 18 * HOUR)["value"]
    measures = {
        "restrictive": (before < 80).where(before.notna()),
        "hb_before_transfusion": before.notna(),
        "single_unit": episodes["n"] == 1,
        "overtransfused": (after >= 100).where(after.notna()),
    }
    return pd.DataFrame(measures).astype(float).assign(patient=episodes["patient"]), units[
        ["patient", "rechecked"]
    ]


def tables(cases, labs, units):
    hb, ferritin = (labs[labs["test"] == test].sort_values("time") for test in ("Hb", "Ferritin"))
    own = per_operation(cases, hb, ferritin, units).assign(patient=cases["patient"])
    episodes, bags = per_episode(cases, hb, units)
    who = cases[["patient", "surgeon", "procedure", "sex"]].assign(
        month=cases["surgery_start"].dt.to_period("M").astype(str), all="All"
    )
    long = (
        pd.concat(part.melt("patient") for part in (own, episodes, bags))
        .dropna()
        .astype({"value": float})
        .merge(who)
    )
    found = {}
    for by in ("all", "surgeon", "month"):
        table = long.groupby(["variable", by])["value"].agg(["sum", "count", "mean"])
        shares = table.drop(index=["loss", "units", "crossmatched"])
        table["low"], table["high"] = proportion_confint(shares["sum"], shares["count"], method="wilson")
        found[by] = table
    fits = {
        name: smf.ols("value ~ surgeon + procedure + sex", rows).fit()
        for name, rows in long.groupby("variable")
    }
    found["adjusted"] = pd.concat(
        {name: fit.conf_int().assign(effect=fit.params) for name, fit in fits.items()}
    )
    listing = cases.join(own.drop(columns="patient"), rsuffix="_counted")
    return found | {
        "anaemic": who[(own["anaemia"] == 1) & (cases["iron_given"] == "no")],
        "no txa": who[own["txa"] == 0],
        "above threshold": episodes[episodes["restrictive"] == 0].merge(who),
        "two units": episodes[episodes["single_unit"] == 0].merge(who),
        "bleeds": who[own["major_bleeding"] == 1],
        "cases": listing,
    }


if __name__ == "__main__":
    operations = pd.read_csv(sys.argv[1], parse_dates=["surgery_start", "surgery_end"])
    lists = (pd.read_csv(path, parse_dates=["time"]) for path in sys.argv[2:4])
    with pd.ExcelWriter(sys.argv[4], engine="xlsxwriter") as writer:
        for sheet, content in tables(operations, *lists).items():
            content.to_excel(writer, sheet_name=sheet)
