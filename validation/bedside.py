"""The bypass and citrate figures in docs/: `python -m validation.bedside [real] [bypass] [citrate] [few]`."""

import logging
import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import xlcalc
from tests.real_data import DATA
from xlcalc.fitting.procedure import develop
from xlcalc.fitting.task import Request
from xlcalc.fitting.tuning import log_loss, squared_error
from xlcalc.models import Model
from xlcalc.tasks.bypass import example as bypass
from xlcalc.tasks.bypass.fitting.cohort import read_cohort
from xlcalc.tasks.bypass.fitting.families import families
from xlcalc.tasks.citrate import example as citrate
from xlcalc.tasks.citrate.fitting.conducting import INNER_FOLDS, all_families
from xlcalc.tasks.citrate.fitting.records import read_records

MIMIC = DATA / "mimic-iv-demo"
COHORTS, FRESH = 20, 10_000
FURTHER = "procedure,dialysis,diabetes,hypertension,smoker,ejection_fraction,creatinine,potassium,glucose"
ITEMS = {
    "citrate": ("citrate_ml_h", "mL/h"),
    "bicarbonate": ("bicarbonate_ml_h", "mL/h"),
    "replacement": ("replacement_ml_h", "mL/h"),
    "temperature": ("temperature_c", "°C"),
    "replacement_ph": ("replacement_ph", None),
    "total_ca": ("total_ca_mmol_l", "mmol/L"),
    "systemic_ica": ("systemic_ica_mmol_l", "mmol/L"),
    "post_filter_ica": ("post_filter_ica_mmol_l", "mmol/L"),
}
CODES = {name: str(9000 + place) for place, name in enumerate(ITEMS)}


def long_chart(sheet):
    """A simulated flow sheet as a chart system would export it: a row for each value."""
    same = sheet[["patient", "time", "age", "sex", "simulated"]]
    items = (
        same.assign(code=CODES[name], value=sheet[column], unit=unit)
        for name, (column, unit) in ITEMS.items()
    )
    return pd.concat(items).dropna(subset="value").sort_index(kind="stable").reset_index(drop=True)


def real_bypass(folder):
    return xlcalc.calc(
        folder / "cardiac_cases.csv",
        calculator="bypass",
        columns={"hb_pre": "first_gas_hb_g_dl"},
        values={"prime_ml": 1200},
    )


def real_citrate(folder):
    codes = {"total_ca": 225625, "systemic_ica": 225667}
    return xlcalc.calc(folder / "crrt_chart_long.csv", calculator="citrate", lab_codes=codes)


def alarms(kind, cases, measured):
    warned, fell = cases["low_hb_warning"] == "yes", measured < 70
    print(
        f"Bypass, {len(cases)} {kind} cases: {warned.sum()} warned, with {(warned & fell).sum()} of the "
        f"{fell.sum()} who fell below 70 g/L; {(warned & ~fell).sum()} false alarms among {(~fell).sum()}. "
        f"Of those who fell, {(cases['cautious_units'][fell] > 0).sum()} were advised cautious units."
    )
    print(pd.crosstab(cases["low_hb_risk"], fell.rename("fell")).to_string())
    return warned, fell


def real():
    cases = real_bypass(MIMIC)
    measured = 10 * cases["second_gas_hb_g_dl"].astype(float)
    warned, fell = alarms("real", cases, measured)
    for output in ("hb_cpb_80_g_l", "hb_cpb_age_g_l", "hb_cpb_expected_g_l"):
        errors = measured - cases[output]
        print(
            f"  {output}: measured − predicted {errors.mean():.1f}, "
            f"mean absolute error {errors.abs().mean():.1f}, "
            f"under 70 g/L in {(cases[output][fell] < 70).sum()} of those who fell"
        )
    print(f"  within the range: {measured.between(cases['hb_cpb_low_g_l'], cases['hb_cpb_high_g_l']).sum()}")
    yield (warned.sum(), fell.sum(), (warned & fell).sum()) == (2, 2, 1)
    for rows in (120, bypass.ROWS):
        simulated = xlcalc.calc(bypass.simulate(rows), calculator="bypass")
        alarms("simulated", simulated, simulated["hb_cpb_g_l"])
    checks = real_citrate(MIMIC)
    ratios, alerts = checks["calcium_ratio"].dropna(), (checks["accumulation_alert"] == "yes").sum()
    print(
        f"Citrate, real chart: {len(checks)} checks, {len(ratios)} ratios, median {ratios.median():.2f}, "
        f"highest {ratios.max():.2f}, {alerts} alerts."
    )
    yield (len(ratios), f"{ratios.median():.2f}", alerts) == (84, "1.90", 0)


def bypass_model(cases, seed):
    """The model that `fit` gives, without the nested validation that only its report needs."""
    cohort = read_cohort(Request(source=cases, features=tuple(FURTHER.split(","))))
    found = develop(families(cohort.data), cohort.data, squared_error, seed)
    return model_of("bypass", found, ("estimate", "low", "high"), cohort.inputs)


def citrate_model(chart, seed):
    data = read_records(Request(source=chart, reading={"lab_codes": CODES})).data
    found = develop(all_families(), data, log_loss, seed, count=INNER_FOLDS)
    return model_of("citrate", found, found.form.heads)


def model_of(task, found, heads, inputs=()):
    return Model(task=task, family=found.family.label, parts=found.form.parts, heads=heads, inputs=inputs)


def _report(title, rows, chosen):
    table = pd.DataFrame(rows)
    print(f"{title}; chosen: {dict(Counter(chosen))}")
    print(table.agg(["mean", "min", "max"]).T.round(3).to_string())
    return table.mean()


def fitted_bypass():
    rows, chosen = [], []
    for seed in range(COHORTS):
        model = bypass_model(bypass.simulate(seed=seed), seed)
        fresh = bypass.simulate(FRESH, 1000 + seed)
        found, y = xlcalc.calc(fresh, model=model), fresh["hb_cpb_g_l"]
        errors, best = y - found["hb_cpb_expected_g_l"], y - bypass.true_mean(fresh)
        chosen.append(model.family)
        rows.append(
            {
                "mean absolute error": errors.abs().mean(),
                "the best attainable": best.abs().mean(),
                "MAE / best": errors.abs().mean() / best.abs().mean(),
                "MSE / best": (errors**2).mean() / (best**2).mean(),
                "coverage": y.between(found["hb_cpb_low_g_l"], found["hb_cpb_high_g_l"]).mean(),
                "predicted share below target": found["p_below_target"].mean(),
                # Hb is recorded in whole g/L, so half of the 70s were below 70.
                "share below target": ((y < 70) + (y == 70) / 2).mean(),
            }
        )
    means = _report(f"Bypass, {COHORTS} simulated cohorts of {bypass.ROWS}", rows, chosen)
    yield max(means["MAE / best"], means["MSE / best"]) <= 1.1
    yield 0.88 <= means["coverage"] <= 0.92


def fitted_citrate():
    rows, chosen = [], []
    for seed in range(COHORTS):
        model = citrate_model(long_chart(citrate.simulate(seed=seed)), seed)
        sheet = citrate.simulate(int(1.3 * FRESH), 1000 + seed)
        later = sheet.groupby("patient")["post_filter_ica_mmol_l"].shift(-1)
        fresh = sheet.assign(later=later).dropna().head(FRESH)
        assert len(fresh) == FRESH
        y = (fresh["later"] >= 0.25).to_numpy(float) + (fresh["later"] > 0.35) + (fresh["later"] > 0.5)
        found = xlcalc.calc(fresh, model=model)[["p_under_025", "p_025_035", "p_035_05", "p_over_05"]]
        row = {}
        for name, loss in {
            "log loss": log_loss,
            "Brier score": lambda y, p: np.square(p - np.eye(p.shape[1])[y.astype(int)]).sum(1),
            "wrong band": lambda y, p: p.argmax(1) != y,
        }.items():
            ours, best = (
                loss(y.to_numpy(), p).mean() for p in (found.to_numpy(), citrate.true_probabilities(fresh))
            )
            row |= {name: ours, f"best {name}": best, f"{name} / best": ours / best}
        rows.append(row)
        chosen.append(model.family)
    means = _report(f"Citrate, {COHORTS} simulated long charts of 393 patients", rows, chosen)
    yield means.filter(like="/ best").max() <= 1.1


def few_cases():
    """Whether correcting the formula needs fewer cases than the paper's models."""
    fresh = bypass.simulate(FRESH, 999)
    test = read_cohort(Request(source=fresh)).data
    best, ratios = squared_error(test.y, bypass.true_mean(fresh)).mean(), []
    for size in (40, 80, 160, bypass.ROWS):
        for seed in range(COHORTS // 2):
            data = read_cohort(Request(source=bypass.simulate(size, seed))).data
            for family in families(data):
                predicted = develop([family], data, squared_error, seed).predict(test.x)
                ratios.append((size, family.name, squared_error(test.y, predicted).mean() / best))
    table = pd.DataFrame(ratios).pivot_table(index=0, columns=1, values=2, sort=False).rename_axis("cases")
    print(f"Bypass on the standard columns, MSE / best:\n{table.round(2).to_string()}")
    yield table.loc[40].idxmin() == "correction"


if __name__ == "__main__":
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="sklearn")
    studies = {"real": real, "bypass": fitted_bypass, "citrate": fitted_citrate, "few": few_cases}
    met = [result for name in sys.argv[1:] or studies for result in studies[name]()]
    print("Every target is met." if all(met) else "A target is MISSED.")
    sys.exit(not all(met))
