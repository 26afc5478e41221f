"""REDCap, SPSS, Stata and SAS. The man loses 134.8 g, and a unit adds 50 g."""

import datetime

import pandas as pd
import pyreadstat
import pytest

from xlcalc.intake.files.tables import read_table

REPEATS = "record_id,redcap_repeat_instrument,redcap_repeat_instance,sex,height,weight,hb_preop,hb_postop"
RECORDS = "1,,,M,180,80,150,120{0}\n2,,,M,180,80,150,120{0}\n"


def with_form(form, headers, *entries):
    rows = [f"1,{form},{number},,,,,,{entry}\n" for number, entry in enumerate(entries, start=1)]
    return f"{REPEATS},{headers}\n" + RECORDS.format("," * (headers.count(",") + 1)) + "".join(rows)


@pytest.mark.parametrize(
    "text",
    [
        "record_id,redcap_event_name,sex,height,weight,hb_preop,hb_postop\n"
        "1,baseline_arm_1,M,180,80,150,\n1,day_1_arm_1,,,,,120\n2,baseline_arm_2,M,180,80,150,\n"
        "2,day_1_arm_2,,,,,120\n",
        "study_id,redcap_event_name,sex,height,weight,hb,labs_complete\n1,baseline_arm_1,M,180,80,150,2\n"
        "2,baseline_arm_1,M,180,80,150,2\n1,pod_1_arm_1,M,,82,120,2\n1,pod_3_arm_1,,,,100,0\n"
        "2,pod_1_arm_1,,,80,120,2\n",
        "Record ID,Event Name,Gender,Height (cm),Weight (kg),Haemoglobin (g/L)\n"
        + "".join(
            f"{n},Pre-op (Arm 1: TXA),Male,180,80,150\n{n},Day 1 (Arm 1: TXA),,,,120\n" for n in (1, 2)
        ),
    ],
)
def test_events_become_one_row_a_record(calc, text_file, text):
    done = calc(text_file(text))
    assert done.losses == [134.8, 134.8] and {row["status"] for row in done.rows} == {"ok"}


def test_an_event_that_is_not_day_1_is_asked_about(calc, text_file):
    text = "id,redcap_event_name,sex,height,weight,hb\n1,preop_arm_1,M,180,80,150\n1,day_3_arm_1,,,,120\n"
    assert '--column hb_post="hb (day_3)"' in calc(text_file(text)).err


@pytest.mark.parametrize(
    ("headers", "entries", "loss"),
    [
        ("rbc_units", ["2", "1"], 284.8),
        ("rbc_units,given_date", ["1,2025-01-01", "1,2025-01-02"], 234.8),
        ("rbc_units", ["2", "99"], None),
        ("rbc_units", ["2", "unknown"], None),
        ("rbc_units,status", ["2,given", "1,returned"], None),
    ],
)
def test_repeated_amounts_add_up(calc, text_file, headers, entries, loss):
    assert calc(text_file(with_form("transfusion", headers, *entries))).losses == [loss, 134.8]


def test_the_order_of_columns_does_not_matter_but_the_record_does(calc, text_file):
    text = with_form("transfusion", "rbc_units", "2", "1")
    backwards = "".join(",".join(line.split(",")[::-1]) + "\n" for line in text.splitlines())
    assert calc(text_file(backwards)).losses == [284.8, 134.8]
    assert "cannot be joined" in calc(text_file(text.replace("1,transfusion,2", ",transfusion,2"))).err


def test_plasma_is_not_added_to_red_cells(calc, text_file):
    path = text_file(with_form("transfusion", "units,product", "2,RBC", "4,FFP"))
    assert calc(path, "--column", "rbc_units=units").losses == [None, 134.8]


def test_a_form_of_transfusions_with_no_amount_is_asked_about(calc, text_file):
    path = text_file(with_form("transfusion", "bag", "G1", "G2"))
    assert "“transfusion (entries)” may record blood" in calc(path).err
    assert calc(path, "--column", "rbc_units=transfusion (entries)").losses == [234.8, 134.8]


def test_repeated_values_that_differ_refuse_the_record(calc, text_file):
    done = calc(text_file(f"{REPEATS}\n1,,,M,180,80,150,\n1,labs,1,,,,,120\n1,labs,2,,,,,110\n"))
    assert done.losses == [None] and "120 | 110" in done.rows[0]["notes"]


def test_a_repeating_form_of_operations_keeps_its_rows(calc, text_file):
    text = f"{REPEATS},rbc_units\n1,,,M,180,80,,,\n1,operation,1,,,,150,120,0\n1,operation,2,,,,150,120,2\n"
    assert calc(text_file(text + "2,,,M,180,80,,,\n")).losses == [134.8, 234.8, None]


CODED = pd.DataFrame(
    {
        "v1": [1.0, 1, 2, 1],
        "v2": [180.0, 180, 165, 180],
        "wt": [176.37, 176.37, 143.3, 176.37],
        "v4": [15, 15, 13.5, 15],
        "v5": [12, 12, 10.5, 12],
        "v6": [0.0, 2, 0, 9],
        "opdate": [datetime.date(2025, 3, 4)] * 4,
    }
)
LABELS = [
    "Sex",
    "Height (cm)",
    "Weight (lb)",
    "Hb pre-op (g/dL)",
    "Hb day 1 (g/dL)",
    "RBC units intraop",
    None,
]
SEXES = {1: "Male", 2: "Female"}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.sav", {"variable_value_labels": {"v1": SEXES, "v6": {0: "none"}}, "missing_ranges": {"v6": [9]}}),
        ("a.zsav", {"variable_value_labels": {"v1": SEXES, "v6": {9: "not recorded"}}, "compress": True}),
        ("a.dta", {"variable_value_labels": {"v1": SEXES}, "missing_user_values": {"v6": ["a"]}}),
    ],
)
def test_labels_and_missing_codes(calc, tmp_path, name, options):
    table = CODED.assign(v6=[0, 2, 0, "a"]) if name == "a.dta" else CODED
    write = pyreadstat.write_dta if name == "a.dta" else pyreadstat.write_sav
    write(table, tmp_path / name, column_labels=LABELS, **options)
    done = calc(tmp_path / name)
    assert done.losses == [134.8, 234.8, 95.5, None] and "is missing" in done.rows[3]["notes"]
    assert (done.rows[2]["v1"], done.rows[2]["opdate"]) == ("Female", "2025-03-04")


def test_sas_transport(calc, tmp_path):
    pyreadstat.write_xport(CODED[:3], tmp_path / "a.xpt", column_labels=LABELS)
    assert calc(tmp_path / "a.xpt", "--code", "sex=1=male,2=female").losses == [134.8, 234.8, 95.5]


def test_a_label_can_say_that_a_column_is_blood_or_another_day(calc, tmp_path):
    table = CODED[:2].rename(columns={"v5": "hb_post"}).assign(v1="M")
    labels = [*LABELS[:4], "Hb on day 3 (g/dL)", "Blood transfused", None]
    pyreadstat.write_sav(table, tmp_path / "a.sav", column_labels=labels)
    assert "“v6” may record blood" in calc(tmp_path / "a.sav").err
    assert "day 3" in calc(tmp_path / "a.sav", "--ignore", "v6").rows[0]["notes"]


def test_yes_and_no_labels_are_no_count(calc, tmp_path):
    meanings = {"v1": SEXES, "v6": {1: "yes", 2: "no"}}
    table = CODED[:2].assign(v6=[1.0, 2])
    pyreadstat.write_sav(table, tmp_path / "a.sav", column_labels=LABELS, variable_value_labels=meanings)
    assert calc(tmp_path / "a.sav").losses == [None, 134.8]


def test_an_open_band_is_no_count(calc, tmp_path):
    meanings = {"v1": SEXES, "v6": {4: "4 or more"}}
    table = CODED[:2].assign(v6=[4.0, 2])
    pyreadstat.write_sav(table, tmp_path / "a.sav", column_labels=LABELS, variable_value_labels=meanings)
    assert calc(tmp_path / "a.sav").losses == [None, 234.8]


def test_whole_numbers_stay_whole(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"id": [123456789012.0, None]}), tmp_path / "a.sav")
    assert str(read_table(tmp_path / "a.sav")["id"][0]) == "123456789012"


@pytest.mark.parametrize("name", ["a.sav", "a.dta", "a.sas7bdat", "a.xpt", "a.por"])
def test_a_damaged_file(calc, tmp_path, name):
    pyreadstat.write_sav(CODED, tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[name != "a.sav" : 300])
    done = calc(tmp_path / name)
    assert done.status == 2 and "damaged" in done.err
