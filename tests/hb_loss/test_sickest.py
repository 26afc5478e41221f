"""Major bleeds, transfused patients and others whom the published formula does not know."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlcalc
from tests.engines import recalculate
from tests.hb_loss.worked import MAN, WOMAN
from tests.workbooks import assert_stored_values
from validation.hb_loss import GRID, Zurich
from xlcalc.core.site import parse_site
from xlcalc.tasks.hb_loss.calculator import hahn_klimroth

BLEEDING = {"sex": "F", "height_cm": 165, "weight_kg": 70, "hb_pre_g_l": 125, "hb_post_g_l": 70}
BOY = {"sex": "M", "height_cm": 135, "weight_kg": 30, "hb_pre_g_l": 135, "hb_post_g_l": 115}
DOUBTFUL = [
    (BLEEDING | {"visible_loss_ml": 1500}, "major bleed"),
    (BLEEDING, "major bleed"),
    (MAN | {"hb_post_g_l": 135, "visible_loss_ml": 1000, "drain_ml": 150}, "Hidden loss is negative"),
    (MAN | {"visible_loss_ml": 1100}, "more than the estimate"),
    (BOY, "may be a child"),
    (MAN | {"rbc_units_stay": 3}, "not stated"),
    (MAN | {"rbc_units": 2, "rbc_units_stay": 1}, "fewer red-cell units"),
]


@pytest.fixture(scope="module")
def zurich(data):
    return Zurich(data)


@pytest.fixture(scope="module")
def local_model(data):
    return xlcalc.fit("hb-loss", data / "zurich-postpartum" / "cases.csv", family="linear")


@pytest.mark.parametrize(
    ("inputs", "note"),
    [*DOUBTFUL, (BOY | {"age": 40}, "far smaller"), (MAN | {"hb_pre_g_l": 195, "hb_post_g_l": 175}, "190")],
)
def test_ok_is_earned(inputs, note):
    result = xlcalc.hb_loss(**inputs)
    assert result.status == "check"
    assert note in result.notes


@pytest.mark.parametrize(("inputs", "note"), DOUBTFUL)
def test_a_local_model_has_the_same_doubts(local_model, inputs, note):
    result = xlcalc.hb_loss(**inputs, age=None if inputs is BOY else 30, model=local_model)
    assert result.status == "check"
    assert note in result.notes


def test_a_site_can_have_the_donors_interval():
    site = parse_site("[hb-loss]\nwiden_above = 0\nwiden_below = 0\nwiden_given = 0")
    result = xlcalc.hb_loss(**WOMAN, rbc_units=2, site=site)
    assert (result.hb_loss_low_g, result.hb_loss_high_g) == pytest.approx((151.3, 239.8), abs=0.05)


def test_ten_units_widen_the_interval_by_a_fifth_of_their_hb():
    result = xlcalc.hb_loss(**MAN, rbc_units=10)
    assert (result.hb_loss_low_g, result.hb_loss_high_g) == pytest.approx((490.5, 779.0), abs=0.05)


def test_units_of_unknown_time_are_shown_both_ways():
    result = xlcalc.hb_loss(**MAN, rbc_units_stay=3)
    shown = (result.hb_loss_low_g, result.hb_loss_g, result.hb_loss_all_units_g, result.hb_loss_high_g)
    assert shown == pytest.approx((90.5, 134.8, 284.8, 179.0 + 180), abs=0.05)
    assert xlcalc.hb_loss(**MAN, rbc_units=0, rbc_units_stay=3).status == "ok"


hb = st.floats(30, 250)


@given(st.sampled_from("MF"), st.floats(120, 230), st.floats(25, 350), hb, hb, st.integers(0, 30))
def test_the_interval_is_possible_and_holds_a_major_bleeds_balance(sex, height, weight, before, after, units):
    result = xlcalc.hb_loss(sex, height, weight, before, after, rbc_units=units)
    assert result.hb_loss_high_g <= result.blood_volume_ml / 1000 * before + 50 * units + 1e-9
    if result.hb_balance_g > 233 or after < 0.74 * before:
        assert result.hb_loss_low_g <= result.hb_balance_g <= result.hb_loss_high_g
        assert result.status == "check"


def test_the_shipped_widening_is_the_one_fitted_in_zurich(zurich):
    fitted = GRID[zurich.fit(np.ones(len(zurich.band), bool))].tolist()
    assert fitted == [hahn_klimroth.WIDEN_BELOW.value, hahn_klimroth.WIDEN_ABOVE.value]


def test_every_band_is_covered_out_of_fold(zurich):
    *coverage, score = zurich.repeated().mean(axis=0)
    assert min(coverage) >= 0.85
    assert score <= 130


def test_major_bleeds_are_noted_and_small_losses_are_not(zurich):
    major, minor = zurich.measured_ml >= 1500, zurich.measured_ml < 500
    assert major.sum() == 22
    assert (zurich.shipped.status[major] == "ok").sum() <= 8
    assert np.mean(["major bleed" not in note for note in zurich.shipped.notes[minor]]) >= 0.85


@pytest.mark.parametrize("name", ["hb-loss", "audit"])
def test_a_sample_of_another_day_is_not_ok_in_a_workbook(name, tmp_path):
    cases = pd.DataFrame([MAN]).rename(columns={"hb_post_g_l": "Hb POD3 (g/L)"})
    options = {"cases": cases, "rows": 2, "columns": {"hb_post": "Hb POD3 (g/L)"}}
    book = xlcalc.workbook(name, tmp_path / "book.xlsx", **options)
    read = recalculate("ironcalc", book)
    assert (read("cohort_status"), read("self_checks_failed")) == ("check", 0)
    assert_stored_values("ironcalc", book)
    assert xlcalc.calc(book).status.tolist() == ["check"]
