"""What goes wrong in ordinary use, across commands."""

import pandas as pd
import pytest

import xlcalc
from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.numerals import at_limits
from xlcalc.tasks.hb_loss import example as hb_loss
from xlcalc.tasks.transfusion import example as transfusion

# One file that serves both hb-loss and bypass.
BOTH = "sex,height_cm,weight_kg,age,prime_ml,hb_pre_g_l,hb_post_g_l{}\nM,180,80,50,1200,150,120{}\n"
BYPASS = ("--calculator", "bypass")
# 150 g/L in 5.6 L, with 1.2 L of prime, and then with a unit of 50 g in 0.28 L too.
CLEAR_PRIME, ONE_UNIT = pytest.approx(840 / 6.8), pytest.approx(890 / 7.08)


def on_bypass(done):
    return float(done.rows[0]["hb_cpb_age_g_l"])


@pytest.mark.parametrize("calculator", ["hb-loss", "bypass"])
def test_a_site_cannot_give_every_patient_red_cells(calc, text_file, calculator):
    cases, site = text_file(BOTH.format("", "")), text_file("[set]\nrbc_units = 1", "site.toml")
    done = calc(cases, "--site", site, "--calculator", calculator)
    assert done.status == 2 and "prime_rbc_units" in done.err
    assert calc(cases, "--site", site, "--calculator", calculator, "--set", "rbc_units=2").status == 0


@pytest.mark.parametrize("option", [("--set", "rbc_units=1"), ("--column", "rbc_units=Bags")])
def test_saved_units_in_the_prime_are_no_transfusion(calc, text_file, option):
    cases, site = text_file(BOTH.format(",Bags", ",1")), text_file("[set]\nrbc_units = 0", "site.toml")
    assert on_bypass(calc(cases, *BYPASS, "--site", site)) == CLEAR_PRIME
    assert on_bypass(calc(cases, *BYPASS, *option, "--save-site", site)) == ONE_UNIT
    assert on_bypass(calc(cases, *BYPASS, "--site", site)) == ONE_UNIT
    assert on_bypass(calc(cases, *BYPASS, "--site", site, "--set", "rbc_units=0")) == CLEAR_PRIME
    assert calc(cases, "--site", site).losses == [134.8]


def test_units_set_for_one_file_are_not_saved(calc, text_file, tmp_path):
    cases, site = text_file(BOTH.format("", "")), tmp_path / "site.toml"
    done = calc(cases, "--set", "rbc_units=2", "--save-site", site)
    assert done.losses == [234.8] and "not saved" in done.err
    assert calc(cases, "--site", site).losses == [134.8]


def test_swapped_samples_are_pointed_out(calc, text_file):
    cases = hb_loss.simulate(20, seed=0)
    assert "ROSE" not in calc(text_file(cases.to_csv(index=False))).err
    swapped = cases.rename(columns={"hb_pre_g_l": "hb_post_g_l", "hb_post_g_l": "hb_pre_g_l"})
    done = calc(text_file(swapped.to_csv(index=False)))
    assert done.status == 0 and "Hb ROSE in 20 of 20 cases" in done.err


def test_our_own_estimate_is_not_offered_as_the_visible_loss(calc, text_file, tmp_path):
    assert "visible_loss=blood_loss_ml" in calc(text_file(BOTH.format(",blood_loss_ml", ",300"))).err
    calc(text_file(BOTH.format("", "")), "-o", tmp_path / "results.csv")
    again = calc(tmp_path / "results.csv")
    assert again.losses == [134.8] and "visible_loss" not in again.err


@pytest.mark.parametrize("name", ["bypass", "transfusion", None])
def test_a_file_for_another_calculator_is_recognised(calc, text_file, name):
    columns = {"bypass": ",prime_ml", "transfusion": ",specialty", None: ",procedure"}[name]
    done = calc(text_file(f"weight_kg,hb_pre_g_l,age{columns}\n80,150,50,1200\n"))
    hints = [line for line in done.err.splitlines() if "--calculator" in line]
    assert done.status == 2 and [name in hint for hint in hints] == [True] * bool(name)


def test_a_feature_beyond_the_analysers_range_is_read_as_its_limit(caplog):
    cases = transfusion.simulate(1, seed=0).iloc[[0] * 5]
    cases = cases.assign(platelets_per_nl=["<20", "20", "", "20", "20"])
    cases = cases.assign(age=["50", "50", "50", "<18", "50"], hb_pre_g_l=["130"] * 4 + ["<80"])
    results = xlcalc.calc(cases, calculator="transfusion")
    beyond, limit, imputed = results["p_any"].iloc[:3]
    assert beyond == limit != imputed and "“<20” is read as that limit" in caplog.text
    assert results["status"].tolist()[3:] == ["refused"] * 2


@pytest.mark.parametrize("kind", ["str", object, "category"])
def test_only_a_sign_before_a_number_is_dropped(kind):
    column = pd.Series(["<5", ">= 1,5", "≤.3", "<LOD", "3<4"], dtype=kind)
    assert at_limits(column).tolist() == ["5", "1,5", ".3", "<LOD", "3<4"]


@pytest.mark.parametrize("reading", [{"columns": ["sex"]}, {"lab_codes": "hb=1"}, {"codes": {"sex": "1=M"}}])
def test_a_keyword_of_the_wrong_shape_is_explained(reading):
    with pytest.raises(XlcalcError, match="dictionary"):
        xlcalc.calc(hb_loss.simulate(3, seed=0), **reading)


def test_columns_may_be_named_by_numbers():
    assert xlcalc.agree(pd.DataFrame([[3, 1], [5, 4], [9, 6]]), 0, 1).bias == 2


def test_a_fit_stands_for_its_model():
    cases = hb_loss.simulate(40, seed=0)
    fitted = xlcalc.fit("hb-loss", cases)
    assert xlcalc.calc(cases, model=fitted).equals(xlcalc.calc(cases, model=fitted.model))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hb-loss", "sex,height_cm,weight_kg,hb_pre_g_l,hb_post_g_l\nM,180,80,150,120\n"),
        ("bypass", "weight_kg,hb_pre_g_l,prime_ml,age\n65,130,1200,70\n"),
        ("citrate", "post_filter_ica_mmol_l\n0.3\n"),
    ],
)
def test_a_workbook_is_filled_from_a_file_of_inputs_alone(command, calc, text_file, tmp_path, name, text):
    cases, book = text_file(text), tmp_path / "filled.xlsx"
    assert command("workbook", name, "--cases", cases, "--rows", 2, "-o", book).status == 0
    runs = [calc(source, "--calculator", name) for source in (cases, book)]
    (direct,), (read_back,) = (done.rows for done in runs)
    results = list(direct)[text.split()[0].count(",") + 1 :]
    assert [read_back[result] for result in results] == [direct[result] for result in results]
