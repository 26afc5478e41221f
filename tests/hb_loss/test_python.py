import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlcalc
from tests.hb_loss.worked import CASES, MAN, OUTPUTS, WOMAN
from xlcalc.core.site import parse_site


@pytest.mark.parametrize(("inputs", "status", "expected"), CASES)
def test_worked_cases(inputs, status, expected):
    result = xlcalc.hb_loss(**inputs)
    assert [result[name] for name in OUTPUTS] == pytest.approx(expected, abs=0.05)
    assert result.status == status


def test_conversions():
    result = xlcalc.hb_loss(**MAN)
    loss = 61.767 + (0.165 * 1.8**3 + 0.015 * 80 + 0.272) * 30
    converted = (result.blood_loss_ml, result.rbc_loss_ml, result.unit_equivalents)
    assert converted == pytest.approx((loss / 0.150, loss * 2.87, loss / 50))


def test_hidden_and_allowable_loss_appear_with_their_inputs():
    assert not {"hidden_loss_ml", "allowable_loss_ml"} & set(xlcalc.hb_loss(**MAN))
    result = xlcalc.hb_loss(**MAN, visible_loss_ml=400, drain_ml=150, hb_lowest_g_dl=8)
    assert result.hidden_loss_ml == pytest.approx(1182.0 - 550, abs=0.05)
    assert result.allowable_loss_ml == pytest.approx(5319.06 * 70 / 115, abs=0.05)


@pytest.mark.parametrize(
    ("given_back", "grams"),
    [
        ({"donor_red_cells_ml": 560}, 100),
        ({"rbc_units": 1, "donor_red_cells_ml": 560}, 50),
        ({"salvaged_ml": 287}, 55),
        ({"rbc_units": "-"}, 0),
        ({"rbc_units": None}, 0),
    ],
)
def test_red_cells_given_are_added_back(given_back, grams):
    assert xlcalc.hb_loss(**WOMAN, **given_back).hb_loss_g == pytest.approx(95.5 + grams, abs=0.05)


def test_lemmens_changes_only_the_comparison_formulas():
    result = xlcalc.hb_loss(**MAN, site=parse_site('[hb-loss]\nblood_volume_method = "lemmens"'))
    volume = 70 * 80 / math.sqrt(80 / 1.8**2 / 22)
    assert (result.blood_volume_ml, result.hb_balance_g) == pytest.approx((volume, volume * 0.03))
    assert result.hb_loss_g == pytest.approx(134.8, abs=0.05)


@pytest.mark.parametrize(
    ("change", "status", "note"),
    [
        ({"hb_pre_g_l": 14.2}, "refused", "hb_pre_g_l: 14.2 g/L is outside 30 to 250 g/L"),
        ({"hb_pre_g_l": None, "hb_pre_g_dl": 135}, "refused", "135 g/dL is outside 3 to 25 g/dL"),
        ({"hb_post_g_l": None}, "refused", "hb_post_g_l is blank"),
        ({"weight_kg": "heavy"}, "refused", "weight_kg: “heavy”"),
        ({"weight_kg": math.inf}, "refused", "weight_kg"),
        ({"sex": "?"}, "refused", "sex"),
        ({"sex": 1}, "refused", "sex"),
        ({"rbc_units": "#N/A"}, "refused", "error value"),
        ({"rbc_units": "yes"}, "refused", "rbc_units"),
        ({"rbc_units": True}, "refused", "rbc_units"),
        ({"height_cm": 230.01}, "refused", "height_cm"),
        ({"hb_pre_g_l": 130, "hb_post_g_l": 125}, "ok", ""),
        ({"hb_pre_g_l": 129.9}, "check", "Anaemic"),
        ({"hb_post_g_l": 145.1}, "check", "less than 5 g/L"),
        ({"weight_kg": 129.6}, "ok", ""),
        ({"weight_kg": 129.7}, "check", "BMI"),
        ({"age": 17}, "check", "Under 18"),
        ({"age": 75}, "ok", ""),
        ({"age": "n/a"}, "ok", "not used"),
        ({"pregnant": "yes"}, "check", "Pregnant"),
        ({"hours_post": 120}, "check", "day 5"),
        ({"hct_pre_pct": 30, "hct_post_pct": 36}, "check", "disagree"),
        ({"hct_pre_pct": 45}, "ok", "Only one haematocrit"),
        ({"drain_ml": 1.2}, "check", "litres"),
        ({"hb_post_g_l": 100}, "check", "probably too low"),
        ({"hb_post_g_l": 60}, "check", "outside the 29 to 233 g"),
    ],
)
def test_status_and_notes(change, status, note):
    result = xlcalc.hb_loss(**MAN | change)
    assert result.status == status
    assert note in result.notes if note else result.notes == ""
    assert math.isnan(result.hb_loss_g) == math.isnan(result.gross_ml) == (status == "refused")


def test_sequences_broadcast_and_a_bad_row_stands_alone():
    result = xlcalc.hb_loss(np.array(["M", "x", "m"]), 180, [80, 80, 80], pd.Series([150] * 3), 120)
    assert list(pd.DataFrame(dict(result)).status) == ["ok", "refused", "ok"]
    assert result.hb_loss_g[[0, 2]].to_numpy() == pytest.approx(134.8, abs=0.05)
    assert len(xlcalc.hb_loss([], [], [], [], []).notes) == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sex": ["M", "F"], "weight_kg": [1, 2, 3]}, "differ in length"),
        ({"units": 2}, "no input called 'units'"),
        ({"hb_pre_g_dl": 15}, "given twice"),
    ],
)
def test_a_wrong_call_is_named(change, message):
    with pytest.raises(xlcalc.XlcalcError, match=message):
        xlcalc.hb_loss(**MAN | change)


hb = st.floats(30, 250)


@given(st.sampled_from("MF"), st.floats(120, 230), st.floats(25, 350), hb, hb, st.integers(0, 10))
def test_the_interval_holds_the_estimate_in_any_units(sex, height, weight, before, after, units):
    result = xlcalc.hb_loss(sex, height, weight, before, after, rbc_units=units)
    assert 0 <= result.hb_loss_low_g <= result.hb_loss_g <= result.hb_loss_high_g
    other = xlcalc.hb_loss(
        sex, height_in=height / 2.54, weight_lb=weight / 0.45359237,
        hb_pre_mmol_l=before / 16.11, hb_post_g_dl=after / 10, rbc_units=units,
    )  # fmt: skip
    assert other.status == result.status
    assert other.hb_loss_g == pytest.approx(result.hb_loss_g, abs=1e-9)


def test_batches_give_the_same_as_one_row_at_a_time():
    after = np.random.default_rng(1).uniform(20, 160, 40_000)
    result = xlcalc.hb_loss("F", 165, 65, 135, after)
    for row in (0, 15_999, 16_000, 39_999, int(after.argmin())):
        single = xlcalc.hb_loss("F", 165, 65, 135, after[row])
        assert result.ward_ml[row] == pytest.approx(single.ward_ml, nan_ok=True)
        assert result.notes[row] == single.notes
