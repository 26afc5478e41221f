"""Made-up laboratory exports for surgery on 13 March at 10:00. The right samples are 150 and 120 g/L."""

import re
import shlex

import pandas as pd
import pytest

from xlcalc.core.inputs import Input
from xlcalc.intake.cases import read_cases
from xlcalc.tasks.hb_loss.calculator import CALCULATOR

OPERATION = "patient_id,surgery_date,sex,height_cm,weight_kg\n1001,2025-03-13 10:00,M,180,80\n"
# The first sample, a decoy on the evening of surgery, the second sample, and a decoy nearer to 24 hours.
TIMES = {
    "@1": "2025-03-13 07:00",
    "@x": "2025-03-13 19:00",
    "@2": "2025-03-14 08:00",
    "@y": "2025-03-14 10:00",
}
PLAIN = "MRN,Time,Test,Value,Unit|1001,@1,Hb,150,g/L|1001,@2,Hb,120,g/L"

READ = {
    "collected and resulted": (
        "MRN,Result date,Collected date,Test,Value|1001,@x,@1,Hb,150|1001,@y,@x,Hb,135"
        "|1001,2025-03-15 13:00,@2,Hb,120"
    ),
    "Epic": (
        "PAT_MRN_ID,ORDER_TIME,SPECIMN_TAKEN_TIME,RESULT_TIME,COMPONENT_NAME,ORD_VALUE,REFERENCE_UNIT"
        "|1001,@1,@1,@x,HGB,15.0,g/dL|1001,@1,@2,@y,HGB,12.0,g/dL|1001,@1,@y,@y,HGB A1C,6.0,%"
    ),
    "German": (
        "PatNr;Auftragsdatum;Abnahmedatum;Abnahmezeit;Befunddatum;Analyt;Messwert;Einheit;Befundstatus"
        "|1001;12.03.2025;13.03.2025;07:00;13.03.2025;Hämoglobin;15,0;g/dl;Endbefund"
        "|1001;12.03.2025;14.03.2025;0800;15.03.2025;Hämoglobin;12,0;g/dl;validiert"
        "|1001;12.03.2025;14.03.2025;10:00;15.03.2025;freies Hämoglobin;9,0;mg/dl;validiert"
    ),
    "times that share a header": (
        "MRN,Received date,Time,Sample date,Time,Test,Result|1001,2025-03-13,11:00,2025-03-13,07:00,Hb,150"
        "|1001,2025-03-14,15:00,2025-03-14,08:00,Hb,120|1001,2025-03-14,10:00,2025-03-13,19:00,Hb,135"
    ),
    "wide": (
        "Hospital No,DOB,Sample Date/Time,WBC,Hb (g/dL),MCHC,Hct,Plt|1001,1950-01-01,@1,7,15.0,33,45,200"
        "|1001,1950-01-01,@y,7,,,,190|1001,1950-01-01,@2,9,12.0,33,36,180"
    ),
    "flags": (
        "MRN,Drawn,Test,Result,Units|1001,@1,Hb,15.0,g/dL|1001,@2,Hb,12.0 L,g/dL"
        "|1001,2025-03-15 07:00,Hb,13.5,g/dL"
    ),
    "two spellings": "MRN,Time,Test,Value,Unit|1001,@1,Haemoglobin,150,g/L|1001,@2,HB,12,g/dL",
    "look-alikes": (
        f"{PLAIN}|1001,@y,Ret-Hb,31,pg|1001,@y,Hb F,1,%|1001,@y,HBs Ag,0.1,|1001,@y,Hb im Urin,10,Ery/µl"
        "|1001,@y,Mean cell Hb,30,pg"
    ),
    "another fluid": (
        "MRN,Time,Specimen,Test,Value|1001,@1,Blood,Hb,150|1001,@2,EDTA blood,Hb,120"
        "|1001,@y,Drain fluid,Hb,45"
    ),
    "no result": f"{PLAIN}|1001,@y,Hb,clotted,|1001,@y,Hb,,g/L|1001,@y,Hb,storniert,g/L",
    "corrected": (
        "MRN,Time,Test,Value,Status|1001,@1,Hb,150,F|1001,@2,Hb,102,F|1001,@2,Hb,120,C|1001,@y,Hb,90,X"
    ),
    "withdrawn": (
        "MRN,Time,Test,Value,Status|1001,@1,Hb,150,final|1001,@2,Hb,120,|1001,@y,Hb,90,final"
        "|1001,@y,Hb,90,entered-in-error"
    ),
    "an unknown header over tests": "MRN,Time,Bez.,Value|1001,@1,Hb,150|1001,@2,Hb,120|1001,@y,Na,140",
    "an unknown header over statuses": (
        "MRN,Time,Test,Value,Stand|1001,@1,Hb,150,final|1001,@2,Hb,120,final|1001,@y,Hb,90,cancelled"
    ),
    "a mark for cancelled": "MRN,Time,Hb,Storno|1001,@1,150,|1001,@2,120,0|1001,@y,90,1",
    "wide beside a panel": "MRN,Time,Test,Hb,Plt|1001,@1,FBC,150,200|1001,@2,FBC,120,180",
    "the same twice": f"{PLAIN}|1001,@2,Hb,120,g/L",
    "a row number beside the patient": (
        "ID,Patient,Time,LOINC,Value,Unit|1,1001,@1,718-7,15,g/dL|1001,7,@y,718-7,9,g/dL"
        "|3,1001,@2,718-7,12,g/dL"
    ),
}  # fmt: skip
ASKED = {
    "a status": (
        "MRN,Time,Test,Value,Status|1001,@1,Hb,150,F|1001,@2,Hb,120,F|1001,@y,Hb,90,7", "--lab-code void=7",
    ),
    "an unknown time": (
        "MRN,Result time,T0,Test,Value|1001,@x,@1,Hb,150|1001,@x,@2,Hb,120", "--lab-column time=T0",
    ),
    "the order's time": ("MRN,Ordered,Test,Value|1001,@1,Hb,150|1001,@2,Hb,120", "--lab-column time=Ordered"),
    "unknown tests": ("MRN,Time,K,Value|1001,@1,a,150|1001,@2,b,120", "--lab-column label="),
    "a blood gas": (f"{PLAIN}|1001,@y,Hb (BGA),110,g/L", "--lab-code hb=Hb"),
    "an unknown unit": ("MRN,Time,Test,Value,Unit|1001,@1,Hb,150,g/L|1001,@2,Hb,12,gr/dl", "--unit hb=g/dL"),
}  # fmt: skip
NOTED = {
    "an unreadable value": (f"{PLAIN}|1001,@y,Hb,<30,g/L", "cannot be read"),
    "an unreadable time": (f"{PLAIN}|1001,later,Hb,90,g/L", "cannot be read"),
    "a comment": (
        "MRN,Time,Test,Value,Comment|1001,@1,Hb,150,|1001,@2,Hb,120,?diluted sample", "casts doubt",
    ),
    "no time of collection": (
        "MRN,Collected,Resulted,Test,Value|1001,@1,@x,Hb,150|1001,,@2,Hb,120", "no time of collection",
    ),
}  # fmt: skip


@pytest.fixture
def picked(calc, text_file):
    def run(export, *options, operation=OPERATION):
        text = re.sub(r"@\w", lambda time: TIMES[time[0]], export).replace("|", "\n") + "\n"
        done = calc(text_file(operation), "--labs", text_file(text, "labs.csv"), *options)
        done.samples = [(row["hb_pre_g_l"], row["hb_post_g_l"], row["status"]) for row in done.rows]
        return done

    return run


@pytest.mark.parametrize("name", READ)
def test_an_ordinary_export_is_read(picked, name):
    done = picked(READ[name])
    assert done.samples == [("150", "120", "ok")], done.err
    read, used, left_out = map(int, re.search(r"(\d+) \w+ read = (\d+) used \+ (\d+)", done.err).groups())
    assert read == used + left_out == READ[name].count("|")


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_is_asked_with_the_option_that_settles_it(picked, name):
    export, answer = ASKED[name]
    asked = picked(export)
    assert asked.status == 2 and answer.rpartition("=")[0] in asked.err
    assert picked(export, *shlex.split(answer)).samples == [("150", "120", "ok")]


@pytest.mark.parametrize("name", NOTED)
def test_a_doubtful_sample_is_not_ok(picked, name):
    export, note = NOTED[name]
    done = picked(export)
    assert done.samples == [("150", "120", "check")] and note in done.rows[0]["notes"]


def test_other_patients_rows_show_the_order_of_day_and_month(picked):
    export = (
        "MRN,Time,Test,Value|1001,02/03/2025 07:00,Hb,150|1001,03/03/2025 "
        "08:00,Hb,120|7,25/03/2025 08:00,Na,140"
    )
    assert picked(export, operation=OPERATION.replace("03-13", "03-02")).samples == [("150", "120", "ok")]


@pytest.mark.parametrize(
    ("headers", "cells"), [("Operation time,Incision", "01:35,10:00"), ("OP-Zeit,Schnitt", "95,10:00")]
)
def test_a_duration_is_not_the_start(picked, headers, cells):
    export = f"{PLAIN}|1001,2025-03-01 09:00,Hb,128,g/L"
    operation = (
        f"patient_id,surgery_date,{headers},sex,height_cm,weight_kg\n1001,2025-03-13,{cells},M,180,80\n"
    )
    assert picked(export, operation=operation).samples == [("150", "120", "ok")]


def test_a_time_that_may_be_a_duration_is_asked_about(picked):
    operation = (
        "patient_id,surgery_date,Operation time,sex,height_cm,weight_kg\n1001,2025-03-13,{},M,180,80\n"
    )
    assert "how long surgery took" in picked(PLAIN, operation=operation.format("01:35")).err
    assert picked(PLAIN, operation=operation.format("10:00")).samples == [("150", "120", "ok")]


@pytest.mark.parametrize("rounded", ["cases", "list"])
def test_rounded_identifiers_stop_the_run(picked, rounded):
    own, theirs = ("1.23457E+11", "123456789012")[:: 1 if rounded == "cases" else -1]
    done = picked(PLAIN.replace("1001", theirs), operation=OPERATION.replace("1001", own))
    assert done.status == 2 and "rounded" in done.err


def test_a_list_that_misses_most_patients_or_the_period_stops_the_run(picked):
    three = OPERATION + "1002,2025-03-13 10:00,M,180,80\n1003,2025-03-13 10:00,M,180,80\n"
    assert "patients of 2 of 3 operations" in picked(PLAIN, operation=three).err
    assert picked(PLAIN, "--lists-complete", operation=three).losses == [134.8, None, None]
    assert "no Hb within 30 days of 1 of 1" in picked(PLAIN, operation=OPERATION.replace("2025", "2024")).err


def test_the_audit_gets_every_timed_result_and_unit():
    cases = pd.DataFrame(
        {
            "MRN": ["a", "b"],
            "Case": [7, 8],
            "surgery_date": TIMES["@1"],
            "sex": "M",
            "height": 180,
            "weight": 80,
        }
    )
    labs = pd.DataFrame(
        [
            ("b", "2025-01-02", "Ferritin", "<5", "ng/mL"),
            ("b", TIMES["@2"], "Hb", "9", "g/dL"),
            ("a", TIMES["@x"], "Hb", "999", "g/L"),
        ],
        columns=["MRN", "time", "test", "value", "unit"],
    )
    bags = pd.DataFrame(
        [
            (8, "2025-03-11 09:00", "G1", "crossmatched"),
            (8, "2025-03-11 09:00", "G2", "crossmatched"),
            (8, TIMES["@y"], "G2", "transfused"),
        ],
        columns=["Case", "time", "bag id", "status"],
    ).replace({"G1": "G001", "G2": "G002"})
    found = read_cases(
        cases,
        [*CALCULATOR.inputs, Input("ferritin", "Ferritin", blank=CALCULATOR.inputs[-1].blank)],
        labs=labs,
        transfusions=bags,
    )
    joining = found.joining
    assert joining.operations["patient"].tolist() == [0, 1]
    assert joining.hb[["patient", "value"]].to_numpy().tolist() == [[1, 90]]
    assert joining.ferritin[["patient", "value"]].to_numpy().tolist() == [[1, 5]]
    assert joining.units[["patient", "units", "operation"]].to_numpy().tolist() == [[1, 1, 1]]
    assert joining.crossmatched.groupby("operation")["units"].sum().to_dict() == {1: 2}
    assert found.cells["rbc_units_stay"].values.tolist() == [0, 1]
