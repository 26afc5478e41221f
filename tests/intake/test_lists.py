import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

import xlcalc
from xlcalc.intake.columns.values import read_dates
from xlcalc.intake.files import tables

OPERATIONS = "MRN,Surgery date,sex,height_cm,weight_kg\n007,2024-03-10 08:00,M,180,80\n"
LABS = """Patient ID,Collected,Test,Result,Units
007,2024-02-01 09:00,Hemoglobin,9.9,g/dL
007,2024-03-08 09:00,Hemoglobin,14.1,g/dL
007,2024-03-10 06:30,Hemoglobin,15.0,g/dL
007,2024-03-10 07:00,Hemoglobin,haemolysed,g/dL
007,2024-03-10 07:10,Hemoglobin A1c,5.5,%
007,2024-03-10 07:10,MCHC,33,g/dL
007,2024-03-10 15:00,Hemoglobin,13.0,g/dL
007,2024-03-11 01:00,Hemoglobin,12.5,g/dL
007,2024-03-11 09:30,Hemoglobin,120,g/L
007,2024-03-13 07:00,Hemoglobin,10.1,g/dL
007,2024-03-17 07:00,Hemoglobin,9.0,g/dL
008,2024-03-11 08:00,Hemoglobin,7.0,g/dL
"""


@pytest.fixture
def picked(calc, text_file):
    def run(*options, operations=OPERATIONS, labs=LABS):
        return calc(text_file(operations), "--labs", text_file(labs, "labs.csv"), *options)

    return run


def samples(row):
    return row["hb_pre_g_l"], row["hb_post_g_l"]


def test_last_before_and_nearest_24_hours(picked):
    done = picked()
    (row,) = done.rows
    assert done.losses == [134.8] and row["status"] == "ok"
    assert (row["hb_pre_time"], row["hb_post_time"]) == ("2024-03-10 06:30:00", "2024-03-11 09:30:00")
    assert row["hours_post"] == "25.5"


def test_with_dates_alone_an_earlier_day_and_the_first_of_the_next(picked):
    assert samples(picked(operations=OPERATIONS.replace(" 08:00", "")).rows[0]) == ("141", "125")


def test_a_result_without_a_time_on_the_day_of_surgery_is_not_before_it(picked):
    assert samples(picked(labs=LABS.replace("03-10 06:30", "03-10")).rows[0]) == ("141", "120")


@pytest.mark.parametrize(("rule", "hb"), [("nadir", "101"), ("nadir7", "90"), ("day3", "101"), ("day2", "")])
def test_other_second_samples(picked, rule, hb):
    assert picked("--post-sample", rule).rows[0]["hb_post_g_l"] == hb


def test_separate_times_and_an_end_of_surgery(picked):
    operations = "Pat-Nr;OP-Datum;Schnitt;Naht;sex;height;weight\n7;10.03.2024;08:00;11:30;M;180;80\n"
    (row,) = picked(operations=operations).rows
    assert samples(row) == ("150", "120") and row["hours_post"] == "22"


@pytest.mark.parametrize("when", ["2024-03-10,08:00", "2024-03-08,2024-03-10 08:00"])
def test_a_date_beside_a_start_time_or_a_full_timestamp(picked, when):
    operations = f"MRN,Date,Surgery start,sex,height_cm,weight_kg\n007,{when},M,180,80\n"
    assert picked(operations=operations).rows[0]["hours_post"] == "25.5"


def test_each_missing_sample_has_its_reason(picked):
    more = "008,2024-03-10 08:00,M,180,80\n009,2024-03-10,M,180,80\n007,soon,M,180,80\n,2024-03-10,M,180,80\n"
    done = picked(operations=OPERATIONS + more)
    assert done.losses == [134.8, None, None, None, None]
    reasons = [
        "",
        "No Hb in the 30 days before",
        "no Hb for this patient",
        "date of surgery",
        "no Hb for this",
    ]
    assert all(reason in row["notes"] for reason, row in zip(reasons, done.rows, strict=True))


def test_a_second_operation_inside_the_window_gets_a_note(picked):
    first, second = picked(operations=OPERATIONS + "007,2024-03-10 22:00,M,180,80\n").rows
    assert first["status"] == "check" and "another operation" in first["notes"]
    assert "another operation" not in second["notes"]


def test_several_tests_that_could_be_hb_are_listed(picked):
    labs = LABS + "007,2024-03-11 08:00,Hb (blood gas),11,g/dL\n"
    done = picked(labs=labs)
    assert done.status == 2 and "Hb (blood gas)" in done.err and "--lab-code hb=" in done.err
    assert "A1c" not in done.err
    assert picked("--lab-code", "hb=hemoglobin", labs=labs).losses == [134.8]
    both = picked("--lab-code", "hb=Hemoglobin", "--lab-code", "hb=Hb (blood gas)", labs=labs)
    assert samples(both.rows[0]) == ("150", "110")
    assert "No row has the code “718-7”" in picked("--lab-code", "hb=718-7").err


def test_a_list_of_hb_alone_with_no_unit(picked):
    labs = "MRN,Date,Hb\n007,2024-03-09,9.311\n007,2024-03-11,7.449\n"
    assert "--unit hb=mmol/L" in picked(labs=labs).err
    assert picked("--unit", "hb=mmol/L", labs=labs).losses == [134.8]


def test_lists_that_share_no_patient(picked):
    done = picked(operations=OPERATIONS.replace("007", "X1"))
    assert done.status == 2 and "“X1”" in done.err and "“007”" in done.err


def test_a_long_file_read_in_pieces_gives_the_same(calc, text_file, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_STREAMED_FROM_BYTES", 0)
    text = "Laborliste für März\n\n" + LABS.replace("12.5,g/dL", "12.5") + "End of report\n"
    (tmp_path / "labs.csv.gz").write_bytes(gzip.compress(text.replace(",", ";").encode("cp1252")))
    pd.read_csv(text_file(LABS, "labs.csv"), parse_dates=["Collected"]).to_parquet(tmp_path / "labs.parquet")
    for labs in (tmp_path / "labs.csv.gz", tmp_path / "labs.parquet", text_file(text, "16.txt", "utf-16")):
        assert calc(text_file(OPERATIONS), "--labs", labs).losses == [134.8]


GIVEN = """MRN,Start time,Product,Quantity
007,2024-03-09 10:00,Packed red cells,1
007,2024-03-10 09:00,Packed red cells,1
007,2024-03-10 09:00,FFP,4
007,2024-03-11 05:00,"RBC, irradiated",1
007,2024-03-11 12:00,Packed red cells,3
008,2024-03-10 09:00,Packed red cells,5
"""


def test_only_red_cells_between_the_samples_count(picked, text_file):
    done = picked("--transfusions", text_file(GIVEN, "given.csv"))
    assert done.rows[0]["rbc_units"] == "2" and done.losses == [234.8]
    in_ml = GIVEN.replace("Quantity", "Volume (mL)").replace(",1\n", ",280\n")
    assert picked("--transfusions", text_file(in_ml, "given.csv")).losses == [234.8]


def test_units_that_were_not_given_do_not_count(picked, text_file):
    rows = (
        f"007,2024-03-10 09:00,RBC,1,{status}" for status in ("Transfused", "Returned", "zurückgegeben", "")
    )
    given = text_file("\n".join(["MRN,Time,Product,Quantity,Status", *rows]), "given.csv")
    assert "--lab-code given=blank" in picked("--transfusions", given).err
    done = picked("--transfusions", given, "--lab-code", "given=blank")
    assert done.rows[0]["rbc_units"] == "2"
    assert "4 rows read = 2 used + 2 left out" in done.err


@pytest.mark.parametrize(("comment", "losses"), [('"clotted', []), ('"two,\nlines"', [134.8])])
def test_an_unclosed_quotation_mark_in_a_streamed_list_is_refused(picked, monkeypatch, comment, losses):
    monkeypatch.setattr(tables, "_STREAMED_FROM_BYTES", 0)
    labs = (
        LABS.replace("\n", ",\n")
        .replace("Units,", "Units,Comment")
        .replace("12.5,g/dL,", f"12.5,g/dL,{comment}")
    )
    done = picked(labs=labs)
    assert done.losses == losses
    assert ("quotation mark" in done.err) == (not losses)


def test_doubtful_transfusions(picked, text_file):
    def with_row(row):
        return picked("--transfusions", text_file(GIVEN + row, "given.csv"))

    assert "--lab-code rbc=" in with_row("007,2024-03-10 10:00,E0336,1\n").err
    assert with_row("007,2024-03-10 10:00,Packed red cells,some\n").losses == [None]
    assert with_row("007,,Packed red cells,1\n").losses == [None]
    assert "no time to place it" in with_row("007,2024-03-11,Packed red cells,1\n").rows[0]["notes"]


def test_picks_match_a_plain_search():
    random, start = np.random.default_rng(4), pd.Timestamp("2024-01-01 00:30")
    hours = random.choice(2000, (40, 60), replace=True)
    labs = pd.DataFrame(
        {"patient": np.arange(40).repeat(60), "time": start + pd.to_timedelta(hours.ravel(), "h")}
    )
    labs = labs.drop_duplicates().assign(test="Hb", value=lambda rows: random.integers(70, 170, len(rows)))
    cases = pd.DataFrame({"patient": random.integers(0, 42, 200), "sex": "F", "height": 165, "weight": 65})
    cases["surgery_date"] = start + pd.to_timedelta(random.integers(0, 3000, 200), "h")
    for case in xlcalc.calc(cases, labs=labs).itertuples():
        own = labs[labs["patient"] == case.patient]
        after = dict(zip((own["time"] - case.surgery_date) / pd.Timedelta("1h"), own["value"], strict=True))
        first = max((hour for hour in after if -720 <= hour < 0), default=None)
        second = min(
            (hour for hour in sorted(after) if 12 <= hour <= 48), key=lambda h: abs(h - 24), default=None
        )
        expected = [after.get(first, np.nan), after.get(second, np.nan)]
        assert [case.hb_pre_g_l, case.hb_post_g_l] == pytest.approx(expected, nan_ok=True)


def test_real_lab_list(data):
    folder = data / "mimic-iv-demo"
    found = xlcalc.calc(
        folder / "cardiac_cases.csv", labs=folder / "labevents.csv.gz", lab_codes={"hb": 51222}
    )
    assert len(found) == 18 and found[["hb_pre_g_l", "hb_post_g_l"]].notna().all(axis=None)
    assert np.isclose(found["hb_post_g_l"], 10 * found["hb_post_g_dl"]).all()
    assert np.isclose(found["hb_pre_g_l"], 10 * found["hb_pre_g_dl"]).sum() >= 16


def zoned(text, zone):
    return re.sub(r"(\d\d:\d\d),", rf"\1{zone},", text)


# In New York these are 01:30 and 05:30 on the day of surgery, and 01:00 and 08:00 on the next (summer time).
UTC_LABS = "Patient ID,Collected,Test,Result,Units\n" + "".join(
    f"007,2024-03-{time}:00Z,Hemoglobin,{value},g/L\n"
    for time, value in (("10T06:30", 141), ("10T09:30", 150), ("11T05:00", 125), ("11T12:00", 120))
)


def test_a_list_in_utc_is_put_on_the_hospitals_clock(picked):
    (row,) = picked("--timezone", "America/New_York", labs=UTC_LABS).rows
    assert samples(row) == ("150", "120")
    assert (row["hb_pre_time"], row["hours_post"]) == ("2024-03-10 05:30:00", "24")


def test_a_dataframe_with_zoned_times_is_converted_too():
    operations, labs = (pd.read_csv(io.StringIO(text), dtype=str) for text in (OPERATIONS, UTC_LABS))
    labs["Collected"] = pd.to_datetime(labs["Collected"]).dt.tz_convert("Asia/Kolkata")
    found = xlcalc.calc(operations, labs=labs, timezone="America/New_York")
    assert found[["hb_pre_g_l", "hb_post_g_l", "hours_post"]].to_numpy().tolist() == [[150, 120, 24]]


@pytest.mark.parametrize(
    ("operations", "labs"),
    [
        (OPERATIONS, UTC_LABS),
        (zoned(OPERATIONS, "+01:00"), UTC_LABS),
        (zoned(OPERATIONS, " UTC"), LABS),
        (OPERATIONS, zoned(LABS, ":00-05:00").replace("09:30:00-05:00", "09:30+0100")),
    ],
)
def test_clocks_that_may_differ_are_asked_about(picked, operations, labs):
    done = picked(operations=operations, labs=labs)
    assert done.status == 2 and "--timezone" in done.err


@pytest.mark.parametrize(("of_cases", "of_labs"), [("", ":00-04:00"), ("Z", "Z"), ("+05:30", "+0530")])
def test_times_on_one_clock_stand_as_written(picked, of_cases, of_labs):
    done = picked(operations=zoned(OPERATIONS, of_cases), labs=zoned(LABS, of_labs))
    assert samples(done.rows[0]) == ("150", "120")


def test_midnight_in_utc_is_a_time_among_times_and_a_date_among_midnights():
    def read(*times):
        return list(map(str, read_dates(pd.Series(times), timezone="America/New_York")))

    assert read("2024-01-10T00:00Z", "2024-01-10T06:30Z") == ["2024-01-09 19:00:00", "2024-01-10 01:30:00"]
    assert read("2024-01-10T00:00Z", "2024-01-11T00:00Z") == ["2024-01-10 00:00:00", "2024-01-11 00:00:00"]


def test_a_span_of_hours_is_no_offset():
    spans = pd.Series(["2024-01-10 08:00-10:30", "2024-01-11 09:15-11:00"])
    found = read_dates(spans, timezone="Europe/Berlin")
    assert list(map(str, found)) == ["2024-01-10 08:00:00", "2024-01-11 09:15:00"]


def test_a_zone_counts_in_a_column_of_times_alone(picked):
    labs = re.sub(r"(?<=\d)T(?=\d)", ",", UTC_LABS).replace("Collected", "Collection date,Collection time")
    assert "--timezone" in picked(labs=labs).err
    (row,) = picked("--timezone", "America/New_York", labs=labs).rows
    assert (row["hb_pre_time"], row["hours_post"]) == ("2024-03-10 05:30:00", "24")
