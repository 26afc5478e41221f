"""What R4 and the Bulk Data guide say about errors, deletions, merged patients, panels and units."""

import json

import pytest

from tests.platelets.fhir import (
    administration,
    bundle,
    coded,
    count,
    encounter,
    outcome,
    read,
    stays,
    transfusion,
    write_lines,
)
from xlcalc import XlcalcError
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events

UCUM = "http://unitsofmeasure.org"
NEXT = [{"relation": "next", "url": "page-2"}]


def deletion(*urls, **fields):
    entries = [{"request": {"method": "DELETE", "url": url}} for url in urls]
    return {"resourceType": "Bundle", "type": "transaction", "entry": entries, **fields}


def manifest(**fields):
    return {
        "transactionTime": "2025-04-01T00:00:00Z",
        "output": [{"type": "Observation", "count": 1}],
        **fields,
    }


def export(folder, files):
    write_lines(folder / "Observation.ndjson", [count(id="1")])
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return read_events(folder, Codes())


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"errors.ndjson": outcome("error", "processing", "No Procedures")}, "No Procedures"),
        ({"error/1.ndjson": outcome("warning", "incomplete", "Stopped early")}, "Stopped early"),
        ({"page.json": bundle([count(id="2")], type="searchset", total=9)}, "found 9 Observation"),
        ({"page.json": bundle([count(id="2")], type="searchset", link=NEXT)}, "last page"),
        ({"manifest.json": manifest(error=[{"type": "OperationOutcome"}])}, "1 error record"),
        ({"manifest.json": manifest(deleted=[{"type": "Bundle"}])}, "1 deletion record"),
        ({"status.json": manifest(output=[{"type": "Observation", "count": 2}])}, "2 Observation record"),
        ({"manifest.json": manifest(output=[{"type": "Procedure"}])}, "1 Procedure record"),
        ({"deleted.ndjson": deletion("Observation?code=777-3")}, "does not name"),
    ],
)
def test_an_incomplete_export_stops_the_run(tmp_path, files, message):
    with pytest.raises(XlcalcError, match=f"incomplete.*{message}"):
        export(tmp_path, files)


def test_a_whole_export_may_hold_a_manifest_pages_and_remarks(tmp_path):
    files = {
        "manifest.json": manifest(error=[{"type": "OperationOutcome"}], deleted=[]),
        "error/1.ndjson": outcome("information", "informational", "All done"),
        "1.json": bundle([count("2025-03-02", id="2")], type="searchset", total=2, link=NEXT),
        "2.json": bundle([count("2025-03-03", id="3")], type="searchset", total=2),
    }
    assert len(export(tmp_path, files).counts) == 3


def test_deleted_resources_and_patients_are_gone(tmp_path):
    events = read(
        tmp_path,
        [
            count("2025-03-01", 11, id="1", meta={"lastUpdated": "2025-03-01T10:00:00Z"}),
            count("2025-03-02", 12, id="2", meta={"lastUpdated": "2025-03-09T10:00:00Z"}),
            count("2025-03-03", 13, id="3"),
            count("2025-03-04", 14, patient="Patient/b"),
            transfusion(id="3"),
            deletion("Observation/1", "Observation/2", meta={"lastUpdated": "2025-03-05T10:00:00Z"}),
            deletion("Procedure/3", "https://example.org/r4/Patient/b", "Observation/never-seen"),
        ],
    )
    assert events.counts["value"].tolist() == [12, 13] and events.transfusions.empty
    assert events.patients["id"].tolist() == ["a"] and events.skipped.total() + 2 == events.read


def patient(name, kind=None, other=None, **fields):
    links = {"link": [{"type": kind, "other": {"reference": f"Patient/{other}"}}]} if kind else {}
    return {"resourceType": "Patient", "id": name, **links, **fields}


def test_merged_records_are_one_patient(tmp_path):
    patients = [
        patient("a", "replaced-by", "b", gender="male", birthDate="1970-01-02"),
        patient("b"),
        patient("c", "replaces", "b", gender="female"),
        patient("d", "seealso", "a"),
        patient("e", "replaced-by", "f"),
        patient("f", "replaced-by", "e"),
    ]
    counts = [count(value=n, patient=f"Patient/{name}") for n, name in enumerate("abcdef")]
    events = read(tmp_path, [*patients, *counts])
    assert events.patients["id"].tolist() == ["c", "d", "e"]
    assert events.counts["patient"].tolist() == [0, 0, 0, 1, 2, 2]
    assert events.patients[["male", "born"]].iloc[0].tolist() == [0, 1]


def test_a_panels_components_are_read(tmp_path):
    parts = [
        {"code": coded(code), "valueQuantity": {"value": 40, "unit": "/nL"}} for code in ("777-3", "6690-2")
    ]
    panels = [
        count(time, code=coded("58410-2"), valueQuantity=None, component=parts, status=status)
        for time, status in (("2025-03-02", "final"), ("2025-03-03", "entered-in-error"))
    ]
    events = read(tmp_path, [count(), *panels])
    assert events.counts["value"].tolist() == [50, 40] and events.skipped.total() + 2 == events.read


def test_a_quantitys_code_wins_unless_it_is_not_ucum(tmp_path):
    quantities = [
        *({"value": 40, "code": code, "system": UCUM} for code in ("1/nL", "10*3/uL", "10*9/L")),
        *({"value": 40, "unit": unit} for unit in ("x10E3/uL", "K/mcL")),
        *({"value": 40_000, "code": code, "unit": "/nL", "system": UCUM} for code in ("1/uL", "{cells}/uL")),
        {"value": 40, "code": "/uL", "unit": "K/uL", "system": "urn:local"},
        {"value": 40, "code": "U17", "unit": "Gpt/l"},
    ]
    doses = [
        {"value": 2, "unit": "Einheiten", "code": "{unit}", "system": UCUM},
        {"value": 2, "unit": "Einheiten"},
        {"value": 2, "unit": "Beutel", "code": "17", "system": "urn:local"},
        {"value": 2, "unit": "Präparate", "code": "1", "system": UCUM},
        {"value": 2, "unit": "units", "code": "mL", "system": UCUM},
    ]
    events = read(
        tmp_path,
        [
            *(count(f"2025-03-0{day}", valueQuantity=one) for day, one in enumerate(quantities, start=1)),
            *(
                administration("12719002", f"2025-03-0{day}", dosage={"dose": one})
                for day, one in enumerate(doses, start=1)
            ),
        ],
    )
    assert events.counts["value"].tolist() == [40] * 9
    assert events.transfusions["value"].tolist() == [2, 2, 2, 2, 1]


def test_a_transfusion_counts_only_if_its_status_says_that_it_took_place(tmp_path):
    statuses = ("completed", "in-progress", "unknown", "aborted", "preparation")
    events = read(tmp_path, [count(status="unknown"), *(transfusion(status=status) for status in statuses)])
    assert (len(events.counts), len(events.transfusions), events.skipped.total()) == (1, 2, 3)


@pytest.mark.parametrize(
    ("status", "latest", "end"),
    [
        ("unknown", "2025-03-30", "2025-03-11"),
        ("in-progress", "2025-03-30", "open"),
        ("in-progress", "2026-01-01", "2025-03-11"),
    ],
)
def test_a_stay_of_unknown_end_lasts_while_counts_keep_coming(tmp_path, status, latest, end):
    counts = [count(f"2025-03-{day:02}") for day in (2, 8, 25)]
    events = read(
        tmp_path, [encounter("2025-03-01", status=status), *counts, count(latest, patient="Patient/b")]
    )
    assert stays(events) == [("2025-03-01", end)]
