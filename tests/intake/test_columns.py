import tomllib

import pandas as pd
import pytest

import xlcalc
from xlcalc.core import catalogue
from xlcalc.core.inputs import Blank, Input
from xlcalc.intake.cases import read_cases
from xlcalc.intake.columns.finding import find_column
from xlcalc.intake.columns.header_index import Headers
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR

MAN = "sex,height_cm,weight_kg,hb_pre_g_l,hb_post_g_l{}\nM,180,80,150,120{}\n"

NAMED = {
    "sex": ["Gender", "Geschlecht", "SEX", "Sex (M/F)", "Patient sex", "Geschlecht (m/w)", "PatientSex"],
    "height": ["Größe [cm]", "Koerpergroesse", "Ht (in)", "height_m", "Height in cm", "heightCm", "GRÖSSE"],
    "weight": ["Gewicht", "Wt (lbs)", "Body weight, kg", "Körpergewicht [kg]"],
    "age": ["Alter", "Age (years)", "Age at surgery", "age_yrs"],
    "hb_pre": ["Pre-op Hb (g/dL)", "preop_hb", "Hb vor OP", "Hb.prae", "Hb präoperativ", "PreOpHb", "HbPre",
               "Baseline haemoglobin", "Hb g/dL pre-op", "Ausgangs-Hb", "Hb (pre-op)", "PREHB",
               "Hb-Wert vor OP", "Hb day -1", "Hb D-1"],
    "hb_post": ["HGB POD1", "Hb day 1", "Post-op Hb", "Hb nach OP", "Hb 24h", "hb_post_mmol_l", "Hb 1. POD",
                "Postoperative day 1 hemoglobin", "hbpostop"],
    "hct_pre": ["Hkt präop (%)", "Preoperative hematocrit", "Hct pre %"],
    "rbc_units": ["Units transfused intraop", "PRBC in theatre", "EK intraoperativ", "Anzahl EK im OP",
                  "RBC units between samples", "RBC (units) first 24 h", "RBC_UNITS", "intraop_rbc",
                  "Red-cell units given (units)"],
    "rbc_units_stay": ["RBC units during stay", "EK gesamter Aufenthalt", "pRBCs transfused this admission",
                       "Units transfused (whole stay)", "In-hospital RBC units"],
    "donor_red_cells": ["Intraop PRBC (mL)", "EK Volumen intraop", "Donor red cells given (mL)"],
    "salvaged": ["Cell saver (mL)", "MAT [ml]", "Cell salvage volume"],
    "visible_loss": ["EBL", "Estimated blood loss (mL)", "Blutverlust intraop"],
}  # fmt: skip
STRANGERS = [
    "HbA1c", "Pre-op HbA1c", "MCH", "MCHC pre", "Birth weight", "Geburtsgewicht", "Ideal weight", "Hb drop",
    "Gestational age", "Hb POD3", "Hb POD10", "Hb pre (mg/dL)", "Age (months)", "Hb pre date", "RBC",
    "RBC units", "Units transfused", "EK", "PRBC (mL)", "RBC on admission", "Hb day-1",
    "Hb day -2", "RBC units ICU stay", "MetHb post", "Weight (g)",
    *(output.name for output in CALCULATOR.outputs),
]  # fmt: skip


def inputs_named_by(header, calculator=CALCULATOR):
    headers = Headers([header], calculator.inputs)
    return [wanted.name for wanted in calculator.inputs if headers.fitting(wanted)]


@pytest.mark.parametrize("name", NAMED)
def test_usual_headers(name):
    assert {header: inputs_named_by(header) for header in NAMED[name]} == {h: [name] for h in NAMED[name]}


def test_similar_names_are_not_matches():
    assert [header for header in STRANGERS if inputs_named_by(header)] == []


@pytest.mark.parametrize("name", catalogue.shipped())
def test_each_input_is_named_by_its_own_column_and_label_alone(name):
    calculator = catalogue.calculator(name)
    for wanted in calculator.inputs:
        for header in (wanted.column, wanted.label):
            assert inputs_named_by(header, calculator) == [wanted.name]
    assert [output.name for output in calculator.outputs if inputs_named_by(output.name, calculator)] == []


def test_the_reading_is_printed_with_units(calc, text_file):
    done = calc(text_file("Gender,Ht,Wt,Pre-op Hb (g/dL),HGB POD1\nM,1.8,80,15,12\n"))
    assert done.losses == [134.8]
    for line in ("“Ht”, m (from the values)", "“Pre-op Hb (g/dL)”, g/dL", "“HGB POD1”, g/dL (as “Pre-op Hb"):
        assert line in done.err


@pytest.mark.parametrize("rival", ["Hb post-op", "hb_post_g_l"])
def test_two_columns_that_fit_are_both_offered(calc, text_file, rival):
    path = text_file(MAN.format(f",{rival}", ",110"))
    done = calc(path)
    assert done.status == 2 and "--column hb_post=hb_post_g_l or --column hb_post=" in done.err
    assert calc(path, "--column", "hb_post=hb_post_g_l").losses == [134.8]


def test_all_that_is_unclear_comes_in_one_message(calc, text_file):
    done = calc(text_file("sex,height,HbA1c,Hb pre,Hb POD3\n1,180,6,8.5,7\n2,170,5,8.1,7\n"))
    assert done.status == 2 and done.err.count("Error") == 1
    for offer in ("--code sex=", "--set weight_kg=", "--unit hb_pre=mmol/L", '--column hb_post="Hb POD3"'):
        assert offer in done.err
    assert "=HbA1c" not in done.err


@pytest.mark.parametrize(
    "header", ["Transfusion", "Blood given intraop", "Bluttransfusion", "Cell saver used"]
)
def test_a_column_that_may_be_transfusion_is_not_passed_over(calc, text_file, header):
    done = calc(text_file(MAN.format(f",{header}", ",2")))
    assert done.status == 2 and "may record blood given" in done.err
    assert calc(text_file(MAN.format(f",{header}", ",no"))).losses == [134.8]


def test_such_a_column_is_taken_or_declined_as_told(calc, text_file):
    path = text_file(MAN.format(",Transfusion", ",2"))
    assert calc(path, "--column", "rbc_units=Transfusion").losses == [234.8]
    assert calc(path, "--column", "rbc_units=").losses == [134.8]
    flags = text_file(MAN.format(",EC", ",no") + "M,180,80,150,120,yes\n")
    assert calc(flags, "--column", "rbc_units=EC", "--code", "rbc_units=no=0").losses == [134.8, None]


def test_no_transfusion_is_assumed_only_without_any_such_column(calc, text_file):
    assert calc(text_file(MAN.format("", ""))).err.count("no transfusion is assumed") == 1
    assert "is assumed" not in calc(text_file(MAN.format(",donor_red_cells_ml", ",0"))).err


def test_one_value_for_all_rows(calc, text_file):
    path = text_file("weight_kg,hb_pre_g_l,hb_post_g_l\n80,150,120\n80,150,120\n")
    assert calc(path, "--set", "sex=M", "--set", "height_m=1.8").losses == [134.8, 134.8]
    done = calc(path, "--set", "sex=M", "--set", "height_cm=18")
    assert done.status == 2 and "outside 120 to 230 cm" in done.err


def test_a_saved_reading_needs_no_options_and_keeps_comments(calc, text_file):
    path = text_file("S,Größe,Gewicht,first,second\n1,180,80,9.311,7.449\n2,165,65,8.38,6.518\n")
    site = text_file('# Our ward\n[columns]\nprime = "Prime" # perfusion\n', "site.toml")
    options = ["--column", "sex=S", "--code", "sex=1=male,2=female", "--column", "hb_pre=first"]
    options += ["--column", "hb_post=second", "--unit", "hb_pre=mmol/L", "--save-site", site]
    assert calc(path, *options).losses == [134.8, 95.5]
    assert calc(path, "--site", site).losses == [134.8, 95.5]
    saved = site.read_text(encoding="utf-8")
    assert "# Our ward" in saved and "# perfusion" in saved
    assert tomllib.loads(saved)["columns"]["height"] == "Größe"


def test_a_site_file_gives_way_to_what_the_file_says(calc, text_file):
    site = '[columns]\nhb_post = "Hb2"\n[units]\nhb_pre = "g/dL"\n[set]\nsex = "F"\nprime_ml = 1200\n'
    assert calc(text_file(MAN.format("", "")), "--site", text_file(site, "site.toml")).losses == [134.8]


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ('[columns]\nhb_per = "x"', "Did you mean hb_pre"),
        ('[read]\ndateorder = "dmy"', "date_order"),
        ('[read]\ndate_order = "british"', "dmy, mdy"),
        ('[units]\nhb_pre = "stone"', "not a unit of"),
        ('[codes]\nsex = "1=male"', "must be a table"),
        ('[labs.codes]\nhgb = "1"', "lab code"),
    ],
)
def test_typos_in_a_site_file(calc, text_file, site, message):
    done = calc(text_file(MAN.format("", "")), "--site", text_file(site, "site.toml"))
    assert done.status == 2 and message in done.err


def test_a_mistyped_keyword_is_refused(text_file):
    with pytest.raises(xlcalc.XlcalcError, match="no option called 'unit'"):
        xlcalc.calc(text_file(MAN.format("", "")), unit={"hb_pre": "g/dL"})


def test_a_fitted_models_features_are_found_by_their_exact_header():
    table = pd.DataFrame({"Na (serum)": ["140"], "Na serum": ["3"], "x.1": [7]})
    inputs = [Input("na_serum", "Na (serum)"), Input("x_1", "X 1"), Input("k", "K", blank=Blank.IMPUTE)]
    cells = read_cases(table, inputs).cells
    assert {name: column.values[0] for name, column in cells.items()} == {"na_serum": 140, "x_1": 7}


def test_transfused_units_are_not_taken_for_those_in_a_bypass_prime(calc, text_file):
    site = text_file('[columns]\nrbc_units = "Units transfused"', "site.toml")
    path = text_file("Weight,Hb,Prime (mL),Age,Units transfused\n65,130,1200,70,3\n")
    done = calc(path, "--calculator", "bypass", "--site", site)
    assert float(done.rows[0]["hb_cpb_80_g_l"]) == pytest.approx(105.6, abs=0.05)
    assert "Not used: “Units transfused”" in done.err


def test_find_column():
    table = pd.DataFrame(columns=["Surgeon Name", "a b", "a_b"])
    assert find_column(table, "surgeon_name") == "Surgeon Name"
    for name, message in (("Surgeon Nmae", "Did you mean “Surgeon Name”"), ("A-B", "could be any")):
        with pytest.raises(xlcalc.XlcalcError, match=message):
            find_column(table, name)


@pytest.mark.parametrize(
    ("file", "understood", "needed"),
    [
        ("zurich-postpartum/bloodloss.csv", ["Hb.prae”, g/L", "Hb.post”, g/L"],
         ["--set sex=", "--set height_cm=", "--set weight_kg=", "--column rbc_units=EC"]),
        ("vitaldb/clinical_data.csv", ["preop_hb”, g/dL", "height”, cm", "intraop_rbc”, units"],
         ["--column hb_post=", "--labs"]),
    ],
)  # fmt: skip
def test_real_exports_get_one_message(calc, data, file, understood, needed):
    done = calc(data / file)
    before, _, after = done.err.partition("Still needed:")
    assert done.status == 2 and done.err.startswith("Error") and done.err.count("Error") == 1
    assert all(text in before for text in understood) and all(text in after for text in needed)
