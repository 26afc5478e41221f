"""Fitted models, new and old: the names that they keep, and what a blank does to the order."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xlcalc
from tests.transfusion.theatre import HIGH_RISK, LIST, LOW_RISK
from tests.workbooks import assert_parity
from xlcalc.core.cells import Cells
from xlcalc.core.evaluate import evaluate, evaluate_values
from xlcalc.core.inputs import Blank
from xlcalc.models import load_model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.transfusion.calculator import CALCULATOR
from xlcalc.tasks.transfusion.example import simulate

OLD = Path(__file__).with_name("format_1.xlmodel")  # fitted on simulated cases, under the headers of `export`
DOCUMENTED = {wanted.name: wanted.column for wanted in CALCULATOR.inputs}


def export(rows, seed):
    """Simulated cases under a hospital's own headers, codes and units, with two further columns."""
    table, random = simulate(rows, seed), np.random.default_rng(seed)
    return table.assign(
        emergency=(table["emergency"] == "yes").astype(int),
        albumin_g_l=table["albumin_g_l"].astype(float) / 10,
        inr=(random.lognormal(0, 0.1, rows) + 0.05 * (table["rbc_units"] > 0)).round(2),
        position=random.choice(["supine", "prone", "lateral"], rows),
    ).rename(
        columns={
            "specialty": "department", "procedure_group": "optype", "procedure": "opname",
            "anaesthesia": "ane_type", "emergency": "emop", "albumin_g_l": "preop_alb",
            "platelets_per_nl": "preop_plt", "weight_kg": "weight",
        }
    )  # fmt: skip


@pytest.fixture(scope="module")
def models():
    table = export(2000, 1).rename(columns={"opname": "Geplanter Eingriff 1"})
    new = xlcalc.fit("transfusion", table, columns={"procedure": "Geplanter Eingriff 1"}).model
    return {"new": new, "old": load_model(OLD)}


@pytest.mark.parametrize("which", ["new", "old"])
def test_a_fitted_model_asks_for_known_quantities_as_the_starter_does(models, which):
    calculator = calculator_for(models[which])
    for ours in CALCULATOR.inputs:
        theirs = calculator.input(ours.name)
        assert (theirs.column, theirs.label, theirs.unit) == (ours.column, ours.label, ours.unit)
    table = pd.DataFrame([HIGH_RISK | {"procedure": "Liver transplant"}]).rename(columns=DOCUMENTED)
    found = xlcalc.calc(table, model=models[which]).iloc[0]
    assert found["order"].startswith("crossmatch")
    assert ("imputed" in found["notes"]) == (which == "new")  # its two further columns


def test_a_fitted_model_still_reads_the_columns_that_it_was_fitted_on(models):
    table = export(300, 2)
    own = xlcalc.calc(table.rename(columns={"opname": "Geplanter Eingriff 1"}), model=models["new"])
    documented = simulate(300, 2).join(table[["inr", "position"]])
    assert own["p_any"].tolist() == pytest.approx(
        xlcalc.calc(documented, model=models["new"])["p_any"].tolist()
    )
    assert (own["order"] == "no sample").mean() > 0.2


def test_an_old_model_gives_its_old_risks_and_clears_nobody_without_a_record(models):
    cases = [
        HIGH_RISK
        | {"emergency": "yes", "age": 55, "weight": 85, "hb_pre": 120, "platelets": 90, "albumin": 33},
        LOW_RISK | {"sex": "F"},
    ]
    found = xlcalc.calc(pd.DataFrame(cases).rename(columns=DOCUMENTED), model=OLD)
    assert found["p_any"].tolist() == pytest.approx([0.9013705406, 0.0006501089], abs=1e-9)
    assert found["expected_units"].tolist() == pytest.approx([2.6768732624, 0.0009094462], abs=1e-9)
    assert found["order"].tolist() == ["crossmatch 3 units", "type and screen"]
    assert "Fit it again" in found["notes"][1]
    trusting = calculator_for(models["old"]).with_settings({"screen_below_cases": 0})
    assert evaluate_values(trusting, LOW_RISK | {"emergency": ["no", "yes"]}).values["order"].tolist() == [
        1,
        2,
    ]


def test_an_old_models_workbook_follows_the_rules(models, tmp_path):
    rows = [HIGH_RISK, *LIST]
    values = {name: [row[name] for row in rows] for name in LOW_RISK}
    assert_parity("ironcalc", calculator_for(models["old"]), values, tmp_path)


def random_cases(calculator, random, rows):
    """Mostly fit patients, so that many lie near the threshold, with a few values from anywhere."""
    usual = evaluate_values(calculator, LOW_RISK).cells
    cases = {}
    for wanted in calculator.inputs:
        if wanted.choices:
            anywhere = random.integers(1, len(wanted.choices) + 1, rows).astype(float)
        else:
            anywhere = random.uniform(*(wanted.limits or (0.5, 3)), rows)
        kept = wanted.name in usual and wanted.name != "procedure"
        cases[wanted.name] = np.where(
            kept & (random.random(rows) < 0.8), usual[wanted.name].values if kept else 0, anywhere
        )
    cases["emergency"][cases["asa"] > 6] = 2  # a class such as 3E is an emergency, so its row says so
    return cases


@pytest.mark.parametrize("which", ["starter", "new", "old"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "screen_below_cases": 0,
            "screen_below_hb_g_l": 30,
            "screen_platelets_up_to_per_nl": 0,
            "local_rate_pct": 9,
        },
    ],
)
def test_removing_inputs_never_takes_a_sample_away_and_never_changes_an_ok_order(models, which, settings):
    calculator = (CALCULATOR if which == "starter" else calculator_for(models[which])).with_settings(settings)
    random, rows = np.random.default_rng(0), 30_000
    cases = random_cases(calculator, random, rows)

    def orders():
        found = evaluate(calculator, {name: Cells(values) for name, values in cases.items()})
        return found.values["order"], found.status

    before, _ = orders()
    # A blank under antibodies is no gap: it says that none are known.
    removable = [wanted.name for wanted in calculator.inputs if wanted.blank is Blank.IMPUTE]
    for _ in range(3):
        removed = random.integers(len(removable), size=rows)
        for place, name in enumerate(removable):
            cases[name] = np.where(removed == place, np.nan, cases[name])
        after, status = orders()
        assert (after[before > 1] > 1).all()
        assert (after == before)[status == "ok"].all()
        assert which == "old" or (after == 1).any()
        before = after
