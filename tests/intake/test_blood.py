"""Every column that may record blood given is used or asked about, and a code is never an amount.

The man loses 134.8 g, and each unit between the samples adds 50 g.
"""

import csv
import io
import random
import tomllib

import pandas as pd
import pytest

import xlcalc
from xlcalc.core import catalogue
from xlcalc.intake.cases import read_cases
from xlcalc.intake.columns.blood import may_record_blood
from xlcalc.intake.columns.periods import other_sample_time

MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}
INPUTS = catalogue.calculator("hb-loss").inputs

BLOOD = """RBC units|PRBCs|No. of units|Blood Tx|BT|Transfusion count|Whole blood (units)|EK gesamt|EKs postop
Ery-Konz.|Anzahl Konserven|Fremdblut|Transfusionsbedarf|EK-Gabe|txn_rbc|units_periop|Allogeneic blood|LTOWB
Packed cells|Blood replaced|O neg units|RBC/FFP|Blutersatz|numRBC|Units given on ward|RBC units >24h|Vollblut
rbc_units (postop)|Total RBC units|RBC units on admission|Drain reinfusion|Pump blood"""
NO_BLOOD = """Blood group|Blood pressure|Blood loss|Blood volume|Antibiotic given|Heparin units|Unit|Unit no
Alcohol (units/week)|FFP units|Platelets transfused|Units crossmatched|Transfusion consent|EKG|MTP joint
Previous transfusion|Number of operations|WB status|Hb units|Blutgruppe|Cell saver collected|CRC stage"""


def headers(listing):
    return listing.replace("\n", "|").split("|")


def losses(*units):
    return [None if count is None else round(134.8 + 50 * count, 1) for count in units]


@pytest.fixture
def men(text_file):
    """A file of the same man, with further columns."""

    def write(columns):
        text = io.StringIO()
        rows = ([*MAN.values(), *row] for row in zip(*columns.values(), strict=True))
        csv.writer(text).writerows([[*MAN, *columns], *rows])
        return text_file(text.getvalue())

    return write


def test_headers_that_may_be_blood_given():
    assert [header for header in headers(BLOOD) if not may_record_blood(header)] == []
    assert [header for header in headers(NO_BLOOD) if may_record_blood(header)] == []


@pytest.mark.parametrize("beside", [{}, {"rbc_units": [1, 0]}, {"rbc_units_stay": [7, 1]}])
def test_each_is_asked_about_also_beside_another(beside):
    for header in headers(BLOOD):
        with pytest.raises(xlcalc.XlcalcError, match="may record blood given") as raised:
            read_cases(pd.DataFrame({**MAN, header: [2, 3], **beside}), INPUTS)
        assert f"“{header}” may" in str(raised.value)


def test_a_header_that_does_not_say_when_is_taken_as_told(calc, men):
    path = men({"RBC units": [2, 0]})
    asked = calc(path).err
    assert '--column rbc_units="RBC units"' in asked and '--column rbc_units_stay="RBC units"' in asked
    assert calc(path, "--column", "rbc_units=RBC units").losses == losses(2, 0)
    stay = calc(path, "--column", "rbc_units_stay=RBC units")
    assert stay.losses == losses(0, 0) and [row["status"] for row in stay.rows] == ["check", "ok"]
    assert calc(path, "--ignore", "RBC units").losses == losses(0, 0)


def test_our_own_names_and_the_period_need_no_question(calc, men):
    assert calc(men({"rbc_units": [1, 0], "rbc_units_stay": [3, 2]})).losses == losses(1, 0)
    done = calc(
        men({"EK intraop": [2, 2, 0], "EK gesamter Aufenthalt": [2, 3, 0]}), "--column=rbc_units=EK intraop"
    )
    assert done.losses == losses(2, 2, 0)
    assert ["Only “EK intraop” is counted" in row["notes"] for row in done.rows] == [False, True, False]


def test_columns_are_added_up(calc, men):
    path = men({"RBC theatre": [3, 2, "", 1, -1, 99], "RBC ward": [1, "", "", "n/a", 3, 1]})
    assert '--column rbc_units="RBC theatre" --column rbc_units="RBC ward"' in calc(path).err
    both = ["--column", "rbc_units=RBC theatre", "--column", "rbc_units=RBC ward"]
    assert calc(path, *both).losses == losses(4, 2, 0, None, None, None)
    frame = xlcalc.calc(path, columns={"rbc_units": ["RBC theatre", "RBC ward"]})
    assert frame["hb_loss_g"][0] == pytest.approx(334.8, abs=0.05)


def test_theatre_stays_between_the_samples_when_it_is_part_of_the_stay(men):
    path = men({"RBC theatre": [3, 0], "RBC ward": [1, 2]})
    cells = read_cases(path, INPUTS, columns={"rbc_units_stay": ["RBC theatre", "RBC ward"]}).cells
    assert (cells["rbc_units"].values.tolist(), cells["rbc_units_stay"].values.tolist()) == ([3, 0], [4, 2])


def test_only_amounts_add_up(calc, men):
    done = calc(men({"A": [140], "B": [130]}), "--column", "hb_pre=A", "--column", "hb_pre=B")
    assert done.status == 2 and "2 columns fit" in done.err


def test_answers_are_saved_and_a_new_column_is_still_asked_about(calc, men, tmp_path):
    columns, site = {"EK OP": [1], "EK Station": [2], "EK Reha": [5]}, tmp_path / "site.toml"
    answers = ["--column", "rbc_units=EK OP", "--column", "rbc_units=EK Station", "--ignore", "EK Reha"]
    assert calc(men(columns), *answers, "--save-site", site).losses == losses(3)
    assert tomllib.loads(site.read_text())["read"]["ignore"] == ["EK Reha"]
    assert calc(men(columns), "--site", site).losses == losses(3)
    assert "“Vollblut” may" in calc(men(columns | {"Vollblut": [1]}), "--site", site).err
    assert "no column called 'EK Station'" in calc(men({"EK OP": [1]}), "--site", site).err


@pytest.mark.parametrize(
    "beside",
    [
        {"Transfused": ["yes", "no", "yes"]},
        {"RBC given": [1, 0, 1]},
        {"Units transfused": [2, 0, 3]},
        {"EK OP": [1, 0, 3], "EK Station": [1, 0, 0]},
        {"Transfusion date": ["2025-01-02", "", "2025-02-03"]},
        {"RBC": [4.5, 4.1, 3.9], "RBC 24h": [3.5, 3.1, 2.9]},
        {"Whole blood": [0, "", "none"]},
    ],
)
def test_a_column_that_tells_nothing_new_is_no_question(calc, men, beside):
    assert calc(men({"rbc_units": [2, 0, 3], **beside})).losses == losses(2, 0, 3)


@pytest.mark.parametrize(
    "columns",
    [
        {"Units transfused": [0, 0], "Units transfused intraop": [3, 0]},
        {"rbc_units": [0, 0], "Blood products": ["RBC x2", ""]},
        {"salvaged_ml": [300, 0], "Drain reinfusion": [200, 0]},
        {"RBC intraop": [280, 560]},
    ],
)
def test_columns_that_disagree_stop_the_run(calc, men, columns):
    done = calc(men(columns))
    assert done.status == 2 and "may record blood given" in done.err


@pytest.mark.parametrize(
    "beside",
    [{"Transfused?": ["yes", "no"]}, {"Comments": ["2 units of blood on the ward", "no transfusion"]}],
)
def test_blood_that_is_mentioned_with_no_amount_is_not_ok(calc, men, beside):
    assert [row["status"] for row in calc(men({"rbc_units": [0, 0], **beside})).rows] == ["check", "ok"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("RBC transfused (1=yes, 2=no)", [1, 2, 2]),
        ("EK (ja=1, nein=0)", [1, 0, 0]),
        ("Units (0 = none, 1 = 1-2, 2 = more)", [0, 1, 2]),
        ("RBC y/n", [0, 1, 0]),
        ("Transfused", [0, 1, 0]),
        ("Transfusion", [2, 1, 2]),
    ],
)
def test_a_code_is_no_count(calc, men, header, cells):
    done = calc(men({header: cells}), "--column", f"rbc_units={header}")
    assert done.status == 2 and "--code rbc_units=" in done.err


def test_codes_are_read_as_told(calc, men):
    named = (men({"Transfusion": [2, 1, 2]}), "--column", "rbc_units=Transfusion")
    assert calc(*named, "--code", "rbc_units=1=missing,2=no").losses == losses(0, None, 0)
    assert calc(*named, "--unit", "rbc_units=units").losses == losses(2, 1, 2)


def test_codes_for_missing_are_neither_amounts_nor_none(calc, men):
    path = men({"rbc_units": [99, 999, -9, 7, ".", "none"]})
    assert calc(path).losses == losses(None, None, None, 7, None, 0)
    for meant in ("missing", "unknown", ""):
        assert calc(path, "--code", f"rbc_units=7={meant}").losses[3] is None
    assert calc(path, "--code", "rbc_units=99=99").losses[0] == losses(99)[0]
    assert calc(men({"RBC units intraop (9 = unknown)": [9, 2]})).losses == losses(None, 2)
    assert calc(men({"salvaged_ml": [9999, 999, 0]})).losses == losses(None, None, 0)


def test_an_optional_code_leaves_only_its_own_result_empty(calc, men):
    done = calc(men({"ebl_ml": [300, 999, 9999], "age": [99, 999, 50]}))
    assert done.losses == losses(0, 0, 0)
    assert [bool(row["hidden_loss_ml"]) for row in done.rows] == [True, False, False]


def test_99_and_999_are_values_where_patients_have_them():
    weighed = [999, 99, *range(301, 1500, 37)]
    table = pd.DataFrame({**MAN, "weight_kg": 99, "hb_post_g_l": 99, "measured_loss_ml": weighed})
    cells = read_cases(table, INPUTS).cells
    assert cells["measured_loss"].values.tolist() == weighed and not any(c.problems for c in cells.values())


@pytest.mark.parametrize(
    ("header", "time"),
    [
        ("Hb POD3", "day 3"), ("Hb 2. postop. Tag", "day 2"), ("hb_pod2_g_dl", "day 2"),
        ("Hb 72h", "72 hours"), ("Hb third day", "day 3"), ("Hb POD1-3", "day 1 to 3"),
        ("Hb day -1", "day -1"), ("Hb POD0", "day 0"), ("Hb bei Entlassung", "discharge"),
        ("Lowest Hb", "the lowest value"), ("Hb POD 1", ""), ("Hb 24h", ""), ("hb_post_g_dl", ""),
        ("Second Hb", ""), ("Hb2", ""), ("Hb day 1 08:00", ""),
    ],
)  # fmt: skip
def test_the_time_that_a_header_names(header, time):
    assert other_sample_time(header) == time


def test_a_sample_from_another_day_is_not_ok(calc, text_file):
    path = text_file("sex,height,weight,Hb pre,Hb POD3\nM,180,80,150,120\n")
    site = text_file('[columns]\nhb_post = "Hb POD3"', "site.toml")
    for options in (["--column", "hb_post=Hb POD3"], ["--site", site]):
        (row,) = calc(path, *options).rows
        assert row["status"] == "check" and "day 3" in row["notes"]
    assert read_cases(path, INPUTS, site=site).post_sample == "day 3"
    book = xlcalc.workbook("hb-loss", path.with_suffix(".xlsx"), cases=path, rows=1, site=site)
    assert calc(book).rows[0]["status"] == "check"


@pytest.mark.parametrize("day_before", ["Hb day -1", "Hb D-1", "Hb Tag −1", "hb_day_-1", "Hb day-1"])
def test_the_day_before_is_never_the_day_after(calc, text_file, day_before):
    done = calc(text_file(f"sex,height,weight,Hb baseline,{day_before},Hb day 2\nM,180,80,150,141,100\n"))
    assert done.status == 2 and "No column for “Hb after surgery”" in done.err


def test_random_columns_give_the_truth_or_a_stop():
    chance, outcomes = random.Random(0), []
    clear = ["rbc_units", "RBC units between samples", "EK intraop", "Units transfused in the first 24 h"]
    for _ in range(60):
        named = [chance.choice(clear), *chance.sample(headers(BLOOD)[:-2], chance.choice([0, 0, 1, 2]))]
        given = {header: [chance.choice([0, 0, 1, 2, 4]) for _ in range(11)] + [3] for header in named}
        others = {header: range(1, 13) for header in chance.sample(headers(NO_BLOOD), 3)}
        try:
            units = read_cases(pd.DataFrame({**MAN, **given, **others}), INPUTS).cells["rbc_units"].values
        except xlcalc.XlcalcError:
            outcomes.append(len(named) > 1)
        else:
            outcomes.append(units.tolist() == pd.DataFrame(given).sum(axis=1).tolist())
    assert all(outcomes)
