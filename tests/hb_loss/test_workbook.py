from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import xlcalc
from tests.engines import ENGINES, defined_names, recalculate
from tests.hb_loss.worked import CASES, MAN, OUTPUTS
from tests.workbooks import assert_parity, assert_stored_values
from xlcalc.core.site import parse_site
from xlcalc.core.units import G_DL, HB_MMOL_L, INCH, POUND
from xlcalc.sheets.calculator.workbook import write_workbook
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR

BAD_CELLS = (None, "abc", " ", "-", "n/a", "?", "*", "#N/A", "#DIV/0!", -1, 0, 14.2, 1e9)


def generated_cases(rows):
    """Plausible values, with limits, values just past them, the edges of checks, and bad cells."""
    random = np.random.default_rng(7)
    before = random.uniform(105, 170, rows).round()
    after = before - random.choice([-10, 0, 4.9, 5, 20, 31.7, 45, 70], rows)

    def sometimes(*values):
        return [values[random.integers(len(values))] if random.random() < 0.15 else None for _ in range(rows)]

    cases = {
        "sex": random.choice(["M", "f", " Male ", "WOMAN", "männlich"], rows).tolist(),
        "height": random.uniform(150, 200, rows).tolist(),
        "weight": random.uniform(45, 125, rows).tolist(),
        "hb_pre": before.tolist(),
        "hb_post": after.tolist(),
        "hct_pre": (before / random.choice([2.6, 3.3, 3.3, 3.3, 4], rows)).tolist(),
        "hct_post": sometimes(27, 30.5, 33),
        "age": sometimes(17.9, 18, 60, 61),
        "pregnant": sometimes("yes", "No", "no", False, 1),
        "hours_post": sometimes(11.9, 12, 24, 48, 49),
        "rbc_units": sometimes(0, 0, 1, 2.5),
        "donor_red_cells": sometimes(0, 0, 350),
        "salvaged": sometimes(0, 0, 4.9, 5),
        "visible_loss": sometimes(0, 300, 1200),
        "drain": sometimes(0, 150),
        "hb_lowest": sometimes(70, 80, 120),
    }
    for name, column in cases.items():
        low, high = CALCULATOR.input(name).limits or (3, 4)
        edges = (*BAD_CELLS, low, high, low - 1e-6, high + 1e-6, True)
        for row, value in zip(random.permutation(rows), edges, strict=False):
            column[row] = value
    return cases


@pytest.mark.parametrize("engine", ENGINES)
def test_a_thousand_rows_match_python(engine, tmp_path):
    evaluation = assert_parity(engine, CALCULATOR, generated_cases(1000), tmp_path)
    assert min(np.bincount(evaluation.codes)) > 50


@pytest.mark.parametrize("engine", ENGINES)
def test_parity_fails_on_a_planted_coefficient(engine, tmp_path):
    cases = {name: [value] for name, value in MAN.items()}
    with pytest.raises(AssertionError, match="hb_loss_g of case 0"):
        assert_parity(engine, CALCULATOR, cases, tmp_path, changes={"loss_men_height": 0.1650001})


def test_other_units_and_site_constants_match_python(tmp_path):
    site = parse_site('[hb-loss]\nblood_volume_method = "Lemmens"\nunit_hb_g = 55')
    cases = {
        "sex": ["M", "F", "F"], "height": [70, 64, 170], "weight": [176, 140, 140],
        "hb_pre": [14.2, 25, 13], "hb_post": [7.1, 6, 6], "rbc_units": [1, None, None],
    }  # fmt: skip
    units = {"height": INCH, "weight": POUND, "hb_pre": G_DL, "hb_post": HB_MMOL_L}
    evaluation = assert_parity("ironcalc", site.applied_to(CALCULATOR), cases, tmp_path, units)
    assert list(evaluation.refused) == [False, False, True]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    cases = pd.DataFrame([*(inputs for inputs, _, _ in CASES), MAN | {"hb_pre_g_l": "abc", "age": "n/a"}])
    cases = cases.assign(case=["007", "=1+1", "+1", "@x", "<r>a</r>"], ward="=cmd", visible_loss_ml=3)
    return xlcalc.workbook("hb-loss", tmp_path_factory.mktemp("book") / "book.xlsx", cases=cases, rows=7)


@pytest.mark.parametrize("engine", ENGINES)
def test_every_formula_stores_its_value(engine, book):
    assert_stored_values(engine, book)


def test_worked_cases_in_the_cohort_with_unused_rows_blank(book):
    read, names = recalculate("ironcalc", book), defined_names(book)

    def column(name):
        sheet, top, place = names[name]
        return [read(sheet, top + row, place) for row in range(7)]

    for place, output in enumerate(OUTPUTS):
        expected = [pytest.approx(values[place], abs=0.05) for _, _, values in CASES]
        assert column(f"cohort_{output}") == [*expected, None, None, None]
    assert column("cohort_status")[4:] == ["refused", None, None]
    assert read("self_checks_failed") == 0
    sheet, _, place = names["entries_cohort"]
    assert [read(sheet, row, place) for row in range(7, 12)] == ["007", "=1+1", "+1", "@x", "<r>a</r>"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"patient_hb_pre": None}, "Hb before surgery is blank"),
        ({"patient_hb_pre": "high"}, "Hb before surgery is text"),
        ({"patient_hb_pre": "=1/0"}, "Hb before surgery is missing or an error"),
        ({"patient_hb_pre": 14.2}, "Hb before surgery is outside 30 to 250 g/L"),
        ({"patient_sex": "?"}, "Sex is not female or male"),
        ({"patient_rbc_units": "two"}, "between the samples is text"),
        ({"unit_hb_g": None}, "Settings"),
        ({"loss_men_height": "0,165"}, "Settings"),
        ({"blood_volume_method": "Nadle"}, "Settings"),
    ],
)
def test_a_bad_cell_gives_a_reason_and_no_number(book, changes, reason):
    read = recalculate("ironcalc", book, changes)
    assert (read("result_status"), read("result_hb_loss_g"), read("result_gross_ml")) == (
        "refused",
        None,
        None,
    )
    assert reason in read("result_notes")


def test_one_drop_down_sets_the_unit_of_both_samples(book):
    sheet, row, column = defined_names(book)["patient_hb_pre"]
    changes = {"patient_hb_pre": 15, "patient_hb_post": 12, (sheet, row, column + 1): "g/dL"}
    assert recalculate("ironcalc", book, changes)("result_hb_loss_g") == pytest.approx(134.8, abs=0.05)
    unchosen = recalculate("ironcalc", book, {(sheet, row, column + 1): None})
    assert "needs its unit chosen" in unchosen("result_notes")


def test_editing_a_coefficient_changes_the_results_and_says_so(book):
    read = recalculate("ironcalc", book, {"loss_men_intercept": 71.767})
    assert read("result_hb_loss_g") == pytest.approx(144.8, abs=0.05)
    assert read("self_checks_failed") > 0
    assert "edited" in read("Patient", 3, 1)


def test_a_wrong_known_answer_is_stored_as_a_failure(tmp_path):
    wrong = replace(CALCULATOR.known_answers[0], outputs={"hb_loss_g": 1})
    write_workbook(replace(CALCULATOR, known_answers=(wrong,)), tmp_path / "wrong.xlsx", rows=1)
    assert recalculate("ironcalc", tmp_path / "wrong.xlsx")("self_checks_failed") == 1
    assert (
        "do not use"
        in pd.read_excel(tmp_path / "wrong.xlsx", "Self-check", header=None, engine="calamine")[0][2]
    )


def test_a_filled_workbook_reads_back(book):
    results = xlcalc.calc(book)
    assert list(results.hb_loss_g[:4]) == pytest.approx([values[1] for _, _, values in CASES], abs=0.05)
    assert list(results.status[4:]) == ["refused"]


def test_outside_the_fitted_range_the_headline_leads_with_the_range(book):
    def headline(read):
        return [read("Patient", row, column) for row, column in ((4, 1), (5, 1), (5, 5), (5, 10))]

    assert headline(recalculate("ironcalc", book))[1:] == [
        pytest.approx(134.8, abs=0.05),
        "91 to 179 g",
        "OK",
    ]
    woman = {"sex": "F", "height": 165, "weight": 70, "hb_pre": 125, "hb_post": 70, "visible_loss": 1500}
    read = recalculate("ironcalc", book, {f"patient_{name}": value for name, value in woman.items()})
    low, estimate, high = (round(read(f"result_hb_loss{end}_g")) for end in ("_low", "", "_high"))
    caption, first, second, status = headline(read)
    assert (first, second) == (f"{low} to {high} g", f"{estimate} g")
    assert "range" in caption and "outside" in status


def test_a_doubt_about_the_reading_is_not_ok_in_the_workbook_either(tmp_path):
    cases = pd.DataFrame([MAN]).rename(columns={"hb_post_g_l": "Hb POD3 (g/L)"})
    path = xlcalc.workbook(
        "hb-loss", tmp_path / "late.xlsx", cases=cases, rows=2, columns={"hb_post": "Hb POD3 (g/L)"}
    )
    assert recalculate("ironcalc", path)("cohort_status") == "check"
    assert_stored_values("ironcalc", path)
