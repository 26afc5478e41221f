"""A fitted model's forecast warns, and holds back the advice that it contradicts."""

import numpy as np
import pytest

import xlcalc
from tests.workbooks import assert_parity, assert_stored_values
from xlcalc.core.evaluate import evaluate_values
from xlcalc.models.as_calculator import calculator_for
from xlcalc.tasks.citrate.example import simulate

RATES = list(range(120, 330, 10))


@pytest.fixture(scope="module")
def fitted():
    return calculator_for(xlcalc.fit("citrate", simulate(1000, seed=2), family="logistic").model)


def checks(post_filter, systemic=1.1):
    one = {"total_ca": 2.0, "systemic_ica": systemic, "post_filter_ica": post_filter}
    return {**{name: [value] * len(RATES) for name, value in one.items()}, "citrate": RATES}


@pytest.mark.parametrize("limit", [20, 5])
def test_a_forecast_of_overdose_holds_back_an_increase(fitted, limit):
    calculator = fitted if limit == 20 else fitted.with_settings({"overdose_warning_pct": limit})
    found = evaluate_values(calculator, checks(0.45)).columns()
    warned = found["p_under_025"] >= limit / 100
    assert warned.any() and not warned.all()
    assert list(found["citrate_advice"]) == list(np.where(warned, "review", "increase"))
    assert set(found["status"][warned]) == {"check"}
    assert ["Early warning" in notes for notes in found["notes"]] == list(warned)
    on_target = evaluate_values(calculator, checks(0.3)).columns()
    assert set(on_target["citrate_advice"]) == {"keep"}
    assert set(on_target["status"][warned]) == {"check"}


def test_a_reduction_is_held_back_only_from_a_patient_whom_citrate_is_not_harming(fitted):
    found = evaluate_values(fitted, checks(0.2)).columns()
    contradicted = found["p_over_05"] >= 0.5
    assert contradicted.any()
    assert list(found["citrate_advice"]) == list(np.where(contradicted, "review", "reduce"))
    assert set(evaluate_values(fitted, checks(0.2, 0.85)).columns()["citrate_advice"]) == {"reduce"}


def test_the_models_workbook_warns_too(fitted, tmp_path):
    assert_parity("ironcalc", fitted, checks(0.45), tmp_path)
    assert_stored_values("ironcalc", tmp_path / "parity.xlsx")
