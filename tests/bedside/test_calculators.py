import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.bedside.edges import (
    CALCIUM_STEPS,
    CASES,
    CITRATE_STEPS,
    FAULTY_STEPS,
    GLUCONATE,
    PATIENT,
    entries,
    mismatches,
)
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.tasks.bypass.calculator import CALCULATOR as BYPASS
from xlcalc.tasks.citrate.calculator import CALCULATOR as CITRATE

OWN = CITRATE.with_settings(
    {"calcium_steps": entries(CALCIUM_STEPS), "citrate_steps": entries(CITRATE_STEPS)}
)


def results(calculator, **inputs):
    return {name: column[0] for name, column in evaluate_values(calculator, inputs).columns().items()}


@pytest.mark.parametrize(
    ("calculator", "inputs", "outputs"),
    [(calculator, *case) for calculator in (BYPASS, CITRATE) for case in CASES[calculator.name]],
)
def test_worked_values_and_edges(calculator, inputs, outputs):
    assert mismatches(outputs, results(calculator, **inputs).get) == {}


patients = st.fixed_dictionaries(
    {
        "weight": st.integers(35, 150),
        "hb_pre": st.integers(60, 170),
        "prime": st.integers(600, 2500),
        "age": st.integers(18, 95),
        "other_fluid": st.integers(0, 1500),
        "withdrawn": st.integers(0, 200),
        "rbc_units": st.integers(0, 3),
    }
)


@given(patients)
def test_the_largest_prime_gives_the_target(patient):
    largest = results(BYPASS, **patient)["max_prime_ml"]
    expected = results(BYPASS, **{**patient, "prime": min(max(largest, 200), 4000)})["hb_cpb_expected_g_l"]
    assert largest >= 0
    assert expected <= 70 + 1e-9 if largest < 200 else expected >= 70 - 1e-9
    assert expected == pytest.approx(70) or not 200 <= largest <= 4000


@given(patients)
def test_the_units_are_the_fewest_that_reach_the_target(patient):
    def expected_with(further):
        return results(BYPASS, **{**patient, "rbc_units": patient["rbc_units"] + further})[
            "hb_cpb_expected_g_l"
        ]

    units = results(BYPASS, **patient)["units_to_target"]
    assert expected_with(units) >= 70 - 1e-9
    assert units == 0 or expected_with(units - 1) < 70


def test_the_chart_agrees_with_the_results_at_each_prime():
    chart, patient = BYPASS.chart, {**PATIENT, "withdrawn": 150, "rbc_units": 1}
    direct = evaluate_values(BYPASS, {**patient, "prime": chart.x}).values
    for line, output in (("Expected", "hb_cpb_expected_g_l"), ("Low limit", "hb_cpb_low_g_l")):
        names = [step.name for step in chart.lines[line]]
        drawn = evaluate_values(BYPASS, patient, steps=names).values
        assert [drawn[name][0] for name in names] == pytest.approx(direct[output])


def test_a_site_sets_the_target():
    found = results(BYPASS.with_settings({"target_hb_g_l": 80}), **PATIENT)
    assert (found["low_hb_warning"], found["max_prime_ml"]) == ("yes", pytest.approx(3900 * (130 / 86.4 - 1)))


def test_units_too_dilute_for_the_target_give_no_count():
    thin = BYPASS.with_settings({"unit_hb_g": 20, "unit_volume_ml": 600})
    found = results(thin, **{**PATIENT, "hb_pre": 80})
    assert mismatches({"units_to_target": None}, found.get) == {}
    assert "too dilute" in found["notes"]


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
        "citrate_advice": "increase",
        "citrate_step_ml_h": 15,
    }
    assert mismatches(expected, results(OWN, systemic_ica=0.95, post_filter_ica=0.405).get) == {}
    expected = {"calcium_advice": "keep", "calcium_bolus_ml": 0, "citrate_advice": "keep"}
    assert mismatches(expected, results(OWN, systemic_ica=1.3, post_filter_ica=0.4).get) == {}


def test_steps_for_one_product_are_not_given_for_another():
    chloride = OWN.with_settings({"calcium_steps_product": "chloride-10"})
    found = results(chloride, systemic_ica=0.95, **GLUCONATE)
    assert mismatches({"calcium_step_ml_h": None, "status": "check"}, found.get) == {}
    assert results(chloride, systemic_ica=0.95, calcium_product="chloride-10")["calcium_step_ml_h"] == 0.5


@given(st.floats(0.5, 6), st.floats(0.05, 3), st.floats(0.05, 3), st.sampled_from([CITRATE, OWN]))
def test_no_dose_follows_from_a_doubt_and_no_citrate_from_an_alert(total, systemic, post_filter, calculator):
    total, systemic, post_filter = (round(value, 2) for value in (total, systemic, post_filter))
    found = results(
        calculator, total_ca=total, systemic_ica=systemic, post_filter_ica=post_filter, **GLUCONATE
    )
    doubtful = systemic < 0.6 or systemic < post_filter or systemic > total
    alert = 2 * round(total * 100) > 5 * round(systemic * 100)
    assert (found["calcium_step_ml_h"] != found["calcium_step_ml_h"]) == doubtful
    assert (found["citrate_advice"] == "review") == (doubtful or alert)
    assert not ((doubtful or alert) and found["citrate_step_ml_h"] == found["citrate_step_ml_h"])


@pytest.mark.parametrize(("words", "rows"), [*FAULTY_STEPS.items(), ("limit is 12", [[0, 3, 0]] * 13)])
def test_a_faulty_protocol_in_the_site_file_is_refused(words, rows):
    with pytest.raises(XlcalcError, match=words):
        CITRATE.with_settings({"calcium_steps": entries(rows)})
