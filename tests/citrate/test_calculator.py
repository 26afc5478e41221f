import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.citrate.edges import (
    CALCIUM_STEPS,
    CASES,
    CITRATE_STEPS,
    FAULTY_STEPS,
    GLUCONATE,
    PER_CENT_STEPS,
    entries,
    mismatches,
)
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.tasks.citrate.calculator import CALCULATOR as CITRATE

OWN = CITRATE.with_settings(
    {"calcium_steps": entries(CALCIUM_STEPS), "citrate_steps": entries(CITRATE_STEPS)}
)


def results(calculator, **inputs):
    return {name: column[0] for name, column in evaluate_values(calculator, inputs).columns().items()}


@pytest.mark.parametrize(("inputs", "outputs"), CASES)
def test_worked_values_and_edges(inputs, outputs):
    assert mismatches(outputs, results(CITRATE, **inputs).get) == {}


def test_an_edge_belongs_to_the_band_nearer_the_sites_target():
    higher = CITRATE.with_settings({"post_filter_target_low": 0.35, "post_filter_target_high": 0.5})
    columns = evaluate_values(higher, {"post_filter_ica": [0.25, 0.35, 0.5]}).columns()
    assert list(columns["post_filter_band"]) == ["0.25-0.35", "0.35-0.5", "0.35-0.5"]
    assert list(columns["citrate_advice"]) == ["reduce", "keep", "keep"]


def test_a_backwards_target_refuses():
    backwards = CITRATE.with_settings({"post_filter_target_low": 0.4})
    assert results(backwards, post_filter_ica=0.3)["status"] == "refused"


def test_a_doubtful_sample_is_called_both_things():
    notes = results(CITRATE, systemic_ica=0.3, post_filter_ica=1.1)["notes"]
    assert all(notes.count(words) == 1 for words in ("swapped", "emergency", "now", "doctor"))


def test_the_sites_tables_give_the_direction_and_the_steps():
    expected = {
        "calcium_advice": "increase",
        "calcium_step_ml_h": 0.5,
        "calcium_bolus_ml": 3,
        "calcium_steps_from": "site protocol",
        "citrate_advice": "review",
        "citrate_step_ml_h": None,
    }
    assert mismatches(expected, results(OWN, systemic_ica=0.95, post_filter_ica=0.405).get) == {}
    expected = {"citrate_advice": "increase", "citrate_step_ml_h": 15, "citrate_new_ml_h": 215}
    assert mismatches(expected, results(OWN, systemic_ica=1, post_filter_ica=0.405, citrate=200).get) == {}
    expected = {"calcium_advice": "keep", "calcium_bolus_ml": 0, "citrate_advice": "keep"}
    assert mismatches(expected, results(OWN, systemic_ica=1.3, post_filter_ica=0.4).get) == {}


def test_steps_for_one_product_are_not_given_for_another():
    chloride = OWN.with_settings({"calcium_steps_product": "chloride-10"})
    found = results(chloride, systemic_ica=0.95, **GLUCONATE)
    assert mismatches({"calcium_step_ml_h": None, "status": "check"}, found.get) == {}
    assert results(chloride, systemic_ica=0.95, calcium_product="chloride-10")["calcium_step_ml_h"] == 0.5


def test_steps_for_no_stated_product_serve_only_rows_that_state_none():
    assert results(OWN, systemic_ica=0.95)["calcium_step_ml_h"] == 0.5
    for product in ("gluconate-10", "chloride-10", "something else"):
        found = results(OWN, systemic_ica=0.95, calcium_product=product, calcium_rate=8)
        none = dict.fromkeys(("calcium_step_ml_h", "calcium_bolus_ml", "calcium_new_ml_h"))
        assert mismatches({**none, "status": "check"}, found.get) == {}


def test_a_step_in_per_cent_needs_the_rate():
    site = CITRATE.with_settings({"calcium_steps": entries(PER_CENT_STEPS)})
    expected = {"calcium_advice": "increase", "calcium_step_pct": 25, "calcium_step_ml_h": None}
    assert mismatches(expected, results(site, systemic_ica=0.95).get) == {}
    expected = {"calcium_step_pct": -10, "calcium_step_ml_h": -0.8, "calcium_new_ml_h": 7.2, "status": "ok"}
    assert mismatches(expected, results(site, systemic_ica=1.4, calcium_rate=8).get) == {}
    stopped = results(site, systemic_ica=0.95, calcium_rate=0)
    assert mismatches({"calcium_new_ml_h": None, "status": "check"}, stopped.get) == {}


def test_a_site_sets_when_to_call_and_to_check_again():
    site = CITRATE.with_settings({"call_doctor_below": 0.95, "call_doctor_above": 1.3, "recheck_hours": 0.5})
    for value in (0.94, 1.31):
        found = results(site, systemic_ica=value)
        assert (found["action"], found["next_check_hours"]) == ("call the doctor", 0.5)
        assert "call the doctor" in found["notes"]


@given(st.floats(0.5, 6), st.floats(0.05, 3), st.floats(0.05, 3), st.sampled_from([CITRATE, OWN]))
def test_no_dose_follows_from_a_doubt_and_no_citrate_from_an_alert(total, systemic, post_filter, calculator):
    total, systemic, post_filter = (round(value, 2) for value in (total, systemic, post_filter))
    found = results(
        calculator.with_settings({"calcium_steps_product": "gluconate-10"}),
        total_ca=total,
        systemic_ica=systemic,
        post_filter_ica=post_filter,
        **GLUCONATE,
    )
    high = post_filter > (0.35 if calculator is CITRATE else 0.4)
    bolus_due = systemic < (0.9 if calculator is CITRATE else 1)
    doubtful = systemic < 0.6 or systemic < post_filter or systemic > total
    alert = 2 * round(total * 100) > 5 * round(systemic * 100)
    assert (found["calcium_step_ml_h"] != found["calcium_step_ml_h"]) == doubtful
    assert (found["citrate_advice"] == "review") == (doubtful or alert or (high and bolus_due))
    assert not ((doubtful or alert) and found["citrate_step_ml_h"] == found["citrate_step_ml_h"])


@pytest.mark.parametrize(("words", "rows"), [*FAULTY_STEPS.items(), ("limit is 12", [[0, 3, 0]] * 13)])
def test_a_faulty_protocol_in_the_site_file_is_refused(words, rows):
    with pytest.raises(XlcalcError, match=words):
        CITRATE.with_settings({"calcium_steps": entries(rows)})
