"""Made-up blood-bank exports. Patient 1001 has surgery on 13 March, and 1002 a day later."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import xlcalc
from validation import lists
from xlcalc.core.errors import XlcalcError
from xlcalc.intake.files import streamed, tables

OPERATIONS = """\
patient_id,surgery_date,sex,height_cm,weight_kg,hb_pre_g_l,hb_post_g_l,hb_pre_time,hb_post_time
1001,2025-03-13 08:00,M,180,80,150,120,2025-03-12 09:00,2025-03-14 08:00
1002,2025-03-14 08:00,M,180,80,150,120,2025-03-13 09:00,2025-03-15 08:00
"""
TIMES = {
    "@1": "2025-03-13 10:00",
    "@2": "2025-03-13 12:00",
    "@3": "2025-03-14 10:00",
    "@4": "2025-03-14 12:00",
}

# Each export, with the units of the two patients between their samples. "|" ends a line.
READ = {
    "amounts": ("patient_id,time,product,units|1001,@1,RBC,4|1002,@3,RBC,2", 4, 2),
    "Anzahl": ("Pat-Nr;Zeitpunkt;Präparat;Anzahl|1001;@1;EK;3|1002;@3;EK;2|1002;@3;TK;1", 3, 2),
    "Menge and Einheit": ("PatID;Datum;Artikel;Menge;Einheit|1001;@1;EK;2,0;Stk|1002;@3;GFP;4,0;Stk", 2, 0),
    "number of units": ("MRN,Date,Component,No. of units|1001,@1,Red Cells,2|1002,@3,Cryo,10", 2, 0),
    "amount with its unit": ("MRN,Given at,Product,Dose|1001,@1,PRBC,2 units|1002,@3,PRBC,1 unit", 2, 1),
    "amount in the name": ("MRN,Time,Item|1001,@1,RBC x2|1002,@3,3 units packed cells|1002,@3,FFP x4", 2, 3),
    "units and mL": ("MRN,Time,Product,Amount,UOM|1001,@1,RBC,2,units|1002,@3,RBC,560,mL", 2, 2),
    "a count beside a volume": ("MRN,Time,Product,Qty,Volume (mL)|1001,@1,RBC,2,540|1002,@3,RBC,1,300", 2, 1),
    "product type": ("patient,time,Product type|1001,@1,FFP|1001,@1,Platelets|1002,@3,RBC", 0, 1),
    "product by its cells": (
        "patient,time,Stuff|1001,@1,Octaplas|1001,@1,SAG-M red cells|1002,@3,Plt pool", 1, 0,
    ),
    "blood group as type": ("MRN,Time,Type,Product|1001,@1,O POS,LRBC|1002,@3,A NEG,Plasma thawed", 1, 0),
    "long names": (
        "MRN;Time;Product code;Product description|1001;@1;E0336;RED BLOOD CELLS, CPD>AS1, leukocytes reduced"
        "|1001;@2;E0701;FRESH FROZEN PLASMA|1002;@3;E0332;Red cells, plasma reduced, irradiated",
        1, 1,
    ),
    "German names": (
        "Patientennummer;Transfusionsdatum;Uhrzeit;Produktbezeichnung"
        "|1001;13.03.2025;10:00;Erythrozytenkonzentrat "
        "leukozytendepletiert|1001;13.03.2025;10:30;Gefrorenes "
        "Frischplasma|1002;14.03.2025;10:00;Ery-Konz. bestrahlt"
        "|1002;14.03.2025;11:00;Pool-Thrombozytenkonzentrat|1002;14.03.2025;11:00;Humanalbumin 20%",
        1, 1,
    ),
    "wide": ("patient,time,RBC,FFP,Platelets|1001,@1,0,2,0|1002,@3,3,0,0", 0, 3),
    "wide with blanks": ("Fall;Patient;Datum;EK;FFP;TK|7;1001;@1;;2;|8;1002;@3;2;-;1", 0, 2),
    "wide with units": ("MRN,Time,PRBC units,Plasma units,Ward|1001,@1,1,4,7|1002,@3,2,,9", 1, 2),
    "ordered and given": (
        "MRN,Time,Product,Units ordered,Units transfused|1001,@1,RBC,4,1|1002,@3,RBC,2,", 1, 0,
    ),
    "issued less returned": ("MRN,Issue time,Units issued,Units returned|1001,@1,4,3|1002,@3,2,", 1, 2),
    "gekreuzt": ("Pat;Datum;EK gekreuzt;EK ausgegeben;EK transfundiert|1001;@1;6;4;2|1002;@3;2;0;0", 2, 0),
    "never given": (
        "patient,time,product,status|1001,@1,RBC,Ordered|1001,@2,RBC,Cross-matched|1002,@3,RBC,Not issued"
        "|1002,@4,RBC,Return to stock|1002,@4,RBC,To be transfused|1002,@4,RBC,NOT TRANSFUSED",
        0, 0,
    ),
    "fate": (
        "patient,time,product,fate|1001,@1,RBC,Returned|1001,@2,RBC,Wasted - expired|1002,@3,RBC,Transfused",
        0, 1,
    ),
    "Verbleib": (
        "Pat-ID;Datum;Produkt;Verbleib|1001;@1;EK;transfundiert|1001;"
        "@1;EK;Rückgabe|1001;@2;EK;nicht transfundiert"
        "|1002;@3;EK;vernichtet|1002;@3;EK;verabreicht|1002;@4;EK;Storno|1002;@4;EK;bereitgestellt",
        1, 1,
    ),
    "state by its cells": (
        "MRN,Time,Product,Outcome|1001,@1,RBC,Used|1001,@1,RBC,Unused|1002,@3,RBC,Discarded", 1, 0,
    ),
    "status and fate": (
        "MRN,Time,Product,Order status,Unit "
        "fate|1001,@1,RBC,Completed,Returned|1001,@1,RBC,Completed,Transfused"
        "|1002,@3,RBC,Completed,Crossmatched",
        1, 0,
    ),
    "with a reaction": (
        "MRN,Time,Product,Status|1001,@1,RBC,Transfused - no reaction|1002,@3,RBC,Presumed transfused", 1, 1,
    ),
    "yes and no": ("MRN,Time,Product,Transfused?|1001,@1,RBC,Y|1001,@2,RBC,N|1002,@3,RBC,No", 1, 0),
    "a legend": ("MRN;Time;Product;Given (1=yes, 2=no)|1001;@1;RBC;1|1001;@2;RBC;2|1002;@3;RBC;2", 1, 0),
    "ones and zeros": ("MRN,Time,Product,Qty,Transfused|1001,@1,RBC,2,1|1002,@3,RBC,2,0", 2, 0),
    "a mark for returns": ("MRN,Issued,Product,Returned|1001,@1,RBC,|1001,@1,RBC,x|1002,@3,RBC,", 1, 1),
    "Storno": ("Patient;Datum;Produkt;Storno|1001;@1;EK;nein|1001;@1;EK;ja|1002;@3;EK;ja", 1, 0),
    "emergency issue": ("MRN,Time,Product,Crossmatched|1001,@1,RBC,N|1002,@3,RBC,Y", 1, 1),
    "a bag's last state": (
        "patient,time,product,bag number,status|1001,@1,RBC,G07251,Issued|1001,@2,RBC,G07251,Transfused"
        "|1002,@3,RBC,G07252,Issued|1002,@4,RBC,G07252,Returned",
        1, 0,
    ),
    "newest first, one time": (
        "MRN,Date,Product,Unit #,Action|1001,@1,RBC,W1234 25 1,Transfused|1001,@1,RBC,W1234 25 1,Issued"
        "|1001,@1,RBC,W1234 25 1,Crossmatched|1002,@3,RBC,W1234 25 2,Returned|1002,@3,RBC,W1234 25 2,Issued",
        1, 0,
    ),
    "started and completed": (
        "MRN,Time,Product,DIN,MAR action|1001,2025-03-14 "
        "07:00,RBC,W001,Started|1001,2025-03-14 09:30,RBC,W001,Completed"
        "|1002,2025-03-13 08:00,RBC,W002,Started|1002,2025-03-13 10:00,RBC,W002,Completed",
        1, 0,
    ),
    "a bag issued again": (
        "Patient;Zeit;Produkt;Konservennummer;Vorgang|1001;@1;EK;276001;Ausgabe|;@2;;276001;Rücknahme"
        "|1002;@3;EK;276001;Ausgabe|1001;@1;EK;276002;Ausgabe"
        "|1002;@4;EK;276002;Ausgabe|1001;@2;EK;276003;Ausgabe",
        1, 2,
    ),
    "a double donation": (
        "MRN,Time,Product,Donation no|1001,@1,RBC bag 1,G100|1001,@2,RBC bag 2,G100|1002,@3,RBC,G101", 2, 1,
    ),
    "a bag under two names": (
        "MRN,Time,Product,Bag no,Status|1001,@1,RBC,G100,Issued|1001,@2,Red cells,G100,Returned", 0, 0,
    ),
    "a bag listed twice": (
        "MRN,Time,Product,Unit ID|1001,@1,RBC,G100|1001,@1,RBC,G100|1002,@3,RBC,G101", 1, 1,
    ),
    "bags numbered from one": ("MRN,Time,Product,Unit no|1001,@1,RBC,1|1001,@2,RBC,2|1002,@3,RBC,1", 2, 1),
    "a date for each stage": (
        "MRN,Product,Crossmatched,Issued,Transfused,Returned|1001,RBC,@1,@1,@2,"
        "|1001,RBC,@1,@1,,@2|1002,RBC,@3,,,"
        "|1002,RBC,2025-03-12 07:00,2025-03-12 08:00,@3,",
        1, 1,
    ),
    "issue and return dates": (
        "Patient;Produkt;Ausgabedatum;Rückgabedatum|1001;EK;@1;|1001;EK;@1;@3|1002;EK;@3;", 1, 1,
    ),
    "the start, not the order or the end": (
        "MRN,Order time,End time,Start time,Expiry date,DOB|1001,2025-03-10 "
        "10:00,2025-03-14 09:00,2025-03-14 07:00,"
        "2025-04-01,1950-02-03|1002,@1,2025-03-15 11:00,2025-03-15 09:00,2025-04-02,1961-05-06",
        1, 0,
    ),
    "dates and times apart": (
        "Hospital No,Issue Date,Time,Transfusion "
        "Date,Start,Product|1001,13/03/2025,23:00,14/03/2025,08:30,RBC"
        "|1002,14/03/2025,23:00,15/03/2025,07:30,RBC",
        0, 1,
    ),
    "much else": (
        "No,Surname,MRN,Age,Sex,Ward,ABO,Rh,Issued by,Indication,Time,Product,Comment"
        "|1,Ash,01001,71,M,4,O,+,AB,Bleeding,@1,RBC,|2,Elm,1002 ,9,M,7,A,-,CD,Anaemia,@3,RBC,well tolerated",
        1, 1,
    ),
    "a fate entered later": (
        "MRN,Issue date,Fate,Fate date|1001,@1,Transfused,2025-03-20 09:00|1002,@3,Wasted,@4", 1, 0,
    ),
    "Konserven": ("Patient;Datum;Produkt;Konserven|1001;@1;EK;2|1002;@3;EK;3", 2, 3),
    "issued, used and wasted": ("MRN,Time,Issued,Used,Wasted|1001,@1,4,2,1|1002,@3,2,0,0", 2, 0),
    "a reason for waste": ("MRN,Time,Reason not given|1001,@1,|1002,@3,patient febrile", 1, 0),
    "several bags in a cell": ("MRN;Time;Bag numbers|1001;@1;G1234, G1235|1002;@3;G1236", 2, 1),
    "stand-ins for a bag": ("MRN,Time,Bag no|1001,@1,n/a|1001,@2,n/a|1002,@3,0000|1002,@4,G1236", 2, 2),
    "yes and no about other things": (
        "MRN,Issued,Return by,Transfusion reaction,Emergency issue,Given in theatre,Order number"
        "|1001,@1,@3,No,No,No,551|1002,@3,@4,Yes,Yes,Yes,552",
        1, 1,
    ),
    "results beside the units": (
        "MRN,Time,Product,Pre-transfusion Hb,Platelet count,Units|1001,@1,RBC,7,90,2|1002,@3,RBC,8,80,1",
        2, 1,
    ),
    "only plasma": ("MRN,Time,Product|1001,@1,FFP", 0, 0),
}  # fmt: skip

# Each export, with the option that its question must offer, the answer, and the units that then follow.
ASKED = {
    "a product's code": (
        "MRN,Time,Product|1001,@1,RBC|1001,@1,E0336|1002,@3,FFP", "--lab-code rbc=E0336", 2, 0,
    ),
    "whole blood": ("MRN,Time,Product|1001,@1,Whole blood|1002,@3,RBC", '--lab-code rbc="Whole blood"', 1, 1),
    "no product": ("MRN,Time,Product|1001,@1,|1002,@3,RBC", "--lab-code rbc=blank", 1, 1),
    "issued beside transfused": (
        "MRN,Time,Status|1001,@1,Issued|1002,@3,Transfused", "--lab-code not_given=Issued", 0, 1,
    ),
    "a return with no bag number": (
        "MRN,Time,Status|1001,@1,Issued|1001,@2,Returned|1002,@3,Issued", "--lab-code given=Issued", 1, 1,
    ),
    "a state's code": ("MRN,Time,Status|1001,@1,TR|1002,@3,Transfused", "--lab-code given=TR", 1, 1),
    "part of a bag": ("MRN,Time,Status|1001,@1,Stopped|1002,@3,Given", "--lab-code given=Stopped", 1, 1),
    "given elsewhere": (
        "MRN,Time,Status|1001,@1,Transfused elsewhere|1002,@3,Given",
        '--lab-code not_given="Transfused elsewhere"', 0, 1,
    ),
    "a blank answer": ("MRN,Time,Transfused|1001,@1,yes|1002,@3,", "--lab-code not_given=blank", 1, 0),
    "issued with no later date": (
        "MRN,Issued,Transfused|1001,@1,@2|1002,@3,", "--lab-code not_given=issued", 1, 0,
    ),
    "an unknown count": (
        "MRN,Time,Product,Stk.Z|1001,@1,RBC,3|1002,@3,RBC,2", "--transfusion-column value=Stk.Z", 3, 2,
    ),
    "unknown codes": (
        "MRN,Time,Product,Kz|1001,@1,RBC,A|1002,@3,RBC,B", "--transfusion-column status=", 1, 1,
    ),
    "a comment": (
        "MRN,Time,Product,Note|1001,@1,RBC,returned to ward|1002,@3,RBC,",
        "--transfusion-column comment=", 1, 1,
    ),
    "a bare number": (
        "MRN,Time,Product,No.|1001,@1,RBC,4|1002,@3,RBC,3", "--transfusion-column value=No.", 4, 3,
    ),
    "a product's number": (
        "MRN,Time,Product ID,Product|1001,@1,4711,EK|1001,@2,4711,EK|1002,@3,4711,EK",
        "--transfusion-column bag=", 2, 1,
    ),
    "another year": (
        "MRN,Time,Product|1001,2024-03-13 10:00,RBC|1002,2024-03-14 10:00,RBC", "--lists-complete", 0, 0,
    ),
    "other patients": ("MRN,Time,Product|77,@1,RBC|78,@3,RBC", "--lists-complete", 0, 0),
}  # fmt: skip

STOPPED = {
    "no patient": ("MRN,Time,Product|1001,@1,RBC|,@1,RBC|,@2,RBC", "data rows 2, 3"),
    "rounded bag numbers": ("MRN,Time,Bag no|1001,@1,2.76E+14|1001,@2,2.76E+14", "rounded"),
    "orders alone": ("MRN,Order date,Product|1001,@1,RBC", "--transfusion-column time="),
    "yes for red cells": ("MRN,Time,RBC,FFP|1001,@1,yes,no|1002,@3,no,yes", "“RBC” may say how much"),
    "an order as product": ("MRN,Time,Item|1001,@1,Transfuse RBC|1002,@3,Prepare RBC", '"Prepare RBC"'),
    "exports that overlap": ("MRN,Time" + "|1001,@1|1001,@2|1002,@3" * 2, "From data row 4"),
    "wide with no red cells": ("MRN,Time,FFP,Platelets|1001,@1,2,0", "may say how much"),
    "crossmatches alone": ("MRN,Time,Units crossmatched|1001,@1,2|1002,@3,4", "may say how much"),
}


@pytest.fixture
def counted(calc, text_file):
    def run(export, *options, operations=OPERATIONS):
        text = re.sub(r"@\d", lambda time: TIMES[time[0]], export).replace("|", "\n") + "\n"
        done = calc(text_file(operations), "--transfusions", text_file(text, "given.csv"), *options)
        done.units = [float(row.get("rbc_units") or "nan") for row in done.rows]
        return done

    return run


def adds_up(message):
    read, used, left_out = map(
        int, re.search(r"given.csv: (\d+) rows? read = (\d+) used \+ (\d+)", message).groups()
    )
    reasons = re.findall(r"^ {3,}(\d+)  \w", message.partition("given.csv: ")[2], re.MULTILINE)
    return read == used + left_out and left_out == sum(map(int, reasons))


@pytest.mark.parametrize("name", READ)
def test_an_ordinary_export_is_read(counted, name):
    export, *units = READ[name]
    done = counted(export)
    assert done.units == units, done.err
    assert adds_up(done.err) and f"{export.count('|')} row" in done.err


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_is_asked_with_the_option_that_settles_it(counted, name):
    export, answer, *units = ASKED[name]
    asked = counted(export)
    assert asked.status == 2 and answer in asked.err, asked.err
    assert counted(export, *shlex.split(answer)).units == units


@pytest.mark.parametrize("name", STOPPED)
def test_a_list_that_cannot_be_used(counted, name):
    export, cause = STOPPED[name]
    done = counted(export)
    assert done.status == 2 and cause in done.err, done.err


def test_a_long_list_keeps_a_column_that_is_filled_only_near_its_end(counted, monkeypatch):
    monkeypatch.setattr(tables, "_STREAMED_FROM_BYTES", 0)
    monkeypatch.setattr(streamed, "_BLOCK_BYTES", 400)
    rows = "".join(f"|{2000 + n},@1," for n in range(300))
    assert counted(f"MRN,Issued,Returned{rows}|1001,@1,@2|1002,@3,").units == [0, 1]


def test_one_message_holds_every_doubt(counted):
    export = "MRN,Time,Product,Status|1001,@1,E0336,Transfused|1001,@1,E0999,TR|1002,@3,RBC,Q"
    message = counted(export, operations=OPERATIONS.replace("height_cm", "tall")).err
    assert all(word in message for word in ("--column height", "E0336", "E0999", "TR ", "Q "))


def test_columns_of_red_cells_are_added_up_when_named(counted):
    export = "MRN,Time,RBC theatre,RBC ward,FFP|1001,@1,3,1,2|1002,@3,,2,0"
    assert "“RBC theatre”, “RBC ward”" in counted(export).err
    both = [word for place in ("theatre", "ward") for word in ("--transfusion-column", f"value=RBC {place}")]
    assert counted(export, *both).units == [4, 2]


@pytest.mark.parametrize("row", ["99,Given,", "some,Given,", "-1,Given,", ",Given,", "1,Transfused,Wasted"])
def test_an_unreadable_row_refuses_only_its_own_case(counted, row):
    done = counted(f"MRN,Time,Qty,Status,Fate|1001,@1,{row}|1002,@3,2,Given,")
    assert [row["status"] == "refused" for row in done.rows] == [True, False] and done.units[1] == 2


def test_volumes_count_as_such_between_the_samples_and_as_bags_in_the_stay(counted):
    done = counted("MRN,Time,Product,Volume|1001,@1,RBC,350|1001,@2,RBC,700|1002,@3,RBC,350|1002,@4,RBC,60")
    assert [(row["donor_red_cells_ml"], row["rbc_units_stay"]) for row in done.rows] == [
        ("1050", "3"),
        ("410", "2"),
    ]


def test_salvaged_blood_is_asked_about_and_then_counted(counted):
    export = "MRN,Time,Product,Amount,Unit|1001,@1,Cell saver,400,mL|1001,@1,RBC,2,units"
    assert "salvaged=" in counted(export).err
    row = counted(export, "--lab-code", "salvaged=Cell saver").rows[0]
    assert (row["salvaged_ml"], row["rbc_units"]) == ("400", "2")


def test_a_rare_row_with_no_patient_is_reported_and_noted(counted):
    rows = "".join(f"|{2000 + n},@4,RBC" for n in range(30))
    done = counted(f"MRN,Time,Product|1002,2025-03-15 10:00,RBC|,2025-03-12 15:00,RBC{rows}")
    assert "1  no patient" in done.err
    assert ["unnamed patient" in row["notes"] for row in done.rows] == [True, False]


def test_the_stay_ends_at_discharge_after_30_days_or_at_the_next_operation(counted):
    operations = (
        "patient,surgery_date,discharge "
        "date,sex,height_cm,weight_kg,hb_pre_g_l,hb_post_g_l,hb_pre_time,hb_post_time\n"
        "1,2025-03-01 08:00,2025-03-05,M,180,80,,,,\n2,2025-03-01 08:00,,M,180,80,,,,\n"
        "3,2025-03-01 08:00,,M,180,80,,,,\n3,2025-03-10 14:00,,M,180,80,,,,\n"
    )
    times = [
        "02-27 10:00",
        "03-01 06:00",
        "03-05 23:00",
        "03-06 01:00",
        "03-10 13:00",
        "03-10",
        "03-31 07:00",
        "03-31 09:00",
    ]
    rows = "".join(f"|{patient},2025-{time},{2**n / 4}" for patient in "123" for n, time in enumerate(times))
    done = counted(f"patient,time,units{rows}", operations=operations)
    expected = [(1, 2), (1, 2, 3, 4, 5, 6), (1, 2, 3, 4), (5, 6, 7)]
    assert [float(row["rbc_units_stay"]) for row in done.rows] == [
        sum(2**n / 4 for n in own) for own in expected
    ]


@pytest.mark.parametrize("missing", [(10, 11, 12), (1, 2), (5, 6, 7, 8)])
def test_a_list_that_lacks_some_months_stops_the_run(missing):
    cases = lists.operations(np.random.default_rng(1), 600)
    given = cases[::8].assign(time=cases["surgery_date"] + pd.Timedelta(hours=2))[["patient_id", "time"]]
    assert xlcalc.calc(cases, transfusions=given)["rbc_units"].sum() == 75
    with pytest.raises(XlcalcError, match="seems to miss"):
        xlcalc.calc(cases, transfusions=given[~given["time"].dt.month.isin(missing)])


def test_a_gap_that_may_be_chance_gives_a_note():
    cases = lists.operations(np.random.default_rng(1), 600)
    given = cases[::8].assign(time=cases["surgery_date"] + pd.Timedelta(hours=2))[["patient_id", "time"]]
    found = xlcalc.calc(cases, transfusions=given[given["time"] > "2025-02-05"])
    noted = found["notes"].str.contains("is it whole")
    assert (
        noted[cases["surgery_date"] < "2025-02"].all() and not noted[cases["surgery_date"] > "2025-03"].any()
    )


@pytest.mark.parametrize(("odd", "least_read"), [(0, 0.95), (0.3, 0)])
def test_a_random_export_gives_the_truth_or_a_stop(odd, least_read):
    found = lists.outcomes(40, odd, seed=15)
    assert not found["wrong"] and found["truth"] >= least_read * 40


def test_the_real_infusion_list(data):
    folder = data / "mimic-iv-demo"
    lists = {"labs": folder / "labevents.csv.gz", "transfusions": folder / "inputevents.csv.gz"}
    found = xlcalc.calc(folder / "cardiac_cases.csv", **lists, lab_codes={"hb": 51222, "rbc": 225168})
    infusions = pd.read_csv(lists["transfusions"], parse_dates=["starttime"]).query("itemid == 225168")
    for case in found.itertuples():
        own = infusions[infusions["subject_id"] == int(case.patient)]
        between = own["starttime"].between(case.hb_pre_time, case.hb_post_time, "left")
        assert case.donor_red_cells_ml == pytest.approx(own["amount"][between].sum())
    assert found["donor_red_cells_ml"].sum() > 0
