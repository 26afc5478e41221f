import gzip

import pandas as pd
import pytest

import xlcalc
from tests.platelets.fhir import stays, times
from xlcalc import XlcalcError
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events

COLUMNS = ["patient", "time", "kind", "code", "value"]


def read_rows(*rows, **settings):
    return read_events(pd.DataFrame(rows, columns=COLUMNS), Codes().with_settings(settings))


def test_every_form_of_the_example_holds_the_same_events(tmp_path):
    names = ("folder", "a.ndjson.gz", "a.json", "a.csv", "a.csv.gz")
    first, *others = (
        read_events(xlcalc.example("platelets", tmp_path / name, rows=25), Codes()) for name in names
    )
    table = pd.read_csv(tmp_path / "a.csv")
    assert (len(first.patients), len(first.counts)) == (25, (table["code"] == "777-3").sum())
    assert first.transfusions["value"].sum() == (table["kind"] == "transfusion").sum() > 0
    for events in others:
        assert events.simulated and first.simulated
        for name in ("patients", "counts", "transfusions", "exposures", "stays"):
            pd.testing.assert_frame_equal(getattr(events, name), getattr(first, name), check_dtype=False)
    assert all(
        b'"simulated"' in line
        for line in gzip.decompress((tmp_path / "a.ndjson.gz").read_bytes()).splitlines()
    )


def test_a_german_export_with_its_own_headers(tmp_path):
    path = tmp_path / "labor.csv"
    rows = [
        "Fall;Zeit;kind;code;value",
        "007;25.03.2025 08:00;count;THRO;<5",
        "007;26.03.2025 08:00;count;THRO;12,5",
    ]
    path.write_text("\n".join([*rows, "007;26.03.2025 11:00;transfusion;;2", "007;;sex;;männlich"]), "cp1252")
    events = read_events(path, Codes(), {"columns": {"patient": "Fall", "time": "Zeit"}})
    assert events.patients[["id", "male"]].to_numpy().tolist() == [["007", 1]]
    assert (times(events.counts), events.counts["value"].tolist()) == (
        ["2025-03-25 08:00", "2025-03-26 08:00"],
        [5, 12.5],
    )
    assert events.transfusions["value"].tolist() == [2] and not events.simulated
    assert times(read_events(path, Codes()).counts) == times(events.counts)
    path.write_text(path.read_text("cp1252").replace("Fall", "Wer"), "cp1252")
    with pytest.raises(XlcalcError, match="--column patient="):
        read_events(path, Codes())


def test_among_several_products_only_the_named_one_counts():
    rows = [("a", "2025-03-01", "transfusion", code, 1) for code in ("PLT", "RBC")]
    assert len(read_rows(*rows).transfusions) == 0
    assert len(read_rows(*rows, transfusion_codes="PLT").transfusions) == 1


def test_unusable_rows_are_counted():
    events = read_rows(
        ("a", "2025-03-01", "count", "", "clotted"),
        ("a", "2025-03-01", "transfusion", "", "two"),
        ("a", "2025-03-01", "transfusion", "", 250),
        ("a", "2025-03-01", "transfusion", "", None),
        (None, "2025-03-01", "count", "", 50),
        ("a", "2025-03-01", "pulse", "", 80),
    )
    assert events.transfusions["value"].tolist() == [1] and events.counts.empty
    assert events.skipped.total() == len(events.skipped) == 5


def test_admissions_pair_with_discharges_through_day_cases_and_transfers():
    days = [
        ("admission", 1),
        ("discharge", 1),
        ("admission", 5),
        ("discharge", 7),
        ("admission", 7),
        ("discharge", 9),
    ]
    events = read_rows(
        *(("a", f"2025-03-{day:02}", kind, "", None) for kind, day in (*days, ("admission", 20)))
    )
    assert stays(events) == [
        ("2025-03-01", "2025-03-01"),
        ("2025-03-05", "2025-03-09"),
        ("2025-03-20", "open"),
    ]


def test_without_stays_they_follow_from_the_counts():
    events = read_rows(*(("a", f"2025-03-{day:02}", "count", "", 50) for day in (1, 3, 20)))
    assert stays(events) == [("2025-03-01", "2025-03-06"), ("2025-03-20", "2025-03-23")]


def test_a_table_is_read_as_other_lists_are(tmp_path):
    (path := tmp_path / "events.csv").write_text(
        "MRN,Date,Time,Kind,Code,Result,Status,Bag no\n"
        "7,25/03/2025,08:00,count,,12,final,\n7,25/03/2025,09:00,count,,99,cancelled,\n"
        "7,25/03/2025,10:00,transfusion,,1,issued,G101\n7,25/03/2025,11:00,transfusion,,1,transfused,G101\n"
        "7,26/03/2025,10:00,transfusion,,1,issued,G102\n7,26/03/2025,12:00,transfusion,,1,back,G102\n"
    )
    with pytest.raises(XlcalcError, match="--lab-code not_given=back"):
        read_events(path, Codes())
    events = read_events(path, Codes(), {"lab_codes": {"not_given": "back"}})
    assert (times(events.counts), times(events.transfusions)) == (["2025-03-25 08:00"], ["2025-03-25 11:00"])
    assert (events.read, events.skipped.total()) == (6, 4)
