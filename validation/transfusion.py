"""`python -m validation.transfusion [REPEATS]`: the hybrid and the starter model on VitalDB.

Everything is nested. A model is read, screened, selected, fitted, calibrated and given its threshold from
four fifths of the patients, and its calculator then runs on the other fifth.
"""

import logging
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

from scripts import fit_starter
from tests.real_data import DATA
from xlcalc.core.evaluate import evaluate
from xlcalc.fitting.task import Request
from xlcalc.intake.cases import read_cases
from xlcalc.models.as_calculator import calculator_for
from xlcalc.stats.calibration import calibration
from xlcalc.tasks.transfusion.calculator.ordering import BY_MODEL
from xlcalc.tasks.transfusion.calculator.orders import NO_SAMPLE, SCREEN
from xlcalc.tasks.transfusion.fitting.cohort import read_cohort
from xlcalc.tasks.transfusion.fitting.developing import develop
from xlcalc.tasks.transfusion.study import plan_for

# What the starter model is not told, in each of its trials.
WITHHELD = {
    "Starter": [],
    "Starter, no procedure": ["opname"],
    "Starter, specialty only": ["opname", "optype"],
    "Starter, specialty only, no anaesthesia": ["opname", "optype", "ane_type"],
}
TARGETS = {
    ("Hybrid", "AUROC, any"): (0.90, 1),
    ("Hybrid", "AUROC, 4+"): (0.91, 1),
    ("Hybrid", "slope, any"): (0.9, 1.1),
    ("Hybrid", "slope, 4+"): (0.9, 1.1),
    ("Hybrid", "sampled"): (0, 0.5),
    ("Hybrid", "sensitivity"): (0.94, 1),
    ("Starter", "AUROC, any"): (0.89, 1),
    ("Starter, no procedure", "AUROC, any"): (0.865, 1),
    ("Starter, specialty only", "AUROC, any"): (0.865, 1),
}


def usable_adults():
    cases = pd.read_csv(DATA / "vitaldb" / "clinical_data.csv", dtype={"age": str})
    return cases[(cases["age"].replace(">89", "90").astype(float) >= 18) & (cases["intraop_rbc"] <= 100)]


def marked(cases, model):
    """What `calc` computes, with the model's own order beside the one that is given."""
    calculator = calculator_for(model)
    cells = read_cases(cases, calculator.inputs).cells
    found = evaluate(calculator, cells, steps=[BY_MODEL], rows=len(cases))
    return pd.DataFrame({**found.values, "status": found.status, "intraop_rbc": cases["intraop_rbc"]})


def held_out(cases, seed):
    results = defaultdict(list)
    strata = np.digitize(cases["intraop_rbc"], [1, 4])
    splits = StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(cases, strata, cases["subjectid"])
    for train_rows, test_rows in splits:
        train, test = cases.iloc[train_rows], cases.iloc[test_rows]
        request = Request(source=train, outcome="intraop_rbc", patient="subjectid", seed=seed)
        hybrid = develop(read_cohort(request)[0], plan_for(request)).model
        results["Hybrid"].append(marked(test, hybrid))
        starter = develop(fit_starter.read(train), replace(fit_starter.PLAN, seed=seed)).model
        for name, columns in WITHHELD.items():
            results[name].append(marked(test.drop(columns=columns), starter))
    return {name: scores(pd.concat(parts)) for name, parts in results.items()}


def scores(results):
    """A patient who gets no order counts as sampled."""
    units, scored = results["intraop_rbc"], results[results["status"] != "refused"]
    found = {"no order": len(results) - len(scored)}
    for label, output, least in (("any", "p_any", 1), ("4+", "p_4plus", 4)):
        event = scored["intraop_rbc"] >= least
        found[f"AUROC, {label}"] = roc_auc_score(event, scored[output])
        found[f"slope, {label}"] = calibration(event, scored[output]).slope
        found[f"O/E, {label}"] = event.sum() / scored[output].sum()
    found["O/E, units"] = scored["intraop_rbc"].sum() / scored["expected_units"].sum()
    for suffix, order in (("", BY_MODEL), (", with rules", "order")):
        sampled, crossmatched = results[order] != NO_SAMPLE, results[order] > SCREEN
        found |= {f"sampled{suffix}": sampled.mean(), f"sensitivity{suffix}": sampled[units > 0].mean()}
        found[f"crossmatched{suffix}"] = crossmatched.mean()
    called = scored["predicted_units"] == 1 + 4
    return found | {"4+ called": called.mean(), "4+ caught": called[scored["intraop_rbc"] >= 4].mean()}


def main(repeats=5):
    logging.getLogger("xlcalc").setLevel(logging.ERROR)
    cases = usable_adults()
    runs = pd.concat(pd.DataFrame(held_out(cases, seed)).T for seed in range(int(repeats)))
    summary = runs.groupby(level=0).agg(["mean", "min", "max"])
    print(f"{len(cases):,} adults; {repeats} repeats of five folds by patient")
    print(summary.stack(1).T.round(3).to_string())
    missed = [
        key for key, (low, high) in TARGETS.items() if not low <= summary[key[1], "mean"][key[0]] <= high
    ]
    for key in missed:
        print(f"MISSED: {key} must be from {TARGETS[key][0]} to {TARGETS[key][1]}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
